"""A seller's sales over the market in use, as the catalog builds its entries."""

from mercari_core.markets.in_use import market_model
from mercari_core.pricer.model import PriceModel


def over_the_market() -> PriceModel:
    """What the price form fits to a seller's own sales."""
    return PriceModel(market=market_model())
