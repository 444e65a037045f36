"""A visitor's shop: fetched from their browser before any page, and given room on the server."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st

from mercari_core.memory.budget import MB, SERVER, ServerFullError
from mercari_core.memory.holdings import Holdings
from mercari_core.shop.history import Shop
from mercari_core.shop.visitor import VisitorStore
from mercari_core.ui.internals import has_no_browser
from mercari_core.ui.memory import heavy_work
from mercari_core.ui.state import holdings, kept
from mercari_core.ui.widgets import plain

_STORE, _KEEPER = "_shop_store", "_shop_keeper"
_SCRIPT = Path(__file__).with_name("keeper.js").read_text(encoding="utf-8")
# As measured: what pages work out from each row, and what decoding takes for each character.
_BYTES_A_ROW, _BYTES_A_CHARACTER = 1400, 30
_REPLY_SECONDS = 30
_NO_ROOM = (
    "This shared server has no room to open your shop while others are using it, so prices do not "
    "follow it for now. It is safe in your browser, and what you add is saved there. Try again in "
    "a few minutes."
)
# Each tab's last session, by a random id that only that tab has.
_tabs: WeakValueDictionary[str, Holdings] = WeakValueDictionary()


class _AdmittedStore(VisitorStore):
    """Until there is room for it, the shop counts as only what has been added since."""

    def __init__(self) -> None:
        super().__init__()
        self.is_admitted = False
        self._set_aside: set[str] = set()

    @property
    def shop(self) -> Shop:
        whole = super().shop
        if not self._set_aside:
            return whole
        return Shop(change for change in whole.log if change.id not in self._set_aside)

    def ask_for_room(self) -> None:
        log = super().shop.log
        try:
            SERVER.make_room(holdings(), _BYTES_A_ROW * sum(change.rows for change in log))
        except ServerFullError:
            self._set_aside = self._set_aside or {change.id for change in log}
        else:
            self.is_admitted, self._set_aside = True, set()


def visitors_store() -> _AdmittedStore:
    """If the server takes this away to make room, the browser sends it again."""
    return kept().setdefault(_STORE, _AdmittedStore())


@contextmanager
def kept_by_the_browser(is_needed: bool) -> Iterator[None]:
    """Run the block once the shop has arrived, and then hand the browser what it changed."""
    # The keeper and the notice always have their place, or the whole page would be rebuilt.
    keeper, notice = st.container(), st.empty()
    if reply := st.session_state.get(_KEEPER, {}).get("reply"):
        with notice.container():
            _receive(reply)
    store = visitors_store()
    sent = store.message
    with keeper:
        # A new number makes the browser answer again if its last reply was lost.
        data = sent | {"run": uuid.uuid4().hex, "warned": store.refusal is not None}
        component = st.components.v2.component("shop_keeper", js=_SCRIPT)
        component(key=_KEEPER, data=data, on_reply_change=lambda: None)
    if not (store.has_arrived or has_no_browser()):
        # The reply interrupts this run. Ending it would empty the form of a page that has woken.
        for _ in range(_REPLY_SECONDS * 10):
            notice.caption("Opening your shop…")
            time.sleep(0.1)
        st.stop()
    if not store.is_admitted:
        store.ask_for_room()
    if problem := store.problem or (None if store.is_admitted else _NO_ROOM):
        notice.warning(plain(problem), icon=":material/warning:")
    if is_needed and not store.is_admitted:
        st.button("Try again")
        st.stop()
    yield
    if store.message != sent:
        st.rerun()


def _receive(reply: dict[str, Any]) -> None:
    own = holdings()
    if tab := reply.get("tab"):
        earlier, _tabs[tab] = _tabs.get(tab), own
        if earlier is not None and earlier is not own and not visitors_store().shop.log:
            own.take_over(earlier, _STORE)
    size = _BYTES_A_CHARACTER * sum(
        start + len(piece) for _, start, piece, is_last in reply.get("pieces", ()) if is_last
    )
    if size < 20 * MB:
        visitors_store().receive(reply)
    else:
        with heavy_work("Opening your shop…", size):
            visitors_store().receive(reply)
