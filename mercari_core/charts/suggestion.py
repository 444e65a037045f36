"""The figures on the price page."""

import numpy as np
import plotly.graph_objects as go

from mercari_core.charts.style import (
    BENCHMARK,
    CONTRAST,
    SUBJECT,
    label,
    log_money_ticks,
    new_figure,
)
from mercari_core.money import money
from mercari_core.selling.listing import sentences
from mercari_core.selling.listing.suggestion import Suggestion


def comparables_figure(answer: Suggestion) -> tuple[go.Figure, str]:
    """Each similar listing as a dot, stacked by price, with the suggestion and its range."""
    prices, titles = answer.comparables["price"].to_numpy(), answer.comparables["title"]
    marks = np.array([answer.list_low, answer.list_at, answer.list_high], dtype=float)
    (low, at, high), places = np.log1p(marks), np.log1p(prices)
    left, right = min(low, places.min()) - 0.15, max(high, places.max()) + 0.15
    columns = ((places - left) / (right - left) * 24).astype(int)
    heights = [1 + int((columns[:row] == column).sum()) for row, column in enumerate(columns)]
    dots = go.Scatter(
        x=places,
        y=heights,
        mode="markers",
        marker={"size": 13, "color": BENCHMARK},
        hovertext=[
            f"{money(p, answer.currency)}: {label(t)}" for p, t in zip(prices, titles, strict=True)
        ],
        hoverinfo="text",
    )
    whole_height = {"yref": "paper", "y0": 0, "y1": 1}
    figure = new_figure(
        dots,
        height=240,
        xaxis={
            "range": [left, right],
            **log_money_ticks(np.expm1(left), np.expm1(right), answer.currency),
        },
        yaxis={"visible": False, "range": [0.2, max(*heights, 5) + 0.8]},
        shapes=[
            {
                "type": "rect",
                "x0": low,
                "x1": high,
                "fillcolor": SUBJECT,
                "opacity": 0.14,
                "line_width": 0,
                **whole_height,
            },
            {
                "type": "line",
                "x0": at,
                "x1": at,
                "line": {"color": SUBJECT, "width": 3},
                **whole_height,
            },
        ],
        annotations=[
            {
                "x": at,
                "y": 1,
                "yref": "paper",
                "yanchor": "bottom",
                "showarrow": False,
                "text": f"List at {money(marks[1], answer.currency)}",
            }
        ],
    )
    inside = int(((prices.round() >= marks[0]) & (prices.round() <= marks[2])).sum())
    return figure, (
        f"{inside} of the {len(prices)} most similar listings fall in the shaded range, and their "
        f"middle price is {money(float(np.median(prices)), answer.currency)}."
    )


def reasons_figure(answer: Suggestion) -> tuple[go.Figure, str]:
    """What each word and label adds or takes away, and compared with what."""
    effects, baselines = answer.reasons["effect"], answer.reasons["compared_with"]
    names = [sentences.reason(*pair) for pair in answer.reasons[["kind", "label"]].to_numpy()]
    bars = go.Bar(
        x=effects,
        y=[
            f"{label(name, 30)}<br><span style='font-size:11px'>vs. {baseline}</span>"
            for name, baseline in zip(names, baselines, strict=True)
        ],
        orientation="h",
        marker_color=np.where(effects < 0, CONTRAST, SUBJECT),
        text=[sentences.effect(effect, answer) for effect in effects],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    room = 0.45 * (effects.abs().max() or 1)
    figure = new_figure(
        bars,
        height=60 + 42 * len(names),
        xaxis={
            "visible": False,
            "range": [min(effects.min() - room, 0), max(effects.max(), 0) + room],
        },
        yaxis={"autorange": "reversed", "type": "category"},
    )
    return (
        figure,
        f"{names[0]} matters most: {sentences.effect(effects[0], answer)}, compared with "
        f"{baselines[0]}.",
    )


def asking_price_figure(answer: Suggestion) -> tuple[go.Figure, str]:
    """The chance of a deal at other asking prices."""
    prices, chances = answer.asking_prices["price"], answer.asking_prices["estimate"]
    line = go.Scatter(
        x=np.log1p(prices),
        y=chances,
        line_color=SUBJECT,
        hovertext=[
            f"{money(p, answer.currency)}: {c:.0%}" for p, c in zip(prices, chances, strict=True)
        ],
        hoverinfo="text",
    )
    figure = new_figure(
        line,
        height=260,
        xaxis={
            "title": "Asking price",
            **log_money_ticks(prices.min(), prices.max(), answer.currency),
        },
        yaxis={"title": "Chance of a deal", "tickformat": ".0%", "rangemode": "tozero"},
    )
    return figure, (
        f"Ads like this one have a {chances.iloc[0]:.0%} chance at "
        f"{money(prices.iloc[0], answer.currency)} and {chances.iloc[-1]:.0%} at "
        f"{money(prices.iloc[-1], answer.currency)}. That is an association among past ads, and "
        "does not show what changing your price would do."
    )
