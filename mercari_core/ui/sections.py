"""Sections on a page."""

import re
from collections.abc import Callable, Hashable

import streamlit as st

from mercari_core.analysis.view import View
from mercari_core.charts.section import Section
from mercari_core.ui.state import cached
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


def show_section(section: Section | None, *, heading: bool = True) -> None:
    """Draw a section. Titles must differ within a page, because they key its widgets."""
    if section is None:
        return
    key = _slug(section.title)
    if heading:
        st.subheader(plain(section.title), anchor=False)
    _show_lead(section, key)
    if section.fold_title:
        _show_fold(section, key)


def _slug(title: str) -> str:
    return re.sub(r"\W+", "_", title.lower()).strip("_")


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
        show_table(section.table, section.title, key=key, placeholder="")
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
        show_table(section.table, section.title, key=key, placeholder="")
    for part in section.detail:
        part_key = f"{key}_{_slug(part.title)}"
        st.markdown(f"**{plain(part.title)}**")
        _show_lead(part, part_key)
        _show_detail(part, part_key)
