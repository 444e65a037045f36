"""Findings on how many listings there are through time."""

import numpy as np
import pandas as pd

from mercari_core.analysis.trends import (
    PERIODS,
    by_period,
    by_weekday,
    suited_period,
    without_spikes,
)
from mercari_core.analysis.view import View
from mercari_core.charts.phrasing import price_table, share
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import upright_bars
from mercari_core.money import counted

WEEKDAY = "weekday"
COUNTED_BY = [*PERIODS, WEEKDAY]
COUNT_TITLE = "Listings over time"
_STRAY, _MOST_TICKS = 0.025, 7


def date_axis(starts: pd.DatetimeIndex, period: str) -> dict[str, object]:
    """An axis for periods that begin on these days."""
    shown = {"month": "%b %Y", "quarter": "Q%q %Y", "year": "%Y"}.get(period, "%d %b %Y")
    # Left alone, Plotly puts ticks between the periods of a short run. They are spaced by time,
    # as a run may have gaps.
    numbers, kept = starts.to_period(PERIODS[period].frequency).asi8, [0]
    least_gap = np.ptp(numbers) / _MOST_TICKS
    for at, number in enumerate(numbers):
        if number - numbers[kept[-1]] > least_gap:
            kept.append(at)
    ticks = [f"{start:%Y-%m-%d}" for start in starts[kept]]
    # The year goes on a second line, so that a phone has room for the ticks.
    labels = {"tickformat": shown.replace(" %Y", "<br>%Y"), "tickangle": 0, "hoverformat": shown}
    return {"type": "date", "tickvals": ticks, **labels}


def listings_by(view: View, period: str | None = None) -> Section | None:
    """How many listings there are by one of COUNTED_BY, or by the period that suits the dates."""
    if not view.has("date"):
        return None
    if period == WEEKDAY:
        return _listings_by_weekday(view)
    period = period or suited_period(view)
    summary = by_period(view, period)
    reached = summary["count"].cumsum() / summary["count"].sum()
    starts = summary.index[reached.searchsorted([0.05, 0.95])]
    span = " to ".join(dict.fromkeys(map(PERIODS[period].words.format, starts)))
    if len(summary) == 1:
        return Section(COUNT_TITLE, f"Every listing is from {span}.")
    spikes = without_spikes(view)[1]
    undated = len(view) - int(summary["count"].sum())
    keys = list(map(PERIODS[period].key.format, summary.index))
    note = f"This leaves out {counted(undated)} with no date. " * bool(undated)
    # A few stray dates must not take most of the axis, but a quiet start or end is no stray.
    first, last = summary.index[reached.searchsorted([_STRAY, 1 - _STRAY])]
    reach = (last - first) / 2
    near = summary[first - reach : last + reach].query("count > 0").index
    shown = summary[near[0] : near[-1]]
    shown = shown if 1 < len(shown) < len(summary) / 2 else summary
    if strays := int(summary["count"].sum() - shown["count"].sum()):
        note += f"Only the table has the {counted(strays)} dated outside the chart."
    return Section(
        COUNT_TITLE,
        f"At least nine in ten listings date from {span}."
        + "".join(
            f" One date, {PERIODS['day'].words.format(day)}, has {count:,}."
            for day, count in spikes.head(1).items()
        ),
        upright_bars(shown.index, shown["count"], date_axis(shown.index, period), "Listings"),
        price_table(view, summary.set_axis(keys), period),
        note.strip(),
    )


def _listings_by_weekday(view: View) -> Section:
    counts = by_weekday(view)
    most, fewest = share(counts.max() / counts.sum()), share(counts.min() / counts.sum())
    return Section(
        COUNT_TITLE,
        f"{counts.idxmax()} has the most listings ({most}) and {counts.idxmin()} the fewest "
        f"({fewest}).",
        upright_bars([day[:3] for day in counts.index], counts.to_numpy(), {}, "Listings"),
        pd.DataFrame({"Weekday": counts.index, "Listings": counts.to_numpy()}),
    )
