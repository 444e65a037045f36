"""A leaderboard and its diagnostics on the Models page."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st

from mercari_core.charts import leaderboard, model_errors
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.comparison.score_table import decimal_places, measured_on, score_table
from mercari_core.listings import Listings
from mercari_core.models.catalog import ENTRIES
from mercari_core.ui.analyse.sections import show_in_pairs, show_section, show_tabs
from mercari_core.ui.widgets import plain, show_table


def show_leaderboard(board: Leaderboard) -> None:
    """The ranking, where its figures came from, and the full table."""
    show_section(leaderboard.ranking(board), heading=False)
    columns = {"Model": st.column_config.TextColumn(width=130, pinned=True)} | {
        heading: st.column_config.NumberColumn(format=f"%,.{decimals}f")
        for heading, decimals in decimal_places(board).items()
    }
    show_table(
        score_table(board),
        "Leaderboard",
        key="leaderboard",
        height="content",
        placeholder="",
        column_config=columns,
    )
    st.caption(plain(" ".join([measured_on(board), *board.notes])))
    if board.command:
        st.caption(f"Recorded by `{board.command}`")
    for name, reason in board.failures.items():
        st.warning(plain(f"No result from {name}: {reason}"), icon=":material/warning:")


@st.fragment
def show_diagnostics(board: Leaderboard, listings: Listings) -> None:
    """Tabs of detail, of which only the open one is drawn."""
    views: dict[str, Callable[[], None]] = {
        "Cost and fit": lambda: _show_costs(board),
        "Errors": lambda: _show_errors(board, listings),
        "Learning": lambda: _show_learning(board),
        "Ranges": lambda: show_section(model_errors.range_coverage(board)),
        "Search": lambda: _show_search(board),
    }
    if len(board.of("photos")):
        views = {"Photos": lambda: show_section(leaderboard.photo_gain(board))} | views
    show_tabs(f"diagnostics_{len(views)}", views)


def _pick_model(names: Sequence[str]) -> str:
    """One choice that the tabs share, starting on the product's own model."""
    first = names.index("default") if "default" in names else 0
    key = f"inspected_{'_'.join(names)}"
    return st.selectbox("Model", names, first, key=key, persist_state="page", width=280)


def _show_costs(board: Leaderboard) -> None:
    show_in_pairs(leaderboard.error_against_time(board), leaderboard.overfitting(board))
    show_section(leaderboard.blend_weights(board))


def _show_errors(board: Leaderboard, listings: Listings) -> None:
    model = _pick_model(board.scores["model"].tolist())
    show_in_pairs(
        model_errors.predicted_against_actual(board, model), model_errors.residuals(board, model)
    )
    if ways := board.of("slices")["by"].unique().tolist():
        by = st.segmented_control(
            "Error by", ways, default=ways[0], format_func=str.capitalize, required=True
        )
        show_section(model_errors.error_by(board, model, by or ways[0]))
    show_section(model_errors.worst_misses(board, model, listings))


def _show_learning(board: Leaderboard) -> None:
    model = _pick_model(board.scores["model"].tolist())
    show_in_pairs(model_errors.importance(board, model), leaderboard.learning_curve(board, model))
    if curved := board.of("losses")["model"].unique().tolist():
        st.subheader("Loss curves", anchor=False)
        model = (
            st.pills("Nets and boosters", curved, default=curved[-1], required=True) or curved[-1]
        )
        points = board.of("losses", model).to_numpy().tolist()
        show_section(model_errors.loss_curves(model, board.metric, points), heading=False)


def _show_search(board: Leaderboard) -> None:
    if searched := board.of("searches")["model"].unique().tolist():
        show_section(leaderboard.search_trials(board, _pick_model(searched)))
    else:
        st.markdown(
            "These models ran on their own settings. To see trials, run a new comparison with a "
            "randomised or grid search."
        )


def show_catalog(listings: Listings) -> None:
    """Every entry, and what it lacks if it cannot run."""
    rows = [
        (entry.name, entry.summary, entry.obstacle(listings) or "yes", ", ".join(entry.space))
        for entry in ENTRIES
    ]
    table = pd.DataFrame(rows, columns=["Model", "What it is", "Runs here", "A search varies"])
    show_table(table, "The catalog of models", key="catalog", height="content")
