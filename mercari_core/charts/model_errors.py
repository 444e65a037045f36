"""Findings about one model's errors, and whether it has gone stale."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.analysis.view import column_title
from mercari_core.charts.leaderboard import error_axis
from mercari_core.charts.phrasing import percent_change, share
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import error_bars, ranked_bars
from mercari_core.charts.style import (
    BENCHMARK,
    CONTRAST,
    DASHED,
    SUBJECT,
    dots,
    line,
    log_money_ticks,
    new_figure,
)
from mercari_core.comparison.comparison_plan import row_keys
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.comparison.score_table import novelty, staleness_table
from mercari_core.comparison.segments import FEWEST_FOR_HEADLINE, IN_OWN_ORDER, OTHERS
from mercari_core.comparison.staleness import bias_text
from mercari_core.listings import Listings, Target
from mercari_core.money import counted
from mercari_core.stats.metrics import RANGE_COVERAGE

_SHOWN_GROUPS = 12
_MULTIPLES = {"×⅛": 1 / 8, "×¼": 1 / 4, "×½": 1 / 2, "exact": 1, "×2": 2, "×4": 4, "×8": 8}


def _target_axis(board: Leaderboard, title: str, values: pd.Series) -> dict[str, Any]:
    if board.target is Target.DEAL:
        return {"title": title, "tickformat": ".0%", "zeroline": False}
    low, high = board.target.from_scale([values.min(), values.max()])
    return {"title": title, "zeroline": False, **log_money_ticks(low, high, board.currency)}


def predicted_against_actual(board: Leaderboard, model: str) -> Section:
    """Test rows counted on a grid, with the line of perfect estimates."""
    cells, r2 = board.of("density", model), board.scores.set_index("model")["r2"][model]
    sizes = 3 + 15 * np.sqrt(cells["rows"] / cells["rows"].max())
    bubbles = dots(cells["actual"], cells["estimate"], SUBJECT, sizes, marker_line_width=0)
    bubbles.customdata = cells["rows"]
    bubbles.hovertemplate = "%{customdata:,} listings<extra></extra>"
    ends = [cells["actual"].min(), cells["actual"].max()]
    perfect = go.Scatter(x=ends, y=ends, mode="lines", line=DASHED, hoverinfo="skip")
    scale = "log price" if board.target is Target.PRICE else "deal probability"
    explained = f"explains {share(r2)}" if pd.notna(r2) and r2 > 0 else "explains none"
    return Section(
        "Predicted against actual",
        f"{model} {explained} of the variation in {scale}. Larger dots hold more listings.",
        new_figure(
            perfect,
            bubbles,
            height=380,
            showlegend=False,
            xaxis=_target_axis(board, "Actual", cells["actual"]),
            yaxis=_target_axis(board, "Predicted", cells["actual"]),
        ),
    )


def residuals(board: Leaderboard, model: str) -> Section:
    """How far above or below the estimates fall."""
    bins = board.of("residuals", model)
    shares = bins["rows"] / bins["rows"].sum()
    # Comparisons that 0.1.0 recorded have only each bin's middle.
    bias = float(bins.get("sum", bins["rows"] * bins["residual"]).sum() / bins["rows"].sum())
    if board.target is Target.PRICE:
        ticks = {"tickvals": np.log(list(_MULTIPLES.values())), "ticktext": list(_MULTIPLES)}
        xaxis = {"title": "Estimate against actual price", **ticks}
        mean = percent_change(bias, 1)
    else:
        xaxis = {"title": "Estimate less actual probability", "tickformat": "+.0%"}
        mean = f"{100 * bias:+.1f} points"
    bars = go.Bar(
        x=bins["residual"],
        y=shares,
        marker={"color": SUBJECT},
        hovertemplate="%{y:.1%}<extra></extra>",
    )
    yaxis = {"title": "Share of listings", "tickformat": ".0%"}
    return Section(
        "Residuals",
        f"The mean miss is {mean}; below zero is too low. The end bars hold all that lie beyond.",
        new_figure(bars, height=380, xaxis=xaxis, yaxis=yaxis, bargap=0.08),
    )


def _large_slices(slices: pd.DataFrame) -> pd.DataFrame:
    return slices[slices["rows"] >= FEWEST_FOR_HEADLINE]


def ways_to_slice(board: Leaderboard) -> list[str]:
    """The ways to cut the test rows that leave a level large enough to quote."""
    return _large_slices(board.of("slices"))["by"].unique().tolist()


def error_by(board: Leaderboard, model: str, by: str) -> Section:
    """The error in every large enough group of one way to slice the test rows."""
    slices = board.of("slices", model)
    slices = slices[slices["by"] == by].drop(columns="by")
    ranked = _large_slices(slices[slices["level"] != OTHERS]).sort_values("error", ascending=False)
    if by in (*IN_OWN_ORDER, "missing fields"):
        shown = table = ranked.sort_index()
    else:
        # Among many small groups some look bad by chance, and must not crowd out those that are.
        shown = ranked.sort_values("beyond_noise", ascending=False, kind="stable")
        shown = shown.head(_SHOWN_GROUPS).sort_values("error", ascending=False)
        table = pd.concat([ranked, slices[slices["level"] == OTHERS]])
        shown = _with_the_rest(shown, slices.drop(shown.index))
    overall = board.scores.set_index("model")[board.target.metric][model]
    colours = np.select(
        [shown["level"] == OTHERS, shown["beyond_noise"]], [BENCHMARK, CONTRAST], SUBJECT
    )
    figure = ranked_bars(
        shown["level"].tolist(),
        {board.metric: shown["error"].round(3)},
        error_axis(board),
        hover=[f"{row.level}, {row.rows:,} listings" for row in shown.itertuples()],
        colours=[colours],
    )
    figure.data[0].error_x = error_bars(
        shown["error"], shown["low"], shown["high"], color=BENCHMARK
    )
    return Section(
        f"Error by {by.replace('_', ' ')}",
        _where_it_errs(ranked, overall),
        figure.add_vline(overall, line=DASHED),
        table.round(3).rename(columns=column_title),
        note="Orange is worse than the rest beyond noise, given how many groups there are. Lines "
        f"are 95% intervals, and the dashes mark all rows. Groups need {FEWEST_FOR_HEADLINE} rows."
        + " Bands are of the actual price, so any model looks worst at the ends."
        * (by == "price band" and board.target is Target.PRICE),
    )


def _with_the_rest(shown: pd.DataFrame, rest: pd.DataFrame) -> pd.DataFrame:
    if rest.empty:
        return shown
    error = np.sqrt(np.average(rest["error"] ** 2, weights=rest["rows"]))
    pooled = {"level": OTHERS, "rows": rest["rows"].sum(), "error": error, "beyond_noise": False}
    return pd.concat([shown, pd.DataFrame([pooled])], ignore_index=True)


def _where_it_errs(ranked: pd.DataFrame, overall: float) -> str:
    def named(group: pd.Series) -> str:
        return f"{group.level} ({group.error:.3f}, on {group.rows:,} rows)"

    if len(ranked) == 1:
        return f"Only {named(ranked.iloc[0])} has enough rows to judge."
    highest, real = ranked.iloc[0], ranked[ranked["beyond_noise"]]
    if real.empty and highest.error < overall:
        return f"Every group large enough to judge has less error than the {overall:.3f} overall."
    finding = f"Of {len(ranked):,} groups, the error is highest for {named(highest)}"
    finding += f", against {overall:.3f} overall"
    if real.empty:
        return f"{finding}, but no group is worse beyond noise."
    if not highest.beyond_noise:
        return (
            f"{finding}, but that may be chance. The worst beyond noise is {named(real.iloc[0])}."
        )
    others = f", as for {counted(len(real) - 1, 'other')}" * (len(real) > 1)
    return f"{finding}. That is beyond noise{others}."


def worst_misses(board: Leaderboard, model: str, listings: Listings) -> Section:
    """The test rows that the model got most wrong, joined to the listings it was compared on."""
    misses = board.of("misses", model)
    rows = listings.take(row_keys(listings).get_indexer(misses["key"]))
    unit = f" ({board.currency})" if board.currency and board.target is Target.PRICE else ""
    actual, estimate = rows.frame[board.target], misses["estimate"]
    table = pd.DataFrame(
        {"Title": rows.frame["title"], f"Actual{unit}": actual, f"Estimate{unit}": estimate}
        | {name.capitalize(): rows.frame[name] for name in ("brand", "category") if rows.has(name)}
    )
    too_low = (estimate < actual).sum()
    return Section(
        "Worst misses", f"Of the {len(table)} worst, {too_low} were too low.", table=table.round(2)
    )


def loss_curves(model: str, metric: str, points: Sequence[Sequence[float]]) -> Section:
    """Error by epoch or boosting round, from (step, training error, validation error) points."""
    steps, train, validation = np.asarray(points, dtype=float).T
    lines = [
        go.Scatter(x=steps, y=train, name="Training", mode="lines+markers", line=DASHED),
        line(steps, validation, SUBJECT, name="Validation"),
    ]
    xaxis = {"title": "Epoch or boosting round", "dtick": 1 if steps[-1] <= 12 else None}
    return Section(
        "Loss curves",
        f"The validation error of {model} is lowest, {validation.min():.3f}, at step "
        f"{steps[validation.argmin()]:.0f} of {steps[-1]:.0f}.",
        new_figure(*lines, xaxis=xaxis, yaxis={"title": metric}),
        note="Validation rows are set aside from the training rows, and the best step is kept.",
    )


def range_coverage(board: Leaderboard, model: str) -> Section:
    """How often a model's range held the actual value."""
    groups = board.of("coverage", model)
    names = groups["level"].mask(groups["by"] == "estimate", "Estimate: " + groups["level"])
    figure = ranked_bars(
        names.tolist(),
        {"Covered": groups["coverage"]},
        {"title": "Share inside the range", "tickformat": ".0%", "range": [0, 1]},
        hover=[
            f"{name}, {rows:,} listings" for name, rows in zip(names, groups["rows"], strict=True)
        ],
    )
    figure.add_vline(RANGE_COVERAGE, line={**DASHED, "color": CONTRAST})
    overall = groups.iloc[0]
    width = (
        f"its top is typically {np.exp(overall.width):.1f} times its bottom"
        if board.target is Target.PRICE
        else f"it is {100 * overall.width:.0f} points wide on average"
    )
    return Section(
        "Range coverage",
        f"{model}: the {RANGE_COVERAGE:.0%} range (dashed) held {overall.coverage:.1%} of "
        f"the test rows, and {width}.",
        figure,
        groups.round(3).rename(columns=str.capitalize),
    )


def staleness(board: Leaderboard, model: str) -> Section:
    """The bias, the coverage and the share of new titles, over the bias in each month."""
    found = board.of("staleness", model).iloc[0]
    numbers = {"Bias": bias_text(found["bias"], board.target)}
    if not np.isnan(found["coverage"]):
        numbers["Inside its 80% range"] = share(found["coverage"])
        numbers["Unlike its own sales"] = share(found["unfamiliar"])
    has_months = len(board.of("months", model)) > 1
    return Section(
        "Has it gone stale?",
        novelty(board, model),
        _by_month(board, model) if has_months else None,
        staleness_table(board, model) if has_months else None,
        note="A bias above 0 means that estimates are too high. Intervals are 95%, and count the "
        "sales of one item together.",
        numbers=numbers,
    )


def _by_month(board: Leaderboard, model: str) -> go.Figure:
    months = board.of("months", model)
    ends = months[["bias_low", "bias", "bias_high"]].to_numpy().T
    low, bias, high = np.expm1(ends) if board.target is Target.PRICE else ends
    trace = line(months["month"], bias, SUBJECT, error_y=error_bars(bias, low, high))
    trace.customdata = months["rows"]
    trace.hovertemplate = "%{x}: %{y:+.0%} on %{customdata:,} rows<extra></extra>"
    yaxis = {"title": "Estimates too high by", "tickformat": "+.0%", "rangemode": "tozero"}
    figure = new_figure(trace, height=280, xaxis={"type": "category"}, yaxis=yaxis)
    return figure.add_hline(0, line=DASHED)
