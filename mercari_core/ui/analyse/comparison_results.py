"""A leaderboard and its diagnostics on the Models page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from mercari_core.analysis.view import column_title
from mercari_core.charts import leaderboard, model_errors, model_reasons
from mercari_core.charts.head_to_head import head_to_head
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.comparison.score_table import decimal_places, measured_on, score_table
from mercari_core.data.files.export import csv_bytes
from mercari_core.listings import Listings
from mercari_core.models.catalog import ENTRIES, title_of
from mercari_core.ui.analyse.sections import show_card, show_in_pairs, show_section, show_tabs
from mercari_core.ui.widgets import plain, show_table

TOP, _CARD_HEIGHT = 5, 240


def show_summary(board: Leaderboard, model: str) -> None:
    """The key numbers over three cards: who is closest, and why this model does as it does."""
    _show_metrics(leaderboard.key_numbers(board, model))
    fields = model_reasons.fields_to_vary(board, model)
    with st.grid(3 if fields else 2, min_column_width=290):
        show_card(leaderboard.brief_ranking(board, TOP + 1), _CARD_HEIGHT)
        show_card(model_reasons.importance(board, model), _CARD_HEIGHT)
        if fields:
            key = f"varied_{'_'.join(sorted(fields))}"
            moves = model_reasons.dependence(board, model, st.session_state.get(key, fields[0]))
            card = show_card(moves, _CARD_HEIGHT)
            if len(fields) > 1:
                card.selectbox("With", fields, key=key, format_func=column_title)


def _show_metrics(numbers: Mapping[str, str]) -> None:
    if numbers:
        width = max(150, 40 + 20 * max(map(len, numbers.values())))  # A metric cuts a long value.
        with st.grid(len(numbers) if len(numbers) < 6 else 3, min_column_width=width):
            for name, value in numbers.items():
                st.metric(name, plain(value), border=True)


def show_scores(board: Leaderboard) -> None:
    """Models that came trained: whether each has gone stale, and which is closest."""
    for warning in board.warnings:
        st.warning(plain(warning), icon=":material/warning:")
    names = board.scores["model"].tolist()
    model = names[0]
    if len(names) > 1:
        show_section(leaderboard.ranking(board), heading=False)
        st.subheader("Has it gone stale?", anchor=False)
        model = _pick_model(names, "stale")
    found = board.of("staleness", model).iloc[0]
    alert, icon = (st.warning, "update") if found["retrain"] else (st.info, "lightbulb")
    alert(plain(found["verdict"]), icon=f":material/{icon}:")
    section = model_errors.staleness(board, model)
    errors = leaderboard.key_numbers(board, model) if len(names) == 1 else {}
    _show_metrics({**section.numbers, **errors})
    show_section(replace(section, numbers={}), heading=False)


def show_leaderboard(board: Leaderboard, *, key: str = "leaderboard", aside: str = "") -> None:
    """The table of the best few or of all, and where their figures came from."""
    count = len(board.scores)
    shown = (
        TOP if count > TOP + 1 and not st.toggle(f"Show all {count}", key=f"all_{key}") else count
    )
    if shown > TOP + 1 and board.split is not None:
        show_section(replace(leaderboard.ranking(board), numbers={}), heading=False)
    columns = {"Model": st.column_config.TextColumn(width=180, pinned=True)} | {
        heading: st.column_config.NumberColumn(format=f"%,.{decimals}f")
        for heading, decimals in decimal_places(board).items()
    }
    table = score_table(board).head(shown)
    show_table(
        table, "Leaderboard", key=key, height="content", placeholder="", column_config=columns
    )
    if (predictions := board.predictions) is not None:
        st.download_button(
            "Download the test predictions, row by row",
            lambda: csv_bytes(predictions.row_by_row()),
            file_name="predictions.csv",
            mime="text/csv",
            on_click="ignore",
            icon=":material/download:",
        )
    st.caption(plain(" ".join([measured_on(board), *board.notes, aside])))
    for name, reason in board.failures.items():
        st.warning(plain(f"No result from {name}: {reason}"), icon=":material/warning:")


@st.fragment
def show_diagnostics(board: Leaderboard, listings: Listings) -> None:
    """Tabs of detail, of which only the open one is drawn."""
    was_trained, is_pair = board.split is not None, len(board.scores) > 1
    offered: dict[str, tuple[bool, Callable[[], None]]] = {
        "Errors": (True, lambda: _show_errors(board, listings)),
        "Photos": (
            len(board.of("photos")) > 0,
            lambda: show_section(leaderboard.photo_gain(board)),
        ),
        "Head to head": (is_pair and board.predictions is not None, lambda: _show_pair(board)),
        "Ranges": (was_trained or len(board.of("coverage")) > 0, lambda: _show_ranges(board)),
        "Cost and fit": (was_trained, lambda: _show_costs(board)),
        "Learning": (was_trained, lambda: _show_learning(board)),
        "Search": (len(board.of("searches")) > 0, lambda: _show_search(board)),
    }
    views = {title: body for title, (applies, body) in offered.items() if applies}
    show_tabs(f"diagnostics_{len(views)}", views)


def _pick_model(names: Sequence[str], part: str = "inspected") -> str:
    """One choice that the tabs share, starting on the leader."""
    key = f"{part}_{'_'.join(names)}"
    return st.selectbox("Model", names, key=key, persist_state="page", width=280)


def _pick_way(label: str, ways: Sequence[str]) -> str | None:
    if not ways:
        return None
    picked = st.segmented_control(
        label, ways, default=ways[0], format_func=column_title, required=True
    )
    return picked or ways[0]


def _show_pair(board: Leaderboard) -> None:
    names = board.scores["model"].tolist()
    with st.container(horizontal=True):
        model = _pick_model(names)
        versus = st.selectbox("Against", [name for name in names if name != model], width=280)
    way = _pick_way("Gap by", list(board.estimated.segments))
    show_section(head_to_head(board, model, versus, way), heading=False)


def _show_ranges(board: Leaderboard) -> None:
    coverage = board.of("coverage")
    if coverage.empty:
        st.markdown(f"Include “{title_of('default')}” in a comparison to check its range.")
        return
    names = coverage["model"].unique().tolist()
    model = _pick_model(names) if len(names) > 1 else names[0]
    show_section(model_errors.range_coverage(board, model))


def _show_costs(board: Leaderboard) -> None:
    show_in_pairs(leaderboard.error_against_time(board), leaderboard.overfitting(board))
    show_section(leaderboard.blend_weights(board))


def _show_errors(board: Leaderboard, listings: Listings) -> None:
    model = _pick_model(board.scores["model"].tolist())
    if way := _pick_way("Error by", model_errors.ways_to_slice(board)):
        show_section(model_errors.error_by(board, model, way))
    show_in_pairs(
        model_errors.predicted_against_actual(board, model), model_errors.residuals(board, model)
    )
    tested = listings if board.predictions is None else board.predictions.test
    show_section(model_errors.worst_misses(board, model, tested))


def _show_learning(board: Leaderboard) -> None:
    model = _pick_model(board.scores["model"].tolist())
    show_section(leaderboard.learning_curve(board, model))
    if curved := board.of("losses")["model"].unique().tolist():
        st.subheader("Loss curves", anchor=False)
        model = (
            st.pills("Nets and boosters", curved, default=curved[-1], required=True) or curved[-1]
        )
        points = board.of("losses", model).to_numpy().tolist()
        show_section(model_errors.loss_curves(model, board.metric, points), heading=False)


def _show_search(board: Leaderboard) -> None:
    model = _pick_model(board.of("searches")["model"].unique().tolist())
    show_section(leaderboard.search_trials(board, model))


def show_catalog(listings: Listings) -> None:
    """Every entry, and what it lacks if it cannot run."""
    table = pd.DataFrame(
        {
            "Model": title_of(entry.name),
            "In commands": entry.name,
            "What it is": entry.summary,
            "Runs here": entry.obstacle(listings) or "yes",
            "Can be saved": f"no: {entry.why_not_saved}" if entry.why_not_saved else "yes",
            "A search varies": ", ".join(entry.space),
        }
        for entry in ENTRIES
    )
    show_table(table, "The catalog of models", key="catalog", height="content")
