"""A ridge regression of (seller's log price - market's estimate) on the listing's features.

It is solved in its dual form, as a Gaussian process with a linear kernel, by conjugate gradients.
That takes time linear in the number of sales.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mercari_core.pricer.engine import Numbers

# Prior standard deviation of a step in the seller's level, relative to one sale's noise.
DRIFT_SCALE = 0.25
# Prior standard deviations, in log price, of a seller's intercept, slope and residuals; and the
# priors' weight, as a number of distinct items.
PRIOR_LEVEL, PRIOR_SLOPE, PRIOR_SCATTER, PRIOR_ITEMS = 0.4, 0.3, 0.6, 4
# The seller's level may step at each of these ages, in days.
DRIFT_AGES = np.array([7, 21, 60, 120, 240, 365, 730, 1460])
# A sale this many days older than the latest counts half.
HALF_WEIGHT_DAYS = 120


class LayerRows(NamedTuple):
    """The regression's inputs for some listings."""

    item: sparse.csr_array
    sale: Numbers
    market: Numbers  # The market's log estimate.
    familiarity: Numbers  # From 0 (unlike anything that the seller sold) to 1.

    def take(self, rows: slice) -> LayerRows:
        return LayerRows(*(part[rows] for part in self))


@dataclass
class Departures:
    """The fitted coefficients, as of the latest sale."""

    item_weights: Numbers
    sale_weights: Numbers
    level: float
    slope: float
    usual_market: float

    @classmethod
    def fit(
        cls, rows: LayerRows, prices: Numbers, ages: Numbers, data_weight: float
    ) -> tuple[Departures, Numbers]:
        """The fit and its residuals. The ridge penalty is 1 / `data_weight`, more for old sales."""
        from scipy.sparse.linalg import LinearOperator, cg  # Most commands fit no layer.

        usual = float(rows.market.mean())
        drift = np.clip((ages - ages.min())[:, None] / DRIFT_AGES - 1, 0, 1) * DRIFT_SCALE
        level_scale, slope_scale = _line_scales(rows.market, prices)
        line = [np.full(len(ages), level_scale), (rows.market - usual) * slope_scale]
        dense = np.column_stack([*line, rows.sale, drift])
        noise = (1 + (ages - ages.min()) / HALF_WEIGHT_DAYS) / data_weight

        def covariance(vector: Numbers) -> Numbers:
            by_words = rows.item @ (vector.astype(np.float32) @ rows.item)
            return by_words + dense @ (vector @ dense) + noise * vector

        operator = LinearOperator((len(ages),) * 2, covariance, dtype=np.float64)
        duals = cg(operator, prices - rows.market, rtol=1e-3, maxiter=200)[0]
        level, slope, *others = duals @ dense
        departures = cls(
            (duals @ rows.item).astype(np.float32),
            np.array(others[: rows.sale.shape[1]]),
            float(level * level_scale),
            # A total slope below 0 would reverse the market's order of prices.
            max(float(slope * slope_scale), -1),
            usual,
        )
        return departures, duals * noise

    def of_item(self, rows: LayerRows) -> Numbers:
        """Log estimates. The adjustment shrinks to 0 for items unlike the seller's sales."""
        line = self.level + self.slope * (rows.market - self.usual_market)
        return rows.market + rows.familiarity * (rows.item @ self.item_weights + line)

    def of_sale(self, rows: LayerRows) -> Numbers:
        """The effect on log price of the site, the bundle and offer flags and numeric extras."""
        return rows.sale @ self.sale_weights


def _line_scales(market: Numbers, prices: Numbers) -> tuple[float, float]:
    """Prior scales of the intercept and slope, which grow if the market fits badly."""
    items = len(np.unique(market.round(3)))
    centred, residuals = market - market.mean(), prices - market
    slope = centred @ residuals / (centred @ centred + 1)
    own = np.array([residuals.mean(), slope, (residuals - slope * centred).std()])
    share = (items - 1) / (items - 1 + PRIOR_ITEMS)
    usual = np.array([PRIOR_LEVEL, PRIOR_SLOPE, PRIOR_SCATTER])
    level, slope, scatter = np.sqrt(share * own**2 + np.array([1, 1, 1 - share]) * usual**2)
    return level / scatter, slope / scatter
