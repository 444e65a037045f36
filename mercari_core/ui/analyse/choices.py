"""Widgets that survive a page change, and whose options follow the filters."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from mercari_core.ui.state import active_listings

Option = TypeVar("Option")


def remembered(name: str) -> dict[str, Any]:
    """Arguments for a widget whose value survives a page change but not a change of data set."""
    return {"key": f"{name}_{active_listings().key}", "persist_state": "session"}


def chosen(name: str) -> Any:
    """What the visitor last set with a `choose_` widget of this name, or None."""
    return st.session_state.get(f"chosen_{remembered(name)['key']}")


def _follow(name: str, settle: Callable[[Any], Any]) -> dict[str, Any]:
    """Arguments for a widget that shows `settle(what the visitor last chose, or None)`.

    The choice is kept apart from the widget's value, so that until there is one the default can
    follow the filters, and a choice that a filter hides comes back when the filter is lifted.
    """
    key = remembered(name)["key"]
    state = st.session_state
    state[key] = settle(chosen(name))
    return {"key": key, "on_change": lambda: state.update({f"chosen_{key}": state[key]})}


def choose_one(
    title: str,
    options: Sequence[Option],
    name: str,
    default: Option,
    shown: Callable[[Option], str] = str,
) -> Option:
    """A select box."""
    following = _follow(name, lambda last: last if last in options else default)
    return st.selectbox(title, options, format_func=shown, width=280, **following)


def choose_switch(title: str, options: Sequence[str], name: str, default: str) -> str:
    """A row of a few words, of which one is on."""
    following = _follow(name, lambda last: last if last in options else default)
    picked = st.segmented_control(
        title, options, format_func=str.capitalize, required=True, **following
    )
    return picked or default


def choose_count(title: str, name: str, default: int, lowest: int) -> int:
    """A whole number."""
    return st.number_input(title, lowest, width=240, **_follow(name, lambda last: last or default))


def choose_many(
    title: str, options: Sequence[str], name: str, default: Sequence[str], limit: int
) -> tuple[str, ...]:
    """A multiselect, which the visitor may also leave empty."""

    def settle(last: list[str] | None) -> list[str]:
        if last == []:
            return last
        return [option for option in last or [] if option in options] or list(default)

    return tuple(st.multiselect(title, options, max_selections=limit, **_follow(name, settle)))
