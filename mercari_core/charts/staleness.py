"""Whether a saved model, or a column of predictions, has gone stale."""

import numpy as np
import plotly.graph_objects as go

from mercari_core.charts.phrasing import share
from mercari_core.charts.section import Section
from mercari_core.charts.style import BENCHMARK, SUBJECT, new_figure
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.comparison.score_table import novelty, staleness_table
from mercari_core.comparison.staleness import bias_text
from mercari_core.listings import Target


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
    line = go.Scatter(
        x=months["month"],
        y=bias,
        mode="lines+markers",
        line={"color": SUBJECT},
        error_y={"array": high - bias, "arrayminus": bias - low, "width": 0},
        customdata=months["rows"],
        hovertemplate="%{x}: %{y:+.0%} on %{customdata:,} rows<extra></extra>",
    )
    yaxis = {"title": "Estimates too high by", "tickformat": "+.0%", "rangemode": "tozero"}
    figure = new_figure(line, height=280, xaxis={"type": "category"}, yaxis=yaxis)
    return figure.add_hline(0, line={"color": BENCHMARK, "dash": "dash", "width": 1.5})
