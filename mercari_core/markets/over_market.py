"""A seller's sales over the market in use, as the catalog builds its entries."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import Listings
from mercari_core.markets.in_use import market_model
from mercari_core.pricer.model import PriceModel


class OverMarket:
    """What the price form makes of a seller's own sales."""

    def fit(self, listings: Listings) -> OverMarket:
        self.model = PriceModel(market=market_model()).fit(listings)
        return self

    def predict(self, listings: Listings) -> NDArray[np.float64]:
        return self.model.predict(listings)

    def predict_range(self, listings: Listings) -> pd.DataFrame:
        return self.model.predict_range(listings)
