"""Models: every classic approach, measured on the same rows."""

import streamlit as st

from mercari_core.comparison.comparison_plan import FEWEST_ROWS
from mercari_core.comparison.leaderboard import recorded_leaderboard
from mercari_core.ui.analyse.comparison_results import (
    show_catalog,
    show_diagnostics,
    show_leaderboard,
)
from mercari_core.ui.analyse.comparison_run import show_plan_form, show_running, show_scores_so_far
from mercari_core.ui.analyse.comparison_state import visitor_runs
from mercari_core.ui.state import active_listings, cached, is_sample
from mercari_core.ui.widgets import page_header, plain

page_header("Models", "Every classic approach, trained and tested on the same listings.")
listings = active_listings()
runs, metric = visitor_runs(listings), listings.target.metric.upper()
board = runs.board
if board is None and is_sample():
    board = cached("recorded leaderboard", lambda: recorded_leaderboard(listings))

if listings.column(listings.target).count() < FEWEST_ROWS:
    st.info(
        f"Comparing models takes at least {FEWEST_ROWS} listings with a "
        f"{listings.target.replace('_', ' ')}. Choose other data on the Data page."
    )
elif runs.job is not None and runs.is_running:
    show_running(runs.job, metric)
else:
    if runs.job is not None:
        st.warning(plain(runs.job.problem), icon=":material/stop_circle:")
        show_scores_so_far(runs.job, metric)
    with st.expander("Run a new comparison", expanded=board is None, icon=":material/play_arrow:"):
        show_plan_form(listings, runs)

if board is not None and not runs.is_running:
    show_leaderboard(board)
    show_diagnostics(board, listings)
with st.expander("All the models"):
    show_catalog(listings)
