"""Listings and prices through time."""

import calendar
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mercari_core.analysis.summaries import quantiles_by
from mercari_core.analysis.view import FEWEST_TO_NAME, View, derived
from mercari_core.errors import InputError


@dataclass(frozen=True)
class Period:
    """A length of time, and how to write one given its first day."""

    frequency: str
    key: str  # For tables and programs.
    words: str  # For a sentence.


PERIODS = {
    "day": Period("D", "{0:%Y-%m-%d}", "{0.day} {0:%B %Y}"),
    "week": Period("W", "{0:%Y-%m-%d}", "the week of {0.day} {0:%B %Y}"),
    "month": Period("M", "{0:%Y-%m}", "{0:%B %Y}"),
    "quarter": Period("Q", "{0:%Y}-Q{0.quarter}", "Q{0.quarter} {0:%Y}"),
    "year": Period("Y", "{0:%Y}", "{0:%Y}"),
}
# One mistyped year would otherwise bring decades of empty days with it.
MAX_FILLED_PERIODS = 1500
MAX_INDEXED_PERIODS = 240
_LONGEST_SPAN_DAYS = {"day": 21, "week": 56}
# A period is thin with fewer listings than this, or with this share of the usual number.
FEWEST_IN_A_FULL_PERIOD, THIN = 20, 0.25
# A spike has so many times a quiet day's listings, and this share of the month around it.
_SPIKE_TIMES, _SPIKE_SHARE, _NEARBY_DAYS = 10, 1 / 3, 15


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


def _spike_days(table: View) -> np.ndarray:
    days, counts = np.unique(
        period_numbers(table.where(table.filled("date")), "day"), return_counts=True
    )
    spikes = []
    for day, count in zip(days, counts, strict=True):
        if count < FEWEST_IN_A_FULL_PERIOD or count < _SPIKE_TIMES * counts.min():
            continue
        nearby, others = counts[np.abs(days - day) <= _NEARBY_DAYS], counts[days != day]
        # A file that gives only each month has no dates nearby, and no quiet ones to speak of.
        if len(nearby) > 1 and count >= _SPIKE_SHARE * nearby.sum():
            quiet = np.quantile(others, 0.25, weights=others, method="inverted_cdf")
            spikes += [day] * int(count >= _SPIKE_TIMES * quiet)
    return np.array(spikes, dtype=np.int64)


def without_spikes(view: View) -> tuple[View, pd.Series]:
    """The dated rows less those of any spike, and how many each spike's day has.

    A day with a great many listings is usually when they were exported, not when they sold.
    """
    dated = view.where(view.filled("date"))
    spikes = derived(view.listings, "spikes", lambda: _spike_days(View.of(view.listings)))
    days = period_numbers(dated, "day")
    is_spike = np.isin(days, spikes)
    counts = pd.Series(first_days(days[is_spike], "day")).value_counts()
    return dated.where(~is_spike), counts


def indexable(view: View, period: str | None = None) -> tuple[View, str]:
    """The rows that an index can use, and its period. An InputError says why there are none.

    They are those of periods that have enough, from the first that can serve as the base.
    """
    if not view.has("date"):
        raise InputError("A price index needs dates; choose their column.", "--map date=COLUMN")
    dated, spikes = without_spikes(view)
    period = period or suited_period(dated if len(dated) else view)
    _, places, counts = np.unique(
        period_numbers(dated, period), return_inverse=True, return_counts=True
    )
    usable = counts >= FEWEST_TO_NAME
    if usable.sum() < 2:
        raise InputError(
            f"Too few sales to tell: a price index needs two {period}s of {FEWEST_TO_NAME} or "
            f"more priced listings. {spike_words(spikes)}".strip()
        )
    if usable.sum() > MAX_INDEXED_PERIODS:
        raise InputError(
            f"These dates fill {usable.sum():,} {period}s, and an index takes at most "
            f"{MAX_INDEXED_PERIODS}. Choose a longer period."
        )
    can_be_base = counts >= min(THIN * np.median(counts[usable]), FEWEST_IN_A_FULL_PERIOD)
    from_base = usable & (np.cumsum(usable & can_be_base) > 0)
    return dated.where((from_base if from_base.sum() > 1 else usable)[places]), period


def indexed_periods(view: View) -> np.ndarray | None:
    """Each row's period in the usual index from 1, and 0 outside it. None where there is none."""
    try:
        usable, period = indexable(view)
    except InputError:
        return None
    codes = np.zeros(len(view), dtype=np.intp)
    places = np.unique(period_numbers(usable, period), return_inverse=True)[1]
    codes[np.searchsorted(view.rows, usable.rows)] = places + 1
    return codes


def spike_words(spikes: pd.Series) -> str:
    """A sentence on the spikes that were left out, if any."""
    if spikes.empty:
        return ""
    days = " or ".join(map(PERIODS["day"].words.format, spikes.index[:3]))
    return (
        f"This leaves out {spikes.sum():,} listings all dated {days}"
        f"{' and the like' * (len(spikes) > 3)}, which may be when they were exported, not sold."
    )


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
