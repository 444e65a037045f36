"""Which model and terms a seller's own data gets."""

from dataclasses import replace
from functools import lru_cache

from mercari_core.data.layouts import KAGGLE_MERCARI
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.terms import Terms
from mercari_core.shop.history import SHOP_LAYOUT, Shop

# Past these, the data is a market of its own and is learnt from alone.
MOST_SALES, MOST_ASKING_PRICES = 100_000, 1000
# Room for offers comes from the latest sales that have a list price, if there are enough.
FEWEST_LISTED_SALES, LATEST_LISTED_SALES, MOST_OFFER_ROOM = 5, 200, 0.4


def is_own_history(listings: Listings) -> bool:
    """Whether these listings are best laid over the market."""
    if listings.target is not Target.PRICE or listings.layout == KAGGLE_MERCARI.name:
        return False
    return listings.layout == SHOP_LAYOUT or len(listings) <= (
        MOST_SALES if listings.sold else MOST_ASKING_PRICES
    )


def over_market(shop: Shop | None, market: PriceModel) -> PriceModel:
    """This model, with any shop's sales in its commonest currency as a layer over it."""
    return market if shop is None else _layered(shop, market)


@lru_cache(maxsize=1)
def _layered(shop: Shop, market: PriceModel) -> PriceModel:
    if market.market is not None:
        raise InputError(
            "That model holds a seller's sales already; give it or the shop, not both."
        )
    if not shop.currencies and len(shop.stock):
        return market
    return PriceModel(market=market).fit(shop.listings())


def own_offer_room(shop: Shop) -> float | None:
    """The share that the seller's middle sale went under its list price, in whole percent."""
    sales = shop.sales[shop.sales["list_price"] > 0].tail(LATEST_LISTED_SALES)
    if len(sales) < FEWEST_LISTED_SALES:
        return None
    room = 1 - (sales["price"] / sales["list_price"]).median()
    return round(min(max(float(room), 0.0), MOST_OFFER_ROOM), 2)


def shop_terms(shop: Shop | None, terms: Terms, offer_room: float | None) -> Terms:
    """These terms at the seller's own fees and profit and, unless given, their site and room."""
    if shop is None:
        return replace(terms, offer_room=offer_room or 0.0)
    return replace(
        terms,
        fees=shop.marketplaces,
        wanted_profit=float(shop.settings.get("wanted_profit", terms.wanted_profit)),
        marketplace=terms.marketplace or shop.usual_site,
        offer_room=(own_offer_room(shop) or 0.0) if offer_room is None else offer_room,
    )
