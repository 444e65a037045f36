"""Findings across the models of a comparison."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.charts.phrasing import listed, share
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import ROW_HEIGHT, name_axis, ranked_bars
from mercari_core.charts.style import BENCHMARK, CONTRAST, SUBJECT, label, new_figure
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.comparison.segments import FEWEST_FOR_HEADLINE
from mercari_core.listings import Target
from mercari_core.money import counted, money


def error_axis(board: Leaderboard) -> dict[str, Any]:
    """An axis of the headline error."""
    return {"title": f"{board.metric} (lower is better)", "zeroline": False, "showgrid": True}


def ranking(board: Leaderboard, top: int | None = None) -> Section:
    """The errors of the `top` models, or of all, and who is really behind the leader."""
    board = board.in_readable_names()
    scores, metric = board.scores.iloc[:top], board.target.metric
    leader, others = scores.iloc[0], board.scores.iloc[1:]
    if board.test_rows < FEWEST_FOR_HEADLINE:
        return Section(
            "Leaderboard",
            f"{counted(board.test_rows, 'test row')} cannot say how good a model is, or which is "
            "best. Test on more rows.",
        )
    standings = {
        "Leader": (scores.index == 0, SUBJECT, "diamond"),
        "Within noise of it": (
            ~scores["beyond_noise"] & (scores.index > 0),
            SUBJECT,
            "circle-open",
        ),
        "Behind": (scores["beyond_noise"], BENCHMARK, "circle"),
    }
    traces = [
        go.Scatter(
            x=part[metric],
            y=part.index,
            name=name,
            mode="markers",
            marker={
                "color": colour,
                "symbol": symbol,
                "size": 10,
                "line": {"width": 0 if "open" not in symbol else 2},
            },
            error_x={
                "array": part["high"] - part[metric],
                "arrayminus": part[metric] - part["low"],
                "color": colour,
                "width": 0,
            },
            hovertext=part["model"].map(label),
            hovertemplate="%{hovertext}: %{x:.4f}<extra></extra>",
        )
        for name, (rows, colour, symbol) in standings.items()
        if len(part := scores[rows])
    ]
    has = "has the lowest error," if len(others) else "has an error of"
    finding = f"{leader.model} {has} {leader[metric]:.3f}, on {board.test_rows:,} test rows."
    if level := others["model"][~others["beyond_noise"]].tolist():
        named = listed(level) if len(level) <= 4 else counted(len(level), "other")
        finding += f" Its lead over {named} is within noise."
    elif len(others):
        finding += " Its lead over every other model is beyond noise."
    return Section(
        "Leaderboard",
        finding,
        _by_model(traces, scores["model"], error_axis(board)),
        numbers=_key_numbers(board, leader),
        note="Lines are 95% bootstrap intervals. Gaps are judged on the same resamples of the "
        "test rows, so two intervals can overlap and the gap still be beyond noise.",
    )


def _key_numbers(board: Leaderboard, leader: pd.Series) -> dict[str, str]:
    numbers = {"Best model": leader.model} if len(board.scores) > 1 else {}
    numbers[board.metric] = f"{leader[board.target.metric]:.3f}"
    if board.target is Target.DEAL:
        return numbers | {"Typically off by": f"{100 * leader.median_error:.1f} points"}
    if "contest_score" in leader:
        numbers["Contest score"] = f"{leader.contest_score:.3f}"
    return numbers | {
        "Typically off by": money(leader.median_error, board.currency, cents=True),
        "Within 25%": share(leader.within_25),
    }


def _by_model(
    traces: Sequence[go.Scatter], names: pd.Series, xaxis: Mapping[str, Any]
) -> go.Figure:
    height = 130 + ROW_HEIGHT * len(names)
    yaxis = name_axis(names.tolist())
    return new_figure(*traces, height=height, xaxis=xaxis, yaxis=yaxis, showlegend=True)


def _dumbbells(board: Leaderboard, names: pd.Series, ends: Mapping[str, pd.Series]) -> go.Figure:
    """Two errors a model, joined: the benchmark first and the subject second."""
    places = np.arange(len(names))
    joins = go.Scatter(
        x=np.column_stack([*ends.values(), np.full(len(names), np.nan)]).ravel(),
        y=places.repeat(3),
        mode="lines",
        line={"color": BENCHMARK, "width": 1},
        showlegend=False,
        hoverinfo="skip",
    )
    markers = [{"color": BENCHMARK, "symbol": "square"}, {"color": SUBJECT, "symbol": "circle"}]
    dots = [
        go.Scatter(
            x=errors,
            y=places,
            name=name,
            mode="markers",
            marker={**marker, "size": 9},
            hovertemplate="%{x:.4f}",
        )
        for (name, errors), marker in zip(ends.items(), markers, strict=True)
    ]
    return _by_model([joins, *dots], names, error_axis(board))


def overfitting(board: Leaderboard) -> Section:
    """Error on training rows against error on held-out ones."""
    scores = board.scores
    train, test = scores["train_error"], scores[board.target.metric]
    widest = (test - train).idxmax()
    return Section(
        "Training against validation error",
        f"The gap is widest for {scores['model'][widest]}: {train[widest]:.3f} on rows that it "
        f"learned from, against {test[widest]:.3f} on rows that it did not.",
        _dumbbells(board, scores["model"], {"Training rows": train, "Held-out rows": test}),
        note="Training error is measured on a few thousand training rows at most.",
    )


def error_against_time(board: Leaderboard) -> Section:
    """What accuracy costs, with the models that nothing quicker beats."""
    scores, metric = board.scores.sort_values("train_seconds"), board.target.metric
    scores = scores.assign(train_seconds=scores["train_seconds"].clip(lower=0.01))
    is_best = scores[metric] <= scores[metric].cummin()
    best = scores[is_best]

    def dots(part: pd.DataFrame, **style: Any) -> go.Scatter:
        hover = "%{text}: %{y:.4f} in %{x:.2f} s<extra></extra>"
        return go.Scatter(
            x=part["train_seconds"],
            y=part[metric],
            text=part["model"],
            hovertemplate=hover,
            **style,
        )

    traces = [
        dots(
            scores[~is_best], name="Others", mode="markers", marker={"color": BENCHMARK, "size": 9}
        ),
        dots(
            best,
            name="Best for their time",
            mode="markers+lines+text",
            textposition=["middle right"] * (len(best) - 1) + ["bottom left"],
            marker={"color": SUBJECT, "size": 10, "symbol": "diamond"},
            line={"width": 1},
            cliponaxis=False,
        ),
    ]
    close = best[best[metric] <= 1.05 * best[metric].min()].iloc[0]
    xaxis = {"title": "Seconds to train, log scale", "type": "log", "dtick": 1}
    return Section(
        "Error against training time",
        f"{close.model} is the quickest to come within 5% of the lowest error, at "
        f"{close.train_seconds:,.2f} seconds.",
        new_figure(
            *traces,
            height=max(340, 130 + ROW_HEIGHT * len(scores)),
            xaxis=xaxis,
            yaxis=error_axis(board),
        ),
        note="Each model is charged the full time of the features that it reads, shared or not, "
        "and none for a search.",
    )


def learning_curve(board: Leaderboard, model: str) -> Section:
    """One model's error by training rows, among the others'."""
    title, own = "Learning curve", board.of("curve", model)
    if len(own) < 2:
        return Section(
            title, "Tick the learning curve in a new comparison. The blend has none of its own."
        )
    lines = [
        go.Scatter(
            x=part["rows"],
            y=part["error"],
            name=name,
            mode="lines",
            line={"color": BENCHMARK, "width": 1},
            opacity=0.5,
            showlegend=False,
        )
        for name, part in board.of("curve").groupby("model")
        if name != model
    ]
    line = go.Scatter(
        x=own["rows"], y=own["error"], name=model, line={"color": SUBJECT, "width": 3}
    )
    before, last = own.iloc[-2], own.iloc[-1]
    xaxis = {
        "title": "Training rows, log scale",
        "type": "log",
        "tickvals": own["rows"],
        "tickformat": ",",
    }
    return Section(
        title,
        f"From {before.rows:,.0f} to {last.rows:,.0f} training rows, the error of {model} goes "
        f"from {before.error:.3f} to {last.error:.3f}. Grey lines are the other models.",
        new_figure(*lines, line, xaxis=xaxis, yaxis=error_axis(board)),
        board.of("curve")
        .pivot(index="model", columns="rows", values="error")
        .add_suffix(" rows")
        .reset_index(),
    )


def blend_weights(board: Leaderboard) -> Section | None:
    """Which models the blend leans on."""
    weights = board.of("weights")
    if weights.empty:
        return None
    axis = {"title": "Weight", "tickformat": ".0%"}
    return Section(
        "The blend's weights",
        f"The blend leans most on {weights['member'][0]}, at {share(weights['weight'][0])}.",
        ranked_bars(weights["member"].tolist(), {"Weight": weights["weight"]}, axis),
        weights.round(3).rename(columns=str.capitalize),
        note="Learned from estimates for training rows that the members were not fitted on.",
    )


def photo_gain(board: Leaderboard) -> Section:
    """Text only against text plus photos."""
    gains = board.of("photos")
    real = gains[gains["beyond_noise"]]
    helped = real["model"][real["gain_low"] > 0].tolist()
    hurt = real["model"][real["gain_low"] < 0].tolist()
    ends = {"Text only": gains["text_only"], "Text plus photos": gains["with_photos"]}
    return Section(
        "Text only against text plus photos",
        f"Photos lower the error beyond noise for {listed(helped) if helped else 'no model'}"
        + (f", and raise it for {listed(hurt)}." if hurt else "."),
        _dumbbells(board, gains["model"], ends),
        gains.round(4),
    )


def search_trials(board: Leaderboard, model: str) -> Section:
    """Each setting that the search tried, by its cross-validated error."""
    trials = board.of("searches", model)
    markers = {False: ("Tried", BENCHMARK, "circle"), True: ("Chosen", CONTRAST, "diamond")}
    order = trials.groupby("settings")["error"].mean().sort_values().index
    traces = [
        go.Scatter(
            x=part["error"],
            y=order.get_indexer(part["settings"]),
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 9},
            hovertext=part["settings"],
            hovertemplate="%{hovertext}: %{x:.4f}<extra></extra>",
        )
        for chosen, (name, colour, symbol) in markers.items()
        if len(part := trials[trials["chosen"] == chosen])
    ]
    values_only = order.to_series().str.replace(r"\w+=", "", regex=True)
    return Section(
        "Search trials",
        f"Of {counted(len(order), 'setting')} for {model}, the best was {order[0]}.",
        _by_model(traces, values_only, error_axis(board)),
        trials.round(4),
        note="Errors come from cross-validation within the training rows, a dot for each outer "
        "fold. The test rows were scored once, afterwards.",
    )
