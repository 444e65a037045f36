"""What a seller keeps on each marketplace, from the schedule in `assets/fees.toml`."""

from __future__ import annotations

import math
import tomllib
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mercari_core.listings import Listings
from mercari_core.runtime.paths import ASSETS_DIR

_MEDIA = r"(?i)(?:^|/)(?:books?|media|movies|music|dvds?)(?:/|$| &)"


@dataclass(frozen=True)
class Tier:
    """One band of a marketplace's fee."""

    rate: float = 0
    fixed: float = 0
    under: float = math.inf


@dataclass(frozen=True)
class Marketplace:
    """One site's fee."""

    tiers: list[Tier]
    on_postage: bool
    source: str
    media_rate: float | None = None

    def fee(
        self, price: ArrayLike, postage: float, seller_pays: ArrayLike, is_media: ArrayLike
    ) -> NDArray:
        """The fee on a sale at this list price."""
        base = np.asarray(price) + self._postage_charged_on(postage, seller_pays)
        fees = [self._rate(tier, is_media) * base + tier.fixed for tier in self.tiers]
        return np.select([base < tier.under for tier in self.tiers], fees, np.nan).round(2)

    def net(
        self, price: ArrayLike, postage: float, seller_pays: ArrayLike, is_media: ArrayLike
    ) -> NDArray:
        """What is left after the fee, and after postage where the seller pays it."""
        outlay = self.fee(price, postage, seller_pays, is_media) + np.where(seller_pays, postage, 0)
        return (np.asarray(price) - outlay).round(2)

    def break_even(self, cost: float, postage: float, seller_pays: bool, is_media: bool) -> float:
        """The lowest list price that leaves the item's cost."""
        charged_on = self._postage_charged_on(postage, seller_pays)
        needed = cost + postage * seller_pays
        solved = [
            (needed + tier.fixed + rate * charged_on) / (1 - rate)
            for tier in self.tiers
            for rate in [self._rate(tier, is_media)]
        ]
        # Fees are rounded to cents and jump between tiers, so try the cents around each answer.
        edges = [tier.under - charged_on for tier in self.tiers[:-1]]
        prices = (np.round([*solved, *edges], 2)[:, None] + np.arange(-2, 3) / 100).round(2)
        covers = self.net(prices, postage, seller_pays, is_media) >= round(cost, 2)
        return float(prices[covers & (prices >= 0)].min())

    def _postage_charged_on(self, postage: float, seller_pays: ArrayLike) -> NDArray:
        return np.where(seller_pays, 0, postage * self.on_postage)

    def _rate(self, tier: Tier, is_media: ArrayLike) -> NDArray:
        return np.where(is_media, self.media_rate or tier.rate, tier.rate)


@dataclass(frozen=True)
class Schedule:
    """The whole fee file."""

    as_of: str
    postage: dict[str, float]
    marketplaces: dict[str, Marketplace]


@cache
def schedule() -> Schedule:
    """The fees and postage presets."""
    stated = tomllib.loads((ASSETS_DIR / "fees.toml").read_text(encoding="utf-8"))
    marketplaces = {
        name: Marketplace(**entry | {"tiers": [Tier(**tier) for tier in entry["tiers"]]})
        for name, entry in stated["marketplaces"].items()
    }
    return Schedule(stated["as_of"], stated["postage"], marketplaces)


def usual_marketplace(sales: Listings) -> str:
    """The marketplace that these sales were exported from, or else the first."""
    names = list(schedule().marketplaces)
    return next((name for name in names if name.lower() in sales.layout), names[0])


def is_media(categories: pd.Series) -> NDArray[np.bool_]:
    """Whether each category is books, films or music, which eBay charges more for."""
    return categories.str.contains(_MEDIA).to_numpy(bool)


def take_home(
    price: float, postage: float, seller_pays: bool, media: bool, cost: float | None = None
) -> pd.DataFrame:
    """For each marketplace: `fee`, `postage` and `keep`; with a cost, `profit` and `break_even`."""
    rows = []
    for name, site in schedule().marketplaces.items():
        sale = (postage, seller_pays, media)
        keep = float(site.net(price, *sale))
        row = {"marketplace": name, "fee": float(site.fee(price, *sale))}
        row |= {"postage": postage * seller_pays, "keep": keep}
        if cost is not None:
            row |= {"profit": round(keep - cost, 2), "break_even": site.break_even(cost, *sale)}
        rows.append(row)
    return pd.DataFrame(rows)
