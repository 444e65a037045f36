"""The sidebar filters that the dashboards share."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mercari_core.analysis.view import Filters, View, column_title, in_english
from mercari_core.charts.section import word_filter
from mercari_core.listings import Listings
from mercari_core.postage import DEFAULT_POSTAGE, postage_in_price
from mercari_core.ui.analyse.filter_bar import show_filter_bar
from mercari_core.ui.analyse.filter_state import (
    LABELLED_ROLES,
    OTHER_COLUMNS,
    SETTINGS,
    blanks,
    clear_filters,
    departures,
    filterable_extras,
    labels,
    set_filters,
    widget,
    word_columns,
)
from mercari_core.ui.analyse.report_dialog import offer_report
from mercari_core.ui.state import active_listings, cached
from mercari_core.ui.widgets import plain


def filtered_view() -> View:
    """Draw the filters and return what they leave, or end the page if that is under two rows."""
    listings = active_listings()
    with st.sidebar:
        filters = _read_filters(listings)
    view = cached(("view", filters), lambda: View.of(listings, filters))
    show_filter_bar(view)
    if shortfall := view.shortfall():
        st.info(shortfall, icon=":material/filter_alt_off:")
        if len(view):
            price = f", {view.money(view.price[0])}" if view.has("price") else ""
            st.markdown(plain(f"{view.column('title').fillna('Untitled')[0]}{price}"))
        st.stop()
    offer_report(view)
    return view


def _facts(listings: Listings) -> dict[str, Any]:
    names = labels("category") + labels("region")
    dates = listings.column("date").dropna()
    return {
        "has_price": listings.has("price"),
        "has_postage": bool(postage_in_price(listings).any()),
        "has_english": any(in_english(name) != name for name in names),
        "days": (dates.min().date(), dates.max().date()) if len(dates) else None,
    }


def _read_filters(listings: Listings) -> Filters:
    facts = cached("filter facts", lambda: _facts(listings))
    chosen: dict[str, Any] = {}
    if facts["has_postage"]:
        chosen["list_prices"] = st.toggle(
            "Take shipping out of prices",
            help=plain(
                "Off: what the buyer paid in all, as recorded. On: the list price, with "
                f"{View.of(listings).money(DEFAULT_POSTAGE)} taken out where the buyer paid it."
            ),
            **widget("list-prices"),
        )
    if facts["has_english"]:
        chosen["english"] = st.toggle(
            "English labels", True, on_change=_relabel, args=(listings,), **widget("in-english")
        )
    shown = in_english if chosen.get("english") else str
    chosen["search"] = _words("Title contains", "title")
    fields = ("categories", "brands", "conditions", "shipping")
    for field, name in zip(fields, LABELLED_ROLES, strict=True):
        if labels(name):
            chosen[field] = _some_labels(name, column_title(name), shown)
    if facts["has_price"]:
        chosen["min_price"], chosen["max_price"] = _number_range("price", lowest=0.0)
    if facts["days"]:
        first, last = facts["days"]
        chosen["first_day"], chosen["last_day"] = (
            st.date_input(f"Date {end}", None, first, last, **widget(f"date-{end}"))
            for end in ("from", "to")
        )
    if extras := filterable_extras(listings):
        chosen |= _extra_filters(listings, extras, shown)
    held = departures(blanks(listings))
    chosen["words"] = tuple(
        (name, word) for name in word_columns(listings) for word in held.get(word_filter(name), [])
    )
    # Always drawn, or it would push the report's button from under a click that commits a filter.
    st.button(
        "Clear filters",
        icon=":material/filter_alt_off:",
        type="tertiary",
        disabled=not held,
        on_click=clear_filters,
    )
    return Filters(**chosen)


def _extra_filters(
    listings: Listings, extras: list[str], shown: Callable[[str], str]
) -> dict[str, tuple]:
    names = st.multiselect(
        "Filter by other columns",
        extras,
        format_func=column_title,
        placeholder="None",
        on_change=_forget_closed_columns,
        args=(listings,),
        **widget(OTHER_COLUMNS),
    )
    picked, ranges, texts = [], [], []
    for name in names:
        title = plain(column_title(name))
        if listings.extras[name] == "number":
            ranges.append((name, *_number_range(name)))
        elif listings.extras[name] == "text":
            texts.append((name, _words(f"{title} contains", name)))
        else:
            picked.append((name, _some_labels(name, title, shown)))
    return {"labels": tuple(picked), "ranges": tuple(ranges), "texts": tuple(texts)}


def _words(title: str, name: str) -> str:
    return st.text_input(title, max_chars=200, icon=":material/search:", **widget(name)).strip()


def _some_labels(name: str, title: str, shown: Callable[[str], str]) -> tuple[str, ...]:
    # The widget holds the recorded names, so that switching language keeps the choice.
    options = labels(name)
    picked = st.multiselect(title, options, format_func=shown, placeholder="All", **widget(name))
    return tuple(map(shown, picked))


def _number_range(name: str, lowest: float | None = None) -> list[float | None]:
    return [
        column.number_input(
            plain(f"{column_title(name)} {end}"),
            lowest,
            value=None,
            step=1.0,
            format="%g",
            placeholder="Any",
            **widget(f"{name}-{end}"),
        )
        for column, end in zip(st.columns(2), ("from", "to"), strict=True)
    ]


def _relabel(listings: Listings) -> None:
    """Send the choices again. The browser holds them as shown, and would return the old words."""
    set_filters(departures(blanks(listings)))


def _forget_closed_columns(listings: Listings) -> None:
    defaults = blanks(listings)
    for column in set(listings.extras) - set(departures(SETTINGS).get(OTHER_COLUMNS, [])):
        names = {column, f"{column}-from", f"{column}-to"} & defaults.keys()
        set_filters({name: defaults[name] for name in names})
