"""Widgets that survive a page change, and whose options follow the filters."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, TypeVar

import streamlit as st

from mercari_core.charts.choices import one_of, some_of
from mercari_core.listings import Listings
from mercari_core.ui.state import active_listings

Option = TypeVar("Option")


def remembered(name: str) -> dict[str, Any]:
    """Arguments for a widget whose value survives a page change but not a change of data set."""
    return {"key": f"{name}_{active_listings().key}", "persist_state": "session"}


def choices() -> dict[str, Any]:
    """What the visitor last set with each `choose_` widget, by its name."""
    return st.session_state.setdefault(remembered("chosen")["key"], {})


def _follow(name: str, settle: Callable[[Any], Any]) -> dict[str, Any]:
    """Arguments for a widget that shows `settle(what the visitor last chose, or None)`.

    The choice is kept apart from the widget's value, so that until there is one the default can
    follow the filters, and a choice that a filter hides comes back when the filter is lifted.
    """
    key, chosen = remembered(name)["key"], choices()
    st.session_state[key] = settle(chosen.get(name))
    return {"key": key, "on_change": lambda: chosen.update({name: st.session_state[key]})}


def choose_one(
    title: str,
    options: Sequence[Option],
    name: str,
    default: Option,
    shown: Callable[[Option], str] = str,
) -> Option:
    """A select box."""
    following = _follow(name, lambda last: one_of(options, last, default))
    return st.selectbox(title, options, format_func=shown, width=280, **following)


def choose_switch(title: str, options: Sequence[str], name: str, default: str) -> str:
    """A row of a few words, of which one is on."""
    following = _follow(name, lambda last: one_of(options, last, default))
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
    following = _follow(name, lambda last: some_of(options, last, default))
    return tuple(st.multiselect(title, options, max_selections=limit, **following))


def choose_text(title: str, name: str, example: str) -> str:
    """A few typed words. They are not sent back to the box, which would race with the typing."""
    text = st.text_input(title, placeholder=example, max_chars=100, **remembered(name)).strip()
    choices()[name] = text
    return text


def date_limits(listings: Listings) -> tuple[date, date]:
    """The days that a box accepts: whole years, so that a year or month goes from end to end."""
    dates = listings.column("date")
    return date(dates.min().year, 1, 1), date(dates.max().year, 12, 31)


def choose_dates(title: str, name: str, default: tuple[date, date]) -> tuple[date, ...]:
    """A range of days. It has one end while the visitor is choosing the other."""
    first, last = date_limits(active_listings())
    following = _follow(name, lambda chosen: chosen or default)
    st.date_input(title, min_value=first, max_value=last, width=290, **following)
    return tuple(st.session_state[following["key"]])
