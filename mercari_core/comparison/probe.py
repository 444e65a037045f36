"""Rows that reveal how a trained model works, asked of every model in one prediction."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.comparison.segments import FEWEST_FOR_HEADLINE
from mercari_core.listings import Listings, Target
from mercari_core.stats.metrics import residuals

TRAINING_ROWS, SHUFFLED_ROWS, VARIED_ROWS = 4000, 1000, 100
TRAINING, UNTOUCHED = " training rows", " test rows"
_FIELDS = ("title", "description", "brand", "category", "condition", "shipping", "date")
_QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95]

Grid = list[tuple[str, float]]
"""Fields, each with a value to try."""


class Probe:
    """Some training rows, some test rows, and those test rows again with one field changed.

    The rise in error when a field is shuffled is its permutation importance, and the mean estimate
    when it is set to one value is its partial dependence. Both mean the same for every kind of
    model. The folds of a comparison share the rows out among them.
    """

    def __init__(self, train: Listings, test: Listings, grid: Grid, folds: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        seen = train.frame.iloc[random.permutation(len(train))[: TRAINING_ROWS // folds + 1]]
        unseen = test.frame.iloc[random.permutation(len(test))[: SHUFFLED_ROWS // folds + 1]]
        parts = {TRAINING: seen, UNTOUCHED: unseen}
        # The rows are in random order, so each taking its neighbour's value is a shuffle.
        shuffled = unseen.iloc[np.roll(np.arange(len(unseen)), 1)].set_axis(unseen.index)
        for name, columns in _fields(train).items():
            parts[name] = unseen.assign(**shuffled[columns])
        self.part_of_row = np.repeat(list(parts), [len(part) for part in parts.values()])
        few = unseen.head(VARIED_ROWS // folds + 1)
        self.varied_shape = len(grid), len(few)
        varied = [few.assign(**{name: value}) for name, value in grid]
        self.listings = replace(test, frame=pd.concat([*parts.values(), *varied]))

    def squared_errors(self, estimates: NDArray[np.float64]) -> pd.Series:
        """The mean squared error in each part: TRAINING, UNTOUCHED, or a field's name."""
        target = self.listings.target
        misses = residuals(self.listings.frame[target], estimates, target)
        return pd.Series(misses[: len(self.part_of_row)] ** 2).groupby(self.part_of_row).mean()

    def dependence(self, estimates: NDArray[np.float64]) -> NDArray[np.float64]:
        """The mean estimate at each point of the grid, on the learning scale."""
        levels = self.listings.target.to_scale(estimates[len(self.part_of_row) :])
        return levels.reshape(self.varied_shape).mean(axis=1)


def grid_of(listings: Listings) -> Grid:
    """The usual values of condition, shipping and each number that varies."""
    price = ["price"] if listings.target is Target.DEAL else []
    grid: Grid = []
    for name in ("condition", "shipping", *price, *listings.extras_of("number", "flag")):
        values = listings.column(name).dropna()
        counts = values.value_counts()
        if len(counts) > len(_QUANTILES):
            usual = values.quantile(_QUANTILES, interpolation="nearest").unique()
        else:
            usual = counts.index[counts >= min(FEWEST_FOR_HEADLINE, len(values) / 10)]
        if len(usual) > 1:
            grid += [(name, float(value)) for value in sorted(usual)]
    return grid


def _fields(train: Listings) -> dict[str, list[str]]:
    price = ["price"] if train.target is Target.DEAL else []
    names = [*_FIELDS, *price, *train.extras_of("number", "flag", "category", "text")]
    fields = {name: [name] for name in names if train.has(name)}
    return fields | ({"photo": photo} if (photo := train.extras_of("photo")) else {})
