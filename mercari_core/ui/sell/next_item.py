"""From one item to the next, on a connection of any speed.

The server hears of a title late, and drops a message that another overtakes. Were it to empty the
details, it would erase what had been typed since. So the browser empties them as the title is
entered, and repeats each "I bought it", with the item as it stood, until it has been saved.
"""

import threading
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import streamlit as st

from mercari_core.errors import InputError
from mercari_core.selling.listing.suggestion import Suggestion
from mercari_core.selling.today.listing_fields import read_in_words
from mercari_core.ui.sell.form_state import FORM_SCRIPT, example_title
from mercari_core.ui.shop.session import current_shop, shop_store
from mercari_core.ui.widgets import show_error

_SCRIPT = Path(__file__).with_name("next_item.js").read_text(encoding="utf-8")
_ANSWER, _FINDS = "_answer_script", "_finds"
_WITH_THE_TITLE = ("title", "cost", "condition")


@dataclass
class _Finds:
    """Kept apart from `st.session_state`, any use of which can end a run that was overtaken."""

    offered: dict[str, dict[str, Any]] = field(default_factory=dict)  # By title.
    handled: list[str] = field(default_factory=list)  # The browser's ids for its taps.
    failures: dict[str, str] = field(default_factory=dict)
    added: dict[str, Any] | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, row: dict[str, Any], tap: str | None = None) -> None:
        """Put a find into stock. A double tap adds one, and so does a `tap` that is sent again."""
        if row == self.added:
            return
        codes = {name: read_in_words(name, row.get(name)) for name in ("condition", "shipping")}
        title = row["title"].strip()
        try:
            find = row | codes | {"title": title, "bought": date.today()}
            shop_store().add_stock([find], once_for=tap)
        except InputError as error:
            self.failures[title] = f"“{title}” was not added to your inventory. {error}"
        else:
            self.failures.pop(title, None)
            self.added = row


def follow_the_form(item: Mapping[str, Any]) -> None:
    """Have the browser watch the form, at once, since an answer can be long in coming."""
    shown = {name: item.get(name) for name in ("title", "condition")}
    _in_browser(FORM_SCRIPT, **shown, example=example_title())


def report_the_answer(item: Mapping[str, Any], address_price: str) -> None:
    """Tell the browser which item has been answered, and which finds have been saved."""
    finds = _finds()
    if finds.added and finds.added["title"] != item["title"]:
        finds.added = None  # The seller has moved on, so the same details again are another find.
    answered = {name: item.get(name) for name in _WITH_THE_TITLE}
    _in_browser(_ANSWER, answered=answered, addressPrice=address_price, handled=finds.handled)


def _in_browser(key: str, **data: object) -> None:
    data["run"] = uuid.uuid4().hex  # So that the browser looks again after every run.
    component = st.components.v2.component("next_item", js=_SCRIPT)
    component(key=key, data=data, on_bought_change=_take_finds)


def show_next_steps(item: Mapping[str, Any], answer: Suggestion) -> None:
    """One tap puts a find into the shop's stock with its cost, and one empties the form."""
    finds = _finds()
    row = finds.offered[item["title"]] = {
        "currency": answer.currency,
        "site": answer.marketplace,
        **{name: item.get(name) for name in (*_WITH_THE_TITLE, "brand", "category", "shipping")},
    }
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if finds.added == row:
            st.page_link(
                "pages/inventory.py", label="Added to your inventory", icon=":material/check:"
            )
        elif "cost" in item:
            icon = ":material/add_shopping_cart:"
            st.button("I bought it", key="bought", icon=icon, on_click=finds.add, args=(row,))
        st.button("Next item", key="next_item", icon=":material/skip_next:")
    # A reload forgets the tap, and a second one may be meant.
    if finds.added != row and (count := _bought_today(item["title"].strip())):
        st.caption(f"Your inventory has {count:,} of these from today already.")
    for failure in finds.failures.values():
        show_error(failure)


def _bought_today(title: str) -> int:
    return len(current_shop().unsold.filter(title=title, bought=date.today()))


def _finds() -> _Finds:
    return st.session_state.setdefault(_FINDS, _Finds())


def _take_finds() -> None:
    finds, taps = _finds(), st.session_state[_ANSWER].get("bought") or []
    with finds.lock:  # A run starts beside the one that it overtakes.
        for tap in taps:
            if tap["id"] not in finds.handled:
                as_typed = {name: tap[name] for name in _WITH_THE_TITLE}
                finds.add(finds.offered.get(tap["title"], {}) | as_typed, tap["id"])
                finds.handled.append(tap["id"])
