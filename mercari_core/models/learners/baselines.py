"""The guesses that any real model must beat."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.steps.step import Features
from mercari_core.listings import CATEGORY_LEVELS, Listings, Target
from mercari_core.pricer.catalog.learners import CategoryLevels

# A category's own rows count for half once it has this many; its parent gives the rest.
SHRINKAGE_ROWS = 5


class Mean:
    """The mean of the training rows on the learning scale."""

    def fit(self, listings: Listings) -> Mean:
        self.target = listings.target
        self.levels = CategoryLevels(float(listings.learning_target().mean()), {})
        return self

    def predict(self, listings: Listings) -> NDArray[np.float64]:
        return self.target.from_scale(self.levels.levels(Features(listings), {}))


class CategoryMedian(Mean):
    """Each category's median, drawn towards its parent's where it has few rows.

    Most categories' median deal probability is 0, so for that target it is their mean.
    """

    def fit(self, listings: Listings) -> CategoryMedian:
        self.target, values = listings.target, pd.Series(listings.learning_target())
        middle = "median" if self.target is Target.PRICE else "mean"
        overall = float(values.agg(middle))
        by_path: dict[str, float] = {}
        for depth in range(1, CATEGORY_LEVELS + 1):
            groups = values.groupby(listings.category_path(depth).astype("str"))
            for path, own, rows in groups.agg([middle, "size"]).itertuples():
                parent = by_path.get(path.rpartition("/")[0], overall)
                by_path.setdefault(path, parent + rows / (rows + SHRINKAGE_ROWS) * (own - parent))
        self.levels = CategoryLevels(overall, by_path)
        return self
