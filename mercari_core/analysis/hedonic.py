"""A like-for-like price index: log price on the period, with labels and title words held equal."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from mercari_core.analysis.absorber import Absorber, dummies
from mercari_core.analysis.inference import margin
from mercari_core.analysis.summaries import filled_levels
from mercari_core.analysis.traits import varying_labels, varying_numbers, with_log_prices
from mercari_core.analysis.trends import (
    MAX_INDEXED_PERIODS,
    PERIODS,
    first_days,
    period_numbers,
    suited_period,
)
from mercari_core.analysis.view import FEWEST_TO_NAME, LEVELS, View, remembered_for
from mercari_core.errors import InputError
from mercari_core.features.tokens import Tokens, word_tokens
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS
from mercari_core.stats.group_moments import Floats

INDEX_SAMPLE = 60_000
MAX_TRAITS = 2000
INDEXED_GROUPS = 6
FEWEST_IN_A_CATEGORY = 60
# A trait that n listings share has the ridge penalty _SHRINKAGE / n. Shrinking a common one would
# let the mix back into the index, and not shrinking rare ones would spend every row on them.
_SHRINKAGE = 2
# A period with this share of the usual number of listings is thin.
_THIN, _ENOUGH_FOR_A_BASE = 0.25, 20


@dataclass(frozen=True)
class PeriodChange:
    """The change in mean log price between two periods: `total` is `slope` plus `mix`."""

    total: float
    slope: float  # Like for like, from `low` to `high`.
    low: float
    high: float

    @property
    def mix(self) -> float:
        return self.total - self.slope


@dataclass(frozen=True)
class PriceIndex:
    """Log price levels against the first period, with what is needed to compare any two."""

    period: str
    # By first day: `listings`, `median`, and the `mean` and like-for-like `level` of log price.
    periods: pd.DataFrame
    covariances: Floats  # Of the levels: the robust one, and the model's own.
    freedom: float
    left_out: int  # Listings with no date, or in a period too thin to index.

    @property
    def keys(self) -> list[str]:
        """Each period as `2024-03` or the like."""
        return [PERIODS[self.period].key.format(start) for start in self.periods.index]

    @property
    def headline_ends(self) -> tuple[int, int]:
        """The positions of the first and last periods that are not far thinner than the rest."""
        counts = self.periods["listings"].to_numpy()
        filled = np.flatnonzero(counts >= _THIN * np.median(counts))
        return (int(filled[0]), int(filled[-1])) if len(filled) > 1 else (0, len(counts) - 1)

    def position(self, key: str) -> int:
        """Where a period is among `keys`."""
        if key not in (keys := self.keys):
            raise InputError(
                f"The index has no {self.period} called {key!r}; it has {len(keys)}, "
                f"from {keys[0]} to {keys[-1]}."
            )
        return keys.index(key)

    def change(self, before: int, after: int) -> PeriodChange:
        """From the period at one position to that at another."""
        contrast = np.zeros(len(self.periods))
        contrast[after] += 1
        contrast[before] -= 1
        total, slope = contrast @ self.periods[["mean", "level"]].to_numpy()
        variance = max((self.covariances @ contrast @ contrast).max(), 0)
        half = margin(np.sqrt(variance), np.asarray(self.freedom))
        return PeriodChange(total, slope, slope - half, slope + half)

    def table(self) -> pd.DataFrame:
        """By first day: `period`, `index` from `low` to `high`, `median` and `listings`."""
        changes = [self.change(0, at) for at in range(len(self.periods))]
        logs = np.array([[change.slope, change.low, change.high] for change in changes])
        table = pd.DataFrame(100 * np.exp(logs.clip(max=40)), self.periods.index)
        table = table.set_axis(["index", "low", "high"], axis=1)
        table.insert(0, "period", self.keys)
        return table.join(self.periods[["median", "listings"]])


def _indexable(view: View, period: str) -> View:
    """The rows of periods that have enough, from the first that can serve as the base."""
    _, places, counts = np.unique(
        period_numbers(view, period), return_inverse=True, return_counts=True
    )
    usable = counts >= FEWEST_TO_NAME
    if usable.sum() < 2:
        raise InputError(
            f"A price index needs two {period}s of {FEWEST_TO_NAME} or more priced listings."
        )
    if usable.sum() > MAX_INDEXED_PERIODS:
        raise InputError(
            f"These dates fill {usable.sum():,} {period}s, and an index takes at most "
            f"{MAX_INDEXED_PERIODS}. Choose a longer period."
        )
    can_be_base = counts >= min(_THIN * np.median(counts[usable]), _ENOUGH_FOR_A_BASE)
    from_base = usable & (np.cumsum(usable & can_be_base) > 0)
    return view.where((from_base if from_base.sum() > 1 else usable)[places])


def _incidence(tokens: Tokens, rows: int) -> sparse.csr_array:
    keys, columns = np.unique((tokens := tokens.distinct()).keys, return_inverse=True)
    return sparse.csr_array((np.ones(len(columns)), (tokens.rows, columns)), (rows, len(keys)))


def _held_equal(view: View, periods: int) -> Absorber:
    """A fit on the commonest labels, words, word pairs and whole titles, and on every number."""
    titles = view.column("title")
    words = word_tokens(titles, reading=WORDS_WITHOUT_SYMBOLS)
    labels = [groups.codes for groups in varying_labels(view).values()]
    if view.has("category"):
        labels += [view.groups(level).codes for level in list(LEVELS)[:-1]]
    numbers = varying_numbers(view).values()
    labels += [number.unknown.astype(np.intp) for number in numbers]
    labels.append(titles.str.casefold().factorize(sort=True)[0] + 1)
    single = sparse.hstack([*map(dummies, labels), _incidence(words, len(view))])
    traits = sparse.hstack([single, _incidence(words.ngrams(2), len(view))], format="csc")
    counts = traits.sum(axis=0)
    # A pair mostly repeats what its words say, so it must be commoner to earn a place.
    worth = np.where(np.arange(len(counts)) < single.shape[1], counts, counts / 3)
    kept = np.argsort(-worth, kind="stable")[: min(MAX_TRAITS, np.count_nonzero(worth >= 2))]
    scaled = [sparse.csc_array(n.centred[:, None] / n.centred.std()) for n in numbers]
    columns = sparse.hstack([traits[:, kept], *scaled], format="csr")
    penalty = _SHRINKAGE / np.append(counts[kept], np.full(len(scaled), len(view)))
    # A small file of varied goods must shrink more, or no rows would be left to measure noise by.
    while (absorber := Absorber(np.zeros(len(view), np.intp), columns, penalty)).freedom < (
        periods + len(view) / 4
    ):
        penalty = 2 * penalty
    return absorber


@remembered_for
def fit_index(view: View, period: str | None = None) -> PriceIndex:
    """Index these rows by a key of PERIODS, or by the period that suits them."""
    if period is not None and period not in PERIODS:
        raise InputError(f"The period must be one of {', '.join(PERIODS)}, not {period!r}.")
    priced = with_log_prices(view)
    dated = priced.where(priced.filled("date"))
    if not len(dated):
        raise InputError("A price index needs dates; name their column with --map date=COLUMN.")
    period = period or suited_period(dated)
    usable = _indexable(dated, period)
    numbers = period_numbers(usable, period)
    summary = pd.Series(usable.price).groupby(numbers).agg(listings="size", median="median")
    sample = _evenly_sampled(usable, numbers)
    places = summary.index.get_indexer(period_numbers(sample, period))
    logs, when = np.log(sample.price), dummies(places)[:, 1:]

    absorber = _held_equal(sample, len(summary))
    left = absorber.residuals(np.column_stack([logs, when.toarray()]))
    # Each level is a weighted sum of the log prices.
    doubt = np.linalg.inv(when.T @ left[:, 1:])
    weights = doubt @ left[:, 1:].T
    levels = weights @ logs
    errors = left[:, 0] - left[:, 1:] @ levels
    freedom = max(absorber.freedom - len(levels), 1)
    covariances = [
        (weights * errors**2) @ weights.T * len(logs) / freedom,
        # This one is wide too where two periods have few goods in common.
        doubt * (errors @ errors) / freedom,
    ]
    summary["mean"] = np.bincount(places, logs) / np.bincount(places)
    summary["level"] = np.append(0, levels)
    return PriceIndex(
        period,
        summary.set_axis(first_days(summary.index, period)),
        np.pad(covariances, [(0, 0), (1, 0), (1, 0)]),
        freedom,
        len(priced) - len(usable),
    )


def _evenly_sampled(view: View, numbers: np.ndarray) -> View:
    """About INDEX_SAMPLE rows at most, of which no period loses any that it cannot spare."""
    if len(view) <= INDEX_SAMPLE:
        return view
    periods = np.unique(numbers)
    parts = [view.where(numbers == each).sample(INDEX_SAMPLE // len(periods)) for each in periods]
    return view.where(np.isin(view.rows, np.concatenate([part.rows for part in parts])))


def category_indexes(view: View, period: str) -> dict[str, PriceIndex]:
    """An index for each large category, at the first level where more than one can have it."""
    indexes: dict[str, PriceIndex] = {}
    for level in filled_levels(view):
        groups, indexes = view.groups(level), {}
        for label in groups.commonest(INDEXED_GROUPS):
            part = view.where(groups.among([label]))
            if FEWEST_IN_A_CATEGORY <= len(part) < len(view):
                with suppress(InputError):
                    indexes[label] = fit_index(part, period)
        if len(indexes) > 1:
            break
    return indexes
