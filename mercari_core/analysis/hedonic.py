"""Hedonic regression: the price level of sets of listings, with what was sold held equal."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from mercari_core.analysis.absorber import Absorber, Codes, dummies
from mercari_core.analysis.covariates import Number, varying_labels, varying_numbers
from mercari_core.analysis.inference import (
    PRIOR_DOF,
    TOO_WIDE,
    VarianceComponents,
    item_codes,
    margin,
)
from mercari_core.analysis.market_estimates import MarketEstimates
from mercari_core.analysis.trends import period_numbers
from mercari_core.analysis.view import LEVELS, View
from mercari_core.features.tokens import Tokens, word_tokens
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS
from mercari_core.stats.group_moments import Floats

INDEX_SAMPLE = 60_000
MAX_FEATURES = 2000
# A feature that n listings share has the ridge penalty _SHRINKAGE / n. Shrinking a common one would
# let the mix back into the index, and not shrinking rare ones would spend every row on them.
# A whole title's penalty is 1 / n, as titles differ far more than words do.
_SHRINKAGE = 16
# The share of a set's listings that trimming drops at each end.
TRIMMED = 0.2
# The variance of log price between sales of the very same item, which is no matter of quality.
_SAME_ITEM_VARIANCE = 0.12
# Bounds on the omitted-variable bias in either direction, as multiples of the observed mix effect.
_MAX_HIDDEN_MIX, _MAX_OVERSHOOT = 3, 0.08
# Words in a column's name, and the period through which such a part of the date has one value.
_DATE_PARTS = {"week": "week", **dict.fromkeys(["month", "quarter", "year", "period"], "month")}


@dataclass(frozen=True)
class PeriodChange:
    """The change in mean log price between two sets of listings: `total` is `slope` plus `mix`."""

    total: float
    slope: float  # Like for like, from `low` to `high`.
    low: float
    high: float
    trimmed: float  # The slope without the prices that are furthest from what was expected.

    @property
    def mix(self) -> float:
        return self.total - self.slope

    @property
    def is_overturned(self) -> bool:
        """Whether it is beyond chance, yet trimming takes away more than half of it."""
        return self.low * self.high > 0 and self.trimmed / self.slope < 0.5

    @property
    def holds(self) -> bool:
        """Whether it may be reported as a rise or a fall."""
        return self.low * self.high > 0 and not self.is_overturned

    @property
    def is_vague(self) -> bool:
        """Whether it allows no change and a large one alike."""
        return self.low * self.high <= 0 and self.high - self.low > TOO_WIDE


@dataclass(frozen=True)
class HedonicFit:
    """A hedonic regression with a dummy for each set of listings."""

    # By set: the `mean` of log price, its like-for-like `level` against the first set, that level
    # after trimming (`trimmed`), and its effective number of `items`.
    sets: pd.DataFrame
    covariances: Floats  # Of the levels: several estimates, of which the largest is used.
    dof: float
    explained: float  # The variance of quality that the fit explains,
    unexplained: float  # and of that which it does not.

    @classmethod
    def fit(cls, view: View, sets: Codes) -> HedonicFit:
        """`sets` numbers each row's set from 0, and leaves no number out."""
        view, sets = _evenly_sampled(view, sets)
        logs, items, members = np.log(view.price), item_codes(view), dummies(sets)
        period_dummies = members[:, 1:]
        absorber = _controls(view, items, members.shape[1])
        residualized = absorber.residuals(period_dummies.toarray())
        # Each level is a weighted sum of the log prices.
        inverse_gram = np.linalg.inv(period_dummies.T @ residualized)
        weights = residualized @ inverse_gram
        noise = VarianceComponents.of(
            items,
            logs,
            lambda values: absorber.residuals(values) - residualized @ (weights.T @ values),
            absorber.dof - len(inverse_gram),
        )
        errors, dof = noise.residuals, noise.dof
        scores, shared = (
            noise.members @ (weights * errors[:, None]),
            noise.members @ weights,
        )
        variance = float(errors @ errors / dof)
        covariances = [
            scores.T @ scores * len(logs) / dof,
            noise.between * shared.T @ shared + noise.within * weights.T @ weights,
            # This one is wide too where two sets have few goods in common.
            inverse_gram * variance,
        ]
        sizes, levels = members.sum(axis=0), np.append(0, logs @ weights)
        # Residuals are smaller than the errors behind them, by the degrees of freedom used.
        trimmed = np.array([_trimmed_mean(errors[sets == each]) for each in range(len(sizes))])
        shifts = trimmed * len(logs) / dof
        table = {
            "mean": members.T @ logs / sizes,
            "level": levels,
            "trimmed": levels + shifts,
            "items": sizes**2 / (noise.members @ members).power(2).sum(axis=0),
        }
        return cls(
            pd.DataFrame(table),
            np.pad(covariances, [(0, 0), (1, 0), (1, 0)]),
            dof,
            max(float(np.var(logs - levels[sets]) - variance), 1e-6),
            max(variance - _SAME_ITEM_VARIANCE, variance / 2),
        )

    def change(self, before: int, after: int, comparisons: float = 1) -> PeriodChange:
        """From one set to another, with an interval that holds among so many comparisons."""
        ends = self.sets.to_numpy()[[before, after]]
        total, slope, trimmed, _ = ends[1] - ends[0]
        block = self.covariances[:, [before, after]][..., [before, after]]
        error = np.sqrt(max((block @ [-1, 1] @ [-1, 1]).max(), 0))
        half = margin(error, min(self.dof, ends[:, -1].min() + PRIOR_DOF), comparisons)
        # Unobserved quality is taken to drift in proportion to observed quality (Oster, 2019).
        mix, by_chance = total - slope, self.explained * (1 / ends[:, -1]).sum()
        drift = np.sign(mix) * np.sqrt(max(mix**2 - 4 * by_chance, 0))
        ratio = self.unexplained / self.explained
        bias = drift * min(ratio, _MAX_HIDDEN_MIX), -drift * min(ratio, _MAX_OVERSHOOT)
        low, high = slope - half - max(bias), slope + half - min(bias)
        return PeriodChange(*map(float, (total, slope, low, high, trimmed)))


def _evenly_sampled(view: View, sets: Codes) -> tuple[View, Codes]:
    """About INDEX_SAMPLE rows at most, with an equal limit for each set."""
    if len(view) <= INDEX_SAMPLE:
        return view, sets
    count = sets.max() + 1
    parts = [view.where(sets == each).sample(INDEX_SAMPLE // count).rows for each in range(count)]
    kept = np.isin(view.rows, np.concatenate(parts))
    return view.where(kept), sets[kept]


def _trimmed_mean(values: Floats) -> float:
    cut = int(TRIMMED * len(values))
    return np.sort(values)[cut : len(values) - cut].mean()


def _incidence(tokens: Tokens, rows: int) -> sparse.csr_array:
    keys, columns = np.unique((tokens := tokens.distinct()).keys, return_inverse=True)
    return sparse.csr_array((np.ones(len(columns)), (tokens.rows, columns)), (rows, len(keys)))


def _parts_of_the_date(view: View) -> set[str]:
    """Extras such as the year of the sale, which would soak up the change if they were held equal.

    A car's year is none, as it varies within a month.
    """
    dates = view.column("date").dt
    calendar = [dates.year, dates.quarter, dates.month, dates.isocalendar()["week"]]

    def is_part(name: str) -> bool:
        values = view.column(name)
        periods = {period for word, period in _DATE_PARTS.items() if word in name.lower()}
        if any(values.groupby(period_numbers(view, p)).nunique().max() == 1 for p in periods):
            return True
        is_known = values.notna().to_numpy()
        codes, distinct = pd.factorize(values[is_known])
        numbers = pd.to_numeric(distinct, errors="coerce").to_numpy(float)[codes]
        return any(np.array_equal(numbers, part.to_numpy(float)[is_known]) for part in calendar)

    return set(filter(is_part, view.listings.extras_of("number", "category", "flag")))


def _controls(view: View, items: Codes, sets: int) -> Absorber:
    """A fit on the commonest labels, words, word pairs and whole titles, and on every number.

    The market adds what it knows of rare words: its estimate, and the category that it infers.
    """
    words = word_tokens(view.column("title"), reading=WORDS_WITHOUT_SYMBOLS)
    market = MarketEstimates.of(view)
    of_date = _parts_of_the_date(view)
    labels: list[Codes] = [g.codes for n, g in varying_labels(view).items() if n not in of_date]
    if view.has("category"):
        labels += [view.groups(level).codes for level in list(LEVELS)[:-1]]
    numbers = [number for name, number in varying_numbers(view).items() if name not in of_date]
    numbers = [each for each in [*numbers, Number.of(market.log_estimate)] if each.centred.any()]
    labels = [items, *labels, *(number.unknown.astype(np.intp) for number in numbers)]
    single = sparse.hstack([dummies(*labels), _incidence(words, len(view))])
    features = sparse.hstack([single, _incidence(words.ngrams(2), len(view))], format="csc")
    counts = features.sum(axis=0)
    # A pair mostly repeats what its words say, so it must be commoner to earn a place.
    priority = np.where(np.arange(len(counts)) < single.shape[1], counts, counts / 3)
    kept = np.argsort(-priority, kind="stable")[
        : min(MAX_FEATURES, np.count_nonzero(priority >= 2))
    ]
    scaled = [sparse.csc_array(n.standardised[:, None]) for n in numbers]
    columns = sparse.hstack([features[:, kept], *scaled], format="csr")
    penalty = _SHRINKAGE / np.append(counts[kept], np.full(len(scaled), len(view)))
    penalty[: len(kept)][kept <= items.max()] /= _SHRINKAGE
    # A small file of varied goods must shrink more, or no rows would be left to measure noise by.
    needed = min(sets + len(view) / 4, len(view) - 2)
    while (absorber := Absorber(np.zeros(len(view), np.intp), columns, penalty)).dof < needed:
        penalty = 2 * penalty
    return absorber
