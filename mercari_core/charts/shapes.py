"""The few kinds of chart that the dashboards are drawn with."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from mercari_core.analysis.summaries import QUANTILES
from mercari_core.analysis.view import View
from mercari_core.charts.phrasing import price_heading
from mercari_core.charts.style import (
    BENCHMARK,
    CONTRAST,
    MOST_TICKS,
    PALETTE,
    SUBJECT,
    dots,
    hovering,
    label,
    line,
    log_money_ticks,
    new_figure,
)
from mercari_core.money import counted, currency_sign

BAND = "rgba(42, 134, 199, 0.18)"
# Both scales are light enough throughout for INK to be read on them, in either theme.
INK = "#11161C"
SEQUENTIAL = [[0, "#EAF3FA"], [1, "#3E97D6"]]
DIVERGING = [[0, "#E8853A"], [0.5, "#F3F4F5"], [1, "#3E97D6"]]
CHEAP_TO_COSTLY = [[0, "#5AA5DC"], [0.5, "#EEF0F2"], [1, "#EE9450"]]
ROW_HEIGHT = 24
BOX_NOTE = (
    "Boxes hold the middle half of prices, and whiskers reach the 5th and 95th percentiles. "
    "The figure beside each is its median."
)
_NAME_LIMIT = 30
_BOX_TICKS = 4  # As many as a phone has room for between the names and the medians.


def money_axis(view: View, statistic: str = "") -> dict[str, Any]:
    """An axis of plain amounts that says which price it shows."""
    symbol = currency_sign(view.listings.currency)
    return {"title": price_heading(view, statistic), "tickprefix": symbol, "rangemode": "tozero"}


def log_money_axis(view: View, logs: ArrayLike, most_ticks: int = MOST_TICKS) -> dict[str, Any]:
    """An axis for these log1p prices that shows money."""
    low, high = np.expm1([np.nanmin(logs), np.nanmax(logs)])
    ticks = log_money_ticks(low, high, view.listings.currency, most_ticks)
    return {"title": f"{price_heading(view)}, log scale", "zeroline": False, **ticks}


def name_axis(names: Sequence[str]) -> dict[str, Any]:
    """Names down the side for rows 0, 1, 2… Positions keep apart names that are cut alike."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [label(name, _NAME_LIMIT) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }


def figures_axis(texts: Sequence[str]) -> dict[str, Any]:
    """A figure for each row, down the right side. It shows only if a trace is on `y2`."""
    side = {"side": "right", "overlaying": "y", "automargin": True, "tickmode": "array"}
    return name_axis(texts) | side | {"tickfont": {"weight": 600}}


def error_bars(middle: Any, low: Any, high: Any, **style: Any) -> dict[str, Any]:
    """A trace's `error_x` or `error_y`: a plain line from each `low` to its `high`."""
    return {"array": high - middle, "arrayminus": middle - low, "width": 0, **style}


def row_chart(
    names: Sequence[str],
    traces: Sequence[Any],
    axis: Mapping[str, Any],
    *,
    row_height: int = ROW_HEIGHT,
    showlegend: bool = False,
    **layout: Any,
) -> go.Figure:
    """A chart with a row for each name, all of which answers to the pointer."""
    return new_figure(
        *traces,
        height=110 + len(names) * row_height,
        xaxis={"fixedrange": True, **axis},
        yaxis=name_axis(names),
        showlegend=showlegend,
        hovermode="y",
        **layout,
    )


def box_plots(view: View, names: Sequence[str], summary: pd.DataFrame) -> go.Figure:
    """A box of log prices for each row of `quantiles_by`, with its median written beside it."""
    logs = np.log1p(summary[list(QUANTILES)]).to_numpy()
    parts = dict(zip(["lowerfence", "q1", "median", "q3", "upperfence"], logs.T, strict=True))
    rows = list(range(len(summary)))
    style = {"line": {"color": SUBJECT, "width": 1.5}, "fillcolor": BAND, "whiskerwidth": 0}
    boxes = go.Box(
        y=rows,
        yaxis="y2",
        orientation="h",
        hoverinfo="skip",
        width=min(0.6, 0.1 * len(rows)),
        **style,
        **parts,
    )
    # A box's own hover would show the logs.
    hover = hovering(
        f"{label(row.Index, 120)}, {counted(row.valued)}<br>Median {view.money(row.median)}, "
        f"middle half {view.money(row.q1)} to {view.money(row.q3)}"
        for row in summary.itertuples()
    )
    ticks = _BOX_TICKS - (logs.max() > np.log(1000))  # Longer amounts need more room.
    return row_chart(
        names,
        [dots(parts["median"], rows, SUBJECT, 6, **hover), boxes],
        {**log_money_axis(view, logs, ticks), "showgrid": True, "tickangle": 0},
        row_height=ROW_HEIGHT + 4,
        yaxis2=figures_axis(list(map(view.money, summary["median"]))),
    )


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
            textposition="outside",
            constraintext="none",
            cliponaxis=False,
            marker={"color": colour},
            hovertext=[label(text, 160) for text in hover or names],
            hovertemplate=f"%{{hovertext}}<br>{title}: %{{x:{axis.get('tickformat', ',.6~r')}}}"
            "<extra></extra>",
        )
        for (title, values), colour in zip(series.items(), colours, strict=False)
    ]
    if texts:  # Room for them beyond the longest bar.
        axis = {**axis, "range": [0, 1.25 * max(np.nanmax(each.x) for each in bars)]}
    height = ROW_HEIGHT + 8 * (len(series) - 1)
    return row_chart(names, bars, axis, row_height=height, showlegend=len(series) > 1)


def upright_bars(x: ArrayLike, y: ArrayLike, xaxis: Mapping[str, Any], y_title: str) -> go.Figure:
    """Counts along an ordered axis."""
    bars = go.Bar(x=x, y=y, marker={"color": SUBJECT}, hovertemplate="%{x}: %{y:,}<extra></extra>")
    return new_figure(bars, xaxis=xaxis, yaxis={"title": y_title}, bargap=0.08, showlegend=False)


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
    x, medians, counts = map(np.asarray, (priced.index, priced["median"], priced["valued"]))
    hover = "%{x}: %{y:,.2~f}, from %{customdata:,} listings<extra></extra>"
    return new_figure(
        *band(x, priced["q1"], priced["q3"], "Middle half"),
        line(x, medians, SUBJECT, name="Median", customdata=counts, hovertemplate=hover),
        xaxis=xaxis,
        yaxis=money_axis(view),
    )


def probability_plot(points: Mapping[str, pd.DataFrame], yaxis: Mapping[str, Any]) -> go.Figure:
    """Observed quantiles against normal ones, with the line that a normal shape would follow."""
    traces: list[go.Scatter] = []
    for (name, table), colour in zip(points.items(), PALETTE, strict=False):
        z, observed, normal = table[["z", "observed", "normal"]].to_numpy().T
        look = {"name": "Normal", "line_dash": "dash", "showlegend": not traces}
        traces.append(line(z[[0, -1]], normal[[0, -1]], BENCHMARK, "lines", **look))
        traces.append(dots(z, observed, colour, 5, name=name))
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
    # A heatmap's cells take no clicks, so each row has a point that does.
    unseen = {"mode": "markers", "marker": {"opacity": 0}, "hoverinfo": "none"}
    points = go.Scatter(x=np.zeros(len(values)), y=np.arange(len(values)), **unseen)
    return row_chart(list(values.index), [points, cells], across, row_height=36)
