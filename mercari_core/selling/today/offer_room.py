"""Room for offers: the discount from the list price that a seller's buyers usually get."""

from typing import NamedTuple

import numpy as np
import polars as pl

from mercari_core.data.ledger.tables import TYPED
from mercari_core.data.values.masking import mask_column
from mercari_core.listings import Listings
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.model import Appraisal
from mercari_core.shop.history import Shop
from mercari_core.shop.net_amounts import SOLD

# A seller's usual room comes from their latest sales that have a list price, if there are enough.
FEWEST_LISTED_SALES, LATEST_LISTED_SALES, MOST_OFFER_ROOM = 5, 200, 0.4
# It applies in full between these price quantiles, and fades to 0 at this factor beyond them.
USUAL_PRICES, BEYOND = (0.05, 0.95), 2.5
# It applies only to items at least this similar to one of the seller's sales.
USUAL_LIKENESS = 0.25
# That sale's kind of report must have given this share of the list prices.
LEAST_SHARE = 0.1


class UsualRoom(NamedTuple):
    """The median discount from the list price, and the span of prices at which it was seen."""

    share: float
    min_price: float
    max_price: float
    other_titles: frozenset[str]  # Of sales from the reports that gave too few list prices.

    def for_items(self, prices: Numbers, appraisal: Appraisal, sales: Listings) -> Numbers:
        """The room for each item: 0 for one that is unlike those sales in title or in price."""
        ends = np.log(
            [self.min_price / BEYOND, self.min_price, self.max_price, self.max_price * BEYOND]
        )
        room = np.interp(np.log(prices), ends, [0, self.share, self.share, 0])
        near = appraisal.match.near
        nearest = sales.column("title").array.take(near.positions[:, 0], allow_fill=True)
        is_other = np.array([title in self.other_titles for title in nearest.tolist()], bool)
        return (room * ((near.likeness[:, 0] >= USUAL_LIKENESS) & ~is_other)).round(2)


def usual_room(shop: Shop) -> UsualRoom | None:
    """The shop's usual room, rounded to a whole percent, or None with too few sales."""
    sales = shop.sales[(shop.sales["list_price"] > 0) & (shop.sales["price"] > 0)]
    if len(sales := sales.tail(LATEST_LISTED_SALES)) < FEWEST_LISTED_SALES:
        return None
    share = float(1 - (sales["price"] / sales["list_price"]).median())
    share = round(min(max(share, 0.0), MOST_OFFER_ROOM), 2)
    if not share:
        return None
    low, high = sales["price"].quantile(USUAL_PRICES)
    return UsualRoom(share, low, high, _other_titles(shop))


def _other_titles(shop: Shop) -> frozenset[str]:
    """Discounts on clothes in one report say nothing of the fixed-price parts in another."""
    sales = shop.books.filter(pl.col("status") == SOLD)
    listed = sales.filter(pl.col("list_price") > 0)
    listed = listed.filter(pl.len().over("source") >= LEAST_SHARE * pl.len())
    # A find that was marked sold speaks for its site, whose report brings the other sales.
    sites = listed.filter(pl.col("source") == TYPED)["site"]
    is_covered = pl.col("source").is_in(listed["source"].implode())
    others = sales.filter(~is_covered, ~pl.col("site").is_in(sites.implode()))["title"]
    return frozenset(mask_column(others.unique()))
