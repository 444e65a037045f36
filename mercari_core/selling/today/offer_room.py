"""Room for offers: the discount from the list price that a seller's buyers usually get."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.model import Appraisal
from mercari_core.shop.history import Shop

# A seller's usual room comes from their latest sales that have a list price, if there are enough.
FEWEST_LISTED_SALES, LATEST_LISTED_SALES, MOST_OFFER_ROOM = 5, 200, 0.4
# It applies in full between these price quantiles, and fades to 0 at this factor beyond them.
USUAL_PRICES, BEYOND = (0.05, 0.95), 2.5
# It applies only to items at least this similar to one of the seller's sales.
USUAL_LIKENESS = 0.25


class UsualRoom(NamedTuple):
    """The median discount from the list price, and the span of prices at which it was seen."""

    share: float
    min_price: float
    max_price: float

    def for_items(self, prices: Numbers, appraisal: Appraisal) -> NDArray[np.float64]:
        """The room for each item: 0 for one that is unlike the sales in title or in price."""
        ends = np.log(
            [self.min_price / BEYOND, self.min_price, self.max_price, self.max_price * BEYOND]
        )
        room = np.interp(np.log(prices), ends, [0, self.share, self.share, 0])
        return (room * (appraisal.match.near.likeness[:, 0] >= USUAL_LIKENESS)).round(2)


def usual_room(shop: Shop) -> UsualRoom | None:
    """The shop's usual room, rounded to a whole percent, or None with too few sales."""
    sales = shop.sales[(shop.sales["list_price"] > 0) & (shop.sales["price"] > 0)]
    if len(sales := sales.tail(LATEST_LISTED_SALES)) < FEWEST_LISTED_SALES:
        return None
    share = float(1 - (sales["price"] / sales["list_price"]).median())
    share = round(min(max(share, 0.0), MOST_OFFER_ROOM), 2)
    return UsualRoom(share, *sales["price"].quantile(USUAL_PRICES).tolist()) if share else None
