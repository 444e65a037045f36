"""Rows that reveal how a trained model works, asked of every model in one prediction."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import Listings, Target
from mercari_core.stats.metrics import residuals

TRAINING_ROWS, SHUFFLED_ROWS = 4000, 1000
TRAINING, UNTOUCHED = " training rows", " test rows"
_FIELDS = ("title", "description", "brand", "category", "condition", "shipping", "date")


class Probe:
    """Some training rows, some test rows, and those test rows again with each field shuffled.

    The rise in error when a field is shuffled is its permutation importance, which means the
    same for every kind of model. The folds of a comparison share the rows out among them.
    """

    def __init__(self, train: Listings, test: Listings, folds: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        seen = train.frame.iloc[random.permutation(len(train))[: TRAINING_ROWS // folds + 1]]
        unseen = test.frame.iloc[random.permutation(len(test))[: SHUFFLED_ROWS // folds + 1]]
        parts = {TRAINING: seen, UNTOUCHED: unseen}
        # The rows are in random order, so each taking its neighbour's value is a shuffle.
        shuffled = unseen.iloc[np.roll(np.arange(len(unseen)), 1)].set_axis(unseen.index)
        for name, columns in _fields(train).items():
            parts[name] = unseen.assign(**shuffled[columns])
        self.part_of_row = np.repeat(list(parts), [len(part) for part in parts.values()])
        self.listings = replace(test, frame=pd.concat(parts.values()))

    def squared_errors(self, estimates: NDArray[np.float64]) -> pd.Series:
        """The mean squared error in each part: TRAINING, UNTOUCHED, or a field's name."""
        target = self.listings.target
        misses = residuals(self.listings.frame[target], estimates, target)
        return pd.Series(misses**2).groupby(self.part_of_row).mean()


def _fields(train: Listings) -> dict[str, list[str]]:
    price = ["price"] if train.target is Target.DEAL else []
    names = [*_FIELDS, *price, *train.extras_of("number", "flag", "category", "text")]
    fields = {name: [name] for name in names if train.has(name)}
    return fields | ({"photo": photo} if (photo := train.extras_of("photo")) else {})
