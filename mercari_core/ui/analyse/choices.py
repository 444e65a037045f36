"""Widgets that survive a page change, and whose options follow the filters."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from mercari_core.ui.analyse.filters import remembered

Option = TypeVar("Option")


def _follow(name: str, settle: Callable[[Any], Any]) -> dict[str, Any]:
    """Arguments for a widget that shows `settle(what the visitor last chose, or None)`.

    The choice is kept apart from the widget's value, so that until there is one the default can
    follow the filters, and a choice that a filter hides comes back when the filter is lifted.
    """
    key = remembered(name)["key"]
    state = st.session_state
    state[key] = settle(state.get(f"chosen_{key}"))
    return {"key": key, "on_change": lambda: state.update({f"chosen_{key}": state[key]})}


def choose_one(
    title: str,
    options: Sequence[Option],
    name: str,
    default: Option,
    shown: Callable[[Option], str] = str,
) -> Option:
    """A select box."""
    following = _follow(name, lambda chosen: chosen if chosen in options else default)
    return st.selectbox(title, options, format_func=shown, **following)


def choose_many(
    title: str, options: Sequence[str], name: str, default: Sequence[str], limit: int
) -> tuple[str, ...]:
    """A multiselect, which the visitor may also leave empty."""

    def settle(chosen: list[str] | None) -> list[str]:
        if chosen == []:
            return chosen
        return [option for option in chosen or [] if option in options] or list(default)

    return tuple(st.multiselect(title, options, max_selections=limit, **_follow(name, settle)))
