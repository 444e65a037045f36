"""What past sales were priced at, against what they fetched."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.charts.style import (
    BENCHMARK,
    CONTRAST,
    SUBJECT,
    dots,
    hovering,
    label,
    line,
    log_money_ticks,
    new_figure,
)
from mercari_core.money import price_tag


def backtest_figure(table: pd.DataFrame, currency: str | None) -> go.Figure:
    """One dot for each priced row of a `backtest`."""
    rows = table.dropna(subset="our_price")
    amounts = rows[["price", "our_price"]].to_numpy()
    ends, is_held = [amounts.min(), amounts.max()], rows["price"].between(rows["low"], rows["high"])
    traces = [line(np.log1p(ends), np.log1p(ends), BENCHMARK, "lines", line_width=1, name="Exact")]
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
        x, y = np.log1p(part["our_price"]), np.log1p(part["price"])
        traces.append(dots(x, y, colour, 6, name=name, marker_opacity=0.55, **hovering(told)))
    ticks = log_money_ticks(ends[0], ends[1], currency)
    return new_figure(
        *traces, xaxis=ticks | {"title": "Our price"}, yaxis=ticks | {"title": "Sold for"}
    )
