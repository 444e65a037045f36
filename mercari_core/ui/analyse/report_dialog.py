"""The report's button, and the choice of what goes into it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import streamlit as st

from mercari_core.analysis.view import View
from mercari_core.ui.analyse.choices import choices, remembered
from mercari_core.ui.state import cached, is_sample, kept
from mercari_core.ui.widgets import plain

if TYPE_CHECKING:
    from mercari_core.comparison.leaderboard import Leaderboard
    from mercari_core.listings import Listings


def offer_report(view: View) -> None:
    """A button in the sidebar that opens the report's dialog."""
    # A download button would write the report before the server had seen a filter just typed.
    if st.sidebar.button("Download report", icon=":material/download:", width="stretch"):
        _choose_sections(view)


def _comparison(listings: Listings) -> Leaderboard | None:
    """The visitor's scores on these listings, or on the sample the recorded ones."""
    from mercari_core.comparison.leaderboard import recorded_leaderboard
    from mercari_core.ui.analyse.comparison_state import OWN_SCORES, visitor_runs

    for board in (visitor_runs(listings).board, kept().get(OWN_SCORES)):
        if board is not None and board.is_about(listings):
            return board
    if is_sample():
        return cached("recorded leaderboard", lambda: recorded_leaderboard(listings))
    return None


@st.dialog("Report", width="medium")
def _choose_sections(view: View) -> None:
    # Imported here, as they bring every chart with them.
    from mercari_core.charts.chapters import Choices, available_chapters, default_chapters
    from mercari_core.charts.report import report_html, scope

    chosen = Choices(choices(), _comparison(view.listings))
    chapters, usual = available_chapters(view, chosen), default_chapters(view, chosen)
    st.caption(plain(" · ".join(f"{name}: {value}" for name, value in scope(view).items())))
    question = st.text_input(
        "Your question", placeholder="It heads the report", max_chars=300, **remembered("question")
    )
    conclusion = st.text_area(
        "Your conclusion",
        placeholder="It stands above the findings",
        max_chars=5000,
        **remembered("conclusion"),
    )
    names = st.pills(
        "Sections",
        list(chapters),
        selection_mode="multi",
        default=usual,
        format_func=lambda name: chapters[name].title,
        **remembered(f"report_{'_'.join([*chapters, *usual])}"),
    )
    st.caption("One page that follows your filters and choices, needs no network, and prints.")
    # Writing is a step of its own for the same reason: the server must first have what was typed.
    with st.container(horizontal=True):
        if st.button("Write the report", disabled=not names):
            with st.spinner("Writing…"):
                written = replace(chosen, question=question, conclusion=conclusion)
                page = report_html(view, names, written)
            st.download_button(
                "Download",
                page,
                file_name="report.html",
                mime="text/html",
                type="primary",
                on_click="ignore",
                icon=":material/download:",
            )
