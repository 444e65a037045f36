"""Whether a model has gone stale: its bias, its range's coverage, and how new the listings are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from mercari_core.comparison.predictions import FEWEST_FOR_VERDICT
from mercari_core.features.tokens import label_keys
from mercari_core.listings import Listings, Target
from mercari_core.stats.metrics import RANGE_COVERAGE, residuals

# About half of what a fall of 25% does to a log price. Every model has some bias on later sales,
# and enough rows make any bias significant, so a smaller one is no reason to retrain.
TOLERANCE = 0.135
# The bias's whole interval must also lie beyond this share of that.
_INTERVAL_SHARE = 0.3
LEAST_COVERAGE = 0.65
# The latest months are judged too, once they hold this many rows, as earlier ones dilute a change.
LATEST_ROWS = 60
_FEWEST_FOR_INTERVAL = 5


class Interval(NamedTuple):
    """A mean with its 95% interval, which a few items do not have."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: pd.Series, items: pd.Series) -> Interval:
        """By the jackknife over items, since the residuals of one item are correlated."""
        sums, sizes = values.groupby(items).agg(["sum", "size"]).to_numpy(float).T
        mean, count = float(values.mean()), len(sizes)
        if count < _FEWEST_FOR_INTERVAL:
            return cls(mean, np.nan, np.nan)
        without_each = (sums.sum() - sums) / (sizes.sum() - sizes)
        half_width = stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * without_each.var())
        return cls(mean, mean - half_width, mean + half_width)

    def is_beyond(self, size: float) -> bool:
        """Whether all of it lies further than this from 0."""
        return bool(self.low > size or self.high < -size)


@dataclass(frozen=True)
class Staleness:
    """One model's answers for later sales. Bias is estimate less actual, on the learning scale."""

    rows: pd.DataFrame
    target: Target

    @classmethod
    def of(
        cls, sales: Listings, answers: pd.DataFrame, is_unfamiliar: ArrayLike = np.nan
    ) -> Staleness:
        """`answers` has `estimate` and, for a model, `low` and `high`."""
        actual = sales.frame[sales.target].to_numpy()
        ends = answers.reindex(columns=["low", "high"])
        columns = {
            "estimate": answers["estimate"].to_numpy(),
            "miss": residuals(actual, answers["estimate"], sales.target),
            **{end: residuals(actual, ends[end], sales.target) for end in ends},
            "unfamiliar": np.asarray(is_unfamiliar, float),
            "item": label_keys(sales.column("title")),
            "month": sales.column("date").dt.strftime("%Y-%m"),
        }
        return cls(pd.DataFrame(columns), sales.target)

    def take(self, rows: ArrayLike) -> Staleness:
        """The same for the rows where this mask is true."""
        return Staleness(self.rows[np.asarray(rows)], self.target)

    def figures(self) -> dict[str, float]:
        """The bias and the coverage with their intervals, and the share of unfamiliar titles."""
        found = {"unfamiliar": self.rows["unfamiliar"].mean()}
        for name, interval in {"coverage": self._coverage(), "bias": self._bias}.items():
            found = dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True)) | found
        return found

    def by_month(self) -> pd.DataFrame:
        """The same for each month."""
        return pd.DataFrame(
            {"month": month, "rows": len(rows), **Staleness(rows, self.target).figures()}
            for month, rows in self.rows.groupby("month")
        )

    def verdict(self) -> dict[str, Any]:
        """Whether to `retrain`, and the `verdict` as a sentence."""
        if reason := self._reason_to_retrain():
            return {"retrain": True, "verdict": f"Retrain: {reason}."}
        bias = self._bias
        if self.rows["item"].nunique() < FEWEST_FOR_VERDICT or (
            max(abs(bias.low), abs(bias.high)) > 2 * self._tolerance
        ):
            lead = "Too few different items to call it stale"
        else:
            lead = "No need to retrain"
        return {
            "retrain": False,
            "verdict": f"{lead}: {self._bias_clause()}{self._coverage_clause()}.",
        }

    def _reason_to_retrain(self) -> str | None:
        bias = self._bias
        if abs(bias.mean) > self._tolerance and bias.is_beyond(_INTERVAL_SHARE * self._tolerance):
            return f"{self._bias_clause()}{self._coverage_clause()}"
        counts = self.rows["month"].value_counts().sort_index(ascending=False).cumsum()
        for since in counts.index[counts >= LATEST_ROWS][:1]:
            latest = self.take(self.rows["month"] >= since)
            # A second look needs stronger evidence, or false alarms would double.
            recent, tolerance = latest._bias, self._tolerance
            if abs(recent.mean) > 1.5 * tolerance and recent.is_beyond(tolerance / 2):
                return f"from {since} on, {latest._bias_clause()}{latest._coverage_clause()}"
        # A small bias can empty a narrow range, and has been allowed for already.
        is_too_narrow = all(self._coverage(move).high < LEAST_COVERAGE for move in (0, -bias.mean))
        if is_too_narrow and self.rows["item"].nunique() >= FEWEST_FOR_VERDICT:
            return f"{self._bias_clause()}{self._coverage_clause('but')}"
        return None

    @property
    def _bias(self) -> Interval:
        return Interval.of(self.rows["miss"], self.rows["item"])

    def _coverage(self, moved_by: float = 0) -> Interval:
        if self.rows["low"].isna().all():
            return Interval(np.nan, np.nan, np.nan)
        inside = (self.rows["low"] + moved_by <= 0) & (self.rows["high"] + moved_by >= 0)
        return Interval(*np.clip(Interval.of(inside, self.rows["item"]), 0, 1))

    @property
    def _tolerance(self) -> float:
        """For a probability, the same share of the usual estimate."""
        return TOLERANCE * (1 if self.target is Target.PRICE else self.rows["estimate"].mean())

    def _bias_clause(self) -> str:
        mean, low, high = self._bias
        size = bias_text(mean, self.target).lstrip("+−")
        clause = f"estimates run {size} too {'high' if mean > 0 else 'low'}"
        if not size.strip("0.% points"):
            clause = "estimates are right on average"
        if np.isnan(low):
            return clause
        return f"{clause} ({bias_text(low, self.target)} to {bias_text(high, self.target)})"

    def _coverage_clause(self, joined_by: str = "and") -> str:
        if np.isnan(held := self._coverage().mean):
            return ""
        return f", {joined_by} the {RANGE_COVERAGE:.0%} range held {held:.0%}"


def bias_text(bias: float, target: Target) -> str:
    """`+31%` for a price, and `−2.5 points` for a probability."""
    text = f"{np.expm1(bias):+z.0%}" if target is Target.PRICE else f"{100 * bias:+z.1f} points"
    return text.replace("-", "−")
