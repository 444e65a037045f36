"""The figures on the price page."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.charts.style import (
    BENCHMARK,
    CONTRAST,
    RANGE_SHADE,
    SUBJECT,
    dots,
    hovering,
    label,
    line,
    log_money_ticks,
    marked_at,
    new_figure,
)
from mercari_core.money import money, price_tag
from mercari_core.selling.listing import sentences
from mercari_core.selling.listing.suggestion import Suggestion

FEWEST_DOTS = 3
# Over a narrower span of prices, round amounts on a log axis are too far apart to read it by.
NARROW_SPAN = 4


def comparables_figure(answer: Suggestion) -> tuple[go.Figure, str]:
    """Each similar listing as a dot, stacked by price, with the suggestion and its range."""
    prices, titles = answer.comparables["price"].to_numpy(), answer.comparables["title"]
    currency = answer.currency
    marks = np.array([answer.list_low, answer.list_at, answer.list_high], dtype=float)
    (low, at, high), places = np.log1p(marks), np.log1p(prices)
    left, right = min(low, places.min()) - 0.15, max(high, places.max()) + 0.15
    columns = ((places - left) / (right - left) * 24).astype(int)
    heights = [1 + int((columns[:row] == column).sum()) for row, column in enumerate(columns)]
    texts = [f"{money(p, currency)}: {label(t)}" for p, t in zip(prices, titles, strict=True)]
    marked = marked_at(at, f"List at {money(marks[1], currency)}", {"color": SUBJECT, "width": 3})
    shade = {"type": "rect", "x0": low, "x1": high, "yref": "paper", "y0": 0, "y1": 1}
    marked["shapes"].insert(0, shade | RANGE_SHADE)
    ticks = log_money_ticks(np.expm1(left), np.expm1(right), currency)
    figure = new_figure(
        dots(places, heights, BENCHMARK, 13, **hovering(texts)),
        height=240,
        xaxis={"range": [left, right], **ticks},
        yaxis={"visible": False, "range": [0.2, max(*heights, 5) + 0.8]},
        **marked,
    )
    inside = int(((prices.round() >= marks[0]) & (prices.round() <= marks[2])).sum())
    return figure, (
        f"{inside} of the {len(prices)} most similar listings fall in the shaded range, and their "
        f"middle price is {money(float(np.median(prices)), currency)}."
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
    texts = [f"{money(p, answer.currency)}: {c:.0%}" for p, c in zip(prices, chances, strict=True)]
    ticks = log_money_ticks(prices.min(), prices.max(), answer.currency)
    figure = new_figure(
        line(np.log1p(prices), chances, SUBJECT, **hovering(texts)),
        height=260,
        xaxis={"title": "Asking price", **ticks},
        yaxis={"title": "Chance of a deal", "tickformat": ".0%", "rangemode": "tozero"},
    )
    return figure, (
        f"Ads like this one have a {chances.iloc[0]:.0%} chance at "
        f"{money(prices.iloc[0], answer.currency)} and {chances.iloc[-1]:.0%} at "
        f"{money(prices.iloc[-1], answer.currency)}. That is an association among past ads, and "
        "does not show what changing your price would do."
    )


def looked_up_figure(answer: Suggestion) -> tuple[go.Figure, str] | None:
    """A dot for each dated sale, larger if it is closer to the item. None for too few."""
    rows = answer.looked_up
    sales = rows[rows["counted"] & rows["date"].notna()]
    low, at, high = answer.list_low, answer.sells_for, answer.list_high
    if len(sales) < FEWEST_DOTS or low is None or at is None or high is None:
        return None
    kinds = [("Behind the price", True, SUBJECT), ("Set aside", False, BENCHMARK)]
    traces = [
        _sale_dots(sales[sales["bears"] == bears], name, colour, answer.currency)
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
        *traces,
        height=260,
        showlegend=len(traces) > 1,
        xaxis=dates | ({"dtick": 86_400_000} if span.days < 5 else {}),
        yaxis=ticks,
    )
    figure.add_hrect(*np.log1p([low, high]), layer="below", **RANGE_SHADE)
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


def _sale_dots(sales: pd.DataFrame, name: str, colour: str, currency: str | None) -> go.Scatter:
    pairs = zip(sales["price"], sales["title"].fillna(""), strict=True)
    hover = hovering(f"{price_tag(price, currency)}: {label(title)}" for price, title in pairs)
    logs, sizes = np.log1p(sales["price"]), 5 + 11 * sales["likeness"]
    return dots(sales["date"], logs, colour, sizes, name=name, marker_opacity=0.7, **hover)
