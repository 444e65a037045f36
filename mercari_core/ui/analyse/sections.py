"""Sections on a page."""

from collections.abc import Callable, Hashable, Mapping

import pandas as pd
import streamlit as st

from mercari_core.analysis.view import View
from mercari_core.charts.section import Section
from mercari_core.ui.analyse.choices import choose_switch
from mercari_core.ui.state import active_listings, cached
from mercari_core.ui.widgets import plain, show_chart, show_table


def section_of(
    build: Callable[..., Section | None], view: View, *choices: Hashable
) -> Section | None:
    """`build(view, *choices)`, computed once for these filters and choices."""
    key = (build.__module__, build.__qualname__, view.key, choices)
    return cached(key, lambda: build(view, *choices))


def show_finding(build: Callable[..., Section | None], view: View, *choices: Hashable) -> None:
    """Compute a section once and draw it. Builders return None where the data lacks a column."""
    show_section(section_of(build, view, *choices))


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
    tabs = st.tabs(list(present), key=key, on_change="rerun")
    for tab, body in zip(tabs, present.values(), strict=True):
        if tab.open:
            with tab:
                body()


def advanced_tab(
    page: str, bodies: Mapping[str, Callable[[], None] | None]
) -> Callable[[], None] | None:
    """The body of the one tab that a page's specialist views share, if the data allows any."""
    present = {title: body for title, body in bodies.items() if body is not None}

    def show() -> None:
        first = next(iter(present))
        title = choose_switch("View", list(present), f"advanced_{page}", first)
        present[title]()

    return show if present else None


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
    counts = dict.fromkeys(
        table.select_dtypes("integer"), st.column_config.NumberColumn(format="localized")
    )
    show_table(table, title, key=key, placeholder="", column_config=counts)


def _show_lead(section: Section, key: str) -> None:
    if section.numbers:
        with st.container(horizontal=True):
            for name, value in section.numbers.items():
                st.metric(plain(name), plain(value), border=True, height="stretch")
    if section.figure is None:
        st.markdown(plain(section.finding))
    else:
        show_chart(section.figure, section.finding, key=f"chart_{key}")
    if section.pictures:
        columns = st.columns(max(len(section.pictures), 2))
        for column, picture in zip(columns, section.pictures, strict=False):
            column.markdown(f"**{plain(picture.caption)}**")
            column.image(picture.png, alt=picture.alt, width="stretch")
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
