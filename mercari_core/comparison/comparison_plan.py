"""What a comparison is to do, and the rows and splits that follow from that."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mercari_core.data.sample import standard_split
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.models.catalog import find
from mercari_core.stats import splits

SPLITS = ("holdout", "k-fold", "by-date", "standard")
FEWEST_ROWS = 10


@dataclass(frozen=True)
class ComparisonPlan:
    """A comparison's settings."""

    models: tuple[str, ...]
    rows: int | None = None  # A random draw of this many, or with None all of them.
    split: str = "holdout"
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
        if self.split not in SPLITS:
            raise InputError(f"There is no split called {self.split!r}; use {', '.join(SPLITS)}.")
        names = dict.fromkeys(find(name).name for name in self.models)
        object.__setattr__(self, "models", tuple(names))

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

    def cut(self, listings: Listings) -> list[splits.Split]:
        """The training and test rows of each fold."""
        if self.split == "k-fold":
            return splits.k_fold(listings, self.folds, self.seed)
        if self.split == "by-date":
            return [splits.by_date(listings)]
        if self.split == "standard":
            return [_standard(listings)]
        return [splits.holdout(listings, seed=self.seed)]


def row_keys(listings: Listings) -> pd.Index:
    """A name for each row: its id or, unless every row has its own, its position."""
    ids = pd.Index(listings.column("id"))
    if ids.is_unique and not ids.hasnans:
        return ids
    return pd.RangeIndex(len(listings)).astype("str")


def _standard(listings: Listings) -> splits.Split:
    ids = pd.Index(listings.column("id"))
    if listings.layout == "kaggle-mercari" and ids.str.fullmatch("[0-9]{1,18}").all():
        train, test = (ids.get_indexer(part.frame["id"]) for part in standard_split(listings))
        split = splits.without_repeats(listings, splits.Split(train, test))
        if len(split.train) and len(split.test):
            return split
    raise InputError("The standard split is for Kaggle's Mercari data; use another split.")
