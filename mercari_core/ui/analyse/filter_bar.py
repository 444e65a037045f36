"""The bar under a filtered page: what narrows it, and the listings that are left."""

from collections.abc import Callable, Iterator
from typing import Any

import streamlit as st

from mercari_core.analysis.view import View, column_title, in_english
from mercari_core.charts.quality import LISTED_ROWS, listing_table
from mercari_core.charts.section import word_filter
from mercari_core.ui.analyse.filter_state import (
    blanks,
    departures,
    set_filters,
    show_listings_here,
    shows_listings,
    word_columns,
)
from mercari_core.ui.analyse.sections import result_of
from mercari_core.ui.widgets import plain

_TABLE_HEIGHT, _ROW_HEIGHT, _LONGEST_CHIP = 178, 28, 40


def show_filter_bar(view: View) -> None:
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
    defaults = blanks(view.listings)
    shown: Callable[[str], str] = in_english if view.filters.english else str
    worded = {word_filter(name): name for name in word_columns(view.listings)}
    for name, value in departures(defaults).items():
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
