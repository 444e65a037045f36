"""What the price form remembers: the item being priced, across pages and until the next item."""

from typing import Any

import streamlit as st
from rapidfuzz import utils
from rapidfuzz.distance import OSA

from mercari_core.ui.state import active_listings, is_sample

ANSWER_FRAGMENT = "answer"
# A title this few keystrokes from the last, with the same numbers, is that title corrected.
MOST_CORRECTIONS = 2
# These say how the seller sells, so they outlast an item.
_KEPT = ("title", "shipping")
_CLEARED, _EXAMPLE_TITLE, _RETURNED = "_cleared_details", "_example_title", "_returned"


def field_key(name: str) -> str:
    """A field's widget key: its URL parameter on the sample, and new for any other data."""
    return name if is_sample() else f"{name}_{active_listings().key}"


def kept_in_url() -> dict[str, Any]:
    """Widget options. A link can share only what everyone has, which is the sample."""
    return {"bind": "query-params"} if is_sample() else {"persist_state": "session"}


def open_form(example: dict[str, Any]) -> None:
    """Start on the example, unless a link names an item; on coming back, on the last item."""
    state, last = st.session_state, _last_item()
    state[_EXAMPLE_TITLE] = example["title"]
    if is_sample() and "title" in st.query_params:
        return
    if state.get(_RETURNED) or field_key("title") not in state or last is None:
        state.update({field_key(name): value for name, value in (last or example).items()})


def restore_after_back(title: str) -> None:
    """The browser's Back button empties the fields that are kept in the address. Refill them."""
    state, last = st.session_state, _last_item()
    if not state.pop(_RETURNED, False) and not title and last and last["title"]:
        state[_RETURNED] = True
        st.rerun()


def remember(fields: dict[str, Any]) -> None:
    """Note the item that has just been answered."""
    st.session_state[field_key("_last_item")] = fields


def title_changed() -> None:
    """A new item starts clean: what was said of the last one, and not changed since, is cleared."""
    state, last = st.session_state, _last_item() or {}
    stale = {
        name: value
        for name, value in last.items()
        if name not in _KEPT and value not in (None, "") and state.get(field_key(name)) == value
    }
    state.pop(_CLEARED, None)
    remember(last | {"title": state[field_key("title")]})
    if not stale or _is_same_item(last["title"], state[field_key("title")]):
        st.rerun(ANSWER_FRAGMENT)
    state.update({field_key(name): "" if name == "description" else None for name in stale})
    if last["title"] != state.get(_EXAMPLE_TITLE):
        state[_CLEARED] = stale


def offer_cleared_details() -> None:
    """One tap brings back what a reworded title cleared."""

    def restore() -> None:
        cleared = st.session_state.pop(_CLEARED, {})
        st.session_state.update({field_key(name): value for name, value in cleared.items()})
        st.rerun()  # The form lies outside the answer's fragment.

    if _CLEARED in st.session_state:
        label = "Same item? Bring back its details"
        st.button(label, icon=":material/undo:", type="tertiary", on_click=restore)


def _last_item() -> dict[str, Any] | None:
    return st.session_state.get(field_key("_last_item"))


def _is_same_item(before: str, after: str) -> bool:
    old, new = map(utils.default_process, (before, after))
    same_numbers = [*filter(str.isdigit, old)] == [*filter(str.isdigit, new)]
    return not old or (
        same_numbers and OSA.distance(old, new) <= min(MOST_CORRECTIONS, len(old) // 8)
    )
