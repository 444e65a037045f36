"""The training listings that the model keeps, and what it reads off them for a new one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.brands import BrandFinder
from mercari_core.features.neighbours import NEIGHBOURS, Neighbours, TitleIndex
from mercari_core.features.tokens import bare_label, label_keys, mix, word_tokens
from mercari_core.listings import Listings

# Each word that a known category shares with an unknown one multiplies its votes by this.
SHARED_WORD_BONUS = 4.0
# Stands for no category where none should be inferred either.
ANY_CATEGORY = "*"


@dataclass
class Memory:
    """Past listings without their descriptions, searchable by title."""

    sales: Listings
    groups: NDArray[np.int32]  # Shared by identical listings.
    brands: BrandFinder
    index: TitleIndex

    @classmethod
    def of(cls, listings: Listings, groups: NDArray[np.intp]) -> Memory:
        """Keep what comparables and the form need, and nothing about people."""
        brands = BrandFinder().fit(listings)
        unneeded = listings.extras_of("text", "photo")
        sales = listings.without(
            "id", "description", "user", "photo", "cost", "quantity", *unneeded
        )
        if listings.has("brand"):
            sales = sales.assign(brand=brands.recover(listings))
        return cls(sales, groups.astype(np.int32), brands, TitleIndex.build(sales))

    @cached_property
    def _categories(self) -> tuple[NDArray[np.intp], pd.Series, pd.Index]:
        codes, paths = self.sales.column("category").factorize()
        return (
            np.append(codes, -1),
            pd.Series(paths),
            pd.Index(np.unique(label_keys(pd.Series(paths)))),
        )

    @cached_property
    def brand_names(self) -> dict[str, str]:
        """Each brand's commonest spelling under its bare label, commonest brands first."""
        names: dict[str, str] = {}
        for name in self.sales.column("brand").value_counts().index:
            names.setdefault(bare_label(name), name)
        return names

    def nearest(
        self, listings: Listings, own_groups: NDArray | None = None, count: int = NEIGHBOURS
    ) -> Neighbours:
        """The most alike sales. In training, `own_groups` hides each listing's own copies."""
        found = self.index.search(listings, count)
        if own_groups is not None:
            is_own = self.groups[found.positions] == own_groups[:, None]
            found.positions[is_own], found.likeness[is_own] = -1, 0
        return found

    def complete(
        self, listings: Listings, own_groups: NDArray | None = None
    ) -> tuple[Listings, NDArray[np.float64]]:
        """Fill in brands from titles, and missing or unknown categories from similar titles.

        Also returns each inferred category's share of the votes, and NaN for a given one.
        """
        listings = listings.assign(brand=self.brands.recover(listings))
        categories, shares = listings.column("category"), np.full(len(listings), np.nan)
        rows = np.flatnonzero(~self.knows_category(listings) & (categories != ANY_CATEGORY))
        if len(rows) and self.sales.has("category"):
            unsure = listings.take(rows)
            near = self.nearest(
                unsure.without("category"), None if own_groups is None else own_groups[rows]
            )
            codes, votes = self._votes(unsure, near)
            winner = np.arange(len(rows)), votes.argmax(axis=1)
            shares[rows] = votes[winner]
            chosen = np.full(len(listings), -1)
            chosen[rows] = codes[winner]
            inferred = pd.Series(self._categories[1].array.take(chosen, allow_fill=True))
            listings = listings.assign(category=inferred.fillna(categories))
        return listings, shares

    def knows_category(self, listings: Listings) -> NDArray[np.bool_]:
        """Whether each listing's category is one that the sales have."""
        return np.isin(label_keys(listings.column("category")), self._categories[2])

    def category_votes(self, listing: Listings, voters: int) -> pd.Series:
        """Each category's share of the votes for one listing, largest first."""
        near = self.nearest(listing.without("category"), count=voters)
        codes, votes = (row[0] for row in self._votes(listing, near))
        shares = pd.Series(votes[codes >= 0], self._categories[1].iloc[codes[codes >= 0]])
        return shares[~shares.index.duplicated()].sort_values(ascending=False, kind="stable")

    def _votes(
        self, listings: Listings, near: Neighbours
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Each neighbour's category, and that category's share of all the listing's votes."""
        codes = self._categories[0][near.positions]
        weights = np.where(codes >= 0, near.likeness.astype(np.float64) ** 3, 0)
        if listings.has("category"):
            weights *= SHARED_WORD_BONUS ** self._shared_words(listings.column("category"), codes)
        ballots = np.arange(len(codes))[:, None] * (codes.max() + 2) + codes + 1
        boxes = np.unique(ballots, return_inverse=True)[1].reshape(codes.shape)
        votes = np.bincount(boxes.ravel(), weights.ravel())[boxes]
        return codes, votes / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)

    def _shared_words(self, given: pd.Series, codes: NDArray[np.intp]) -> NDArray[np.intp]:
        """How many words of each given category ("Shoes", another site's path) each code's has."""
        known, words = word_tokens(self._categories[1]), word_tokens(given).distinct()
        pairs = mix(known.rows.astype(np.uint64), known.keys)
        is_shared = np.isin(mix(codes[words.rows].astype(np.uint64), words.keys[:, None]), pairs)
        counts = np.zeros(codes.shape, dtype=np.intp)
        np.add.at(counts, words.rows, is_shared)
        return counts
