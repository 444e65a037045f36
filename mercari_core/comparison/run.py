"""Train the chosen models on the same folds."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.comparison.comparison_plan import FEWEST_ROWS, ComparisonPlan
from mercari_core.comparison.learnt_rows import learnt_rows
from mercari_core.comparison.probe import Probe, grid_of
from mercari_core.errors import InputError
from mercari_core.listings import BUNDLE, OFFER, Listings
from mercari_core.markets.in_use import market_model
from mercari_core.models.blend import FOLDS, Blend, folds_needed
from mercari_core.models.catalog import BLEND, CATALOG, OVER_MARKET
from mercari_core.models.entry import ignore
from mercari_core.models.trainer import Candidate, Failure, Trainer, Trial
from mercari_core.runtime.progress import Progress, silent
from mercari_core.stats import metrics
from mercari_core.stats.splits import Split, k_fold

SEARCH_FOLDS = 3
CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2)


@dataclass(frozen=True)
class Watcher:
    """Who to tell as a comparison goes. `loss` is called wherever the model trains."""

    progress: Progress = silent
    loss: Callable[[str, int, float, float], None] = ignore
    scored: Callable[[str, float], None] = ignore  # A model and its error on one fold.


@dataclass
class Fold:
    """One split's results, by model."""

    split: Split
    trials: dict[str, Trial] = field(default_factory=dict)
    probed: dict[str, pd.Series] = field(default_factory=dict)
    dependence: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    searched: list[dict[str, Any]] = field(default_factory=list)
    weights: dict[str, float] = field(default_factory=dict)


class Comparison:
    """A plan carried out on some listings."""

    def __init__(
        self, listings: Listings, plan: ComparisonPlan, watcher: Watcher | None = None
    ) -> None:
        self.plan, self.watcher = plan, watcher or Watcher()
        # How a sale went is known only afterwards, so no model is told.
        self.listings = plan.draw(listings).without(BUNDLE, OFFER)
        self.split, self.splits = plan.split_for(self.listings), plan.cut(self.listings)
        self.grid = grid_of(self.listings)
        self.photo_columns = self.listings.extras_of("photo") if plan.photo_gain else []
        if plan.photo_gain and not self.photo_columns:
            raise InputError(f"{listings.name} has no photos to compare; add them.", "--photos")
        obstacles = {name: _obstacle(name, self.listings) for name in plan.models}
        self.failures = {name: reason for name, reason in obstacles.items() if reason}
        runnable = [name for name in plan.models if name not in self.failures]
        # With too few others to blend, it trains its usual members like any other entry.
        self.blends = BLEND in runnable and len(runnable) > 2
        self.singles = [name for name in runnable if not (self.blends and name == BLEND)]
        vectors = None
        if plan.vectors is not None:
            from mercari_core.models.inputs.word_vectors import read_vectors

            vectors = read_vectors(plan.vectors, self.listings)
        self.trainer = Trainer(plan.seed, vectors, self._report_start, self.watcher.loss)
        self.folds: list[Fold] = []
        self.text_only_folds: list[Fold] = []
        self.curve: list[dict[str, Any]] = []
        self._rows_trained, self._rows_to_train = 0, self._work()

    def run(self) -> Comparison:
        """Train and score. A model that fails on any fold ends up in `failures`."""
        for number, split in enumerate(self.splits):
            self.folds.append(self._fold(self.listings, split, number))
        if self.photo_columns:
            text_only = self.listings.without(*self.photo_columns)
            self.text_only_folds = [self._fold(text_only, split) for split in self.splits]
        if self.plan.learning_curve:
            self._learning_curve(self.folds[0])
        if not self.models:
            reasons = "; ".join(f"{name}: {reason}" for name, reason in self.failures.items())
            raise InputError(f"No model gave a result. {reasons}")
        return self

    @property
    def models(self) -> list[str]:
        """The models that have not failed."""
        return [name for name in self.plan.models if name not in self.failures]

    def _fold(self, listings: Listings, split: Split, number: int | None = None) -> Fold:
        """Search, then score the test rows once. A fold without a `number` is not reported on."""
        fold, (train, test) = Fold(split), map(listings.take, split)
        chosen = self._search(train, fold)
        probe, stage, folds = None, "Without photos", len(self.splits)
        if number is not None:
            probe = Probe(train, test, self.grid, folds, self.plan.seed)
            stage = f"Fold {number + 1} of {folds}" if folds > 1 else "Training"
        results = self.trainer.trials(
            stage, chosen, listings, [split], probe.listings if probe else None
        )
        for (name, _), result in zip(chosen, results, strict=True):
            self._keep(fold, name, result, number)
        if self.blends:
            members = [candidate for candidate in chosen if candidate[0] in fold.trials]
            self._keep(fold, BLEND, self._blend(members, train, fold), number)
        if probe is not None:
            for name, trial in fold.trials.items():
                fold.probed[name] = probe.squared_errors(trial.probe_estimates)
                fold.dependence[name] = probe.dependence(trial.probe_estimates)
        return fold

    def _keep(self, fold: Fold, name: str, result: Trial | Failure, number: int | None) -> None:
        if isinstance(result, Trial):
            fold.trials[name] = result
        if number is None:
            return
        if isinstance(result, Failure):
            self.failures[name] = result.reason
        else:
            self.watcher.scored(name, _error(self.listings, [fold.split], result.estimates))

    def _search(self, train: Listings, fold: Fold) -> list[Candidate]:
        """Each model's best settings by cross-validation within the training rows."""
        names = [name for name in self.singles if name not in self.failures]
        best: dict[str, Mapping[str, Any]] = {name: {} for name in names}
        tried = [(n, changes) for n in names for changes in self.plan.candidates(n)]
        if not tried:
            return list(best.items())
        inner = k_fold(train, SEARCH_FOLDS, self.plan.seed)
        lowest = dict.fromkeys(names, math.inf)
        results = self.trainer.out_of_fold("Searching", tried, train, inner)
        for (name, changes), result in zip(tried, results, strict=True):
            if result is not None:
                error = _error(train, inner, result.estimates)
                fold.searched.append({"model": name, "changes": changes, "error": error})
                if error < lowest[name]:
                    lowest[name], best[name] = error, changes
        return list(best.items())

    def _blend(self, members: list[Candidate], train: Listings, fold: Fold) -> Trial | Failure:
        try:
            blend = Blend(self.plan.seed).weigh(train, members, self.trainer)
        except InputError as error:
            return Failure(str(error))
        fold.weights = blend.weights.to_dict()
        parts = [fold.trials[name] for name in fold.weights]
        return Trial(
            blend.combine([part.estimates for part in parts]),
            blend.combine([part.probe_estimates for part in parts]),
            fit_seconds=blend.weighing_seconds + sum(part.fit_seconds for part in parts),
            predict_seconds=sum(part.predict_seconds for part in parts),
            size_bytes=sum(part.size_bytes for part in parts),
        )

    def _learning_curve(self, fold: Fold) -> None:
        """Each model again on nested draws of the fold's training rows, against its test rows."""
        train, test = fold.split
        chosen = [
            (name, fold.trials[name].settings) for name in self.singles if name in fold.trials
        ]
        shuffled = np.random.default_rng(self.plan.seed).permutation(train)
        sizes = [round(share * len(train)) for share in CURVE_SHARES]
        for size in [*(size for size in sizes if size >= FEWEST_ROWS), len(train)]:
            split = Split(np.sort(shuffled[:size]), test)
            results = (
                self.trainer.trials(f"Learning from {size:,} rows", chosen, self.listings, [split])
                if size < len(train)
                else (fold.trials[name] for name, _ in chosen)
            )
            for (name, _), result in zip(chosen, results, strict=True):
                if isinstance(result, Trial):
                    error = _error(self.listings, [split], result.estimates)
                    self.curve.append({"model": name, "rows": size, "error": error})

    def _report_start(self, step: str, rows: int) -> None:
        self.watcher.progress(min(self._rows_trained / self._rows_to_train, 0.99), step)
        self._rows_trained += rows

    def _work(self) -> float:
        """About how many rows all the fits will train on, which progress is measured in."""
        rows = len(self.splits[0].train)
        tried = sum(len(self.plan.candidates(name)) for name in self.singles)
        blending = folds_needed(rows) * (1 - 1 / FOLDS) * self.blends
        fold = len(self.singles) * (1 + blending) + tried * (SEARCH_FOLDS - 1)
        curve = len(self.singles) * sum(CURVE_SHARES) * self.plan.learning_curve
        return max(rows * (fold * len(self.splits) * (2 if self.photo_columns else 1) + curve), 1)


def _obstacle(name: str, listings: Listings) -> str | None:
    obstacle = CATALOG[name].obstacle(listings)
    if name == OVER_MARKET and not obstacle and learnt_rows(market_model(), listings).any():
        return "the market learnt from these rows, so it cannot be tested"
    return obstacle


def _error(listings: Listings, splits: list[Split], estimates: NDArray[np.float64]) -> float:
    rows = np.concatenate([split.test for split in splits])
    return metrics.error(listings.frame[listings.target].iloc[rows], estimates, listings.target)
