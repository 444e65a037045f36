"""What the pricer asks of an engine."""

from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import Listings
from mercari_core.pricer.layer.likeness import ReadTitles
from mercari_core.pricer.past.past_sales import Match

Numbers = NDArray[np.float64]

# A range measured on fewer different listings than this says little.
MIN_ROWS_TO_CALIBRATE = 30


class MarketAnswer(NamedTuple):
    """What the model that an engine builds on makes of the same listings."""

    levels: Numbers  # Its estimates, on the learning scale.
    categories: pd.Series
    read_titles: ReadTitles


class Engine(Protocol):
    """Answers "estimate, low, high". Past sales, which it is shown, answer "what is like this?"."""

    @property
    def calibration_rows(self) -> int:
        """How many different listings the range was measured on."""

    @property
    def held_out_error(self) -> float | None:
        """Its root mean squared error on those, on the learning scale, if it was measured."""

    def levels(self, listings: Listings, match: Match, market: MarketAnswer | None) -> Numbers:
        """Rows of estimates, lows and highs on the learning scale."""
