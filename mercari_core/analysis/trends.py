"""Listings and prices through time."""

import calendar
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mercari_core.analysis.summaries import quantiles_by
from mercari_core.analysis.view import FEWEST_TO_NAME, View


@dataclass(frozen=True)
class Period:
    """A length of time, and how to write one given its first day."""

    frequency: str
    key: str  # For tables and programs.
    words: str  # For a sentence.
    preposition: str = "in"


PERIODS = {
    "day": Period("D", "{0:%Y-%m-%d}", "{0.day} {0:%B %Y}", "on"),
    "week": Period("W", "{0:%Y-%m-%d}", "the week of {0.day} {0:%B %Y}"),
    "month": Period("M", "{0:%Y-%m}", "{0:%B %Y}"),
    "quarter": Period("Q", "{0:%Y}-Q{0.quarter}", "Q{0.quarter} {0:%Y}"),
    "year": Period("Y", "{0:%Y}", "{0:%Y}"),
}
# One mistyped year would otherwise bring decades of empty days with it.
MAX_FILLED_PERIODS = 1500
MAX_INDEXED_PERIODS = 240
_LONGEST_SPAN_DAYS = {"day": 21, "week": 56}


def period_numbers(view: View, period: str) -> np.ndarray:
    """A number for the period of each row, which must have a date. Weeks start on Monday."""
    return pd.PeriodIndex(view.column("date"), freq=PERIODS[period].frequency).asi8


def first_days(numbers: np.ndarray | pd.Index, period: str) -> pd.DatetimeIndex:
    """The start of each of these `period_numbers`."""
    return pd.PeriodIndex.from_ordinals(numbers, freq=PERIODS[period].frequency).start_time


def suited_period(view: View) -> str:
    """Days, weeks or months by the span of the dates, or longer where those are mostly too thin."""
    dated = view.where(view.filled("date"))
    span = np.ptp(np.quantile(period_numbers(dated, "day"), [0.01, 0.99], method="nearest"))
    fitting = [name for name in PERIODS if span < _LONGEST_SPAN_DAYS.get(name, np.inf)]
    for period in fitting:
        counts = np.unique(period_numbers(dated, period), return_counts=True)[1]
        full = counts[counts >= FEWEST_TO_NAME]
        if 2 <= len(full) <= MAX_INDEXED_PERIODS and full.sum() >= len(dated) / 2:
            return period
    return fitting[0]


def by_period(view: View, period: str) -> pd.DataFrame:
    """`quantiles_by` of price for each period, by its first day."""
    dated = view.where(view.filled("date"))
    numbers = period_numbers(dated, period)
    summary = quantiles_by(numbers, dated.price)
    if np.ptp(numbers) < MAX_FILLED_PERIODS:
        summary = summary.reindex(np.arange(numbers.min(), numbers.max() + 1))
        summary[["count", "valued"]] = summary[["count", "valued"]].fillna(0).astype(int)
    return summary.set_axis(first_days(summary.index, period))


def by_weekday(view: View) -> pd.Series:
    """The number of listings on each day of the week."""
    weekdays = view.column("date").dropna().dt.day_of_week
    return pd.Series(np.bincount(weekdays, minlength=7), index=list(calendar.day_name))
