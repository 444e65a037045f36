"""The hierarchical model on the listings in view, raw and like for like."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mercari_core.analysis.inference import item_codes, t_tests
from mercari_core.analysis.view import View, derived
from mercari_core.listings import CONDITIONS, SHIPPING, Listings
from mercari_core.stats.group_moments import SLOPES, GroupSums, cell_table, combinations, set_means
from mercari_core.stats.hierarchical import TERMS, centres, fit_pooled
from mercari_core.stats.hierarchical_bayes import Draws

RAW, MATCHED = 0, 1  # Positions in `Pooling.sums`, and so in a Bayesian fit of it.


def _all_cells(listings: Listings) -> tuple[np.ndarray, pd.DataFrame]:
    whole = View.of(listings)
    keys = {name: whole.groups(name).codes for name in ("category", "brand")}
    rows, cells = combinations(pd.DataFrame(keys | {name: whole.column(name) for name in SLOPES}))
    top = np.zeros(len(cells), dtype=np.int32)
    top[rows] = whole.groups("category_1").codes
    return rows, cells.assign(top=top)


def price_cells(view: View) -> pd.DataFrame:
    """Moments of log price for each category, brand, condition and shipping.

    `top`, `category` and `brand` are positions in the labels of `view.groups`. The sales of one
    item in one cell count once, at their mean.
    """
    priced = view.where(view.price > 0)
    rows, keys = derived(view.listings, "price cells", lambda: _all_cells(view.listings))
    cells = rows[priced.rows]
    sales, distinct = combinations(pd.DataFrame({"item": item_codes(priced), "cell": cells}))
    means = np.bincount(sales, np.log(priced.price)) / np.bincount(sales)
    return cell_table(distinct["cell"].to_numpy(), keys, means)


@dataclass(frozen=True)
class Mix:
    """Two categories that make worn goods look costly when they are compared with each other."""

    newer: str
    newer_price: float
    worn: str
    worn_price: float


def misleading_mix(view: View, cells: pd.DataFrame, top: int) -> Mix | None:
    """The cheap, mostly new category and the costly, mostly used one that lift a raw slope most."""
    cells = cells[(cells["top"] == top) & cells["condition"].notna()]
    sets = cells["category"].to_numpy()
    count = np.bincount(sets, cells["count"])
    price, wear = (set_means(cells, name, sets) for name in ("mean", "condition"))
    costlier, more_worn = (values - np.average(values, weights=count) for values in (price, wear))
    lift = count * costlier * more_worn
    newer, worn = (np.where(side * more_worn > 0, lift, 0) for side in (-1, 1))
    if min(newer.max(), worn.max()) <= 0:
        return None
    labels, first, second = view.groups("category").labels, newer.argmax(), worn.argmax()
    return Mix(labels[first], np.exp(price[first]), labels[second], np.exp(price[second]))


@dataclass(frozen=True)
class Pooling:
    """What the model needs of a view. Groups are top categories, the largest first."""

    labels: pd.Index
    # Raw, then with listings compared only within their full category and brand.
    sums: tuple[GroupSums, GroupSums]
    centres: np.ndarray

    @classmethod
    def of(cls, view: View) -> Pooling:
        cells = price_cells(view)
        sizes = np.bincount(cells["top"], cells["count"])
        tops = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        groups = pd.Index(tops).get_indexer(cells["top"])
        items, _ = combinations(cells[["category", "brand"]])
        return cls(
            pd.Index(view.groups("category_1").labels[tops]),
            (GroupSums.of(cells, groups, groups), GroupSums.of(cells, groups, items)),
            centres(cells, groups)[:-1],
        )

    def can_estimate(self, term: str, comparison: int) -> bool:
        """Whether any listings that are compared differ in this term."""
        return bool(self.sums[comparison].varies[:, TERMS.index(term)].any())

    def estimates(self, comparison: int) -> dict[str, pd.DataFrame]:
        """For each term that can be estimated, each group's `slope`, 95% interval and `p`."""
        sums = self.sums[comparison]
        fit = fit_pooled(sums)
        dof = max(sums.dof.sum() - sums.varies.sum(), 1)
        return {
            term: t_tests(value, error, dof).set_axis(self.labels)
            for term, value, error in zip(TERMS, fit.terms.T, fit.errors.T, strict=True)
            if self.can_estimate(term, comparison)
        }

    def predictive_ranges(self, draws: Draws, groups: int) -> pd.DataFrame:
        """Where 80% of single prices fall, noise included, for the first `groups` groups.

        There is a row for each group and each condition and shipping that the model can tell apart.
        """
        choices = [
            list(words) if self.can_estimate(term, RAW) else [np.nan]
            for term, words in (("condition", CONDITIONS), ("shipping", SHIPPING))
        ]
        table = pd.MultiIndex.from_product(
            [range(len(self.labels[:groups])), *choices], names=["group", *TERMS[1:]]
        ).to_frame(index=False)
        group = table.pop("group").to_numpy()
        terms = draws.terms[:, RAW, group]
        steps = np.nan_to_num(table.to_numpy(np.float64) - self.centres[group])
        lines = terms[..., 0] + (terms[..., 1:] * steps).sum(axis=-1)
        # Evenly spread noises, or the ends of the range would wander by several per cent.
        shares = (np.random.default_rng(0).permutation(2 * len(lines)) + 0.5) / (2 * len(lines))
        noises = ndtri(shares).reshape(2, -1, 1)
        prices = lines + noises * draws.noise[:, RAW, group]
        low, middle, high = np.exp(np.quantile(prices, [0.1, 0.5, 0.9], axis=(0, 1)).clip(max=40))
        return table.assign(low=low, middle=middle, high=high).set_axis(self.labels[group])
