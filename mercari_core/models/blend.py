"""A weighted average of models, weighted by how they do on rows that they did not learn from."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.errors import InputError
from mercari_core.features.steps.step import Features
from mercari_core.listings import Listings
from mercari_core.models.catalog import build
from mercari_core.models.trainer import Candidate, Trainer
from mercari_core.pricer.catalog.catalog_engine import blend_weights
from mercari_core.stats.splits import Split, k_fold

USUAL_MEMBERS = ("ridge", "lightgbm", "default")
FOLDS = 4
# Enough to settle a few weights. Each further fold would train every member again.
ENOUGH_ROWS = 3900


def folds_needed(rows: int) -> int:
    """How many of the folds to train, with this many training rows."""
    return min(FOLDS, math.ceil(ENOUGH_ROWS * FOLDS / rows))


def blend_folds(train: Listings, seed: int) -> list[Split]:
    """The folds whose estimates weigh a blend and measure a range."""
    return k_fold(train, FOLDS, seed)[: folds_needed(len(train))]


class Blend:
    """Learns its members' weights and combines their estimates.

    A comparison has trained the members anyway, so it calls only `weigh` and `combine`.
    """

    def __init__(self, seed: int = 0, members: Sequence[str] = USUAL_MEMBERS) -> None:
        self.seed, self.members = seed, members

    def weigh(self, train: Listings, members: Sequence[Candidate], trainer: Trainer) -> Blend:
        """Set `weights`, which sum to 1, from out-of-fold estimates. Members at 0 are left out."""
        folds = blend_folds(train, self.seed)
        results = trainer.out_of_fold("Learning the blend", members, train, folds)
        held_out = {name: r for (name, _), r in zip(members, results, strict=True) if r is not None}
        if not held_out:
            raise InputError("None of the blend's models could learn from these rows.")
        self.target = train.target
        estimates = np.column_stack([trial.estimates for trial in held_out.values()])
        actual = train.learning_target()[np.concatenate([fold.test for fold in folds])]
        weights = pd.Series(blend_weights(self.target.to_scale(estimates), actual), list(held_out))
        self.weights = weights[weights > 0]
        self.weighing_seconds = sum(trial.fit_seconds for trial in held_out.values())
        return self

    def combine(self, estimates: Sequence[NDArray]) -> NDArray[np.float64]:
        """The members' estimates, in the weights' order, averaged on the learning scale."""
        return self.target.from_scale(self.weights.to_numpy() @ self.target.to_scale(estimates))

    def fit(self, listings: Listings) -> Blend:
        self.weigh(listings, [(name, {}) for name in self.members], Trainer(self.seed))
        train = Features(listings)
        self.models = [build(name, self.seed).fit_features(train) for name in self.weights.index]
        return self

    def predict(self, listings: Listings) -> NDArray[np.float64]:
        rows = Features(listings)
        return self.combine([model.predict_features(rows) for model in self.models])
