"""The filters that a visitor has set. They belong to the session and to one data set."""

from typing import Any

import streamlit as st

from mercari_core.analysis.summaries import category_paths
from mercari_core.analysis.view import LEVELS, View, in_english
from mercari_core.charts.section import Pick, word_filter
from mercari_core.listings import Listings
from mercari_core.ui.analyse.choices import remembered
from mercari_core.ui.state import active_listings, cached

LABELLED_ROLES = ("category", "brand", "condition", "shipping")
PREFIX, OTHER_COLUMNS = "filter-", "other-columns"
_LISTINGS_ON = "_listings_shown_on"
# What keeps every row, but changes how the rows are read or which boxes the sidebar has.
SETTINGS: dict[str, Any] = {"list-prices": False, "in-english": True, OTHER_COLUMNS: []}


def widget(name: str) -> dict[str, Any]:
    """Arguments for a filter's widget."""
    return remembered(PREFIX + name)


def word_columns(listings: Listings) -> list[str]:
    """The columns that a word can be sought in. The first stands for any of them."""
    return ["", "title", "description", *listings.extras_of("text")]


def filter_defaults(listings: Listings) -> dict[str, Any]:
    """Every filter that can narrow the rows, and its value when it does not."""
    ranges = ["price", "date", *listings.extras_of("number")]
    lists = [*LABELLED_ROLES, *listings.extras_of("category", "flag")]
    return {
        **{name: [] for name in [*lists, *map(word_filter, word_columns(listings))]},
        **{f"{name}-{end}": None for name in ranges for end in ("from", "to")},
        **dict.fromkeys(["title", *listings.extras_of("text")], ""),
    }


def changed_filters(defaults: dict[str, Any]) -> dict[str, Any]:
    """The values of those of these filters that are not at their default."""
    values = {name: st.session_state.get(widget(name)["key"], defaults[name]) for name in defaults}
    return {name: value for name, value in values.items() if value != defaults[name]}


def is_filtered() -> bool:
    """Whether this visitor has any filter set."""
    return bool(changed_filters(filter_defaults(active_listings())))


def show_listings_here(is_shown: bool) -> None:
    """Open or close the table of filtered listings. It covers charts, so other pages hide it."""
    st.session_state[_LISTINGS_ON] = [st.context.url] * is_shown


def shows_listings() -> bool:
    """Whether that table is open on this page."""
    return st.context.url in st.session_state.get(_LISTINGS_ON, [])


def set_filters(values: dict[str, Any]) -> None:
    """Change some filters, before their widgets are drawn."""
    st.session_state.update({widget(name)["key"]: value for name, value in values.items()})


def clear_filters() -> None:
    """Keep every row again."""
    set_filters(filter_defaults(active_listings()) | {OTHER_COLUMNS: []})


def filter_by(pick: Pick) -> None:
    """Narrow to what was clicked. A label replaces its column's choice, and words add up.

    A label that no listing has, such as one for all the others, is passed over.
    """
    listings = active_listings()
    known = filter_defaults(listings)
    for column, label in pick.items():
        name, held = "category" if column in LEVELS else column, changed_filters(known | SETTINGS)
        if name in map(word_filter, word_columns(listings)):
            set_filters({name: list(dict.fromkeys([*held.get(name, []), label]))})
        # A chart may show a label in English, and a widget holds it as recorded.
        elif recorded := [each for each in labels(name) if label in (each, in_english(each))]:
            set_filters({name: recorded})
            if name in listings.extras and name not in held.get(OTHER_COLUMNS, []):
                set_filters({OTHER_COLUMNS: [*held.get(OTHER_COLUMNS, []), name]})


def labels(name: str) -> list[str]:
    """What a column's filter offers."""

    def compute() -> list[str]:
        view = View.of(active_listings())
        if name == "category":
            return category_paths(view)
        groups = view.groups(name)
        is_ordered = name in ("condition", "shipping")
        return groups.labels[1:].tolist() if is_ordered else groups.commonest()

    return cached(("filter labels", name), compute)


def filterable_extras(listings: Listings) -> list[str]:
    """The extra columns that have values to filter by."""
    names = listings.extras_of("category", "flag", "number", "text")
    return cached("filterable extras", lambda: list(filter(listings.has, names)), queued=False)
