"""Looked-up sales by date, with our answer on them."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.charts.style import BENCHMARK, SUBJECT, label, log_money_ticks, new_figure
from mercari_core.money import money, price_tag
from mercari_core.selling.listing.suggestion import Suggestion

FEWEST_DOTS = 3
# Over a narrower span of prices, round amounts on a log axis are too far apart to read it by.
NARROW_SPAN = 4


def looked_up_figure(answer: Suggestion) -> tuple[go.Figure, str] | None:
    """A dot for each dated sale, larger if it is closer to the item. None for too few."""
    rows = answer.looked_up
    sales = rows[rows["counted"] & rows["date"].notna()]
    low, at, high = answer.list_low, answer.sells_for, answer.list_high
    if len(sales) < FEWEST_DOTS or low is None or at is None or high is None:
        return None
    kinds = [("Behind the price", True, SUBJECT), ("Set aside", False, BENCHMARK)]
    dots = [
        _dots(sales[sales["bears"] == bears], name, colour, answer.currency)
        for name, bears, colour in kinds
        if (sales["bears"] == bears).any()
    ]
    least, most = min(low, sales["price"].min()), max(high, sales["price"].max())
    ticks = log_money_ticks(least, most, answer.currency)
    if most < NARROW_SPAN * least:
        marks = [low, at, high]
        ticks = {
            "tickvals": [*np.log1p(marks)],
            "ticktext": [money(m, answer.currency) for m in marks],
        }
    span = sales["date"].max() - sales["date"].min()
    margin = max(span / 20, pd.Timedelta(hours=12))
    dates = {"range": [sales["date"].min() - margin, sales["date"].max() + margin], "nticks": 5}
    dates |= {"tickformat": "%b %-d" if span.days < 300 else "%b %Y"}
    figure = new_figure(
        *dots,
        height=260,
        showlegend=len(dots) > 1,
        xaxis=dates | ({"dtick": 86_400_000} if span.days < 5 else {}),
        yaxis=ticks,
    )
    band = {"fillcolor": SUBJECT, "opacity": 0.14, "line_width": 0, "layer": "below"}
    figure.add_hrect(*np.log1p([low, high]), **band)
    figure.add_hline(
        np.log1p(at),
        line={"color": SUBJECT, "width": 2},
        annotation={"text": f"Yours: {money(at, answer.currency)}"},
        annotation_position="top left",
    )
    inside = int(sales["price"].round().between(low, high).sum())
    return figure, (
        f"{inside} of {len(sales)} sold within your item's shaded range. Their average is "
        f"{money(sales['price'].mean(), answer.currency)}; larger dots are more like yours."
    )


def _dots(sales: pd.DataFrame, name: str, colour: str, currency: str | None) -> go.Scatter:
    pairs = zip(sales["price"], sales["title"].fillna(""), strict=True)
    return go.Scatter(
        x=sales["date"],
        y=np.log1p(sales["price"]),
        name=name,
        mode="markers",
        marker={"size": 5 + 11 * sales["likeness"], "color": colour, "opacity": 0.7},
        hovertext=[f"{price_tag(price, currency)}: {label(title)}" for price, title in pairs],
        hoverinfo="text",
    )
