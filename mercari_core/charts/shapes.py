"""The few kinds of chart that the dashboards are drawn with."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from mercari_core.analysis.view import View
from mercari_core.charts.phrasing import price_heading
from mercari_core.charts.style import (
    BENCHMARK,
    CONTRAST,
    PALETTE,
    SUBJECT,
    label,
    log_money_ticks,
    new_figure,
)
from mercari_core.money import currency_sign

BAND = "rgba(42, 134, 199, 0.18)"
# Both scales are light enough throughout for INK to be read on them, in either theme.
INK = "#11161C"
SEQUENTIAL = [[0, "#EAF3FA"], [1, "#3E97D6"]]
DIVERGING = [[0, "#E8853A"], [0.5, "#F3F4F5"], [1, "#3E97D6"]]
ROW_HEIGHT = 24
_NAME_LIMIT = 30


def money_axis(view: View, statistic: str = "") -> dict[str, Any]:
    """An axis of plain amounts that says which price it shows."""
    symbol = currency_sign(view.listings.currency)
    return {"title": price_heading(view, statistic), "tickprefix": symbol, "rangemode": "tozero"}


def log_money_axis(view: View, logs: ArrayLike) -> dict[str, Any]:
    """An axis for these log1p prices that shows money."""
    low, high = np.expm1([np.nanmin(logs), np.nanmax(logs)])
    ticks = log_money_ticks(low, high, view.listings.currency)
    return {"title": f"{price_heading(view)}, log scale", "zeroline": False, **ticks}


def name_axis(names: Sequence[str]) -> dict[str, Any]:
    """Names down the side for rows 0, 1, 2… Positions keep apart names that are cut alike."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [label(name, _NAME_LIMIT) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
    }


def ranked_bars(
    names: Sequence[str],
    series: Mapping[str, ArrayLike],
    axis: Mapping[str, Any],
    *,
    hover: Sequence[str] | None = None,
    texts: Sequence[str] | None = None,
    colours: Sequence[Any] = (SUBJECT, BENCHMARK),
) -> go.Figure:
    """Horizontal bars, the first name on top, with one bar a name for each series."""
    bars = [
        go.Bar(
            x=np.asarray(values),
            y=list(range(len(names))),
            name=title,
            orientation="h",
            text=texts,
            textangle=0,
            marker={"color": colour},
            hovertext=[label(text, 160) for text in hover or names],
            hovertemplate=f"%{{hovertext}}<br>{title}: %{{x:{axis.get('tickformat', ',.6~r')}}}"
            "<extra></extra>",
        )
        for (title, values), colour in zip(series.items(), colours, strict=False)
    ]
    height = 110 + len(names) * (ROW_HEIGHT + 8 * (len(series) - 1))
    return new_figure(
        *bars, height=height, xaxis=axis, yaxis=name_axis(names), showlegend=len(series) > 1
    )


def upright_bars(x: ArrayLike, y: ArrayLike, xaxis: Mapping[str, Any], y_title: str) -> go.Figure:
    """Counts along an ordered axis."""
    bars = go.Bar(x=x, y=y, marker={"color": SUBJECT}, hovertemplate="%{x}: %{y:,}<extra></extra>")
    return new_figure(bars, xaxis=xaxis, yaxis={"title": y_title}, bargap=0.08)


def histograms(
    bins: Mapping[str, pd.DataFrame], hover: Sequence[str], xaxis: Mapping[str, Any]
) -> go.Figure:
    """One or two histograms over the same bins, as shares of their own listings."""
    bars = [
        go.Bar(
            x=((table["low"] + table["high"]) / 2).to_numpy(),
            y=table["share"].to_numpy(),
            name=name,
            marker={"color": colour},
            hovertext=list(hover),
            hovertemplate="%{hovertext}: %{y:.1%}<extra></extra>",
        )
        for (name, table), colour in zip(bins.items(), (SUBJECT, CONTRAST), strict=False)
    ]
    yaxis = {"title": "Share of listings", "tickformat": ".0%"}
    return new_figure(*bars, xaxis=xaxis, yaxis=yaxis, bargap=0.08, showlegend=len(bins) > 1)


def band(x: ArrayLike, low: pd.Series, high: pd.Series, name: str) -> list[go.Scatter]:
    """A shaded area between two lines."""
    edge = {"x": x, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    return [
        go.Scatter(y=low.to_numpy(), showlegend=False, **edge),
        go.Scatter(y=high.to_numpy(), name=name, fill="tonexty", fillcolor=BAND, **edge),
    ]


def price_band(view: View, summary: pd.DataFrame, xaxis: Mapping[str, Any]) -> go.Figure:
    """Median price along a summary's index, inside the band of the middle half."""
    priced = summary[summary["valued"] > 0]
    x = priced.index.to_numpy()
    median = go.Scatter(
        x=x,
        y=priced["median"].to_numpy(),
        name="Median",
        mode="lines+markers",
        line={"color": SUBJECT},
        customdata=priced["valued"].to_numpy(),
        hovertemplate="%{x}: %{y:,.2~f}, from %{customdata:,} listings<extra></extra>",
    )
    return new_figure(
        *band(x, priced["q1"], priced["q3"], "Middle half"),
        median,
        xaxis=xaxis,
        yaxis=money_axis(view),
    )


def probability_plot(points: Mapping[str, pd.DataFrame], yaxis: Mapping[str, Any]) -> go.Figure:
    """Observed quantiles against normal ones, with the line that a normal shape would follow."""
    traces: list[go.Scatter] = []
    for (name, table), colour in zip(points.items(), PALETTE, strict=False):
        z = table["z"].to_numpy()
        traces += [
            go.Scatter(
                x=z[[0, -1]],
                y=table["normal"].to_numpy()[[0, -1]],
                name="Normal",
                mode="lines",
                line={"color": BENCHMARK, "dash": "dash"},
                showlegend=not traces,
            ),
            go.Scatter(
                x=z,
                y=table["observed"].to_numpy(),
                name=name,
                mode="markers",
                marker={"color": colour, "size": 5},
            ),
        ]
    xaxis = {"title": "Standard deviations from the mean, if normal", "zeroline": False}
    return new_figure(*traces, xaxis=xaxis, yaxis=yaxis, hovermode=False)


def heatmap(values: pd.DataFrame, texts: pd.DataFrame, **colours: Any) -> go.Figure:
    """A grid of cells that each show their own value."""
    cells = go.Heatmap(
        z=values.to_numpy(),
        text=texts.to_numpy().tolist(),
        texttemplate="%{text}",
        textfont={"color": INK},
        hoverinfo="skip",
        showscale=False,
        xgap=2,
        ygap=2,
        **colours,
    )
    across = {**name_axis(list(values.columns)), "range": [-0.5, values.shape[1] - 0.5]}
    return new_figure(
        cells, height=120 + 36 * len(values), xaxis=across, yaxis=name_axis(list(values.index))
    )
