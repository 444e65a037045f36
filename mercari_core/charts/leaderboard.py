"""Findings across the models of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.charts.phrasing import listed, share
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import ROW_HEIGHT, error_bars, name_axis, ranked_bars
from mercari_core.charts.style import BENCHMARK, CONTRAST, SUBJECT, dots, label, line, new_figure
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.comparison.segments import FEWEST_FOR_HEADLINE
from mercari_core.listings import Target
from mercari_core.money import counted, money

_THIN: dict[str, Any] = {"line_width": 1, "showlegend": False}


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
    is_first = scores.index == 0
    standings = {
        "Leader" if len(others) else "Error": (is_first, SUBJECT, "diamond"),
        "Within noise": (~scores["beyond_noise"] & ~is_first, SUBJECT, "circle-open"),
        "Behind": (scores["beyond_noise"], BENCHMARK, "circle"),
    }
    points = scores.assign(middle=scores[metric], name=scores["model"])
    figure = standings_chart(points, standings, error_axis(board) | {"nticks": 5, "tickangle": 0})
    has = "has the lowest error," if len(others) else "has an error of"
    finding = f"{leader.model} {has} {leader[metric]:.3f}, on {board.test_rows:,} test rows."
    if level := others["model"][~others["beyond_noise"]].tolist():
        named = listed(level) if len(level) <= 4 else counted(len(level), "other")
        finding += f" Its lead over {named} is within noise."
    elif len(others):
        finding += " Its lead over every other model is beyond noise."
    return Section(
        "Leaderboard" if len(others) else "Its error",
        finding,
        figure.update_layout(showlegend=len(others) > 0),
        numbers=({"Best model": leader.model} if len(others) else {}) | _errors_of(board, leader),
        note="Lines are 95% bootstrap intervals."
        + (
            " Gaps are judged on the same resamples of the test rows, so two intervals can overlap "
            "and the gap still be beyond noise."
        )
        * (len(others) > 0),
    )


def standings_chart(
    points: pd.DataFrame, standings: Mapping[str, tuple[Any, str, str]], xaxis: Mapping[str, Any]
) -> go.Figure:
    """A row for each `name`, with a `middle` on a line from `low` to `high`.

    Each standing has a mask of its rows, a colour and a symbol.
    """
    traces = [
        dots(
            part["middle"],
            part.index,
            colour,
            size=10,
            name=name,
            marker_symbol=symbol,
            marker_line_width=2 if "open" in symbol else 0,
            error_x=error_bars(part["middle"], part["low"], part["high"], color=colour),
            hovertext=part["name"].map(label),
            customdata=part["rows"],
            hovertemplate="%{hovertext}: %{x:.3f} on %{customdata:,} rows<extra></extra>",
        )
        for name, (rows, colour, symbol) in standings.items()
        if len(part := points[rows])
    ]
    return _by_model(traces, points["name"], xaxis)


def brief_ranking(board: Leaderboard, top: int) -> Section:
    """The ranking for a small card."""
    scores = board.scores
    table = scores[["model", board.target.metric, "low", "high"]].round(4)
    table = table.set_axis(["Model", board.metric, "Low", "High"], axis=1)
    section = replace(
        ranking(board, top), title="Who is closest" if len(scores) > 1 else "Error", table=table
    )
    if section.figure is None or len(scores) < 2:
        return section
    level = (~scores["beyond_noise"]).sum() - 1
    lead = f"with {counted(level, 'other')} within noise" if level else "beyond noise"
    legend = {"xref": "container", "yref": "container", "y": 1, "yanchor": "top", "itemwidth": 30}
    section.figure.update_xaxes(title=board.metric)  # Long names leave no room for more.
    return replace(
        section,
        finding=f"On {board.test_rows:,} test rows, {scores['model'][0]} leads, {lead}.",
        figure=section.figure.update_layout(legend=legend | {"font": {"size": 11}}),
    )


def key_numbers(board: Leaderboard, model: str) -> dict[str, str]:
    """One model's place and errors, unless the test rows are too few to quote."""
    if board.test_rows < FEWEST_FOR_HEADLINE:
        return {}
    own = board.scores[board.scores["model"] == model].iloc[0]
    place = {"Rank": f"{own.name + 1} of {len(board.scores)}"} if len(board.scores) > 1 else {}
    return place | _errors_of(board, own)


def _errors_of(board: Leaderboard, own: pd.Series) -> dict[str, str]:
    numbers = {board.metric: f"{own[board.target.metric]:.3f}"}
    if board.target is Target.DEAL:
        return numbers | {"Typically off by": f"{100 * own.median_error:.1f} points"}
    if "contest_score" in own:
        numbers["Contest score"] = f"{own.contest_score:.3f}"
    return numbers | {
        "Typically off by": money(own.median_error, board.currency, cents=True),
        "Within 25%": share(own.within_25),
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
    x = np.column_stack([*ends.values(), np.full(len(names), np.nan)]).ravel()
    traces = [line(x, places.repeat(3), BENCHMARK, "lines", hoverinfo="skip", **_THIN)]
    looks = [(BENCHMARK, "square"), (SUBJECT, "circle")]
    traces += [
        dots(errors, places, colour, name=name, marker_symbol=symbol, hovertemplate="%{x:.4f}")
        for (name, errors), (colour, symbol) in zip(ends.items(), looks, strict=True)
    ]
    return _by_model(traces, names, error_axis(board))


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

    def points(part: pd.DataFrame, colour: str, **look: Any) -> go.Scatter:
        look["hovertemplate"] = "%{text}: %{y:.4f} in %{x:.2f} s<extra></extra>"
        return dots(part["train_seconds"], part[metric], colour, text=part["model"], **look)

    frontier = points(best, SUBJECT, size=10, name="Best for their time", marker_symbol="diamond")
    places = ["middle right"] * (len(best) - 1) + ["bottom left"]
    frontier.update(mode="markers+lines+text", textposition=places, line_width=1, cliponaxis=False)
    traces = [points(scores[~is_best], BENCHMARK, name="Others"), frontier]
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
        line(part["rows"], part["error"], BENCHMARK, "lines", name=name, opacity=0.5, **_THIN)
        for name, part in board.of("curve").groupby("model")
        if name != model
    ]
    lines.append(line(own["rows"], own["error"], SUBJECT, name=model, line_width=3))
    before, last = own.iloc[-2], own.iloc[-1]
    table = board.of("curve").pivot(index="model", columns="rows", values="error")
    xaxis = {
        "title": "Training rows, log scale",
        "type": "log",
        "tickvals": own["rows"],
        "tickformat": ",",
    }
    return Section(
        title,
        f"From {before.rows:,.0f} to {last.rows:,.0f} training rows, the error of {model} goes "
        f"from {before.error:.3f} to {last.error:.3f}. Gray lines are the other models.",
        new_figure(*lines, xaxis=xaxis, yaxis=error_axis(board)),
        table.add_suffix(" rows").reset_index(),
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
    traces, template = [], "%{hovertext}: %{x:.4f}<extra></extra>"
    for chosen, part in trials.groupby("chosen"):
        (name, colour, symbol), rows = markers[chosen], order.get_indexer(part["settings"])
        hover = {"hovertext": part["settings"], "hovertemplate": template}
        traces.append(dots(part["error"], rows, colour, name=name, marker_symbol=symbol, **hover))
    values_only = order.to_series().str.replace(r"\w+=", "", regex=True)
    return Section(
        "Search trials",
        f"Of {counted(len(order), 'setting')} for {model}, the best was {order[0]}.",
        _by_model(traces, values_only, error_axis(board)),
        trials.round(4),
        note="Errors come from cross-validation within the training rows, a dot for each outer "
        "fold. The test rows were scored once, afterwards.",
    )
