"""The fitted members of a model from the catalog, asked as a seller asks: with fields left out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.features.steps.step import Features, Step
from mercari_core.listings import CONDITIONS, Listings
from mercari_core.pricer.catalog.learners import Learner
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.model import PriceModel

_GRADES = np.array(list(CONDITIONS), np.float32)
# Each is asked about in every condition, so fewer fit in memory than in a whole chunk.
_ROWS_AT_ONCE = 2500
_USUAL_SHARE, _ROWS_TO_ASK = 0.75, 500


class Answers(NamedTuple):
    """On the learning scale."""

    levels: Numbers  # A row for each learner, and then for each whole model.
    usual: Numbers  # The learners' mean in an average condition, or 0 if there are none.


@dataclass(repr=False, eq=False)
class Members:
    """Learners that share their steps, and whole models such as the built-in one."""

    steps: list[Step]
    learners: list[Learner]
    models: list[PriceModel]
    description_worth: Numbers = field(default_factory=lambda: np.zeros(1))  # To each learner.

    def allow_for_bare_titles(self, listings: Listings) -> Members:
        """Measure what a usual description adds, where nearly all of these listings have one.

        Learners take a listing without one for a cheap thing, but people type only a title.
        """
        described = np.flatnonzero(listings.column("description").notna())
        if self.learners and len(described) > _USUAL_SHARE * len(listings):
            rows = listings.take(described[:_ROWS_TO_ASK])
            lost = self._levels(rows) - self._levels(rows.without("description"))
            self.description_worth = lost.mean(axis=1)
        return self

    def answer(self, listings: Listings, completed: Listings, conditions: Numbers) -> Answers:
        """Learners read the `completed` listings. `conditions` is from `condition_shares`."""
        whole = [m.sales.target.to_scale(m.appraise(listings).estimate) for m in self.models]
        if not self.learners:
            return Answers(np.array(whole), np.zeros(len(listings)))
        parts = [self._learnt(chunk, conditions) for chunk in completed.chunks(_ROWS_AT_ONCE)]
        levels, usual = (np.hstack(part) for part in zip(*parts, strict=True))
        return Answers(np.vstack([levels, *whole]), usual.mean(axis=0))

    def _learnt(self, listings: Listings, shares: Numbers) -> tuple[Numbers, Numbers]:
        """Each learner's levels as listed and in an average condition.

        Left to itself, a learner may price a worn thing above a new one, or take none for "new".
        """
        if not len(shares):
            levels = self._levels(listings)
            return levels, levels
        count, given = len(listings), listings.column("condition").to_numpy()
        copies = listings.take(np.arange(count).repeat(len(_GRADES)))
        levels = self._levels(copies.assign(condition=np.tile(_GRADES, count)))
        levels = isotonic_decreasing(levels.reshape(len(levels), count, len(_GRADES)), shares)
        usual, grades = levels @ shares, _GRADES.searchsorted(given).clip(max=len(_GRADES) - 1)
        return np.where(np.isnan(given), usual, levels[:, np.arange(count), grades]), usual

    def _levels(self, listings: Listings) -> Numbers:
        rows, steps = Features(listings), {type(step): step for step in self.steps}
        levels = np.array([learner.levels(rows, steps) for learner in self.learners])
        return levels + np.outer(self.description_worth, listings.column("description").isna())


def condition_shares(listings: Listings) -> Numbers:
    """Each condition's share of the listings, none quite 0. Empty if they state none."""
    counts = (listings.column("condition").to_numpy()[:, None] == _GRADES).sum(axis=0)
    return (counts + 0.01) / (counts + 0.01).sum() if counts.any() else np.empty(0)


def isotonic_decreasing(values: NDArray, weights: Numbers) -> Numbers:
    """Weighted isotonic regression along the last axis, by the min-max formula."""

    def mean(first: int, last: int) -> Numbers:
        span = slice(first, last + 1)
        return values[..., span] @ weights[span] / weights[span].sum()

    count, fitted = len(weights), np.full(values.shape, np.inf)
    for first in range(count):
        means = np.stack([mean(first, last) for last in range(first, count)], axis=-1)
        highest_onwards = np.maximum.accumulate(means[..., ::-1], axis=-1)[..., ::-1]
        fitted[..., first:] = np.minimum(fitted[..., first:], highest_onwards)
    return fitted
