"""The default model as callers see it: fit on listings, then appraise new ones."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from mercari_core.errors import InputError
from mercari_core.features.crossed import Fields
from mercari_core.features.neighbours import Neighbours
from mercari_core.features.novelty import SeenTerms
from mercari_core.listings import (
    BUNDLE,
    OFFER,
    ROLES,
    Kind,
    Listings,
    Target,
    less_postage,
)
from mercari_core.models.default.learners import Learners
from mercari_core.models.default.memory import Memory
from mercari_core.models.default.net import Floats
from mercari_core.models.default.stack import Stack, listing_facts, neighbour_facts, stack_inputs
from mercari_core.models.default.trend import Numbers, Trend
from mercari_core.models.splits import duplicate_groups
from mercari_core.progress import Progress, silent
from mercari_core.threads import in_threads

MIN_ROWS = 5
CLOSE_LIKENESS = 0.5


def has_close_match(near: Neighbours) -> NDArray[np.bool_]:
    """Whether a seller's own sales know each item well enough to name its category."""
    return near.likeness[:, 0] >= CLOSE_LIKENESS


class Appraisal(NamedTuple):
    """The model's answer for some listings, on the scale of the training data's own target."""

    listings: Listings  # With recovered brands and inferred categories filled in.
    estimate: Numbers
    low: Numbers
    high: Numbers
    category_shares: Numbers  # The vote for an inferred category; NaN for a given one.
    near: Neighbours
    market: Appraisal | None


@dataclass(repr=False, eq=False)
class PriceModel:
    """Estimates a price, or the chance of a deal, with a range that holds it 80% of the time.

    Given a fitted `market`, it learns how the listings' prices differ from that model's.
    """

    seed: int = 0
    market: PriceModel | None = None
    memory: Memory = field(init=False)
    seen: SeenTerms = field(init=False)
    trend: Trend = field(init=False)
    scale: float = field(init=False)
    past_levels: Floats = field(init=False)
    roles: list[str] = field(init=False)
    extras: dict[str, Kind] = field(init=False)
    learners: Learners = field(init=False)
    stack: Stack = field(init=False)

    def fit(self, listings: Listings, progress: Progress = silent) -> PriceModel:
        """Learn from every row. The same rows and seed give the same model."""
        from mercari_core.models.default.training import train_stages

        target, groups = listings.learning_target(), duplicate_groups(listings)
        if not np.isfinite(target).all():
            raise InputError(f"Every listing needs a {listings.target} to learn from.")
        if groups.max() + 1 < MIN_ROWS:
            raise InputError(
                f"A model needs at least {MIN_ROWS} different listings to learn from, and "
                f"{listings.name} has {groups.max() + 1}."
            )
        if self.market and listings.target is not Target.PRICE:
            raise InputError("The market model knows prices, not the chance of a deal.")
        progress(0, "Indexing the titles")
        self.roles, self.extras = list(filter(listings.has, ROLES)), dict(listings.extras)
        self.memory = Memory.of(listings, groups)
        market = None
        if self.market:
            market = self._market_levels(listings, self.market.predict(listings.with_shipping()))
        self.trend = Trend.fit(listings, market)
        rest = target - self.trend.apply(listings, market)
        self.scale = max(float(rest.std()), 1e-3)
        self.past_levels = (rest / self.scale).astype(np.float32)
        # The trend holds the flags and, through the market's estimate, the effect of condition.
        learnt = listings.without(BUNDLE, OFFER, *(["condition"] if self.market else []))
        # With BLAS's threads, the last digits would vary from machine to machine.
        with threadpool_limits(1, "blas"):
            self.learners, self.stack = train_stages(
                learnt, self.memory, self.past_levels, self.scale, self.seed, progress
            )
        words = self.learners.features.vocabularies.get("words")
        self.seen = SeenTerms.collect(listings, [words.keys] if words else [])
        progress(1, f"Learnt from {len(listings):,} listings")
        return self

    @property
    def sales(self) -> Listings:
        """The listings it learnt from, which also carry the currency and the price's meaning."""
        return self.memory.sales

    @property
    def sources(self) -> list[PriceModel]:
        """The market model that it builds on, if any, and then itself."""
        return [self] if self.market is None else [self.market, self]

    def predict(self, listings: Listings) -> Numbers:
        """The estimate for each listing."""
        return self.predict_range(listings)["estimate"].to_numpy()

    def predict_range(self, listings: Listings) -> pd.DataFrame:
        """`estimate`, `low` and `high` for each listing."""
        ranges = in_threads(
            lambda chunk: np.column_stack(self.appraise(chunk)[1:4]), listings.chunks()
        )
        return pd.DataFrame(np.concatenate(list(ranges)), columns=["estimate", "low", "high"])

    def appraise(self, listings: Listings) -> Appraisal:
        """Everything the model has to say on one chunk of listings."""
        unlearnt = [role for role in listings.frame if role in ROLES and role not in self.roles]
        read, shares = self.memory.complete(listings.without(*unlearnt) if unlearnt else listings)
        fields, near = Fields(read, self.learners.features), self.memory.nearest(read)
        market = market_levels = None
        if self.market:
            asked = listings.with_shipping()
            if "category" in self.roles:
                own = read.column("category").where(has_close_match(near))
                asked = asked.assign(category=listings.column("category").fillna(own))
            market = self.market.appraise(asked)
            market_levels = self._market_levels(listings, market.estimate)
        opinion = self.learners.opinion(read, fields)
        facts = np.hstack(
            [
                neighbour_facts(near, self.past_levels, self.memory.in_category(read, near)),
                listing_facts(read, fields, shares),
            ]
        )
        levels = (
            opinion.level
            + opinion.condition_effect
            + self.stack.shifts(stack_inputs(opinion, facts))
        )
        line = self.trend.apply(listings, market_levels)
        estimate, low, high = self.sales.target.from_scale(line + self.scale * levels)
        return Appraisal(read, estimate, low, high, shares, near, market)

    def without_postage(self, listings: Listings, estimates: Numbers) -> Numbers:
        """This model's estimates as a site that adds postage at checkout would record them."""
        return less_postage(estimates, self.sales.postage_in_price(of=listings.with_shipping()))

    def _market_levels(self, listings: Listings, estimates: Numbers) -> Numbers:
        """The market's estimates as log prices, on the same footing as this model's sales."""
        if self.market and not self.sales.includes_postage:
            estimates = self.market.without_postage(listings, estimates)
        return np.log1p(estimates)
