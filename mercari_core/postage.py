"""Add the cost of shipping to a price, or remove it.

In the code, `postage` is that cost, and `shipping` is who pays it.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mercari_core.listings import Listings, Target
from mercari_core.money import is_dollars

# Today's cheapest tracked label, and the least that Mercari lets an item list at, in dollars.
DEFAULT_POSTAGE = 4.75
MINIMUM_LIST_PRICE = 3.0
BUYER_PAYS, SELLER_PAYS = 0, 1
MOSTLY = 0.75


def takes_postage(sales: Listings) -> bool:
    """Whether advice from these sales allows for postage, whose presets are in dollars."""
    return sales.target is Target.PRICE and (sales.includes_postage or is_dollars(sales.currency))


def buyer_pays_unless_said(listings: Listings) -> Listings:
    """These listings, with the buyer paying for shipping wherever they do not say who does."""
    shipping = listings.column("shipping")
    return listings.assign(shipping=shipping.fillna(BUYER_PAYS)) if shipping.hasnans else listings


def all_buyer_pays(listings: Listings) -> Listings:
    """These listings, as if the buyer paid for shipping on each."""
    return listings.assign(shipping=BUYER_PAYS)


def seller_pays(listings: Listings) -> NDArray[np.bool_]:
    """Which listings ship free."""
    return listings.column("shipping").to_numpy() == SELLER_PAYS


def postage_in_price(
    sales: Listings, postage: float = DEFAULT_POSTAGE, of: Listings | None = None
) -> NDArray[np.float64]:
    """The postage included in each sale's price: 0 unless prices include what buyers paid.

    With `of`, the same for those listings, if they were sold like these.
    """
    buyer_pays = (sales if of is None else of).column("shipping").to_numpy() == BUYER_PAYS
    return np.where(buyer_pays & sales.includes_postage, postage, 0.0)


def less_postage(totals: ArrayLike, postage: ArrayLike) -> NDArray[np.float64]:
    """List prices from buyers' totals. Taking postage out never goes under the minimum."""
    paid = np.asarray(totals, dtype=np.float64)
    return np.maximum(paid - np.asarray(postage), np.minimum(paid, MINIMUM_LIST_PRICE))


def item_prices(
    sales: Listings, prices: ArrayLike, postage: float = DEFAULT_POSTAGE, of: Listings | None = None
) -> NDArray[np.float64]:
    """Prices on these sales' scale, with any included postage removed."""
    return less_postage(prices, postage_in_price(sales, postage, of))


def reference_shipping(sales: Listings) -> int:
    """The shipping payer that list prices start from: the buyer, unless most sales ship free."""
    mostly_free = not sales.includes_postage and sales.column("shipping").mean() > MOSTLY
    return SELLER_PAYS if mostly_free else BUYER_PAYS


def free_shipping_share(
    sales: Listings, positions: NDArray[np.integer], likeness: NDArray[np.floating]
) -> NDArray[np.float64]:
    """For each row of similar sales, the share that shipped free, weighted by similarity ** 4."""
    weights = likeness.astype(float) ** 4
    return (weights * seller_pays(sales)[positions]).sum(axis=1) / (weights.sum(axis=1) + 1e-9)
