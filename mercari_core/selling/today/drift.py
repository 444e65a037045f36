"""Age an estimate from the time of the model's sales to today.

There is no inflation adjustment, since goods move in different directions. Instead the range widens
with the years, and the price of an unfamiliar item shrinks towards a typical price. The constants
are in `assets/today.toml`.
"""

from __future__ import annotations

import tomllib
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mercari_core.listings import Listings
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.model import Appraisal
from mercari_core.runtime.paths import ASSETS_DIR

CONSTANTS_FILE = ASSETS_DIR / "today.toml"
LIKENESS_SALES, SAMPLED_SALES = 5, 20_000
MOST_SHRINKAGE = 0.9


class LogRange(NamedTuple):
    """Log prices, and the half-widths of their 80% ranges."""

    centre: Numbers
    below: Numbers
    above: Numbers

    @classmethod
    def of(cls, amounts: ArrayLike) -> LogRange:
        """From rows of prices, lows and highs."""
        centre, low, high = np.log1p(amounts)
        return cls(centre, centre - low, high - centre)

    @property
    def amounts(self) -> Numbers:
        """Rows of prices, lows and highs."""
        centre, below, above = self
        return np.expm1(np.clip([centre, centre - below, centre + above], 0, 40))


class UnagedPrices(NamedTuple):
    """The model's answer as of its own sales' time, in log price."""

    prices: LogRange
    usual: Numbers  # Halfway between the mean of similar sales and the mean of all.
    novelty: Numbers  # 1 - the mean similarity of the five nearest sales.

    @classmethod
    def of(cls, appraisal: Appraisal, sales: Listings) -> UnagedPrices:
        near, prices = appraisal.match.near, sales.column("price").to_numpy()
        of_all = np.log1p(prices[:: len(sales) // SAMPLED_SALES + 1]).mean()
        weights = near.likeness.astype(float) ** 2
        gaps = np.log1p(prices[near.positions]) - of_all
        usual = of_all + (weights * gaps).sum(axis=1) / (weights.sum(axis=1) + 1e-9) / 2
        novelty = 1 - near.likeness[:, :LIKENESS_SALES].mean(axis=1, dtype=float)
        return cls(LogRange.of(appraisal[:3]), usual, novelty)


@dataclass(frozen=True)
class Drift:
    """The fitted constants. Each is described in their file."""

    fitted_on: date
    years: float
    towards_usual: float
    widening: float

    def share(self, years: float) -> float:
        """The share of the measured drift that applies after so many years, at most 1."""
        return min(years / self.years, 1)

    def widening_after(self, years: Numbers | float, novelty: Numbers | float) -> Numbers:
        """The half-width to add in quadrature. As in a random walk, variance grows with time."""
        return self.widening * np.sqrt(np.asarray(years) / self.years * (1 + novelty) / 2)

    def apply(self, unaged: UnagedPrices, years: float, *, keeps_centre: bool = False) -> LogRange:
        """Prices and ranges after so many years."""
        centre, below, above = unaged.prices
        uncertainty = 0 if keeps_centre else self.share(years) * (below + above) * unaged.novelty**2
        shift = np.minimum(self.towards_usual * uncertainty, MOST_SHRINKAGE) * (
            unaged.usual - centre
        )
        variance = self.widening_after(years, unaged.novelty) ** 2
        # Widen the range on the side of the original estimate, which may have been right.
        return LogRange(
            centre + shift,
            np.sqrt(below**2 + variance + shift.clip(min=0) ** 2),
            np.sqrt(above**2 + variance + shift.clip(max=0) ** 2),
        )


def drift() -> Drift:
    """The constants that ship with the product."""
    return _shipped()


@cache
def _shipped() -> Drift:
    return Drift(**tomllib.loads(CONSTANTS_FILE.read_text(encoding="utf-8")))
