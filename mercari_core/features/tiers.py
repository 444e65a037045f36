"""Cheap, affordable and expensive: the first, the middle two and the last quartile of price."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mercari_core.listings import Listings

TIERS = ["Cheap", "Affordable", "Expensive"]
NO_TIER = "Unknown"
# Under this, a brand's tier would mostly repeat one listing's own price.
MINIMUM_BRAND_LISTINGS = 5


def price_tiers(prices: ArrayLike) -> NDArray[np.int8]:
    """Each price's position in TIERS. Equal prices share a tier; none may be missing."""
    values = np.asarray(prices, dtype=np.float64)
    if not len(values):
        return np.zeros(0, dtype=np.int8)
    lower, upper = np.quantile(values, [0.25, 0.75])
    cheap = (values <= lower) & (values < upper)
    return (1 - cheap + (values > upper)).astype(np.int8)


def brand_tiers(brands: ArrayLike, prices: ArrayLike) -> pd.DataFrame:
    """By brand: its count, its median price, and its tier among the brands' medians."""
    listed = pd.DataFrame({"brand": brands, "price": prices})
    table = listed.groupby("brand")["price"].agg(["count", "median"])
    table = table[table["count"] >= MINIMUM_BRAND_LISTINGS]
    return table.assign(tier=price_tiers(table["median"]))


@dataclass
class BrandTiers:
    """Brand tier as a feature, learned from training rows."""

    tiers: dict[str, str] = field(default_factory=dict)

    def fit(self, listings: Listings) -> Self:
        """Learn each brand's tier."""
        table = brand_tiers(listings.column("brand"), listings.column("price"))
        self.tiers = {brand: TIERS[tier] for brand, tier in table["tier"].items()}
        return self

    def transform(self, listings: Listings) -> pd.Series:
        """Each row's tier by name, or NO_TIER for a missing, rare or unseen brand."""
        tiers = listings.column("brand").map(self.tiers).astype("str")
        return tiers.fillna(NO_TIER).rename("brand_tier")
