"""Findings about any two models that were scored on the same rows."""

import pandas as pd
import plotly.graph_objects as go

from mercari_core.charts.leaderboard import standings_chart
from mercari_core.charts.phrasing import listed
from mercari_core.charts.section import Section
from mercari_core.charts.style import BENCHMARK, CONTRAST, DASHED, SUBJECT, label
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.comparison.segments import FEWEST_FOR_HEADLINE
from mercari_core.money import counted

_NAMED_LEVELS, _MOST_DRAWN = 4, 25


def head_to_head(board: Leaderboard, model: str, versus: str, way: str | None) -> Section:
    """The paired gap between two models, over all test rows and in each level of one `way`."""
    predictions, metric = board.estimated, board.target.metric
    parts = [predictions.scores(versus).assign(level="All test rows")]
    scored = pd.concat(parts + ([predictions.by(way, versus)] if way else []))
    gaps, others = (scored[scored["model"] == n].reset_index(drop=True) for n in (model, versus))
    large = gaps[(gaps["rows"] >= FEWEST_FOR_HEADLINE) | (gaps.index == 0)]
    drawn = large.nlargest(_MOST_DRAWN, "rows").sort_index().reset_index(drop=True)
    table = pd.DataFrame(
        {
            (way or "rows").capitalize(): gaps["level"],
            "Test rows": gaps["rows"],
            f"{board.metric} of {model}": gaps[metric],
            f"{board.metric} of {versus}": others[metric],
            "Gap": gaps["gap"],
            "Gap, low": gaps["gap_low"],
            "Gap, high": gaps["gap_high"],
            "Beyond noise": gaps["beyond_noise"].map({True: "yes", False: "no"}),
        }
    )
    return Section(
        "Head to head",
        _finding(gaps, model, versus, way),
        _figure(drawn, model, versus, board.metric),
        table.round(4),
        note="Lines are 95% intervals, from the same resamples for both models; small groups "
        "have none, and the table has every group. Among many groups, about one in twenty "
        "looks beyond noise by chance.",
    )


def _finding(gaps: pd.DataFrame, model: str, versus: str, way: str | None) -> str:
    overall, levels = gaps.iloc[0], gaps.iloc[1:]
    interval = f"{overall.gap:+.3f} ({overall.gap_low:+.3f} to {overall.gap_high:+.3f})"
    verdict = "better than" if overall.gap < 0 else "worse than"
    verdict = verdict if overall.beyond_noise else "within noise of"
    finding = f"{model} is {verdict} {versus}: the gap in error is {interval}."
    real = levels[levels["beyond_noise"]]
    found = [
        f"{word} for "
        + (listed(names) if len(names) <= _NAMED_LEVELS else counted(len(names), "group"))
        for word, side in (("better", real["gap"] < 0), ("worse", real["gap"] > 0))
        if (names := real["level"][side].tolist())
    ]
    if found:
        return f"{finding} By {way}, it is {', and '.join(found)}."
    return f"{finding} By {way}, no group shows a gap beyond noise." if way else finding


def _figure(gaps: pd.DataFrame, model: str, versus: str, metric: str) -> go.Figure:
    is_real = gaps["beyond_noise"]
    standings = {
        f"{label(model, 24)} is better": (is_real & (gaps["gap"] < 0), SUBJECT, "diamond"),
        f"{label(versus, 24)} is better": (is_real & (gaps["gap"] > 0), CONTRAST, "square"),
        "Within noise": (~is_real, BENCHMARK, "circle"),
    }
    dots = gaps.assign(
        name=gaps["level"], middle=gaps["gap"], low=gaps["gap_low"], high=gaps["gap_high"]
    )
    axis = {"title": f"Gap in {metric}", "showgrid": True, "zeroline": False}
    figure = standings_chart(dots, standings, axis)
    return figure.add_vline(0, line=DASHED)
