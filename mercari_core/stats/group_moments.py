"""Listings cut down to counts, means and variances: all that a linear model needs of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
SLOPES = ("condition", "shipping")


def moments(codes: NDArray[np.integer], values: Floats, size: int = 0) -> pd.DataFrame:
    """For each code, the `count`, `mean` and summed `squares` about the mean of its values."""
    count = np.bincount(codes, minlength=size)
    mean = np.bincount(codes, values, size) / np.maximum(count, 1)
    squares = np.bincount(codes, (values - mean[codes]) ** 2, size)
    # Rounding leaves specks where a group's values are all equal.
    squares = np.where(squares > 1e-18 * count, squares, 0.0)
    return pd.DataFrame({"count": count, "mean": mean, "squares": squares})


def combinations(keys: pd.DataFrame) -> tuple[NDArray[np.int32], pd.DataFrame]:
    """The distinct rows of `keys`, and each row's position among them. Missing is a value."""
    combined = np.zeros(len(keys), dtype=np.int64)
    for _, column in keys.items():
        codes, values = pd.factorize(column.to_numpy(), use_na_sentinel=False)
        combined = combined * len(values) + codes
    codes, values = pd.factorize(combined)
    example = np.zeros(len(values), dtype=np.intp)
    example[codes] = np.arange(len(codes))
    return codes.astype(np.int32), keys.take(example).reset_index(drop=True)


def cell_table(codes: NDArray[np.integer], keys: pd.DataFrame, values: Floats) -> pd.DataFrame:
    """The combinations of keys that have rows, with the moments of their values."""
    cells = pd.concat([keys, moments(codes, values, len(keys))], axis=1)
    return cells[cells["count"] > 0].reset_index(drop=True)


def set_means(cells: pd.DataFrame, name: str, sets: NDArray[np.integer]) -> Floats:
    """The mean of a column over the listings of each set of cells that fill it."""
    values = cells[name].to_numpy(np.float64)
    weights = cells["count"].to_numpy() * ~np.isnan(values)
    totals = np.bincount(sets, weights * np.nan_to_num(values))
    return totals / np.maximum(np.bincount(sets, weights), 1)


def deviations(cells: pd.DataFrame, name: str, sets: NDArray[np.integer]) -> Floats:
    """How far each cell is from the mean of its set; a missing value counts as that mean."""
    return np.nan_to_num(cells[name].to_numpy(np.float64) - set_means(cells, name, sets)[sets])


@dataclass(frozen=True)
class GroupSums:
    """Each group's sufficient statistics for its base and its two slopes.

    Slopes are measured from the group's own average condition and shipping, so the base is the
    group's mean. With X that design and y the target, the first axis is the group.
    """

    xx: Floats  # X'X
    xy: Floats  # X'y
    yy: Floats  # y'y
    dof: Floats  # Listings, less one for each matched set beyond the first.

    @classmethod
    def of(cls, cells: pd.DataFrame, groups: ArrayLike, sets: ArrayLike) -> GroupSums:
        """Sum up cells, comparing listings only within `sets`, which subdivide `groups`."""
        groups, sets = np.asarray(groups), np.asarray(sets)
        count = cells["count"].to_numpy(np.float64)
        x = [np.ones(len(cells)), *(deviations(cells, name, sets) for name in SLOPES)]
        y = deviations(cells, "mean", sets) + set_means(cells, "mean", groups)[groups]

        def total(values: Floats) -> np.ndarray:
            return np.bincount(groups, count * values)

        sets_per_group = total(1 / np.bincount(sets, count)[sets]).round()
        return cls(
            xx=np.array([[total(first * second) for first in x] for second in x]).T,
            xy=np.array([total(column * y) for column in x]).T,
            yy=total(y**2) + np.bincount(groups, cells["squares"]),
            dof=total(x[0]) - sets_per_group + 1,
        )

    def squared_errors(self, terms: Floats) -> Floats:
        """Each group's sum of squared residuals about a line."""
        return self.yy + (terms * (np.matvec(self.xx, terms) - 2 * self.xy)).sum(axis=-1)

    @property
    def listings(self) -> Floats:
        """How many listings each group has."""
        return self.xx[:, 0, 0]

    @property
    def varies(self) -> NDArray[np.bool_]:
        """For each group and term, whether the group's own listings say anything about it."""
        return np.diagonal(self.xx, axis1=1, axis2=2) > 1e-9
