"""The dashboards' filters: the sidebar that sets them, and the bar that lifts them."""

from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

import streamlit as st

from mercari_core.analysis.view import Filters, View, column_title, in_english
from mercari_core.charts.quality import LISTED_ROWS, listing_table
from mercari_core.charts.section import word_filter
from mercari_core.listings import Listings
from mercari_core.postage import DEFAULT_POSTAGE, postage_in_price
from mercari_core.ui.analyse.choices import date_limits
from mercari_core.ui.analyse.filter_state import (
    LABELLED_ROLES,
    OTHER_COLUMNS,
    SETTINGS,
    changed_filters,
    clear_filters,
    filter_defaults,
    filterable_extras,
    labels,
    set_filters,
    show_listings_here,
    shows_listings,
    widget,
    word_columns,
)
from mercari_core.ui.analyse.report_dialog import offer_report
from mercari_core.ui.analyse.sections import result_of
from mercari_core.ui.state import active_listings, cached
from mercari_core.ui.widgets import plain

_TABLE_HEIGHT, _ROW_HEIGHT, _LONGEST_CHIP = 178, 28, 40


def filtered_view() -> View:
    """Draw the filters and return what they leave, or end the page if that is under two rows."""
    listings = active_listings()
    with st.sidebar:
        filters = _read_filters(listings)
    view = cached(("view", filters), lambda: View.of(listings, filters))
    _show_bar(view)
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
    return {
        "has_postage": bool(postage_in_price(listings).any()),
        "has_english": any(in_english(name) != name for name in names),
        "ranges": list(filter(listings.has, ["price", "date"])),
        "days": date_limits(listings) if listings.has("date") else None,
    }


def _read_filters(listings: Listings) -> Filters:
    facts = cached("filter facts", lambda: _facts(listings))
    chosen: dict[str, Any] = {"labels": (), "ranges": (), "texts": ()}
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

    def ask(name: str) -> None:
        title, kind = plain(column_title(name)), listings.extras.get(name, name)
        if kind in ("title", "text"):
            chosen["texts"] += ((name, _words(f"{title} contains", name)),)
        elif kind in ("price", "number"):
            chosen["ranges"] += ((name, *_number_range(name, 0.0 if kind == "price" else None)),)
        elif kind == "date":
            chosen["ranges"] += ((name, *_date_range(*facts["days"])),)
        else:
            chosen["labels"] += ((name, _some_labels(name, title, shown)),)

    for name in ["title", *filter(labels, LABELLED_ROLES), *facts["ranges"]]:
        ask(name)
    for name in _opened_extras(listings):
        ask(name)
    held = changed_filters(filter_defaults(listings))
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


def _opened_extras(listings: Listings) -> list[str]:
    if not (extras := filterable_extras(listings)):
        return []
    return st.multiselect(
        "Filter by other columns",
        extras,
        format_func=column_title,
        placeholder="None",
        on_change=_forget_closed_columns,
        args=(listings,),
        **widget(OTHER_COLUMNS),
    )


def _words(title: str, name: str) -> str:
    return st.text_input(title, max_chars=200, icon=":material/search:", **widget(name)).strip()


def _date_range(first: date, last: date) -> list[date | None]:
    return [
        st.date_input(f"Date {end}", None, first, last, **widget(f"date-{end}"))
        for end in ("from", "to")
    ]


def _some_labels(name: str, title: str, shown: Callable[[str], str]) -> tuple[str, ...]:
    # The widget holds the recorded names, so that switching language keeps the choice.
    options = labels(name)
    picked = st.multiselect(title, options, format_func=shown, placeholder="All", **widget(name))
    return tuple(map(shown, picked))


def _number_range(name: str, lowest: float | None) -> list[float | None]:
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
    set_filters(changed_filters(filter_defaults(listings)))


def _forget_closed_columns(listings: Listings) -> None:
    defaults = filter_defaults(listings)
    for column in set(listings.extras) - set(changed_filters(SETTINGS).get(OTHER_COLUMNS, [])):
        names = {column, f"{column}-from", f"{column}-to"} & defaults.keys()
        set_filters({name: defaults[name] for name in names})


def _show_bar(view: View) -> None:
    """Each filter as a button that lifts it. The bar stays in view wherever the click was."""
    if not (chips := list(_chips(view))):
        return
    is_open = shows_listings() and len(view) > 0
    with st.bottom, st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(f"Filtered to **{len(view):,}** of {len(view.listings):,}", width="content")
            for number, (text, lifted) in enumerate(chips):
                st.button(
                    plain(text if len(text) <= _LONGEST_CHIP else f"{text[:_LONGEST_CHIP]}…"),
                    key=f"lift_{number}_{text}",
                    icon=":material/close:",
                    icon_position="right",
                    type="primary",
                    size="medium",
                    on_click=set_filters,
                    args=(lifted,),
                )
            st.button(
                "Hide listings" if is_open else "Show listings",
                key="toggle_listings",
                icon=":material/table_rows:",
                size="medium",
                disabled=not len(view),
                on_click=show_listings_here,
                args=(not is_open,),
            )
            if is_open and len(view) > LISTED_ROWS:
                st.caption(f"The first {LISTED_ROWS}", width="content")
        if is_open and (section := result_of(listing_table, view, "")):
            st.dataframe(
                section.table,
                height=min(_TABLE_HEIGHT, 38 + _ROW_HEIGHT * len(view)),
                row_height=_ROW_HEIGHT,
                hide_index=True,
                placeholder="",
                alt="The filtered listings",
            )


def _chips(view: View) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each filter in words, with the change that lifts it."""
    defaults = filter_defaults(view.listings)
    shown: Callable[[str], str] = in_english if view.filters.english else str
    worded = {word_filter(name): name for name in word_columns(view.listings)}
    for name, value in changed_filters(defaults).items():
        if name == "category" and len(value) == 1:
            # Lifting one level leaves those above it.
            levels = value[0].split("/")
            for depth, level in enumerate(levels):
                yield shown(level), {name: ["/".join(levels[:depth])] if depth else []}
        elif isinstance(value, list):
            for label in value:
                text = shown(label)
                if name in worded:
                    text = f"{column_title(worded[name])} says “{label}”".strip()
                elif name in view.listings.extras:
                    text = f"{column_title(name)}: {text}"
                yield text, {name: [other for other in value if other != label]}
        elif isinstance(value, str):
            yield f"{column_title(name)} contains “{value}”", {name: ""}
        else:
            column, _, end = name.rpartition("-")
            amount = view.money(value) if column == "price" else str(value).removesuffix(".0")
            yield f"{column_title(column)} {end} {amount}", {name: None}
