"""The quick engine: sparse networks, and trees on their residuals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mercari_core.features.tokens import Keys
from mercari_core.listings import BUNDLE, Listings
from mercari_core.pricer.engine import MarketAnswer, Numbers
from mercari_core.pricer.past.past_sales import Match, PastSales
from mercari_core.pricer.quick.learners import Learners
from mercari_core.pricer.quick.listing_tokens import ListingTokens
from mercari_core.pricer.quick.sparse_net import Floats
from mercari_core.pricer.quick.stack import Stack, match_inputs, stack_inputs
from mercari_core.pricer.quick.title_nets import Gating, TitleNets, blend
from mercari_core.runtime.progress import Progress
from mercari_core.runtime.threads import one_blas_thread


@dataclass(repr=False, eq=False)
class QuickEngine:
    """Both stages work on the target less its `mean`, divided by its `scale`."""

    mean: float
    scale: float
    past_levels: Floats  # Each past sale's target, standardised.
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

        target = listings.learning_target()
        mean, scale = float(target.mean()), max(float(target.std()), 1e-3)
        levels = ((target - mean) / scale).astype(np.float32)
        # With BLAS's threads, the last digits would vary from machine to machine.
        with one_blas_thread():
            stages = train_stages(listings, past, levels, scale, seed, progress)
        return cls(mean, scale, levels, *stages)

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
        if BUNDLE in self.learners.features.number_names:  # A new item is a single sale.
            flags = match.listings.column(BUNDLE).fillna(0)
            match = match._replace(listings=match.listings.with_extra(BUNDLE, "flag", flags))
        tokens = ListingTokens(match.listings, self.learners.features, match.origins)
        output = self.learners.output(match.listings, self.learners.features.transform(tokens))
        blend_inputs: list[Floats] = []
        if nets := self.title_nets:
            weights = nets.weights(Gating.of(match, tokens, tokens.origins))
            by_title = nets.outputs(match.listings, tokens, weights.sum(axis=0) > 0)
            output, *blend_inputs = blend(output, by_title, weights)
        facts = match_inputs(match, tokens, self.past_levels, tokens.origins)
        shifts = self.stack.shifts(stack_inputs(output, facts, *blend_inputs))
        return self.mean + self.scale * (output.total + shifts)
