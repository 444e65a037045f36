"""Which model and terms a seller's own data gets."""

from dataclasses import replace

from mercari_core.data.layouts import KAGGLE_MERCARI
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.pricer.model import PriceModel
from mercari_core.runtime.progress import Progress, silent
from mercari_core.selling.terms import Terms
from mercari_core.shop.history import SHOP_LAYOUT, Shop

# Past these, the data is a market of its own and is learnt from alone.
MOST_SALES, MOST_ASKING_PRICES = 100_000, 1000


def is_own_history(listings: Listings) -> bool:
    """Whether these listings are best laid over the market."""
    if listings.target is not Target.PRICE or listings.layout == KAGGLE_MERCARI.name:
        return False
    return listings.layout == SHOP_LAYOUT or len(listings) <= (
        MOST_SALES if listings.sold else MOST_ASKING_PRICES
    )


def over_market(shop: Shop, market: PriceModel, progress: Progress = silent) -> PriceModel:
    """The shop's sales in its commonest currency, as a layer over this model."""
    if market.market is not None:
        raise InputError(
            "That model holds a seller's sales already; give it or the shop, not both."
        )
    return PriceModel(market=market).fit(shop.listings(), progress)


def shop_terms(shop: Shop, terms: Terms) -> Terms:
    """These terms at the seller's own fee rates and, unless they name one, on their usual site."""
    return replace(terms, fees=shop.marketplaces, marketplace=terms.marketplace or shop.usual_site)
