"""The report's button, and the choice of what goes into it."""

from dataclasses import fields, replace

import streamlit as st

from mercari_core.analysis.view import View
from mercari_core.ui.analyse.choices import chosen, remembered
from mercari_core.ui.state import cached, is_sample, kept
from mercari_core.ui.widgets import plain


def offer_report(view: View) -> None:
    """A button in the sidebar that opens the report's dialog."""
    # A download button would write the report before the server had seen a filter just typed.
    if st.sidebar.button("Download report", icon=":material/download:", width="stretch"):
        _choose_sections(view)


@st.dialog("Report")
def _choose_sections(view: View) -> None:
    # Imported here, as they bring every chart with them.
    from mercari_core.charts.chapters import Choices, available_chapters, default_chapters
    from mercari_core.charts.report import report_html, scope
    from mercari_core.comparison.leaderboard import recorded_leaderboard
    from mercari_core.ui.analyse.comparison_state import OWN_SCORES, visitor_runs

    board = visitor_runs(view.listings).board or kept().get(OWN_SCORES)
    if board is None and is_sample():
        board = cached("recorded leaderboard", lambda: recorded_leaderboard(view.listings))
    settings = {field.name: chosen(field.name) for field in fields(Choices)}
    choices = replace(Choices(**settings), comparison=board)
    chapters = available_chapters(view, choices)
    st.caption(plain(" · ".join(f"{name}: {value}" for name, value in scope(view).items())))
    names = st.pills(
        "Sections",
        list(chapters),
        selection_mode="multi",
        default=default_chapters(view, choices),
        format_func=lambda name: chapters[name].title,
        **remembered(f"report_{'_'.join(chapters)}"),
    )
    st.download_button(
        "Download",
        lambda: report_html(view, names, choices),
        file_name="report.html",
        mime="text/html",
        type="primary",
        disabled=not names,
        on_click="ignore",
        icon=":material/download:",
    )
    st.caption("One page that opens with the main findings, needs no network, and prints.")
