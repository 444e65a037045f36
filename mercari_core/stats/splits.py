"""Training and test rows, chosen so that identical listings never fall on both sides."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.errors import InputError
from mercari_core.listings import Listings

TEST_SHARE = 0.2
# A relisted item keeps these while its id, date, price and postage change.
IDENTITY = ("title", "description", "brand", "category")


class Split(NamedTuple):
    """Row positions, in their original order."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]


def duplicate_groups(listings: Listings) -> NDArray[np.intp]:
    """A number a row, counted from 0, that identical listings share. Letter case is ignored."""
    import polars as pl

    words = pl.from_pandas(listings.frame[[name for name in IDENTITY if name in listings.frame]])
    hashed = pl.all().fill_null("").str.strip_chars().str.to_lowercase().hash()
    rows = words.lazy().select(hashed).collect(engine="streaming").hash_rows()
    # Numbered by first appearance, since Polars' hashes change between its versions.
    return pd.factorize(rows.to_numpy())[0]


def holdout(listings: Listings, test_share: float = TEST_SHARE, seed: int = 0) -> Split:
    """Set a random share of the rows aside."""
    groups, sizes = _groups_and_sizes(listings, at_least=2)
    order = np.random.default_rng(seed).permutation(len(sizes))
    taken = np.searchsorted(np.cumsum(sizes[order]), test_share * len(groups), side="right")
    return _split(np.isin(groups, order[: np.clip(taken, 1, len(sizes) - 1)]))


def k_fold(listings: Listings, folds: int = 5, seed: int = 0) -> list[Split]:
    """Random splits that test every row exactly once."""
    if folds < 2:
        raise InputError("Cross-validation needs at least 2 folds.")
    groups, sizes = _groups_and_sizes(listings, at_least=folds)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    # Dealt like cards, largest groups first, so that the folds come out even.
    dealt = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    fold_of_row = (np.argsort(dealt) % folds)[groups]
    return [_split(fold_of_row == fold) for fold in range(folds)]


def by_date(
    listings: Listings, test_share: float = TEST_SHARE, *, keep_repeats: bool = False
) -> Split:
    """Learn from the earlier rows and test on the latest. Rows without a date count as earlier.

    A later copy of a training listing is left out, unless `keep_repeats` makes it a test row.
    """
    dates = listings.column("date")
    if dates.nunique() < 2:
        raise InputError(f"{listings.name} has no range of dates to split by; use a random split.")
    cut = dates.quantile(1 - test_share, interpolation="higher")
    is_later = ((dates >= cut) & (dates > dates.min())).to_numpy()
    split = _split(is_later) if keep_repeats else without_repeats(listings, _split(is_later))
    if not len(split.test):
        raise InputError("Every later listing repeats an earlier one; use a random split.")
    return split


def without_repeats(listings: Listings, split: Split) -> Split:
    """The split less the test rows that are identical to a training row."""
    groups = duplicate_groups(listings)
    return Split(split.train, split.test[~np.isin(groups[split.test], groups[split.train])])


def _groups_and_sizes(
    listings: Listings, at_least: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    groups = duplicate_groups(listings)
    sizes = np.bincount(groups)
    if len(sizes) < at_least:
        raise InputError(
            f"This split needs at least {at_least} different listings, and there are only "
            f"{len(sizes)}; add rows or use fewer folds."
        )
    return groups, sizes


def _split(is_test: NDArray[np.bool_]) -> Split:
    return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test))
