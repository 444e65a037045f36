"""A weighted average of models, weighted by how they do on rows that they did not learn from."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import nnls

from mercari_core.listings import Listings, Target
from mercari_core.models.catalog import build
from mercari_core.models.inputs.steps import Features
from mercari_core.stats.splits import Split, k_fold

USUAL_MEMBERS = ("ridge", "lightgbm", "default")
FOLDS = 4
# Enough to settle a few weights. Each further fold would train every member again.
ENOUGH_ROWS = 3900


def folds_needed(rows: int) -> int:
    """How many of the folds to train, with this many training rows."""
    return min(FOLDS, math.ceil(ENOUGH_ROWS * FOLDS / rows))


def weight_folds(train: Listings, seed: int) -> list[Split]:
    """The folds of the training rows whose held-out estimates set the weights."""
    return k_fold(train, FOLDS, seed)[: folds_needed(len(train))]


def blend_weights(estimates: pd.DataFrame, train: Listings, folds: list[Split]) -> pd.Series:
    """Each member's weight, if above 0, from its column of the folds' estimates. They sum to 1."""
    actual = train.learning_target()[np.concatenate([fold.test for fold in folds])]
    weights = pd.Series(nnls(train.target.to_scale(estimates), actual)[0], index=estimates.columns)
    if not weights.any():
        weights += 1
    return weights[weights > 0] / weights.sum()


def blended(
    estimates: Sequence[NDArray], weights: pd.Series, target: Target
) -> NDArray[np.float64]:
    """The members' estimates, in the weights' order, averaged on the learning scale."""
    return target.from_scale(weights.to_numpy() @ target.to_scale(estimates))


class Blend:
    """The blend as a model of its own. A comparison blends the models it has trained anyway."""

    def __init__(self, seed: int = 0, members: Sequence[str] = USUAL_MEMBERS) -> None:
        self.seed, self.members = seed, members

    def fit(self, listings: Listings) -> Blend:
        folds = weight_folds(listings, self.seed)
        held_out = pd.concat([self._held_out(listings, fold) for fold in folds])
        self.weights = blend_weights(held_out, listings, folds)
        train = Features(listings)
        self.models = [build(name, self.seed).fit_features(train) for name in self.weights.index]
        self.target = listings.target
        return self

    def predict(self, listings: Listings) -> NDArray[np.float64]:
        rows = Features(listings)
        estimates = [model.predict_features(rows) for model in self.models]
        return blended(estimates, self.weights, self.target)

    def _held_out(self, listings: Listings, fold: Split) -> pd.DataFrame:
        train, test = (Features(listings.take(rows)) for rows in fold)
        return pd.DataFrame(
            {
                name: build(name, self.seed).fit_features(train).predict_features(test)
                for name in self.members
            }
        )
