"""Several models' estimates for the same rows, and the paired scores that follow from them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.comparison.segments import FEWEST_FOR_HEADLINE, Levels, segments
from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.stats import metrics
from mercari_core.stats.splits import duplicate_groups

# With fewer different listings, a bootstrap has too little to resample to call any gap real.
FEWEST_FOR_VERDICT = 20
GAP = ["versus", "gap", "gap_low", "gap_high", "beyond_noise"]
_INTERVAL = [0.025, 0.975]
_DESCRIBING = ("id", "title", "brand", "category", "date")


def side_by_side(left: pd.DataFrame, right: pd.DataFrame, mark: str) -> pd.DataFrame:
    """Both frames' columns. A name that both have is marked on the right."""
    marked = right.rename(columns=lambda name: f"{name} ({mark})" if name in left else name)
    return pd.concat([left, marked], axis=1)


class _Resamples:
    """The models' errors on some rows, and on the same resamples of them."""

    def __init__(self, residuals: pd.DataFrame, groups: NDArray[np.intp], seed: int) -> None:
        self.errors = (residuals**2).mean() ** 0.5
        self.draws = metrics.bootstrap_errors(residuals, groups, seed)
        self.rows, self.can_judge = len(residuals), len(np.unique(groups)) >= FEWEST_FOR_VERDICT

    def against(self, versus: str, metric: str) -> pd.DataFrame:
        table = pd.DataFrame({"rows": self.rows, metric: self.errors})
        table[["low", "high"]] = self.draws.quantile(_INTERVAL).T
        table["versus"], table["gap"] = versus, self.errors - self.errors[versus]
        gaps = self.draws.sub(self.draws[versus], axis=0)
        table[["gap_low", "gap_high"]] = gaps.quantile(_INTERVAL).T
        table["beyond_noise"] = (table["gap_low"] * table["gap_high"] > 0) & self.can_judge
        return table.reset_index(names="model")


@dataclass(frozen=True, eq=False)
class Predictions:
    """Test rows, and a column of estimates for each model.

    A `gap` is a model's error less that of the model it is `versus`, so below 0 is better.
    """

    test: Listings
    estimates: pd.DataFrame
    seed: int = 0
    _by_level: dict[tuple[str, str], _Resamples] = field(init=False, default_factory=dict)

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """Estimate less actual on the learning scale, with the best model first."""
        actual = self.test.learning_target()
        residuals = self.estimates.apply(self.test.target.to_scale).sub(actual, axis=0)
        return residuals[(residuals**2).mean().sort_values(kind="stable").index]

    @cached_property
    def segments(self) -> dict[str, Levels]:
        """The ways in which these rows can be cut."""
        return segments(self.test)

    @property
    def can_judge(self) -> bool:
        """Whether the rows are enough to tell a gap from noise."""
        return self._overall.can_judge

    def scores(self, against: str | None = None) -> pd.DataFrame:
        """One row a model, best first, with its gap to the model `against`, or to the leader."""
        target = self.test.target
        table = self._overall.against(self._versus(against), target.metric)
        others = pd.DataFrame(
            metrics.scores(self.test.frame[target], self.estimates[name], target)
            for name in table["model"]
        )
        if self.test.layout == "books" and target is Target.PRICE:
            others["contest_score"] = others[target.metric].map(metrics.contest_score)
        return table.join(others.drop(columns=target.metric))

    def pairs(self) -> pd.DataFrame:
        """Every model's gap to every other."""
        metric = self.test.target.metric
        table = pd.concat(self._overall.against(name, metric) for name in self.residuals)
        return table.loc[table["model"] != table["versus"], ["model", *GAP]].reset_index(drop=True)

    def by(self, way: str, against: str | None = None) -> pd.DataFrame:
        """The errors and gaps within each level of one of the `segments`.

        A level with too few listings for a verdict has no intervals.
        """
        if way not in self.segments:
            known = ", ".join(self.segments) or "none"
            raise InputError(
                f"These rows have no {way} with {FEWEST_FOR_HEADLINE} rows; group by: {known}."
            )
        versus, metric, parts = self._versus(against), self.test.target.metric, {}
        for level, rows in self.segments[way].items():
            if (way, level) not in self._by_level:
                resamples = _Resamples(self.residuals.iloc[rows], self.groups[rows], self.seed)
                self._by_level[way, level] = resamples
            part = parts[way, level] = self._by_level[way, level].against(versus, metric)
            if not self._by_level[way, level].can_judge:  # Resampling so few understates the noise.
                part[["low", "high", "gap_low", "gap_high"]] = np.nan
        table = pd.concat(parts, names=["by", "level"])
        return table.reset_index(["by", "level"]).reset_index(drop=True)

    def row_by_row(self) -> pd.DataFrame:
        """Each test row, what happened, and each model's estimate."""
        target = self.test.target
        rows = self.test.frame[[*filter(self.test.has, _DESCRIBING), target.value]]
        estimates = self.estimates[self.residuals.columns].round(2 if target is Target.PRICE else 4)
        return side_by_side(rows, estimates, "estimate")

    def _versus(self, against: str | None) -> str:
        if against is not None and against not in self.residuals:
            raise InputError(f"'{against}' was not scored; use one of {', '.join(self.residuals)}.")
        return against or str(self.residuals.columns[0])

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        """A number for each test row, which identical listings share."""
        return duplicate_groups(self.test)

    @cached_property
    def _overall(self) -> _Resamples:
        return _Resamples(self.residuals, self.groups, self.seed)
