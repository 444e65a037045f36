"""What a seller keeps on each marketplace, from the schedule in `assets/fees.toml`."""

from __future__ import annotations

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mercari_core.listings import Listings
from mercari_core.runtime.paths import ASSETS_DIR

ORDINARY = "ordinary"
MIN_OWN_SALES = 5
# Anything above this is a column that holds more than fees.
MAX_OWN_RATE = 0.6


@dataclass(frozen=True)
class Tier:
    """One band of a marketplace's fee."""

    rate: float = 0
    fixed: float = 0
    under: float = math.inf
    marginal: bool = False  # Its rate is only on the part above the band before.


@dataclass(frozen=True)
class Marketplace:
    """One site's fee."""

    tiers: list[Tier]
    on_postage: bool
    groups: Mapping[str, list[Tier]] = field(default_factory=dict)  # In place of `tiers`.
    own_sales: int = 0  # How many of the seller's sales the rate comes from; 0 for the schedule's.

    def fee(
        self, price: ArrayLike, postage: ArrayLike, seller_pays: ArrayLike, group: ArrayLike
    ) -> NDArray:
        """The fee on a sale at this list price, for an item in this one of `fee_groups`."""
        base = np.asarray(price) + self._postage_charged_on(postage, seller_pays)
        fee = _tiered(self.tiers, base)
        for name, tiers in self.groups.items():
            fee = np.where(np.asarray(group) == name, _tiered(tiers, base), fee)
        return fee.round(2)

    def at_rate_paid(self, bases: NDArray, fees: NDArray) -> Marketplace:
        """This site's fee, with its rate fitted to the fees really paid on these amounts.

        Fixed parts, flat bands and marginal rates stay as scheduled, so that selling cheap items
        does not inflate the rate.
        """
        whole = [tier for tier in self.tiers if not tier.marginal]
        has_rate = [tier is whole[-1] or (tier.rate and tier in whole) for tier in self.tiers]

        def tiers_at(rate: float) -> list[Tier]:
            pairs = zip(self.tiers, has_rate, strict=True)
            return [replace(tier, rate=rate) if rated else tier for tier, rated in pairs]

        fixed = _tiered(tiers_at(0), bases)
        charged_on = _tiered(tiers_at(1), bases) - fixed
        rated = charged_on > 0
        if rated.sum() < MIN_OWN_SALES:
            return self
        rate = float((fees - fixed)[rated].sum() / charged_on.sum())
        if not 0 <= rate < MAX_OWN_RATE:
            return self
        return replace(self, tiers=tiers_at(round(rate, 4)), groups={}, own_sales=int(rated.sum()))

    def net(
        self, price: ArrayLike, postage: float, seller_pays: ArrayLike, group: ArrayLike
    ) -> NDArray:
        """The price less the fee, and less shipping where the seller pays it."""
        outlay = self.fee(price, postage, seller_pays, group) + np.where(seller_pays, postage, 0)
        return (np.asarray(price) - outlay).round(2)

    def break_even(self, cost: ArrayLike, postage: float, seller_pays: bool, group: str) -> NDArray:
        """The lowest list price that leaves each cost."""
        prices, covers = self._candidate_prices(cost, postage, seller_pays, group)
        return np.where(covers, prices, np.inf).min(axis=(0, 1))

    def safe_from(self, cost: ArrayLike, postage: float, seller_pays: bool, group: str) -> NDArray:
        """The lowest price above which every price leaves the cost, allowing for jumps in fees."""
        prices, covers = self._candidate_prices(cost, postage, seller_pays, group)
        last_short = np.where(covers, -np.inf, prices).max(axis=(0, 1))
        return np.where(covers & (prices > last_short), prices, np.inf).min(axis=(0, 1))

    def _candidate_prices(
        self, cost: ArrayLike, postage: float, seller_pays: bool, group: str
    ) -> tuple[NDArray, NDArray[np.bool_]]:
        """The prices at which a sale may cross break-even, and whether each covers the cost."""
        costs, charged_on = np.asarray(cost), self._postage_charged_on(postage, seller_pays)
        needed = costs + postage * seller_pays
        tiers = _without_marginal(self.groups.get(group, self.tiers))
        solved = [
            (needed + tier.fixed + tier.rate * charged_on) / (1 - tier.rate) for tier in tiers
        ]
        # Fees are rounded to cents and jump between tiers, so try the cents around each answer.
        edges = [np.full(costs.shape, tier.under - charged_on) for tier in tiers[:-1]]
        prices = np.add.outer(np.arange(-2, 3) / 100, np.round([*solved, *edges], 2)).round(2)
        covers = self.net(prices, postage, seller_pays, group) >= costs.round(2)
        return prices, covers & (prices >= 0)

    def _postage_charged_on(self, postage: ArrayLike, seller_pays: ArrayLike) -> NDArray:
        return np.where(seller_pays, 0, np.asarray(postage) * self.on_postage)


def _without_marginal(tiers: list[Tier]) -> list[Tier]:
    """The same bands with marginal rates rewritten as rate * whole base + fixed."""
    bands = tiers[:1]
    for tier in tiers[1:]:
        below = bands[-1]
        carried = below.fixed + (below.rate - tier.rate) * below.under if tier.marginal else 0
        bands.append(Tier(tier.rate, tier.fixed + carried, tier.under))
    return bands


def _tiered(tiers: list[Tier], base: NDArray) -> NDArray:
    fees = [tier.rate * base + tier.fixed for tier in _without_marginal(tiers)]
    return np.select([base < tier.under for tier in tiers], fees, np.nan)


@dataclass(frozen=True)
class Schedule:
    """The whole fee file."""

    as_of: str
    postage: dict[str, float]
    fee_groups: dict[str, str]
    marketplaces: dict[str, Marketplace]


@cache
def schedule() -> Schedule:
    """The fees and postage presets."""
    stated = tomllib.loads((ASSETS_DIR / "fees.toml").read_text(encoding="utf-8"))

    def bands(listed: list[dict[str, Any]]) -> list[Tier]:
        return [Tier(**tier) for tier in listed]

    marketplaces = {
        name: Marketplace(
            bands(entry["tiers"]),
            entry["on_postage"],
            {group: bands(listed) for group, listed in entry.get("groups", {}).items()},
        )
        for name, entry in stated["marketplaces"].items()
    }
    return Schedule(stated["as_of"], stated["postage"], stated["fee_groups"], marketplaces)


def usual_marketplace(sales: Listings) -> str:
    """The marketplace that these sales were exported from, or else the first."""
    names = list(schedule().marketplaces)
    return next((name for name in names if name.lower() in sales.layout), names[0])


def fee_groups(categories: pd.Series) -> NDArray[np.str_]:
    """The kind of item that each category is, as far as fees go."""
    codes, paths = categories.array.factorize()
    return np.array([*map(_fee_group, paths), ORDINARY])[codes]


@lru_cache(maxsize=4096)
def _fee_group(category: str) -> str:
    patterns = schedule().fee_groups.items()
    return next((name for name, its in patterns if re.search(its, category, re.I)), ORDINARY)


def take_home(
    price: float,
    postage: float,
    seller_pays: bool,
    group: str = ORDINARY,
    cost: float | None = None,
    marketplaces: Mapping[str, Marketplace] | None = None,
) -> pd.DataFrame:
    """For each marketplace: `fee`, `postage` and `keep`; with a cost, `profit` and `break_even`."""
    rows = []
    for name, site in (marketplaces or schedule().marketplaces).items():
        sale = (postage, seller_pays, group)
        keep = float(site.net(price, *sale))
        row = {"marketplace": name, "fee": float(site.fee(price, *sale))}
        row |= {"postage": postage * seller_pays, "keep": keep}
        if cost is not None:
            row |= {"profit": round(keep - cost, 2), "break_even": site.break_even(cost, *sale)}
        rows.append(row)
    return pd.DataFrame(rows)
