"""Models: every classic approach and the visitor's own, measured on the same rows."""

import streamlit as st

from mercari_core.comparison.comparison_plan import FEWEST_ROWS
from mercari_core.comparison.leaderboard import Leaderboard, recorded_leaderboard
from mercari_core.models.catalog import title_of
from mercari_core.ui.analyse.comparison_choice import show_advice
from mercari_core.ui.analyse.comparison_results import (
    show_catalog,
    show_diagnostics,
    show_leaderboard,
    show_summary,
)
from mercari_core.ui.analyse.comparison_run import show_plan_form, show_running, show_stopped
from mercari_core.ui.analyse.comparison_state import visitor_runs
from mercari_core.ui.analyse.filter_state import is_filtered
from mercari_core.ui.analyse.sections import show_tabs
from mercari_core.ui.state import active_listings, cached, is_sample
from mercari_core.ui.widgets import page_header

page_header("Models", "Find the model that prices your listings best, and put it to work.")
listings = active_listings()
runs, metric = visitor_runs(listings), listings.target.metric.upper()
if is_filtered():
    st.info(
        f"Your filters do not apply here: this page draws on all {len(listings):,} listings.",
        icon=":material/filter_alt_off:",
    )


def against_the_readme(board: Leaderboard) -> str:
    """Why the sample's errors here are not the product's own figure."""
    if not is_sample() or board.rows == board.source_rows:
        return ""
    return (
        f"These errors differ from the README’s because they come from {board.rows:,} of the "
        f"{board.source_rows:,} listings, which keeps a comparison quick. The README’s figure "
        "and the app’s prices come from the whole sample, and error is lower with more rows."
    )


def show_approaches() -> None:
    board, job = runs.board, runs.job
    if board is None and is_sample():
        board = cached("recorded leaderboard", lambda: recorded_leaderboard(listings))
    whose = "Recorded leaderboard" if runs.board is None else "Your last finished comparison"
    # Under a running or stopped job, an earlier board would read as its result.
    shown = board.in_readable_names() if board is not None and job is None else None
    with st.container():  # What follows keeps its place, whether or not there is a result.
        if board is not None and shown is not None:
            show_summary(shown, title_of(show_advice(board, listings, runs)))
    if listings.column(listings.target).count() < FEWEST_ROWS:
        st.info(
            f"Comparing models takes at least {FEWEST_ROWS} listings with a "
            f"{listings.target.replace('_', ' ')}. Choose other data on the Data page."
        )
    elif job is not None and not job.problem:
        show_running(job, metric)
    else:
        if job is not None:
            show_stopped(job, metric)
            if board is not None:
                st.button(f"Back to: {whose.lower()}", on_click=runs.dismiss)
        is_open = board is None or job is not None
        with st.expander("Run a new comparison", is_open, icon=":material/play_arrow:"):
            show_plan_form(listings, runs)
    if shown is not None:
        st.subheader(whose, anchor=False)
        show_leaderboard(shown, aside=against_the_readme(shown))
        show_diagnostics(shown, listings)
    with st.expander("All the models"):
        show_catalog(listings)


def show_own() -> None:
    # Imported here, as it brings the pricer with it.
    from mercari_core.ui.analyse.comparison_own import show_own_scores

    show_own_scores(listings)


show_tabs("models", {"Compare approaches": show_approaches, "Score your own": show_own})
