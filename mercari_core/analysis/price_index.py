"""A like-for-like price index: log price on the period, with labels and title words held equal."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mercari_core.analysis.covariates import with_log_prices
from mercari_core.analysis.hedonic import HedonicFit, PeriodChange
from mercari_core.analysis.summaries import filled_levels
from mercari_core.analysis.trends import (
    FEWEST_IN_A_FULL_PERIOD,
    PERIODS,
    THIN,
    first_days,
    indexable,
    period_numbers,
    without_spikes,
)
from mercari_core.analysis.view import View, memoized
from mercari_core.errors import InputError

INDEXED_GROUPS = 6
FEWEST_IN_A_CATEGORY = 60


@dataclass(frozen=True)
class PriceIndex:
    """Log price levels against the first period, with what is needed to compare any two."""

    period: str
    periods: pd.DataFrame  # By first day: `listings` and their `median` price.
    levels: HedonicFit
    left_out: int  # Listings with no date, or in a period too thin to index.
    spikes: pd.Series  # The listings left out besides, by day.

    @property
    def keys(self) -> list[str]:
        """Each period as `2024-03` or the like."""
        return [PERIODS[self.period].key.format(start) for start in self.periods.index]

    @property
    def full_periods(self) -> np.ndarray:
        """The positions of the periods that are not thin."""
        counts = self.periods["listings"].to_numpy()
        return np.flatnonzero(counts >= max(THIN * np.median(counts), FEWEST_IN_A_FULL_PERIOD))

    @property
    def headline_ends(self) -> tuple[int, int]:
        """The positions of the first and last full periods, or of any if there are not two."""
        full = self.full_periods
        return (int(full[0]), int(full[-1])) if len(full) > 1 else (0, len(self.periods) - 1)

    @property
    def ends_in_a_spike(self) -> bool:
        """Whether a spike lies in or beyond a headline period, so that its dates are in doubt."""
        first, last = self.periods.index[list(self.headline_ends)]
        return bool(((self._spiked <= first) | (self._spiked >= last)).any())

    @property
    def is_doubtful(self) -> np.ndarray:
        """Which periods are thin or hold a spike."""
        is_full = np.isin(np.arange(len(self.periods)), self.full_periods)
        return ~is_full | self.periods.index.isin(self._spiked)

    @property
    def _spiked(self) -> pd.DatetimeIndex:
        return self.spikes.index.to_period(PERIODS[self.period].frequency).start_time

    def position(self, key: str) -> int:
        """Where a period is among `keys`."""
        if key not in (keys := self.keys):
            raise InputError(
                f"The index has no {self.period} called {key!r}; it has {len(keys)}, "
                f"from {keys[0]} to {keys[-1]}."
            )
        return keys.index(key)

    def change(self, before: int, after: int, comparisons: float = 1) -> PeriodChange:
        """From the period at one position to that at another."""
        return self.levels.change(before, after, comparisons)

    def table(self) -> pd.DataFrame:
        """By first day: `period`, `index` from `low` to `high`, `median` and `listings`."""
        changes = [self.change(0, at) for at in range(len(self.periods))]
        logs = np.array([[change.slope, change.low, change.high] for change in changes])
        table = pd.DataFrame(100 * np.exp(logs.clip(max=40)), self.periods.index)
        table = table.set_axis(["index", "low", "high"], axis=1)
        table.insert(0, "period", self.keys)
        return table.join(self.periods[["median", "listings"]])


@memoized
def fit_index(view: View, period: str | None = None) -> PriceIndex:
    """Index these rows by a key of PERIODS, or by the period that suits them."""
    if period is not None and period not in PERIODS:
        raise InputError(f"The period must be one of {', '.join(PERIODS)}, not {period!r}.")
    priced = with_log_prices(view)
    usable, period = indexable(priced, period)
    numbers, spikes = period_numbers(usable, period), without_spikes(priced)[1]
    summary = pd.Series(usable.price).groupby(numbers).agg(listings="size", median="median")
    return PriceIndex(
        period,
        summary.set_axis(first_days(summary.index, period)),
        HedonicFit.fit(usable, summary.index.get_indexer(numbers)),
        len(priced) - len(usable) - int(spikes.sum()),
        spikes,
    )


def category_indexes(view: View, period: str) -> dict[str, PriceIndex]:
    """An index for each large category, at the first level where more than one can have it."""
    indexes: dict[str, PriceIndex] = {}
    for level in filled_levels(view):
        indexes = {}
        for label in view.groups(level).commonest(INDEXED_GROUPS):
            part = view.labelled(level, [label])
            if FEWEST_IN_A_CATEGORY <= len(part) < len(view):
                with suppress(InputError):
                    indexes[label] = fit_index(part, period)
        if len(indexes) > 1:
            break
    return indexes
