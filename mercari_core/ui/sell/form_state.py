"""What the price form remembers: the item being priced, across pages, and the one before it."""

from typing import Any

import streamlit as st

from mercari_core.ui.state import active_listings, is_sample

FORM_SCRIPT = "_form_script"  # A widget's key, which another page's run forgets.
# These say how the seller sells, so they outlast an item.
_KEPT = ("title", "shipping")
_EXAMPLE_TITLE, _REFILL = "_example_title", "_refill"
_DETAILS, _EARLIER = "_details_given", "_earlier_details"


def field_key(name: str) -> str:
    """A field's widget key: its URL parameter on the sample, and new for any other data."""
    return name if is_sample() else f"{name}_{active_listings().key}"


def kept_in_url() -> dict[str, Any]:
    """Widget options. A link can share only what everyone has, which is the sample."""
    return {"bind": "query-params"} if is_sample() else {"persist_state": "session"}


def open_form(example: dict[str, Any]) -> bool:
    """Start on the example, unless a link names an item; on coming back, on the last item.

    Returns whether the title must now be filled. If it is not, call `open_form_again`.
    """
    state, last = st.session_state, st.session_state.get(field_key("_last_item"))
    state[_EXAMPLE_TITLE] = example["title"]
    is_open = (
        FORM_SCRIPT in state and field_key("title") in state and last and not state.get(_REFILL)
    )
    if is_open or (is_sample() and "title" in st.query_params):
        return False
    if not (last or is_sample() or state.get(_REFILL)):
        return True  # A page that wakes to a new session sends its own title, which must stay.
    state.update({field_key(name): value for name, value in (last or example).items()})
    return not state.pop(_REFILL, False) and bool((last or example)["title"])


def open_form_again() -> None:
    """Fill in a title that is empty: none was sent, or after Back the address overruled it."""
    st.session_state[_REFILL] = True
    st.rerun()


def example_title() -> str:
    """The title that the form opens on."""
    return st.session_state[_EXAMPLE_TITLE]


def remember(item: dict[str, Any]) -> None:
    """Note the item that is being answered."""
    state = st.session_state
    state[field_key("_last_item")] = item
    title, details = state.get(field_key(_DETAILS), ("", {}))
    if item["title"] != title:
        is_next = not item["title"] or title in ("", example_title())
        state[field_key(_EARLIER)], details = {} if is_next else details, {}
    # The news that the details were emptied may come just before that of the new title.
    given = {name: v for name, v in item.items() if name not in _KEPT and v not in (None, "")}
    state[field_key(_DETAILS)] = item["title"], details | given


def offer_earlier_details(item: dict[str, Any]) -> None:
    """One tap brings back what a reworded title emptied."""
    state = st.session_state
    earlier = state.get(field_key(_EARLIER), {})
    emptied = {name: value for name, value in earlier.items() if item.get(name) in (None, "")}

    def restore() -> None:
        state.pop(field_key(_EARLIER), None)
        fill_in(item["title"], emptied)

    if emptied:
        label = "Same item? Bring back its details"
        st.button(label, icon=":material/undo:", type="tertiary", on_click=restore)


def fill_in(title: str, details: dict[str, Any]) -> None:
    """Set an item's details, unless the seller has gone on to another."""
    if st.session_state.get(field_key("title")) == title:
        st.session_state.update({field_key(name): value for name, value in details.items()})
