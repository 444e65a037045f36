"""The functions of the Python interface, which `mercari_core` exports."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from mercari_core.data.options import AS_FOUND, ReadOptions
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.markets.in_use import market_model
from mercari_core.postage import DEFAULT_POSTAGE
from mercari_core.pricer.model import PriceModel
from mercari_core.runtime.progress import Progress, silent
from mercari_core.selling.listing import suggestion
from mercari_core.selling.listing.suggestion import Suggestion
from mercari_core.selling.stock.from_shop import rows_to_price, rules_for
from mercari_core.selling.stock.inventory import Batch, price_file
from mercari_core.selling.today.looked_up import SoldFor
from mercari_core.selling.today.own_sales import over_market, shop_terms
from mercari_core.selling.today.terms import Terms
from mercari_core.shop.local import open_shop
from mercari_core.sources import Data, read_source

if TYPE_CHECKING:
    from mercari_core.models.methods import Named


def read(data: Data | None = None, options: ReadOptions = AS_FOUND) -> Listings:
    """Read a frame or a file of sales, or else the sample. The table is in `.frame`."""
    return read_source(data, options).listings


def train(
    data: Data | Listings | None = None,
    options: ReadOptions = AS_FOUND,
    *,
    method: Named | None = None,
    with_market: bool = False,
    thorough: bool = False,
    encoder: str | None = None,
    progress: Progress = silent,
) -> PriceModel:
    """Fit the default model on these sales, or else the sample.

    `method` names an entry of the catalog to fit in its place, or several to blend. `thorough` adds
    a fine-tuned language model, the `encoder` if one is named. `with_market` lays the sales over
    the market's model, which suits a seller's own history; the other two then apply to the market.
    """
    if encoder and not thorough:
        raise InputError("Only a thorough model has an encoder; add thorough=True.")
    if method is not None:
        if thorough:
            raise InputError("A model is thorough or has another method; choose one.")
        return _train_method(data, options, method, with_market, progress)
    listings = data if isinstance(data, Listings) else read(data, options)
    if thorough:
        from mercari_core.markets.thorough_market import fit_on_thorough_market
        from mercari_core.pricer.thorough.thorough_training import fit_thorough

        fit = fit_on_thorough_market if with_market else fit_thorough
        return fit(listings, encoder, progress=progress)
    if with_market:
        return PriceModel(market=market_model(progress)).fit(listings, progress)
    return PriceModel().fit(listings, progress)


def _train_method(
    data: Data | Listings | None,
    options: ReadOptions,
    method: Named,
    with_market: bool,
    progress: Progress,
) -> PriceModel:
    from mercari_core.markets.thorough_market import fit_on_new_market
    from mercari_core.models import catalog, methods

    methods.check_can_be_saved(chosen := methods.chosen_by(method))
    listings = data if isinstance(data, Listings) else read(data, options)
    if chosen in ({catalog.DEFAULT: {}}, {catalog.THOROUGH: {}}):
        thorough = catalog.THOROUGH in chosen
        return train(listings, with_market=with_market, thorough=thorough, progress=progress)
    if with_market and catalog.OVER_MARKET not in chosen:
        return fit_on_new_market(listings, partial(methods.fit_method, chosen=chosen), progress)
    return methods.fit_method(listings, chosen, progress=progress)


def predict(
    data: Data | Listings | None = None,
    model: PriceModel | None = None,
    options: ReadOptions = AS_FOUND,
    *,
    postage: float = DEFAULT_POSTAGE,
    offer_room: float | None = None,
    marketplace: str | None = None,
    shop: bool = False,
    patience: int | None = None,
    markdown: float | None = None,
    interest: int | None = None,
    least_profit: float | None = None,
) -> pd.DataFrame:
    """Every row and column, plus `estimate`, `low`, `high`, `list_at`, `action` and more.

    With `shop` and no `data`, the rows are the shop's inventory. The last four adjust the actions.
    """
    rows, own = rows_to_price(data, options, open_shop().shop if shop else None)
    terms = shop_terms(own, Terms(postage, 0, marketplace), offer_room)
    model = over_market(own, model or market_model())
    rules = rules_for(
        own, patience=patience, markdown=markdown, interest=interest, least_profit=least_profit
    )
    chunks = price_file(model, rows, Batch(terms, rules=rules), options.photos)
    priced = pd.concat([chunk.table for chunk in chunks], ignore_index=True)
    return priced.set_axis(data.index) if isinstance(data, pd.DataFrame) else priced


def suggest(
    title: str,
    model: PriceModel | None = None,
    *,
    postage: float = DEFAULT_POSTAGE,
    offer_room: float | None = None,
    marketplace: str | None = None,
    shop: bool = False,
    sold_for: SoldFor = None,
    cost: float | None = None,
    profit: float | None = None,
    **fields: Any,
) -> Suggestion:
    """Price one listing, with comparables and reasons.

    Fields are `description`, `brand`, `category`, `condition` (1 to 5, or words), `shipping`
    ("buyer" or "seller"), and any extra column that the model learnt from. `sold_for` holds
    looked-up prices, or the copied text of a page of them. `cost` is the tag price and `profit` the
    least that is wanted. With `shop`, this computer's shop counts too: its sales, look-ups, fee
    rates and wanted profit.
    """
    own = open_shop().shop if shop else None
    terms = shop_terms(own, Terms(postage, 0, marketplace), offer_room)
    if profit is not None:
        terms = replace(terms, wanted_profit=profit)
    model = over_market(own, model or market_model())
    return suggestion.suggest(model, {"title": title, **fields}, terms, sold_for, cost)
