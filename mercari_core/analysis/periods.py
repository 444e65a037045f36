"""Any two ranges of dates, like for like, and which groups the change comes from."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from mercari_core.analysis.absorber import Codes, dense_codes
from mercari_core.analysis.covariates import varying_labels, varying_numbers, with_log_prices
from mercari_core.analysis.hedonic import HedonicFit, PeriodChange
from mercari_core.analysis.inference import STRICT_FACTOR
from mercari_core.analysis.market_estimates import MarketEstimates
from mercari_core.analysis.summaries import levels_from_leading
from mercari_core.analysis.trends import FEWEST_IN_A_FULL_PERIOD, indexed_periods, without_spikes
from mercari_core.analysis.view import (
    FEWEST_TO_NAME,
    MISSING,
    Groups,
    View,
    column_title,
    memoized,
)
from mercari_core.errors import InputError

INFERRED, OTHERS = "inferred category", "All others"
SPLIT_GROUPS = 10
_SHORTEST_SEASON = timedelta(60)
_DAY = timedelta(1)


@dataclass(frozen=True)
class Span:
    """The days from `first` to `last`, both included."""

    first: date
    last: date

    def holds(self, days: np.ndarray) -> np.ndarray:
        """Which of these days are in it."""
        return (days >= np.datetime64(self.first)) & (days <= np.datetime64(self.last))

    def __str__(self) -> str:
        """`May 2025`, `Jun–Nov 2025`, `Dec 2025–Jun 2026` or `Feb 21–Apr 3, 2023`."""
        if self.first.day == (self.last + _DAY).day == 1:
            form, year = "{0:%b}", " {0.year}"
        else:
            form, year = "{0:%b} {0.day}", ", {0.year}"
        start, end = ((form + year).format(day) for day in (self.first, self.last))
        if start == end:
            return end
        return f"{form.format(self.first) if self.first.year == self.last.year else start}–{end}"


@dataclass(frozen=True)
class Comparison:
    """The change from one span to another."""

    change: PeriodChange
    listings: tuple[int, int]
    typical: tuple[float, float]  # Geometric mean prices.
    spikes: pd.Series


def _days(view: View) -> np.ndarray:
    return view.column("date").to_numpy().astype("datetime64[D]")


def _a_year_before(day: date) -> date:
    return (pd.Timestamp(day) - pd.DateOffset(years=1)).date()


def default_spans(view: View) -> tuple[Span, Span]:
    """The latest dates against the same a year before, or else the later half of the sales
    against the earlier. Neither is ever thin."""
    days = np.sort(_days(without_spikes(view.where(view.price > 0))[0]))
    if len(days) >= 2 * FEWEST_IN_A_FULL_PERIOD:
        # A mistyped year must not stretch the spans.
        low, middle, high = days[[len(days) // 100, len(days) // 2, -1 - len(days) // 100]]
        near = days[(days >= low - (middle - low)) & (days <= high + (high - middle))]
        first, last, median = near[0].item(), near[-1].item(), middle.item()
        start = max(_a_year_before(_a_year_before(last)) + _DAY, first)
        year_on = (pd.Timestamp(start) + pd.DateOffset(years=1)).date()
        choices = []  # Each with the least share of the sales that its smaller span may have.
        if last - year_on >= _SHORTEST_SEASON:
            choices.append((Span(start, _a_year_before(last)), Span(year_on, last), 0.1))
        month = (median + 15 * _DAY).replace(day=1)
        if last - first >= 2 * _SHORTEST_SEASON:
            end = (pd.Timestamp(last) + pd.offsets.MonthEnd(0)).date()
            choices.append((Span(first.replace(day=1), month - _DAY), Span(month, end), 0.35))
        for cut, least in [(median, 0.3), (median + _DAY, 0), (median, 0)]:
            choices.append((Span(first, cut - _DAY), Span(cut, last), least))
        for before, after, least in choices:
            counts = before.holds(days).sum(), after.holds(days).sum()
            if min(counts) >= max(FEWEST_IN_A_FULL_PERIOD, least * sum(counts)):
                return before, after
    raise InputError(
        f"Too few sales to tell: comparing needs two ranges of dates with "
        f"{FEWEST_IN_A_FULL_PERIOD} priced listings each."
    )


def _sets(view: View, before: Span, after: Span) -> tuple[View, Codes]:
    """The rows to fit, and 0 for those before, 1 for those after, and more for other periods.

    The others help to learn what each word and label is worth, just as they do in the index.
    """
    if not view.has("date"):
        raise InputError("Comparing needs dates; choose their column.", "--map date=COLUMN")
    if before.first <= after.last and after.first <= before.last:
        raise InputError("The two ranges overlap. Choose dates that they do not share.")
    dated = without_spikes(with_log_prices(view))[0]
    days, periods = _days(dated), indexed_periods(dated)
    for span in (before, after):
        if (count := span.holds(days).sum()) < FEWEST_TO_NAME:
            raise InputError(f"Too few sales to tell: {span} has {count} with a price.")
    others = -1 if periods is None else np.where(periods, periods + 1, -1)
    sets = np.select([before.holds(days), after.holds(days)], [0, 1], others)
    return dated.where(sets >= 0), dense_codes(sets[sets >= 0])


@memoized
def compare_spans(view: View, before: Span, after: Span) -> Comparison:
    """The change like for like. Spans that cannot be compared raise an InputError."""
    rows, sets = _sets(view, before, after)
    levels, days = HedonicFit.fit(rows, sets), _days(view)
    (first, second), (low, high) = np.bincount(sets)[:2], np.exp(levels.sets["mean"][:2])
    spikes = without_spikes(view.where((before.holds(days) | after.holds(days)) & (view.price > 0)))
    return Comparison(levels.change(0, 1), (int(first), int(second)), (low, high), spikes[1])


def splits(view: View) -> list[str]:
    """The columns that a change can be split by, the most telling first."""
    levels = levels_from_leading(view) if view.varies("category") else []
    labels = [name for name in varying_labels(view) if name != "category"]
    return [*levels, INFERRED, *labels, *varying_numbers(view), "title"]


def _groups(view: View, name: str) -> Groups:
    if name == INFERRED:
        market = MarketEstimates.of(view)
        # The top level is too broad for a shop that sells mostly one kind of thing.
        levels = map(market.categories, (1, 2, 3))
        return next((g for g in levels if g.counts().max() < len(view) / 2), market.categories(2))
    if name not in view.listings.extras_of("number"):
        return view.groups(name)
    values = view.column(name).to_numpy(np.float64)
    known = values[~np.isnan(values)]
    edges = (
        np.unique(np.quantile(known, [0, 0.25, 0.5, 0.75], method="lower")) if len(known) else known
    )
    codes = np.where(np.isnan(values), 0, np.searchsorted(edges, values, side="right"))
    ends = pd.Series(values).groupby(codes).agg(["min", "max"]).drop(index=0, errors="ignore")
    bands = [" to ".join(dict.fromkeys(f"{end:.10g}" for end in pair)) for pair in ends.to_numpy()]
    labels = [MISSING, *(f"{column_title(name)} {band}" for band in bands)]
    return Groups(codes.astype(np.int32), np.array(labels, dtype=object))


@memoized
def contributions(view: View, before: Span, after: Span, name: str) -> pd.DataFrame:
    """By group of one of `splits`, the largest `contribution` to the log change first.

    Each has its listings `before` and `after`, the fields of its own PeriodChange, and whether that
    is `clear` given how many were tried. The contributions add up to the whole change.
    """
    rows, sets = _sets(view, before, after)
    groups = _groups(rows, name)
    sides = (groups.codes[sets == side] for side in (0, 1))
    fewest = np.min([np.bincount(codes, minlength=len(groups.labels)) for codes in sides], axis=0)
    usable = np.flatnonzero(fewest[1:] >= FEWEST_TO_NAME) + 1
    named = usable[np.argsort(-fewest[usable], kind="stable")][:SPLIT_GROUPS]
    if not len(named):
        raise InputError(
            f"Too few sales to tell where: no {column_title(name).lower()} has {FEWEST_TO_NAME} "
            "in both ranges."
        )
    if groups.codes[sets < 2].min() == groups.codes[sets < 2].max():
        raise InputError(f"All these sales have one {column_title(name).lower()}.")
    place = np.full(len(groups.labels), len(named))
    place[named] = np.arange(len(named))
    cells = np.where(sets < 2, 2 * place[groups.codes] + sets, 2 * len(named) + sets)
    sizes = np.bincount(cells, minlength=2 * len(named) + 2)[: 2 * len(named) + 2].reshape(-1, 2)
    sizes = sizes if sizes[-1].all() else sizes[:-1]
    levels = HedonicFit.fit(rows, dense_codes(cells))
    ends = [(2 * at, 2 * at + 1) for at in range(len(sizes))]
    table = pd.DataFrame(
        [asdict(levels.change(*pair, len(sizes))) for pair in ends],
        [*groups.labels[named], OTHERS][: len(sizes)],
    )
    # A group tells the more of a change, the more sales it has on both sides.
    weights = 1 / (1 / sizes).sum(axis=1)
    weights /= weights.sum()
    unplaced = compare_spans(view, before, after).change.slope - weights @ table["slope"]
    table = table.assign(
        before=sizes[:, 0],
        after=sizes[:, 1],
        clear=[levels.change(*pair, len(sizes) * STRICT_FACTOR).holds for pair in ends],
        contribution=weights * (table["slope"] + unplaced),
    )
    table["clear"] &= table.index != OTHERS
    return table.sort_values("contribution", key=np.abs, ascending=False, kind="stable")
