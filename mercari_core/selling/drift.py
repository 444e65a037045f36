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

from mercari_core.listings import Listings
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.model import Appraisal
from mercari_core.runtime.paths import ASSETS_DIR

CONSTANTS_FILE = ASSETS_DIR / "today.toml"
LIKENESS_SALES, USUAL_SALES = 5, 20_000
MOST_PULL = 0.8


class LogRange(NamedTuple):
    """Log prices, and how far their 80% ranges reach either way."""

    centre: Numbers
    below: Numbers
    above: Numbers


class Then(NamedTuple):
    """What is known of some listings as of the model's own time, in log price."""

    prices: LogRange
    usual: float  # What things of any kind fetched.
    strangeness: Numbers  # From 0, with five sales of the very title, to 1.

    @classmethod
    def of(cls, appraisal: Appraisal, sales: Listings) -> Then:
        centre, low, high = np.log1p(appraisal[:3])
        likeness = appraisal.match.near.likeness[:, :LIKENESS_SALES].mean(axis=1, dtype=float)
        usual = np.log1p(sales.column("price").to_numpy()[:: len(sales) // USUAL_SALES + 1]).mean()
        return cls(LogRange(centre, centre - low, high - centre), float(usual), 1 - likeness)


@dataclass(frozen=True)
class Drift:
    """The fitted constants. Each is described in their file."""

    fitted_on: date
    years: float
    towards_usual: float
    below: float
    above: float
    looked_up_reach: float

    def share(self, years: float) -> float:
        """How much of the measured drift has passed, up to all of it."""
        return min(years / self.years, 1)

    def apply(self, then: Then, years: float, *, keeps_centre: bool = False) -> LogRange:
        """Prices and ranges after so many years. As in a random walk, variance grows with time."""
        centre, below, above = then.prices
        if not keeps_centre:
            doubt = self.share(years) * (below + above) * then.strangeness**2
            centre = centre + np.minimum(self.towards_usual * doubt, MOST_PULL) * (
                then.usual - centre
            )
        variance = years / self.years * (below + above) * (1 + then.strangeness) / 2
        return LogRange(
            centre,
            np.sqrt(below**2 + self.below**2 * variance),
            np.sqrt(above**2 + self.above**2 * variance),
        )


def drift() -> Drift:
    """The constants that ship with the product."""
    return _shipped()


@cache
def _shipped() -> Drift:
    return Drift(**tomllib.loads(CONSTANTS_FILE.read_text(encoding="utf-8")))
