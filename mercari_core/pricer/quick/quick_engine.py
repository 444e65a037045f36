"""The quick engine: a trend, networks on what it leaves, and trees on their errors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mercari_core.features.tokens import Keys
from mercari_core.listings import BUNDLE, OFFER, Listings
from mercari_core.pricer.engine import MarketAnswer, Numbers
from mercari_core.pricer.past.past_sales import Match, PastSales
from mercari_core.pricer.quick.crossed import ListingTokens
from mercari_core.pricer.quick.learners import Learners
from mercari_core.pricer.quick.sparse_net import Floats
from mercari_core.pricer.quick.stack import Stack, match_facts, stack_inputs
from mercari_core.pricer.quick.title_nets import Gating, TitleNets, blend
from mercari_core.pricer.quick.trend import Trend
from mercari_core.runtime.progress import Progress
from mercari_core.runtime.threads import one_blas_thread


@dataclass(repr=False, eq=False)
class QuickEngine:
    """The later stages work in units of `scale`, the spread of what the trend leaves."""

    trend: Trend
    scale: float
    past_levels: Floats  # What the trend leaves of each past sale's price.
    learners: Learners
    stack: Stack
    title_nets: TitleNets | None = None

    @classmethod
    def fit(
        cls,
        listings: Listings,
        past: PastSales,
        seed: int,
        progress: Progress,
    ) -> QuickEngine:
        """Learn from the listings that `past` was made of."""
        from mercari_core.pricer.quick.training import train_stages

        trend = Trend.fit(listings)
        rest = listings.learning_target() - trend.apply(listings)
        scale = max(float(rest.std()), 1e-3)
        levels = (rest / scale).astype(np.float32)
        learnt = listings.without(BUNDLE, OFFER)  # The trend holds these.
        # With BLAS's threads, the last digits would vary from machine to machine.
        with one_blas_thread():
            stages = train_stages(learnt, past, levels, scale, seed, progress)
        return cls(trend, scale, levels, *stages)

    @property
    def calibration_rows(self) -> int:
        return self.stack.calibration_rows

    @property
    def held_out_error(self) -> float | None:
        error = self.stack.held_out_error
        return None if error is None else self.scale * error

    @property
    def known_words(self) -> list[Keys]:
        """The keys of the words that it has weights for, descriptions' included."""
        words = self.learners.features.vocabularies.get("words")
        return [words.keys] if words else []

    def levels(self, listings: Listings, match: Match, market: MarketAnswer | None) -> Numbers:
        tokens = ListingTokens(match.listings, self.learners.features)
        output = self.learners.output(match.listings, self.learners.features.transform(tokens))
        blend_facts: list[Floats] = []
        if nets := self.title_nets:
            weights = nets.weights(Gating.of(match, tokens, slice(None)))
            by_title = nets.outputs(match.listings, tokens, weights.any(axis=0))
            output, *blend_facts = blend(output, by_title, weights)
        facts = match_facts(match, tokens, self.past_levels)
        shifts = self.stack.shifts(stack_inputs(output, facts, *blend_facts))
        return self.trend.apply(listings) + self.scale * (output.total + shifts)
