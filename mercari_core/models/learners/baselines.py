"""The guesses that any real model must beat."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import CATEGORY_LEVELS, Listings, Target

# A category's own rows count for half once it has this many; its parent gives the rest.
SHRINKAGE_ROWS = 5


class Mean:
    """The mean of the training rows on the learning scale."""

    def fit(self, listings: Listings) -> Mean:
        self.target, self.mean = listings.target, float(listings.learning_target().mean())
        return self

    def predict(self, listings: Listings) -> NDArray[np.float64]:
        return self.target.from_scale(np.full(len(listings), self.mean))


class CategoryMedian(Mean):
    """Each category's median, drawn towards its parent's where it has few rows.

    Most categories' median deal probability is 0, so for that target it is their mean.
    """

    def fit(self, listings: Listings) -> CategoryMedian:
        self.target, values = listings.target, pd.Series(listings.learning_target())
        middle = "median" if self.target is Target.PRICE else "mean"
        self.mean = float(values.agg(middle))
        self.levels = [
            values.groupby(paths).agg([middle, "size"]).set_axis(["middle", "rows"], axis=1)
            for paths in _paths(listings)
        ]
        return self

    def predict(self, listings: Listings) -> NDArray[np.float64]:
        estimates = np.full(len(listings), self.mean)
        for level, paths in zip(self.levels, _paths(listings), strict=True):
            middle, rows = level.reindex(paths).fillna(0).to_numpy(float).T
            estimates += rows / (rows + SHRINKAGE_ROWS) * (middle - estimates)
        return self.target.from_scale(estimates)


def _paths(listings: Listings) -> list[pd.Series]:
    """Each category's path at each depth, missing where it ends before that one."""
    paths = [listings.category_path(depth + 1).astype("str") for depth in range(CATEGORY_LEVELS)]
    return [paths[0], *(own.mask(own == parent) for parent, own in pairwise(paths))]
