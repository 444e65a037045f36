"""Listings and prices through time."""

import calendar

import numpy as np
import pandas as pd

from mercari_core.analysis.summaries import quantiles_by
from mercari_core.analysis.view import View

_FREQUENCIES = {"month": "M", "week": "W", "day": "D"}
# One mistyped year would otherwise bring decades of empty days with it.
MAX_FILLED_PERIODS = 1500


def by_period(view: View, period: str) -> pd.DataFrame:
    """`quantiles_by` of price for each month, week (from Monday) or day, by its first day."""
    dated = view.where(view.filled("date"))
    ordinals = pd.PeriodIndex(dated.column("date"), freq=_FREQUENCIES[period]).asi8
    summary = quantiles_by(ordinals, dated.price)
    if np.ptp(ordinals) < MAX_FILLED_PERIODS:
        summary = summary.reindex(np.arange(ordinals.min(), ordinals.max() + 1))
        summary[["count", "valued"]] = summary[["count", "valued"]].fillna(0).astype(int)
    periods = pd.PeriodIndex.from_ordinals(summary.index, freq=_FREQUENCIES[period])
    return summary.set_axis(periods.start_time)


def by_weekday(view: View) -> pd.Series:
    """The number of listings on each day of the week."""
    weekdays = view.column("date").dropna().dt.day_of_week
    return pd.Series(np.bincount(weekdays, minlength=7), index=list(calendar.day_name))
