"""Findings on listings and prices through time."""

import pandas as pd

from mercari_core.analysis.trends import by_period, by_weekday
from mercari_core.analysis.view import View
from mercari_core.charts.phrasing import counted, price_table, share
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import price_band, upright_bars

_TELLING_MONTH = 5
_NAMES = {"month": "%B %Y", "week": "the week from %d %B %Y", "day": "%d %B %Y"}
_ISO = {"month": "%Y-%m", "week": "%Y-%m-%d", "day": "%Y-%m-%d"}


def _date_axis(summary: pd.DataFrame, period: str) -> dict[str, object]:
    shown = "%b %Y" if period == "month" else "%d %b %Y"
    # Left alone, Plotly puts ticks between the periods of a short run.
    ticks = summary.index[:: len(summary) // 7 + 1].strftime("%Y-%m-%d").tolist()
    return {"type": "date", "tickformat": shown, "hoverformat": shown, "tickvals": ticks}


def _table(view: View, summary: pd.DataFrame, period: str) -> pd.DataFrame:
    return price_table(view, summary.set_axis(summary.index.strftime(_ISO[period])), period)


def price_by_month(view: View) -> Section | None:
    """The median price of each month."""
    title = "Price by month"
    priced = view.priced()
    if not priced.has("date"):
        return None
    months = by_period(priced, "month")
    # A history often starts or ends on a stray sale, which says nothing of its month.
    busy = months[months["valued"] >= _TELLING_MONTH]
    ends = busy if len(busy) > 1 else months
    first, last = (
        f"{view.money(ends['median'].iloc[end])} in {ends.index[end]:%B %Y} "
        f"({counted(ends['valued'].iloc[end])})"
        for end in (0, -1)
    )
    if len(months) == 1:
        return Section(title, f"There is only one month: the median {view.price_name} is {first}.")
    return Section(
        title,
        f"The median {view.price_name} went from {first} to {last}.",
        price_band(view, months, _date_axis(months, "month")),
        _table(view, months, "month"),
        "The mix of goods changes from month to month too.",
    )


def listings_by(view: View, period: str) -> Section | None:
    """How many listings each month, week or day has."""
    if not view.has("date"):
        return None
    title = f"Listings by {period}"
    summary = by_period(view, period)
    busiest = summary["count"].idxmax().strftime(_NAMES[period])
    if len(summary) == 1:
        return Section(title, f"Every listing is from {busiest}.") if period == "day" else None
    undated = len(view) - int(summary["count"].sum())
    return Section(
        title,
        f"The busiest {period} was {busiest}, with {counted(summary['count'].max())} against an "
        f"average of {summary['count'].mean():,.1f}.",
        upright_bars(summary.index, summary["count"], _date_axis(summary, period), "Listings"),
        _table(view, summary, period),
        f"This leaves out {counted(undated)} with no date." if undated else "",
    )


def listings_by_weekday(view: View) -> Section | None:
    """How many listings each day of the week has."""
    if not view.has("date"):
        return None
    counts = by_weekday(view)
    most, fewest = share(counts.max() / counts.sum()), share(counts.min() / counts.sum())
    return Section(
        "Listings by weekday",
        f"{counts.idxmax()} has the most listings ({most}) and {counts.idxmin()} the fewest "
        f"({fewest}).",
        upright_bars([day[:3] for day in counts.index], counts.to_numpy(), {}, "Listings"),
        pd.DataFrame({"Weekday": counts.index, "Listings": counts.to_numpy()}),
    )
