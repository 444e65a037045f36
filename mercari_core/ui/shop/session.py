"""This visitor's shop: the owner's, in its file or database, or else their browser's copy."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from mercari_core.shop.history import SHOP_LAYOUT, Shop
from mercari_core.shop.store import ShopStore
from mercari_core.shop.visitor import VisitorStore
from mercari_core.ui.shop.owners import owners_store
from mercari_core.ui.state import activate, is_hosted, kept, uploaded_listings
from mercari_core.ui.widgets import plain

_STORE, _KEEPER, _RUNS = "_shop_store", "_shop_keeper", "_shop_runs"
_FOLLOWED, _SAID, _IN_ADDRESS = "_shop_followed", "_shop_said", "shop"
_SCRIPT = Path(__file__).with_name("keeper.js").read_text(encoding="utf-8")


def shop_store() -> ShopStore:
    """Where to change the shop. In a fragment or a dialog, follow a change with `st.rerun()`."""
    return _visitor_store() if is_hosted() else owners_store()


def current_shop() -> Shop:
    """The shop as it stands. Call it from the script, and not from a deferred download."""
    return shop_store().shop


def say(done: str) -> None:
    """Have the page tell what was just done, until the next change. A rerun can lose a toast."""
    st.session_state[_SAID] = current_shop().version, done


def show_what_was_said() -> None:
    """The last thing given to `say`, if nothing has changed since."""
    version, done = st.session_state.get(_SAID, (None, ""))
    with st.container():
        if version == current_shop().version:
            st.success(plain(done), icon=":material/check:")


@contextmanager
def keeping_the_shop() -> Iterator[None]:
    """Around every page: fetch the shop from the browser, and hand it what the page changes."""
    if not is_hosted():
        owners_store().show_state()
        _follow_the_shop()
        yield
        return
    store = _visitor_store()
    sent = store.message
    # The count makes the browser answer again if its last reply was lost.
    runs = st.session_state[_RUNS] = st.session_state.get(_RUNS, 0) + 1
    st.components.v2.component("shop_keeper", js=_SCRIPT)(
        key=_KEEPER,
        data=sent | {"run": runs, "warned": store.refusal is not None},
        on_reply_change=_receive,
    )
    if store.problem:
        st.warning(plain(store.problem), icon=":material/warning:")
    _follow_the_shop()
    yield
    if store.message != sent:
        st.rerun()


def _visitor_store() -> VisitorStore:
    # If the server takes this away to make room, the browser sends it again.
    return kept().setdefault(_STORE, VisitorStore())


def _receive() -> None:
    if reply := st.session_state[_KEEPER].get("reply"):
        _visitor_store().receive(reply)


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
