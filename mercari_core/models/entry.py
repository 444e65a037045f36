"""An entry of the catalog: how it is declared, and the model that it makes."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.errors import InputError
from mercari_core.features.steps.step import Features, FittedSteps
from mercari_core.listings import Listings
from mercari_core.runtime.optional import has_extra, needs_extra
from mercari_core.stats.splits import holdout

OnLoss = Callable[[int, float, float], None]
"""Called with an epoch or boosting round, and the error on training and on validation rows."""

VALIDATION_SHARE = 0.1
# A tenth of a small table is too few rows to tell when to stop.
SMALL_VALIDATION_SHARE, SMALL_TABLE = 0.2, 5000
FEWEST_ROWS = 3
# The plain form of a learner that is, or whose `model` is, a PriceModel.
WHOLE = "whole"


@dataclass(frozen=True)
class Entry:
    """A model, declared.

    `learner` names a class, which is given `settings` and, if it takes one, a `random_state` or
    `seed`. With `inputs` it is a scikit-learn style regressor of the log target. Without, it
    reads whole Listings and answers in money or a probability.
    """

    name: str
    summary: str
    learner: str
    inputs: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    space: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # What a search may try.
    extra: str | None = None
    # What the data must have: in words that follow "needs", and as a test.
    needs: Mapping[str, Callable[[Listings], bool]] = field(default_factory=dict)
    title: str = ""  # What a page calls it, if not its name.
    plain_form: str | None = None  # WHOLE, or the function of `plain_forms` that lets it be saved.
    lacks: str = "its library saves it only by pickle, which can run a stranger's code"
    takes_vectors: bool = False  # It embeds words, and so can start from pretrained vectors.

    @property
    def why_not_saved(self) -> str | None:
        """A clause that follows "as", unless it can be saved."""
        return None if self.plain_form else self.lacks

    def mismatch(self, listings: Listings) -> str | None:
        """Why it does not apply to this data, if it does not."""
        return next((f"needs {it}" for it, has in self.needs.items() if not has(listings)), None)

    def obstacle(self, listings: Listings | None = None) -> str | None:
        """Why it cannot run here, or on this data, if it cannot."""
        if self.extra and not has_extra(self.extra):
            return needs_extra(self.extra)
        return None if listings is None else self.mismatch(listings)

    def require(self, listings: Listings | None = None) -> None:
        """Raise the obstacle, if there is one. It may end in a command, so no full stop follows."""
        if obstacle := self.obstacle(listings):
            raise InputError(f"The model {self.name} {obstacle}")


def ignore(*event: object) -> None:
    """Record nothing."""


class EntryModel:
    """Joins an entry's features to its learner, and times both.

    A learner whose `fit` takes `split` and `on_loss` gets some of the training rows set aside for
    validation, and somewhere to report its loss curve.
    """

    def __init__(
        self,
        entry: Entry,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
        vectors: Path | pd.DataFrame | None = None,
    ) -> None:
        self.entry, self.seed, self.vectors = entry, seed, vectors
        self.settings = {**entry.settings, **(settings or {})}
        self.steps: FittedSteps = {}

    def fit(self, listings: Listings) -> EntryModel:
        """Learn from these rows alone."""
        return self.fit_features(Features(listings))

    def predict(self, listings: Listings) -> NDArray[np.float64]:
        """An estimate for each row."""
        return self.predict_features(Features(listings)) if len(listings) else np.empty(0)

    def fit_features(self, train: Features, on_loss: OnLoss = ignore) -> EntryModel:
        """Learn from features that other models may share. `fit_seconds` counts them in full."""
        listings, entry = train.listings, self.entry
        entry.require(listings)
        self.target, values = listings.target, listings.learning_target()
        self.extras = listings.extras
        if len(listings) < FEWEST_ROWS:
            raise InputError(f"A model needs at least {FEWEST_ROWS} rows to learn from.")
        make = resolve_name(entry.learner)
        seeds = {"seed", "random_state"} & set(inspect.signature(make).parameters)
        self.learner = make(
            **dict.fromkeys(seeds, self.seed) | self.settings | self._vectors(listings)
        )
        arguments: list[Any] = [listings]
        if entry.inputs is not None:
            kind = resolve_name(entry.inputs)
            self.steps = train.fit(kind)
            arguments = [train.get(kind, self.steps), values]
            if "split" in inspect.signature(self.learner.fit).parameters:
                share = SMALL_VALIDATION_SHARE if len(values) < SMALL_TABLE else VALIDATION_SHARE
                arguments += [holdout(listings, share, self.seed), on_loss]
        started = time.perf_counter()
        self.learner.fit(*arguments)
        self.fit_seconds = time.perf_counter() - started + train.seconds(self.steps)
        return self

    def predict_features(self, rows: Features) -> NDArray[np.float64]:
        """Estimates from features that other models may share, timed in `predict_seconds`."""
        kind = self.entry.inputs and resolve_name(self.entry.inputs)
        inputs = rows.get(kind, self.steps) if kind else rows.listings
        started = time.perf_counter()
        estimates = self.learner.predict(inputs)
        self.predict_seconds = time.perf_counter() - started + rows.seconds(self.steps)
        return (
            self.target.from_scale(estimates) if kind else np.asarray(estimates, dtype=np.float64)
        )

    def _vectors(self, listings: Listings) -> dict[str, pd.DataFrame]:
        if self.vectors is None or not self.entry.takes_vectors:
            return {}
        if isinstance(self.vectors, pd.DataFrame):
            return {"vectors": self.vectors}
        from mercari_core.models.inputs.word_vectors import read_vectors

        return {"vectors": read_vectors(self.vectors, listings)}
