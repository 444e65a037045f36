"""From what things fetched when the model's sales were made, to what they may fetch today.

Prices of old are kept as they were, since inflation and wear pull different goods different ways.
What grows with the years is doubt: it widens the range, and draws the price of a strange item
towards what things usually fetch. The constants are in `assets/today.toml`.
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
LIKENESS_SALES, USUAL_SALES = 5, 20_000
MOST_PULL = 0.9


class LogRange(NamedTuple):
    """Log prices, and how far their 80% ranges reach either way."""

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


class Then(NamedTuple):
    """What is known of some listings as of the model's own time, in log price."""

    prices: LogRange
    usual: Numbers  # Halfway between what similar things fetched, and things of any kind.
    strangeness: Numbers  # From 0, with five sales of the very title, to 1.

    @classmethod
    def of(cls, appraisal: Appraisal, sales: Listings) -> Then:
        near, prices = appraisal.match.near, sales.column("price").to_numpy()
        of_all = np.log1p(prices[:: len(sales) // USUAL_SALES + 1]).mean()
        weights = near.likeness.astype(float) ** 2
        gaps = np.log1p(prices[near.positions]) - of_all
        usual = of_all + (weights * gaps).sum(axis=1) / (weights.sum(axis=1) + 1e-9) / 2
        strangeness = 1 - near.likeness[:, :LIKENESS_SALES].mean(axis=1, dtype=float)
        return cls(LogRange.of(appraisal[:3]), usual, strangeness)


@dataclass(frozen=True)
class Drift:
    """The fitted constants. Each is described in their file."""

    fitted_on: date
    years: float
    towards_usual: float
    widening: float

    def share(self, years: float) -> float:
        """How much of the measured drift has passed, up to all of it."""
        return min(years / self.years, 1)

    def widening_after(self, years: Numbers | float, strangeness: Numbers | float) -> Numbers:
        """What so many years add to each side of a range. As in a random walk, variance grows."""
        return self.widening * np.sqrt(np.asarray(years) / self.years * (1 + strangeness) / 2)

    def apply(self, then: Then, years: float, *, keeps_centre: bool = False) -> LogRange:
        """Prices and ranges after so many years."""
        centre, below, above = then.prices
        doubt = 0 if keeps_centre else self.share(years) * (below + above) * then.strangeness**2
        pull = np.minimum(self.towards_usual * doubt, MOST_PULL) * (then.usual - centre)
        variance = self.widening_after(years, then.strangeness) ** 2
        # The estimate may have been right, so the range still reaches back towards it.
        return LogRange(
            centre + pull,
            np.sqrt(below**2 + variance + pull.clip(min=0) ** 2),
            np.sqrt(above**2 + variance + pull.clip(max=0) ** 2),
        )


def drift() -> Drift:
    """The constants that ship with the product."""
    return _shipped()


@cache
def _shipped() -> Drift:
    return Drift(**tomllib.loads(CONSTANTS_FILE.read_text(encoding="utf-8")))
