"""Move an engine that learnt asking prices to the level and range of what people bought."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mercari_core.listings import Listings
from mercari_core.pricer.engine import Engine, MarketAnswer, Numbers
from mercari_core.pricer.past.past_sales import Match
from mercari_core.stats.conformal import conformal_margins

# On the slope's distance from 1.
RIDGE_PENALTY = 3.0
# In log price. It keeps a range of no width from making any miss look infinite.
LEAST_WIDTH = 0.05


@dataclass(repr=False, eq=False)
class SaleLevelEngine:
    """A line through the inner engine's estimates, and a range in units of that engine's own."""

    asking: Engine
    intercept: float
    slope: float
    below: float
    above: float
    calibration_rows: int
    held_out_error: float | None

    @classmethod
    def fit(cls, asking: Engine, levels: Numbers, paid: Numbers) -> SaleLevelEngine:
        """Fit to purchases that the engine has not seen, given its `levels` for them."""
        centred = levels[0] - levels[0].mean()
        pull = centred @ (paid - levels[0]) / (centred @ centred + RIDGE_PENALTY)
        slope = max(1 + float(pull), 0.0)
        intercept = float(paid.mean() - slope * levels[0].mean())
        residuals = paid - intercept - slope * levels[0]
        scores = residuals / _widths(levels)
        below, above = conformal_margins(-scores, scores).clip(min=0).tolist()
        error = float(np.sqrt(np.mean(residuals**2)))
        return cls(asking, intercept, slope, below, above, len(paid), error)

    def levels(self, listings: Listings, match: Match, market: MarketAnswer | None) -> Numbers:
        asked = self.asking.levels(listings, match, market)
        centre, widths = self.intercept + self.slope * asked[0], _widths(asked)
        return np.array([centre, centre - self.below * widths, centre + self.above * widths])


def _widths(levels: Numbers) -> Numbers:
    return np.maximum(levels[2] - levels[1], LEAST_WIDTH)
