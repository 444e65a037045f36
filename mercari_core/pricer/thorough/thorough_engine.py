"""The thorough engine: the quick one, blended with a fine-tuned pretrained encoder."""

from __future__ import annotations

from dataclasses import dataclass

from mercari_core.listings import Listings
from mercari_core.pricer.engine import Engine, MarketAnswer, Numbers
from mercari_core.pricer.past.past_sales import Match
from mercari_core.pricer.thorough.encoder_text import is_described
from mercari_core.pricer.thorough.mixing import BaseEstimates, Mixing
from mercari_core.pricer.thorough.tuned_encoder import TunedEncoder


def base_estimates(match: Match, quick: Numbers, encoder: TunedEncoder) -> BaseEstimates:
    """The encoder's estimates for the matched listings, beside the quick engine's levels."""
    likeness = match.near.likeness.max(axis=1).astype(float)
    return BaseEstimates(
        quick, encoder.estimates(match.listings), is_described(match.listings), likeness
    )


@dataclass(repr=False, eq=False)
class ThoroughEngine:
    """Asks both and mixes their answers."""

    quick: Engine
    encoder: TunedEncoder
    mixing: Mixing

    @property
    def calibration_rows(self) -> int:
        return self.mixing.calibration_rows

    @property
    def held_out_error(self) -> float | None:
        return self.mixing.held_out_error

    def levels(self, listings: Listings, match: Match, market: MarketAnswer | None) -> Numbers:
        quick = self.quick.levels(listings, match, market)
        return self.mixing.levels(base_estimates(match, quick, self.encoder))
