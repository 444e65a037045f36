"""Run trials of several models on several splits. Every fit is a joblib task."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from mercari_core.features.steps.step import Features
from mercari_core.listings import Listings
from mercari_core.models.catalog import CATALOG, title_of
from mercari_core.models.entry_model import EntryModel, ignore
from mercari_core.models.trial import Failure, Trial, run_trial
from mercari_core.stats.splits import Split

Candidate = tuple[str, Mapping[str, Any]]
"""A model's name and the changes to its settings."""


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
