"""Run trials of several models on several splits. Every fit is a joblib task."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from numpy.typing import NDArray

from mercari_core.errors import InputError
from mercari_core.features.steps.step import Features
from mercari_core.listings import Listings
from mercari_core.models.catalog import CATALOG, title_of
from mercari_core.models.entry import EntryModel, OnLoss, ignore
from mercari_core.stats.splits import Split

Candidate = tuple[str, Mapping[str, Any]]
"""A model's name and the changes to its settings."""


WARM_UP_ROWS = 60
_warmed_up: set[str] = set()


@dataclass
class Trial:
    """One model trained and tested once.

    Without a probe it has only `estimates`, `fit_seconds` and `losses`.
    """

    estimates: NDArray[np.float64]
    probe_estimates: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    size_bytes: int = 0
    losses: list[tuple[int, float, float]] = field(default_factory=list)
    ranges: pd.DataFrame | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Failure:
    """Why a model gave no result."""

    reason: str


def run_trial(
    model: EntryModel, train: Features, test: Features, probe: Features | None, on_loss: OnLoss
) -> Trial | Failure:
    """Train and predict. A failure comes back as a result, so that it costs no other model's."""
    try:
        # A forest's trees are built where the trial runs, not sent round a cluster.
        with parallel_config("threading"):
            return _measure(model, train, test, probe, on_loss)
    except Exception as error:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return Failure(kind + " ".join(str(error).split())[:300])


def _measure(
    model: EntryModel, train: Features, test: Features, probe: Features | None, on_loss: OnLoss
) -> Trial:
    losses = []

    def record(step: int, train_error: float, validation_error: float) -> None:
        losses.append((step, train_error, validation_error))
        on_loss(*losses[-1])

    if probe is not None:
        _warm_up(model, train.listings)
    estimates = model.fit_features(train, record).predict_features(test)
    if not np.isfinite(estimates).all():
        raise ArithmeticError("some estimates are not numbers")
    trial = Trial(estimates, fit_seconds=model.fit_seconds, losses=losses)
    if probe is not None:
        trial.predict_seconds, trial.settings = model.predict_seconds, model.settings
        trial.size_bytes = len(pickle.dumps((model.learner, model.steps)))
        trial.probe_estimates = model.predict_features(probe)
        if hasattr(model.learner, "predict_range"):
            trial.ranges = model.learner.predict_range(test.listings)[["low", "high"]]
    return trial


def _warm_up(model: EntryModel, train: Listings) -> None:
    """Load and compile a model's libraries off the clock, or the first to run would look slow."""
    if model.entry.name in _warmed_up:
        return
    _warmed_up.add(model.entry.name)
    few = train.take(np.arange(min(len(train), WARM_UP_ROWS)))
    with suppress(Exception):  # If it is a real fault, the real fit reports it.
        EntryModel(model.entry).fit(few).predict(few)


@dataclass(frozen=True)
class Trainer:
    """What all trials share, and who to tell about them."""

    seed: int = 0
    vectors: pd.DataFrame | None = None
    on_start: Callable[[str, int], None] = ignore  # The step in words, and its training rows.
    on_loss: Callable[[str, int, float, float], None] = ignore  # Only for trials with a probe.

    def trials(
        self,
        stage: str,
        chosen: Sequence[Candidate],
        listings: Listings,
        splits: list[Split],
        probe: Listings | None = None,
    ) -> Iterator[Trial | Failure]:
        """Every candidate on each split in turn. Tasks in one process share a split's features."""

        def tasks() -> Iterator[Any]:
            for split in splits:
                train = Features(listings.take(split.train))
                # No model can read the answers if they are not there.
                test = Features(listings.take(split.test).without(listings.target))
                rows = Features(probe.without(listings.target)) if probe else None
                for name, changes in chosen:
                    self.on_start(f"{stage}: {title_of(name)}", len(split.train))
                    model = EntryModel(CATALOG[name], self.seed, changes, self.vectors)
                    on_loss = partial(self.on_loss, name) if probe else ignore
                    yield delayed(run_trial)(model, train, test, rows, on_loss)

        return Parallel(return_as="generator", batch_size=1)(tasks())

    def out_of_fold(
        self, stage: str, chosen: Sequence[Candidate], listings: Listings, splits: list[Split]
    ) -> list[Trial | None]:
        """Each candidate's estimates for the splits' test rows in turn, or None if it failed."""
        results = list(self.trials(stage, chosen, listings, splits))
        joined: list[Trial | None] = []
        for place in range(len(chosen)):
            own = [result for result in results[place :: len(chosen)] if isinstance(result, Trial)]
            if len(own) < len(splits):
                joined.append(None)
            else:
                estimates = np.concatenate([trial.estimates for trial in own])
                joined.append(Trial(estimates, fit_seconds=sum(t.fit_seconds for t in own)))
        return joined
