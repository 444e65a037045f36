"""The model that prices for this visitor: the market's, their own, or both joined."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import streamlit as st

from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.money import money
from mercari_core.pricer.cache import cached_model
from mercari_core.pricer.market import market_model
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.personal import OWN, Choice, choose, fit_candidate
from mercari_core.runtime.progress import Progress
from mercari_core.selling.pricing import Terms
from mercari_core.selling.suggestion import Suggestion, suggest
from mercari_core.ui.memory import description_limit, room_to_learn
from mercari_core.ui.state import (
    active_listings,
    cached,
    is_sample,
    latest,
    server_source,
    uploaded_listings,
)
from mercari_core.ui.widgets import plain, show_table

# Past this, a history stands on its own, and checking three candidates would take too long.
MAX_ROWS_TO_CHECK = 20_000
# Streamlit runs each rerun in a new thread, and Polars compiles its patterns again in each thread.
_pricing = ThreadPoolExecutor(1, "pricing")


def active_model() -> PriceModel:
    """The model for the active data, trained first, with a progress bar, if need be."""
    file, options = server_source()
    if uploaded_listings() is None and (file is None or not _is_history(active_listings())):
        with _progress_bar() as progress:
            if file is None:
                return market_model(progress, options)
            return cached_model(file, options, progress)
    sales, choice = active_listings(), _choice()
    name = st.session_state.get(_picked_key(), choice.best) if choice else OWN
    market = _market() if choice else None

    def fit() -> PriceModel:
        with room_to_learn("Learning from your data…", sales) as affordable:
            return fit_candidate(name, affordable, market)

    return cached(("model", name, market and market.sales.key), fit, queued=False)


def suggestion_for(model: PriceModel, fields: dict[str, Any], terms: Terms) -> Suggestion:
    """The answer to the form. Opening a fold reruns the page, and does not ask again."""
    return latest(
        "suggestion",
        (model.sales.key, tuple(fields.items()), terms),
        lambda: _pricing.submit(suggest, model, fields, terms).result(),
    )


def show_model_choice() -> None:
    """The three candidates' errors on the visitor's own sales, and a switch between them."""
    if is_sample():
        return
    sales, choice = active_listings(), _choice()
    if length := description_limit(sales):
        st.caption(f"This shared server learns from the first {length} characters of descriptions.")
    if choice is None:
        st.caption("Prices come from this data alone.")
        return
    with st.container(border=True):
        st.subheader("Which sales to learn from", anchor=False)
        st.markdown(plain(f"“{choice.best}” had the lowest error score on {choice.method}."))
        names = list(choice.errors.index)
        st.radio(
            "Price with",
            names,
            names.index(choice.best),
            key=_picked_key(),
            horizontal=True,
            persist_state="session",
        )
        table = choice.errors.round(3).reset_index(names="Learnt from")
        table["median_error"] = [
            money(e, sales.currency, cents=True) for e in table["median_error"]
        ]
        headers = {
            "median_error": "Typically off by",
            "rmsle": "Error score (lower is better)",
            "single_rmsle": "Error score, single sales priced as new items",
        }
        show_table(
            table[["Learnt from", *(h for h in headers if h in table)]].rename(columns=headers),
            "Each model's error",
            key="model_errors",
        )
        if sales.currency is None:
            st.caption(
                "The file names no currency, so dollars are assumed wherever the market is used."
            )
        elif len(names) < 3:
            st.caption(
                plain(
                    f"The market's prices are in dollars, so they only guide how items rank in "
                    f"{sales.currency}."
                )
            )


def _is_history(listings: Listings) -> bool:
    return listings.target is Target.PRICE and len(listings) <= MAX_ROWS_TO_CHECK


def _picked_key() -> str:
    return f"candidate_{active_listings().key}"


def _market() -> PriceModel:
    with _progress_bar() as progress:
        return market_model(progress)


def _choice() -> Choice | None:
    sales = active_listings()
    if not _is_history(sales):
        return None
    market = _market()

    def check() -> Choice | None:
        with room_to_learn("Checking which sales predict yours best…", sales) as affordable:
            try:
                return choose(affordable, market)
            except InputError:
                return None

    return cached(("choice", market.sales.key), check, queued=False)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    slot = st.empty()

    def show(share: float, step: str) -> None:
        slot.progress(share, plain(f"Learning from the sales, which happens only once. {step}…"))

    yield show
    slot.empty()
