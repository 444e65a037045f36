"""Estimates with their intervals, as charts, tables and words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.analysis.view import View
from mercari_core.charts.phrasing import percent_change
from mercari_core.charts.shapes import (
    ROW_HEIGHT,
    error_bars,
    figures_axis,
    log_money_axis,
    money_axis,
    row_chart,
)
from mercari_core.charts.style import BENCHMARK, SUBJECT, dots, hovering, label

CHARTED_GROUPS = 12
HOLLOW_NOTE = "A hollow dot could be chance."
_WIDE_INTERVAL, _WIDEST_RANGE = 0.1, 5
_MEDIUM_CHANGES = np.array([-0.9, -0.8, -0.7, -0.5, -0.25, 0, 0.5, 1, 2, 4, 9])
_WIDE_CHANGES = np.array([-0.99, -0.9, -0.75, -0.5, 0, 1, 3, 9, 99])


def _interval_chart(
    names: Sequence[str],
    series: Mapping[str, pd.DataFrame],
    axis: Mapping[str, Any],
    colours: Sequence[str] = (SUBJECT, BENCHMARK),
) -> go.Figure:
    """A dot on a line for each name and series. Tables hold `middle`, `low`, `high` and `text`."""
    traces = []
    for number, (title, table) in enumerate(series.items()):
        middle, low, high = (table[name].to_numpy() for name in ("middle", "low", "high"))
        y = np.arange(len(names)) + 0.3 * (number - (len(series) - 1) / 2)
        hover = hovering(label(f"{n}: {t}", 200) for n, t in zip(names, table["text"], strict=True))
        look = {"marker_symbol": 2 * number, "error_x": error_bars(middle, low, high)}
        traces.append(dots(middle, y, colours[number], name=title, **look, **hover))
    axis = {"showgrid": True, **axis}
    return row_chart(names, traces, axis, row_height=ROW_HEIGHT + 10, showlegend=len(series) > 1)


def price_chart(
    view: View,
    names: Sequence[str],
    series: Mapping[str, pd.DataFrame],
    colours: Sequence[str] = (SUBJECT,),
) -> go.Figure:
    """An `_interval_chart` of log prices, on a log axis only where they span tenfold."""
    parts = ["middle", "low", "high"]
    logs = pd.concat(series.values())[parts].to_numpy()
    if np.ptp(logs) > np.log(10):
        return _interval_chart(names, series, log_money_axis(view, logs), colours)
    amounts = {name: table.assign(**np.expm1(table[parts])) for name, table in series.items()}
    return _interval_chart(names, amounts, money_axis(view), colours)


def change_axis(title: str, log_changes: Sequence[float] | np.ndarray) -> dict[str, Any]:
    """An axis for changes in log price that shows per cent and always includes no change."""
    low, high = min(np.nanmin(log_changes), 0), max(np.nanmax(log_changes), 0)
    step = next((step for step in (0.01, 0.02, 0.05, 0.1, 0.2) if high - low <= 5 * step), None)
    wide = _MEDIUM_CHANGES if high - low < 2 else _WIDE_CHANGES
    changes = wide if step is None else step * np.arange(-6, 10)
    ticks = np.log1p(changes[changes > -1])
    if high - low > _WIDEST_RANGE:
        ticks = np.log(10) * np.ceil((high - low) / _WIDEST_RANGE) * np.arange(-3, 4)
    return {
        "title": title,
        "tickvals": ticks.tolist(),
        "ticktext": [percent_change(tick) if tick else "0" for tick in ticks],
        "tickangle": 0,
        "rangemode": "tozero",
        "zeroline": True,
        "zerolinecolor": BENCHMARK,
    }


def change_chart(names: Sequence[str], series: Mapping[str, pd.DataFrame], title: str) -> go.Figure:
    """An `_interval_chart` of tables of `slope`, `low` and `high`, indexed by name.

    A lone series has its figures beside it, and hollow dots where a row is not `clear`.
    """
    shown = {
        name: table if table.index.tolist() == list(names) else table.reindex(names)
        for name, table in series.items()
    }
    ends = np.concatenate([table[["low", "high"]].to_numpy().ravel() for table in shown.values()])
    described = {
        name: table.assign(middle=table["slope"], text=list(map(with_interval, table.itertuples())))
        for name, table in shown.items()
    }
    figure = _interval_chart(names, described, change_axis(title, ends))
    if len(shown) == 1:
        (table,) = shown.values()
        if "clear" in table:
            figure.data[0].marker.symbol = np.where(table["clear"], "circle", "circle-open")
        figure.add_scatter(x=[0], y=[0], yaxis="y2", mode="none", hoverinfo="skip")
        figure.layout.yaxis2 = figures_axis(list(map(percent_change, table["slope"])))
    return figure


def change_table(
    heading: str, names: Sequence[str], series: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """The same tables side by side, in per cent and on the log scale."""
    columns: dict[str, Any] = {heading: list(names)}
    for name, table in series.items():
        rows = table.reindex(names)
        for part, title in [("slope", name), ("low", f"{name}, low"), ("high", f"{name}, high")]:
            columns[f"{title} (%)"] = percent(rows[part])
        columns[f"{name}, log scale"] = rows["slope"].round(4).to_numpy()
    return pd.DataFrame(columns)


def change_columns(rows: pd.DataFrame, heading: str) -> dict[str, np.ndarray]:
    """A table's `slope`, `low` and `high` in per cent, under their headings."""
    headings = {"slope": heading, "low": "Low", "high": "High"}
    return {f"{title} (%)": percent(rows[part]) for part, title in headings.items()}


def percent(log_changes: pd.Series) -> np.ndarray:
    """Changes in log price as numbers of per cent, for a table."""
    return (100 * np.expm1(log_changes.to_numpy(np.float64).clip(max=40))).round(1)


def with_interval(row: Any) -> str:
    """`−12.1% (−12.6% to −11.6%)` for a row with `slope`, `low` and `high`."""
    decimals = 0 if np.expm1(min(row.high, 40)) - np.expm1(min(row.low, 39)) > _WIDE_INTERVAL else 1
    # An end that rounds to nothing would hide which side of it the interval is on.
    decimals = max(decimals, int(min(abs(row.low), abs(row.high)) < 0.005))
    slope, low, high = (percent_change(end, decimals) for end in (row.slope, row.low, row.high))
    return f"{slope} ({low} to {high})"


def is_clear(row: Any) -> Any:
    """Whether the interval of a row, or of each row of a table, leaves out no change."""
    return (row.low > 0) | (row.high < 0)


def step_title(view: View, term: str) -> str:
    """What a slope of this term means, for an axis."""
    step = "per step worse" if term == "condition" else "with free shipping"
    return f"{view.price_name.capitalize()} {step}"
