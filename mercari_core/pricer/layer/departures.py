"""How a seller's prices depart from the market's: a Gaussian process with linear kernels.

Its mean is a ridge regression, which takes time in proportion to the sales.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from mercari_core.pricer.engine import Numbers

# In units of one sale's luck, as the inputs' scales are.
DRIFT_SCALE = 0.25
# How far sellers' levels and slopes usually lie from the market's, and a sale from its seller's
# line, in log price; and how many different items it takes to outweigh these.
USUAL_LEVEL, USUAL_SLOPE, USUAL_SCATTER, USUAL_ITEMS = 0.4, 0.3, 0.6, 4
# The seller's level may step at each of these ages, in days.
DRIFT_AGES = np.array([7, 21, 60, 120, 240, 365, 730, 1460])
# A sale this many days older than the latest counts half.
HALF_WEIGHT_DAYS = 120


class LayerRows(NamedTuple):
    """Listings as the layer reads them."""

    item: sparse.csr_array
    sale: Numbers
    market: Numbers  # The market's log estimate.
    familiarity: Numbers  # From 0, for a thing unlike any that the seller sold, to 1.

    def take(self, rows: slice) -> LayerRows:
        return LayerRows(*(part[rows] for part in self))


@dataclass
class Departures:
    """The fitted weights, as of the latest sale."""

    item_weights: Numbers
    sale_weights: Numbers
    level: float
    slope: float
    usual_market: float

    @classmethod
    def fit(
        cls, rows: LayerRows, prices: Numbers, ages: Numbers, trust: float
    ) -> tuple[Departures, Numbers]:
        """The weights, and what they leave of each log price. `trust` divides the luck."""
        usual = float(rows.market.mean())
        drift = np.clip((ages - ages.min())[:, None] / DRIFT_AGES - 1, 0, 1) * DRIFT_SCALE
        level_scale, slope_scale = _broad_scales(rows.market, prices)
        broad = [np.full(len(ages), level_scale), (rows.market - usual) * slope_scale]
        dense = np.column_stack([*broad, rows.sale, drift])
        luck = (1 + (ages - ages.min()) / HALF_WEIGHT_DAYS) / trust

        def covariance(vector: Numbers) -> Numbers:
            by_words = rows.item @ (vector.astype(np.float32) @ rows.item)
            return by_words + dense @ (vector @ dense) + luck * vector

        square = LinearOperator((len(ages),) * 2, covariance, dtype=np.float64)
        pulls = cg(square, prices - rows.market, rtol=1e-3, maxiter=200)[0]
        level, slope, *others = pulls @ dense
        departures = cls(
            (pulls @ rows.item).astype(np.float32),
            np.array(others[: rows.sale.shape[1]]),
            float(level * level_scale),
            # A dearer item on the market is never a cheaper one here.
            max(float(slope * slope_scale), -1),
            usual,
        )
        return departures, pulls * luck

    def of_item(self, rows: LayerRows) -> Numbers:
        """Log estimates. A seller's level says little about what they have never sold."""
        broad = self.level + self.slope * (rows.market - self.usual_market)
        return rows.market + rows.familiarity * (rows.item @ self.item_weights + broad)

    def of_sale(self, rows: LayerRows) -> Numbers:
        """What the site, the bundle and offer flags and any numbers add to those."""
        return rows.sale @ self.sale_weights


def _broad_scales(market: Numbers, prices: Numbers) -> tuple[float, float]:
    """The scales of level and slope, which grow where the market proves to be far off."""
    items = len(np.unique(market.round(3)))
    spread, gaps = market - market.mean(), prices - market
    slope = spread @ gaps / (spread @ spread + 1)
    own = np.array([gaps.mean(), slope, (gaps - slope * spread).std()])
    share = (items - 1) / (items - 1 + USUAL_ITEMS)
    usual = np.array([USUAL_LEVEL, USUAL_SLOPE, USUAL_SCATTER])
    level, slope, scatter = np.sqrt(share * own**2 + np.array([1, 1, 1 - share]) * usual**2)
    return level / scatter, slope / scatter
