"""What past sales were priced at, against what they fetched."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.charts.style import (
    BENCHMARK,
    CONTRAST,
    SUBJECT,
    label,
    log_money_ticks,
    new_figure,
)
from mercari_core.money import price_tag


def backtest_figure(table: pd.DataFrame, currency: str | None) -> go.Figure:
    """One dot for each priced row of a `backtest`."""
    rows = table.dropna(subset="our_price")
    amounts = rows[["price", "our_price"]].to_numpy()
    ends, is_held = [amounts.min(), amounts.max()], rows["price"].between(rows["low"], rows["high"])
    line = {"color": BENCHMARK, "width": 1}
    traces = [go.Scatter(x=np.log1p(ends), y=np.log1p(ends), mode="lines", line=line, name="Exact")]
    for name, colour, part in [
        ("In our range", SUBJECT, rows[is_held]),
        ("Outside it", CONTRAST, rows[~is_held]),
    ]:
        told = [
            f"{label(title)}<br>We said {price_tag(ours, currency)}; "
            f"it sold for {price_tag(price, currency)}"
            for title, ours, price in zip(
                part["title"], part["our_price"], part["price"], strict=True
            )
        ]
        dots = {"x": np.log1p(part["our_price"]), "y": np.log1p(part["price"]), "name": name}
        marker = {"color": colour, "size": 6, "opacity": 0.55}
        traces.append(
            go.Scatter(**dots, mode="markers", marker=marker, text=told, hoverinfo="text")
        )
    ticks = log_money_ticks(ends[0], ends[1], currency)
    return new_figure(
        *traces, xaxis=ticks | {"title": "Our price"}, yaxis=ticks | {"title": "Sold for"}
    )
