"""The training listings that the model keeps, and what it reads off them for a new one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.brands import BrandFinder
from mercari_core.features.tokens import Keys, bare_label, label_keys, mix, word_tokens
from mercari_core.listings import Listings
from mercari_core.pricer.past.title_search import Neighbours, TitleIndex

# Each word that a known category shares with an unknown one multiplies its votes by this.
SHARED_WORD_BONUS = 4.0
# Far-off titles vote too: "Nike Pro" shorts for a "MacBook Pro". A rival category needs a title
# this alike, and with this share of the nearest one's likeness.
RIVAL_LIKENESS, RIVAL_SHARE = 0.55, 0.7
# Stands for no category where none should be inferred either.
ANY_CATEGORY = "*"
# Looking this deep finds the phones behind a hundred cases.
CATEGORY_VOTERS = 200
CLOSE_LIKENESS = 0.5


class Match(NamedTuple):
    """What past sales say about some listings."""

    listings: Listings  # With recovered brands and inferred categories filled in.
    category_shares: NDArray[np.float64]  # The vote for an inferred category; NaN for a given one.
    near: Neighbours
    in_category: NDArray[np.bool_]  # Whether each neighbour is in its listing's category.

    @property
    def is_close(self) -> NDArray[np.bool_]:
        """Whether these sales know each item well enough to name its category."""
        return self.near.likeness[:, 0] >= CLOSE_LIKENESS


@dataclass
class PastSales:
    """Past listings without their descriptions, searchable by title."""

    sales: Listings
    groups: NDArray[np.int32]  # Shared by identical listings.
    brands: BrandFinder
    index: TitleIndex

    @classmethod
    def of(cls, listings: Listings, groups: NDArray[np.intp]) -> PastSales:
        """Keep what comparables and the form need, and nothing about people."""
        brands = BrandFinder().fit(listings)
        unneeded = listings.extras_of("text", "photo")
        sales = listings.without(
            "id", "description", "user", "photo", "cost", "quantity", *unneeded
        )
        if listings.has("brand"):
            sales = sales.assign(brand=brands.recover(listings))
        return cls(sales.contiguous(), groups.astype(np.int32), brands, TitleIndex.build(sales))

    @cached_property
    def _categories(self) -> tuple[NDArray[np.intp], pd.Series, Keys]:
        """Each sale's code, and each code's path and key. Position and code -1 stand for none."""
        codes, paths = self.sales.column("category").factorize()
        names = pd.Series(paths)
        return np.append(codes, -1), names, np.append(label_keys(names), np.uint64(0))

    @cached_property
    def brand_names(self) -> dict[str, str]:
        """Each brand's commonest spelling under its bare label, commonest brands first."""
        names: dict[str, str] = {}
        for name in self.sales.column("brand").value_counts().index:
            names.setdefault(bare_label(name), name)
        return names

    def match(self, listings: Listings) -> Match:
        """Complete the listings, and find the sales most like them."""
        completed, shares = self.complete(listings)
        near = self.nearest(completed)
        return Match(completed, shares, near, self.in_category(completed, near))

    def nearest(self, listings: Listings, own_groups: NDArray | None = None) -> Neighbours:
        """The most alike sales. In training, `own_groups` hides each listing's own copies."""
        return self._hiding(self.index.search(listings), own_groups)

    def _hiding(self, found: Neighbours, own_groups: NDArray | None) -> Neighbours:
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
        categories, shares = listings.column("category"), np.full(len(listings), np.nan)
        if (brands := self.brands.recover(listings)) is not listings.column("brand"):
            listings = listings.assign(brand=brands)
        rows = np.flatnonzero(~self.knows_category(listings) & (categories.array != ANY_CATEGORY))
        if not len(rows) or self._categories[1].empty:
            return listings, shares
        unsure = listings if len(rows) == len(listings) else listings.take(rows)
        near = self.index.search(unsure, by_category=False)
        codes, votes = self._votes(
            unsure, self._hiding(near, None if own_groups is None else own_groups[rows])
        )
        winner, chosen = (np.arange(len(rows)), votes.argmax(axis=1)), np.full(len(listings), -1)
        shares[rows], chosen[rows] = votes[winner], codes[winner]
        inferred = pd.Series(self._categories[1].array.take(chosen, allow_fill=True))
        return listings.assign(category=inferred.fillna(categories)), shares

    def in_category(self, listings: Listings, near: Neighbours) -> NDArray[np.bool_]:
        """Whether each neighbour is in its listing's category."""
        codes, _, keys = self._categories
        return keys[codes[near.positions]] == label_keys(listings.column("category"))[:, None]

    def knows_category(self, listings: Listings) -> NDArray[np.bool_]:
        """Whether each listing's category is one that the sales have."""
        return np.isin(label_keys(listings.column("category")), self._categories[2][:-1])

    def category_votes(self, listing: Listings) -> dict[str, float]:
        """The share of one listing's votes, largest first, for each category with a near title."""
        near = self.index.search(listing, CATEGORY_VOTERS, by_category=False)
        codes, votes, likeness = (rows[0] for rows in (*self._votes(listing, near), near.likeness))
        is_near = likeness >= max(RIVAL_LIKENESS, RIVAL_SHARE * likeness[0])
        rivals = np.flatnonzero((codes >= 0) & is_near)
        order = rivals[np.argsort(-votes[rivals], kind="stable")]
        paths = self._categories[1].array.take(codes[order]).tolist()
        return dict(zip(paths, votes[order].tolist(), strict=True))

    def _votes(
        self, listings: Listings, near: Neighbours
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Each neighbour's category, and that category's share of all the listing's votes."""
        codes = self._categories[0][near.positions]
        weights = np.where(codes >= 0, near.likeness.astype(np.float64) ** 3, 0)
        if not listings.column("category").array.isna().all():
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
