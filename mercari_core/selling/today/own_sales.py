"""The model and the terms to use with a seller's own sales."""

from dataclasses import replace
from functools import lru_cache

from mercari_core.data.layouts import KAGGLE_MERCARI
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.pricer.cache import cached_layer
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.today.looked_up import LookUps
from mercari_core.selling.today.offer_room import usual_room
from mercari_core.selling.today.terms import Terms
from mercari_core.shop.history import SHOP_LAYOUT, Shop

# Data larger than this gets a model of its own, and not a layer over the market.
MOST_SALES, MOST_ASKING_PRICES = 100_000, 1000
_layered = lru_cache(maxsize=1)(cached_layer)


def is_own_history(listings: Listings) -> bool:
    """Whether these listings should be a layer over the market."""
    if listings.target is not Target.PRICE or listings.layout == KAGGLE_MERCARI.name:
        return False
    return listings.layout == SHOP_LAYOUT or len(listings) <= (
        MOST_SALES if listings.sold else MOST_ASKING_PRICES
    )


def over_market(shop: Shop | None, market: PriceModel) -> PriceModel:
    """This model, with any shop's sales in its commonest currency as a layer over it."""
    if shop is None:
        return market
    if market.market is not None:
        raise InputError(
            "That model holds a seller's sales already; give it or the shop, not both."
        )
    if not shop.currencies and (len(shop.stock) or len(shop.looked_up)):
        return market
    return _layered(shop.listings(), market)


def shop_terms(shop: Shop | None, terms: Terms, offer_room: float | None) -> Terms:
    """The terms with the shop's fees, profit and look-ups, and its site and room unless given."""
    if shop is None:
        return replace(terms, offer_room=offer_room or 0.0)
    return replace(
        terms,
        fees=shop.marketplaces,
        wanted_profit=float(shop.settings.get("wanted_profit", terms.wanted_profit)),
        marketplace=terms.marketplace or shop.usual_site,
        offer_room=offer_room or 0.0,
        usual_room=usual_room(shop) if offer_room is None else None,
        look_ups=LookUps(shop.looked_up),
    )
