"""The rows that the quick engine trains on: their folds, and copies cut down to a bare title."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import Listings
from mercari_core.pricer.quick.crossed import FEW_ROWS, MANY_ROWS
from mercari_core.pricer.quick.sparse_net import Floats

# In the measured folds, these shares of the rows are copied as a bare title, without and with their
# category, so that the trees and the range know such listings.
WITHOUT_CATEGORY, WITH_CATEGORY = 0.15, 0.1
# This share of every fold is learnt again with its category. More would cost whole listings.
LEARNT_AGAIN = 0.04
# A seller who fills in the form's brand seldom repeats it in the title, as most listings do.
BRAND_APART = 0.5
# A category needs about this many rows for its own prices to count as much as the whole data's.
CATEGORY_PRIOR = 10
MAX_HELD_OUT_ROWS = 100_000
FOLDS_OF_FEW_ROWS = 6


@dataclass(frozen=True)
class EngineSize:
    """How much model the data deserves."""

    # Each network leaves out the fold of its own number. Its errors there teach the trees and
    # measure the range.
    nets: int
    folds: int
    width: int
    with_ridge: bool

    @classmethod
    def for_size(cls, rows: int, distinct: int) -> EngineSize:
        """Several small networks for a sample; two wide ones, each on nearly all, for more."""
        if rows <= FEW_ROWS or distinct < FOLDS_OF_FEW_ROWS:
            folds = min(distinct, FOLDS_OF_FEW_ROWS)
            return cls(folds, folds, 32, with_ridge=True)
        nets, width = (4, 32) if rows < MANY_ROWS else (2, 64)
        folds = max(2 * nets, round(nets * rows / MAX_HELD_OUT_ROWS))
        return cls(nets, folds, width, with_ridge=False)


@dataclass(frozen=True)
class TrainingRows:
    """Every listing, followed by the bare copies."""

    whole: list[Listings]  # In chunks.
    bare: list[Listings]
    sources: NDArray[np.intp]  # The listing that each row is, or is a copy of.
    folds: NDArray[np.intp]
    is_learnt: NDArray[np.bool_]  # By the main networks.

    @classmethod
    def draw(
        cls,
        listings: Listings,
        groups: NDArray[np.int32],
        levels: Floats,
        size: EngineSize,
        random: np.random.Generator,
    ) -> TrainingRows:
        """Deal the groups of identical listings into folds, and choose the rows to copy."""
        folds = (random.permutation(int(groups.max()) + 1) % size.folds)[groups]
        is_measured, need = folds < size.nets, _need_of_bare_copies(listings, levels)
        draws = random.random(len(listings))
        # Where the main networks learn every copy, half as many are made.
        loses_category = is_measured & (draws > 1 - WITHOUT_CATEGORY / (1 + size.with_ridge))
        is_learnt = (draws < LEARNT_AGAIN * need) & ~loses_category
        is_copied = is_learnt | loses_category | (is_measured & (draws < WITH_CATEGORY * need))
        if size.with_ridge:  # There are no networks on titles, so the main ones must know them.
            is_learnt = is_copied
        bare = listings.take(is_copied).without("description")
        bare = _with_brand_apart(bare, random.random(len(bare)) < BRAND_APART)
        bare = bare.assign(category=bare.column("category").mask(loses_category[is_copied]))
        sources = np.concatenate([np.arange(len(listings)), np.flatnonzero(is_copied)])
        return cls(
            listings.chunks(),
            bare.chunks() if len(bare) else [],
            sources,
            folds[sources],
            np.concatenate([np.ones(len(listings), dtype=bool), is_learnt[is_copied]]),
        )

    def spans(self) -> list[tuple[Listings, slice]]:
        """Each chunk, and where its rows lie among all of them."""
        chunks = self.whole + self.bare
        ends = np.cumsum([len(chunk) for chunk in chunks])
        return [(c, slice(end - len(c), end)) for c, end in zip(chunks, ends, strict=True)]


def _with_brand_apart(listings: Listings, is_chosen: NDArray[np.bool_]) -> Listings:
    """The chosen listings name their brand only in its field, and the others only in the title."""
    titles, brands = (
        listings.column("title").to_numpy(object, copy=True),
        listings.column("brand").where(is_chosen),
    )
    for row, brand in brands.dropna().items():
        titles[row] = titles[row].lower().replace(brand.lower(), " ").strip() or brand
    return listings.assign(title=titles, brand=brands)


def _need_of_bare_copies(listings: Listings, levels: Floats) -> NDArray[np.float64]:
    """Higher in categories whose prices lie far from the average, such as phones.

    There the description carries much of the price, and a title without one would come out cheap.
    """
    squares = pd.Series(np.square(levels)).groupby(listings.column("category").array, dropna=False)
    total, count = (squares.transform(how).to_numpy() for how in ("sum", "size"))
    return np.square((total + CATEGORY_PRIOR) / (count + CATEGORY_PRIOR))
