"""What a comparison is to do, and the rows and splits that follow from that."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mercari_core.comparison.predictions import FEWEST_FOR_VERDICT
from mercari_core.comparison.segments import FEWEST_FOR_HEADLINE
from mercari_core.data.sample import standard_split
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.models.catalog import CATALOG, CONSTANT, DEFAULT, OVER_MARKET, find
from mercari_core.selling.today.own_sales import is_own_history
from mercari_core.stats import splits

SPLITS = ("holdout", "k-fold", "by-date", "standard")
FEWEST_ROWS = 10
USUAL_MODELS = (CONSTANT, "category-median", "ridge", "lightgbm", DEFAULT)
# A split by date tests on the first of these shares that gives enough listings to judge by.
_LATEST_SHARES = (splits.TEST_SHARE, 0.3, 0.4, 0.5)


@dataclass(frozen=True)
class ComparisonPlan:
    """A comparison's settings."""

    models: tuple[str, ...]
    rows: int | None = None  # A random draw of this many, or with None all of them.
    split: str | None = None  # With None, whichever suits the rows.
    folds: int = 5
    tune: int = 0  # Settings that a randomised search tries for each model.
    grid: bool = False  # Try every combination instead.
    learning_curve: bool = False
    photo_gain: bool = False  # Score each model without the photos too.
    vectors: Path | bytes | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.models:
            raise InputError("Choose at least one model.")
        if self.split not in (None, *SPLITS):
            raise InputError(f"There is no split called {self.split!r}; use {', '.join(SPLITS)}.")
        names = dict.fromkeys(find(name).name for name in self.models)
        object.__setattr__(self, "models", tuple(names))

    def candidates(self, name: str) -> list[dict[str, Any]]:
        """The changes to try on an entry's settings. The first is none, as the baseline."""
        entry = CATALOG[name]
        if not entry.space or not (self.grid or self.tune):
            return []
        from sklearn.model_selection import ParameterGrid

        grid = ParameterGrid(dict(entry.space))
        others = [point for point in grid if {**entry.settings, **point} != entry.settings]
        if not self.grid:
            others = random.Random(self.seed).sample(others, min(self.tune, len(others)))
        return [{}, *others]

    def draw(self, listings: Listings) -> Listings:
        """The rows to compare on, with their `row_keys` as ids."""
        usable = np.flatnonzero(np.isfinite(listings.learning_target()))
        if self.rows is not None and self.rows < len(usable):
            usable = np.sort(np.random.default_rng(self.seed).permutation(usable)[: self.rows])
        if len(usable) < FEWEST_ROWS:
            raise InputError(
                f"Comparing models takes at least {FEWEST_ROWS} listings with a "
                f"{listings.target.replace('_', ' ')}, and there are {len(usable)}."
            )
        return listings.assign(id=row_keys(listings)).take(usable)

    def split_for(self, listings: Listings) -> str:
        """The split that was asked for, or else the most honest one that leaves rows to test on.

        A random split of dated sales flatters every model, which then knows the test rows' days.
        """
        if self.split is not None:
            return self.split
        if listings.column("date").count() > len(listings) / 2:
            with suppress(InputError):
                if _different(listings, _by_date(listings)) >= FEWEST_FOR_HEADLINE:
                    return "by-date"
        tested = _different(listings, splits.holdout(listings, seed=self.seed))
        return "holdout" if tested >= FEWEST_FOR_VERDICT else "k-fold"

    def cut(self, listings: Listings) -> list[splits.Split]:
        """The training and test rows of each fold."""
        split = self.split_for(listings)
        if split == "k-fold":
            most = self.folds if self.split else splits.duplicate_groups(listings).max() + 1
            return splits.k_fold(listings, min(self.folds, most), self.seed)
        if split == "by-date":
            return [_by_date(listings)]
        if split == "standard":
            return [_standard(listings)]
        return [splits.holdout(listings, seed=self.seed)]


def entry_in_use(listings: Listings) -> str:
    """The entry that the price form makes of these listings, unless another is chosen."""
    return OVER_MARKET if is_own_history(listings) else DEFAULT


def usual_models(listings: Listings) -> tuple[str, ...]:
    """A few quick entries that suit these listings, with the one in use."""
    names = dict.fromkeys((*USUAL_MODELS, entry_in_use(listings)))
    return tuple(name for name in names if not CATALOG[name].obstacle(listings))


def model_names(given: Sequence[str] | str, listings: Listings) -> tuple[str, ...]:
    """A list of names, or as text either names joined by commas or `all` that apply to the data."""
    if not isinstance(given, str):
        return tuple(given)
    if given.strip().lower() == "all":
        return tuple(name for name, entry in CATALOG.items() if not entry.mismatch(listings))
    return tuple(filter(str.strip, given.split(",")))


def row_keys(listings: Listings) -> pd.Index:
    """A name for each row: its id or, unless every row has its own, its position."""
    ids = pd.Index(listings.column("id"))
    if ids.is_unique and not ids.hasnans:
        return ids
    return pd.RangeIndex(len(listings)).astype("str")


def _different(listings: Listings, split: splits.Split) -> int:
    return int(splits.duplicate_groups(listings.take(split.test)).max() + 1)


def _by_date(listings: Listings) -> splits.Split:
    for share in _LATEST_SHARES[:-1]:
        with suppress(InputError):  # All of so few may repeat earlier listings.
            if _different(listings, split := splits.by_date(listings, share)) >= FEWEST_FOR_VERDICT:
                return split
    return splits.by_date(listings, _LATEST_SHARES[-1])


def _standard(listings: Listings) -> splits.Split:
    ids = pd.Index(listings.column("id"))
    if listings.layout == "kaggle-mercari" and ids.str.fullmatch("[0-9]{1,18}").all():
        train, test = (ids.get_indexer(part.frame["id"]) for part in standard_split(listings))
        split = splits.without_repeats(listings, splits.Split(train, test))
        if len(split.train) and len(split.test):
            return split
    raise InputError("The standard split is for Kaggle's Mercari data; use another split.")
