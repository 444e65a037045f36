"""This visitor's shop: the owner's, in its file or database, or else their browser's copy."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from mercari_core.shop.history import SHOP_LAYOUT, Shop
from mercari_core.shop.store import ShopStore
from mercari_core.ui.shop.owners import owners_store
from mercari_core.ui.shop.visitors import kept_by_the_browser, visitors_store
from mercari_core.ui.state import activate, is_hosted, uploaded_listings
from mercari_core.ui.widgets import plain

_FOLLOWED, _CONFIRMED, _IN_ADDRESS = "_shop_followed", "_shop_confirmed", "shop"


def shop_store() -> ShopStore:
    """Where to change the shop. In a fragment or a dialog, follow a change with `st.rerun()`."""
    return visitors_store() if is_hosted() else owners_store()


def current_shop() -> Shop:
    """The shop as it stands. Call it from the script, and not from a deferred download."""
    return shop_store().shop


def confirm(done: str) -> None:
    """Have the page tell what was just done, until the next change. A rerun can lose a toast."""
    st.session_state[_CONFIRMED] = current_shop().version, done


def show_confirmation() -> None:
    """The last thing given to `confirm`, if nothing has changed since."""
    version, done = st.session_state.get(_CONFIRMED, (None, ""))
    with st.container():
        if version == current_shop().version:
            st.success(plain(done), icon=":material/check:")


@contextmanager
def shop_session(*, is_needed: bool = False) -> Iterator[None]:
    """Around every page: open the shop, and hand a visitor's browser what the page changes.

    A page for which it `is_needed` is left out while a visitor's shop cannot be opened.
    """
    if is_hosted():
        with kept_by_the_browser(is_needed):
            _follow_the_shop()
            yield
    else:
        owners_store().show_state()
        _follow_the_shop()
        yield


def _follow_the_shop() -> None:
    """Keep the analyst pages on the shop's latest sales, if they are on it, across a reload too."""
    active = uploaded_listings()
    is_on_shop = active is not None and active.layout == SHOP_LAYOUT
    if active is not None and is_on_shop:
        currency = active.currency
    elif active is None and not st.session_state.get(_FOLLOWED):
        currency = st.query_params.get(_IN_ADDRESS)
    else:
        st.query_params.pop(_IN_ADDRESS, None)
        return
    if currency and currency in current_shop().currencies:
        st.session_state[_FOLLOWED] = True
        if st.query_params.get(_IN_ADDRESS) != currency:
            st.query_params[_IN_ADDRESS] = currency
        if (latest := current_shop().listings(currency)) is not active:
            activate(latest)
    elif is_on_shop:
        activate(None)
