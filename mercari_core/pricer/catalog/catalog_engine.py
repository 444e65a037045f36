"""The engine of a model from the catalog: its members' estimates, with the quick engine's range."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.tokens import bare_label
from mercari_core.listings import BUNDLE, OFFER, Listings
from mercari_core.pricer.catalog.members import Members, condition_shares
from mercari_core.pricer.catalog.sale_effects import SaleEffects
from mercari_core.pricer.engine import MarketAnswer, Numbers
from mercari_core.pricer.past.past_sales import ANY_CATEGORY, Match, PastSales
from mercari_core.pricer.quick.sparse_net import Floats
from mercari_core.pricer.quick.stack import UNCALIBRATED_MARGIN, Stack, range_inputs
from mercari_core.runtime.progress import Progress
from mercari_core.stats.splits import Split

_LABELS = ("brand", "category")
_DETAILS = ("description", *_LABELS)
# Bare copies get margins of their own beside described listings. Beside others, this few are made.
_BARE_EVERY = 4

Spellings = dict[str, dict[str, str]]
"""For brands and categories, the commonest spelling of each bare label."""


class HeldOut(NamedTuple):
    """Rows that the members had not seen, as listed or as a bare title."""

    rows: NDArray[np.intp]
    is_whole: NDArray[np.bool_]
    levels: Numbers  # A column for each member.
    inputs: Floats


@dataclass(repr=False, eq=False)
class CatalogEngine:
    """A weighted mean of one or more members."""

    effects: SaleEffects
    members: Members
    weights: Numbers
    conditions: Numbers  # Each one's share of the training rows.
    spellings: Spellings
    past_levels: Floats
    stack: Stack

    @classmethod
    def fit(
        cls,
        listings: Listings,
        past: PastSales,
        learn: Callable[[Listings], Members],
        folds: Sequence[Split],
        seed: int,
        progress: Progress,
    ) -> CatalogEngine:
        """Weigh the members and measure the range out of fold, then `learn` from every row."""
        if listings.has("brand"):  # With those read from titles, as new listings will have them.
            listings = listings.assign(brand=past.sales.column("brand"))
        as_sold, listings = listings, listings.without(BUNDLE, OFFER)
        actual, spellings = listings.learning_target(), _spellings(listings)
        listings, conditions = _respelt(listings, spellings), condition_shares(listings)
        past_levels, parts = actual.astype(np.float32), []
        for number, fold in enumerate(folds):
            progress(0.1 + 0.9 * number / (len(folds) + 1), "Measuring the range")
            members = learn(listings.take(fold.train))
            for rows, view, is_whole in _views(listings, fold.test):
                _, match = past.complete_and_match(view, past.groups[rows], np.arange(len(rows)))
                match = past.with_usual_extras(match)
                levels, usual = members.answer(view, match.listings, conditions)
                inputs = range_inputs(match, usual, past_levels)
                parts.append(HeldOut(rows, np.full(len(rows), is_whole), levels.T, inputs))
        rows, are_whole, levels, inputs = map(np.concatenate, zip(*parts, strict=True))
        weights = blend_weights(levels[are_whole], actual[rows][are_whole])
        errors, groups = actual[rows] - levels @ weights, past.groups[rows]
        effects = SaleEffects.fit(as_sold.take(rows[are_whole]), errors[are_whole])
        errors -= effects.apply(as_sold.take(rows))
        stack = Stack.fit(inputs, errors, groups, are_whole, seed, UNCALIBRATED_MARGIN, False)
        progress(1 - 0.9 / (len(folds) + 1), "Learning prices")
        return cls(effects, learn(listings), weights, conditions, spellings, past_levels, stack)

    @property
    def calibration_rows(self) -> int:
        return self.stack.calibration_rows

    @property
    def held_out_error(self) -> float | None:
        return self.stack.held_out_error

    def levels(self, listings: Listings, match: Match, market: MarketAnswer | None) -> Numbers:
        completed = _respelt(match.listings, self.spellings)
        levels, usual = self.members.answer(
            listings.without(BUNDLE, OFFER), completed, self.conditions
        )
        shifts = self.stack.shifts(range_inputs(match, usual, self.past_levels))
        return self.weights @ levels + shifts + self.effects.apply(listings)


def blend_weights(estimates: Numbers, actual: Numbers) -> Numbers:
    """A weight for each column of out-of-fold estimates. None is negative, and they sum to 1."""
    from scipy.optimize import nnls  # It would add a third to every command's start-up.

    weights = nnls(estimates, actual)[0]
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


def _views(listings: Listings, rows: NDArray[np.intp]) -> list[tuple[NDArray, Listings, bool]]:
    """These rows in chunks as a seller would give them: whole, and some again as a bare title."""
    asked = listings.without(listings.target)
    kinds = [(rows, asked, True)]
    details = [*_DETAILS, *listings.extras]
    if any(map(listings.has, details)):
        copied = rows if listings.has("description") else rows[::_BARE_EVERY]
        kinds.append((copied, asked.without(*details), False))
    return [
        (part, view.take(part), is_whole)
        for own, view, is_whole in kinds
        for part in np.array_split(own, len(view.take(own).chunks()))
    ]


def _spellings(listings: Listings) -> Spellings:
    rarest_first = {r: listings.column(r).value_counts().index[::-1] for r in _LABELS}
    return {role: {bare_label(n): n for n in names} for role, names in rarest_first.items()}


def _respelt(listings: Listings, spellings: Spellings) -> Listings:
    """Learners take a label as it is written, where the pricer ignores case and punctuation."""
    labels = {}
    for role in filter(listings.has, _LABELS):
        column: pd.Series = listings.column(role)
        names = column.dropna().unique()
        usual = {n: spellings[role].get(bare_label(n), n) for n in names if n != ANY_CATEGORY}
        labels[role] = column.map(usual).astype("str")
    return listings.assign(**labels)
