"""The model that prices for this visitor: the market's, with their own sales over it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import streamlit as st

from mercari_core.listings import Listings
from mercari_core.markets.in_use import market_model
from mercari_core.memory.budget import ServerFullError
from mercari_core.pricer.cache import cached_model
from mercari_core.pricer.model import PriceModel
from mercari_core.runtime.progress import Progress
from mercari_core.selling.listing.suggestion import Suggestion, suggest
from mercari_core.selling.today.own_sales import is_own_history
from mercari_core.selling.today.terms import Terms
from mercari_core.shop.history import Shop
from mercari_core.ui.analyse.comparison_state import visitor_runs
from mercari_core.ui.memory import BusyError, description_limit, room_to_learn
from mercari_core.ui.shop.session import current_shop
from mercari_core.ui.state import (
    active_listings,
    holdings,
    is_sample,
    latest,
    server_source,
    uploaded_listings,
)
from mercari_core.ui.warm_up import LEARNING
from mercari_core.ui.widgets import plain

_IS_QUEUED = "_learning_is_queued"
# Streamlit runs each rerun in a new thread, and Polars compiles its patterns again in each thread.
_pricing = ThreadPoolExecutor(1, "pricing")


def active_model(shop: Shop | None = None, *, may_wait: bool = True) -> PriceModel:
    """The model for a file that is in use, or else for the shop, or else the market's.

    One that was chosen on the Models page takes the file's or the market's place.
    """
    (file, options), shop = server_source(), shop or current_shop()
    is_shops = is_sample() and bool(shop.currencies)
    sales = shop.listings() if is_shops else active_listings()
    choice = visitor_runs(active_listings()).choice
    if choice and not (is_shops and choice.model.market is None):
        return choice.model
    with _progress_bar() as progress:
        if is_sample() and not is_shops:
            return market_model(progress, options)
        if file and uploaded_listings() is None and not is_own_history(sales):
            return cached_model(file, options, progress)
        market = None
        if is_own_history(sales):
            market = choice.model if choice else market_model(progress)
    if length := description_limit(sales):
        st.caption(f"This shared server learns from the first {length} characters of descriptions.")
    return _learnt(sales, market, may_wait)


def learn_if_queued() -> None:
    """At the end of a page that could not wait for its model: learn, and draw the page again."""
    if st.session_state.get(_IS_QUEUED):
        active_model()
        st.rerun()


def suggestion_for(model: PriceModel, fields: dict[str, Any], terms: Terms) -> Suggestion:
    """The answer to the form. Opening a fold reruns the page, and does not ask again."""
    listing = dict(fields)
    cost = listing.pop("cost", None)
    return latest(
        "suggestion",
        (model.sales.key, tuple(fields.items()), terms),
        lambda: _pricing.submit(suggest, model, listing, terms, None, cost).result(),
    )


def _learnt(sales: Listings, market: PriceModel | None, may_wait: bool) -> PriceModel:
    """The model of these sales or, while a shared server has no room for it, the market's."""

    def fit() -> PriceModel:
        doing, over_market = "Learning from your data…", market is not None
        with room_to_learn(doing, sales, over_market=over_market, may_wait=may_wait) as affordable:
            model = PriceModel(market=market).fit(affordable)
        holdings().reserved = 0  # From here on, the model itself is weighed.
        return model

    st.session_state[_IS_QUEUED] = False
    with st.container():
        try:
            return latest("model", (sales.key, market and market.sales.key), fit)
        except BusyError:
            st.session_state[_IS_QUEUED] = True
            why = "is busy. Prices will follow your own data in a moment"
        except ServerFullError:
            why = "has no room to learn from your own data. Try again in a few minutes"
        st.warning(f"These prices are the market's alone, as this shared server {why}.")
        with _progress_bar() as progress:
            return market or market_model(progress)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    slot = st.empty()
    yield lambda share, step: slot.progress(share, plain(f"{LEARNING}. {step}…"))
    slot.empty()
