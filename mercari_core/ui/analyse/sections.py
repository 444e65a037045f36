"""Sections on a page."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import pandas as pd
import streamlit as st

from mercari_core.analysis.view import View
from mercari_core.charts.section import Cloud, Pick, Section
from mercari_core.ui.analyse.choices import choose_switch
from mercari_core.ui.analyse.filter_state import filter_by, is_filtered, show_listings_here
from mercari_core.ui.internals import Container
from mercari_core.ui.state import Result, active_listings, cached
from mercari_core.ui.widgets import page_header, plain, show_table

_CLICKS = "_chart_clicks"
_CLOUD_SCRIPT = Path(__file__).with_name("cloud.js").read_text(encoding="utf-8")
_Height = int | Literal["content", "stretch"]


def result_of(build: Callable[..., Result], view: View, *choices: Hashable) -> Result:
    """`build(view, *choices)`, computed once for these filters and choices."""
    key = (build.__module__, build.__qualname__, view.key, choices)
    return cached(key, lambda: build(view, *choices))


def show_finding(build: Callable[..., Section | None], view: View, *choices: Hashable) -> None:
    """Compute a section once and draw it. Builders return None where the data lacks a column."""
    show_section(result_of(build, view, *choices))


def show_in_pairs(*sections: Section | None) -> None:
    """Draw sections two abreast, closing up the gaps that missing ones leave."""
    present, sentences = [], []
    for section in filter(None, sections):
        # A lone sentence beside a chart would leave a hole, so those come last.
        if section.figure is None and section.table is None:
            sentences.append(section)
        else:
            present.append(section)
    for start in range(0, len(present), 2):
        pair = present[start : start + 2]
        for column, section in zip(st.columns(len(pair), gap="large"), pair, strict=True):
            with column:
                show_section(section)
    for section in sentences:
        show_section(section)


def show_tabs(page: str, bodies: Mapping[str, Callable[[], None] | None]) -> None:
    """Draw the tabs that have a body, and run only the open one."""
    present = {title: body for title, body in bodies.items() if body is not None}
    key = f"tab_{page}_{active_listings().key}"
    # A widget's state goes with its page, and a visitor who comes back expects the same tab.
    if key not in st.session_state and st.session_state.get(f"last_{key}") in present:
        st.session_state[key] = st.session_state[f"last_{key}"]
    tabs = st.tabs(list(present), key=key, on_change="rerun")
    for tab, (title, body) in zip(tabs, present.items(), strict=True):
        if tab.open:
            st.session_state[f"last_{key}"] = title
            with tab:
                body()


def advanced_tab(page: str, bodies: Mapping[str, Callable[[], None] | None]) -> Callable[[], None]:
    """The body of the one tab that a page's specialist views share."""
    present = {title: body for title, body in bodies.items() if body is not None}

    def show() -> None:
        first = next(iter(present))
        title = choose_switch("View", list(present), f"advanced_{page}", first)
        present[title]()

    return show


def show_section(section: Section | None, *, heading: bool = True) -> None:
    """Draw a section. Titles must differ within a page, because they key its widgets."""
    if section is None:
        return
    key = section.slug
    if heading:
        st.subheader(plain(section.title), anchor=False)
    _show_lead(section, key)
    if section.fold_title:
        _show_fold(section, key)


def _show_table(table: pd.DataFrame, title: str, key: str) -> None:
    formats = {
        name: st.column_config.NumberColumn(format="%.1f" if "(%)" in name else "localized")
        for name, values in table.select_dtypes("number").items()
        if "(%)" in name or values.abs().gt(999).any()
    }
    show_table(table, title, key=key, placeholder="", column_config=formats)


def show_numbers(numbers: Mapping[str, str]) -> None:
    """Key figures in a row."""
    if numbers:
        with st.container(horizontal=True, gap=28):
            for name, value in numbers.items():
                st.metric(plain(name), plain(value), width="content")


def header_with_room(title: str, purpose: str) -> Container:
    """Draw a page's header, and return the place beside it for key figures."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(width=280, gap=None):
            page_header(title, purpose)
        return st.container(width="content")


def _picked(pick: Pick) -> None:
    filter_by(pick)
    show_listings_here(is_filtered())
    # New keys give new charts, with nothing left selected.
    st.session_state[_CLICKS] = st.session_state.get(_CLICKS, 0) + 1
    st.rerun()  # A fold is a fragment, and the whole page must follow.


def _show_figure(section: Section, key: str, height: _Height = "content") -> None:
    key = f"chart_{key}_{st.session_state.get(_CLICKS, 0)}"

    def clicked() -> None:
        for point in st.session_state[key].selection.points[:1]:
            position = point["curve_number" if section.picks_lines else "point_number"]
            if position < len(section.picks):
                _picked(section.picks[position])

    st.plotly_chart(
        section.figure,
        key=key,
        height=height,
        alt=section.finding,
        config={"displayModeBar": False},
        on_select=clicked if section.picks else "ignore",
        selection_mode="points",
    )


def _show_clouds(section: Section, key: str) -> None:
    dots = (f':color[● {plain(m)}]{{foreground="{c}"}}' for m, c in section.legend.items())
    st.markdown(" &ensp; ".join(dot.replace(" ", "&nbsp;") for dot in dots))
    draw = st.components.v2.component("word_cloud", html="<div></div>", js=_CLOUD_SCRIPT)

    def clicked(cloud: Cloud, its_key: str) -> None:
        if (position := st.session_state[its_key].get("chosen")) in range(len(cloud.picks)):
            _picked(cloud.picks[position])

    # Clouds stand in pairs, and with an odd number the first has the whole width.
    alone, paired = st.container(), st.grid(2, min_column_width=380)
    for number, cloud in enumerate(section.clouds):
        with (alone if number < len(section.clouds) % 2 else paired).card(plain(cloud.caption)):
            its_key = f"cloud_{key}_{number}"
            draw(key=its_key, data=cloud.svg, on_chosen_change=partial(clicked, cloud, its_key))


def card_places(count: int) -> list[Container]:
    """Room for some cards, two in the first row and the rest in a second."""
    grids = [(st.grid(n, min_column_width=290), n) for n in (min(count, 2), count - 2) if n > 0]
    return [grid.empty() for grid, across in grids for _ in range(across)]


def show_card(section: Section, height: _Height = "stretch") -> Container:
    """A small chart with its table and small print a click away. A control can be added to it."""
    # `st.card` cuts its caption after two lines, and the end of a finding may be its caveat.
    card = st.container(border=True, height="stretch", gap="xxsmall")
    with card:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"**{plain(section.title)}**", width="stretch", wrap=False)
            if section.note or section.table is not None:
                with st.container(width="content"):
                    _show_card_table(section)
        st.caption(plain(section.finding))
        if section.figure is not None:
            _show_figure(section, section.slug, height)
    return card


def show_cards(sections: Sequence[Section | None]) -> None:
    """Cards in two columns: the last chart on the right, and the others stacked beside it."""
    present = list(filter(None, sections))
    charts = [section for section in present if section.figure is not None]
    stacks = list(filter(None, [charts[:-1], charts[-1:]]))
    with st.grid(max(len(stacks), 1), min_column_width=400):
        for stack in stacks:
            with st.container(height="stretch"):
                for section in stack:
                    show_card(section)
    for section in present:
        if section.figure is None:
            show_section(section)


@st.fragment
def _show_card_table(section: Section) -> None:
    key = f"card_{section.slug}"
    fold = st.popover("Table", type="tertiary", size="small", key=key, on_change="rerun")
    if fold.open:
        with fold:
            if section.note:
                st.caption(plain(section.note))
            if section.table is not None:
                _show_table(section.table, section.title, section.slug)


def _show_lead(section: Section, key: str) -> None:
    show_numbers(section.numbers)
    if section.finding:
        st.markdown(plain(section.finding))
    if section.figure is not None:
        _show_figure(section, key)
    if section.clouds:
        _show_clouds(section, key)
    if section.table is not None and not section.folds_table:
        _show_table(section.table, section.title, key)
    if section.note:
        st.caption(plain(section.note))


# A fragment, so that opening a fold reruns nothing else and a closed one sends nothing.
@st.fragment
def _show_fold(section: Section, key: str) -> None:
    fold = st.expander(plain(section.fold_title), key=f"fold_{key}", on_change="rerun")
    if fold.open:
        with fold:
            _show_detail(section, key)


def _show_detail(section: Section, key: str) -> None:
    if section.table is not None and section.folds_table:
        _show_table(section.table, section.title, key)
    for part in section.detail:
        part_key = f"{key}_{part.slug}"
        st.markdown(f"**{plain(part.title)}**")
        _show_lead(part, part_key)
        _show_detail(part, part_key)
