"""The training listings that the model keeps, and what it reads off them for a new one."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.brands import BrandFinder
from mercari_core.features.plain_words import titles_by_chunk
from mercari_core.features.tokens import Keys, bare_label, label_keys
from mercari_core.listings import SITE, Listings
from mercari_core.pricer.past.category_vote import CategoryVote
from mercari_core.pricer.past.known_kinds import KnownKinds
from mercari_core.pricer.past.query import Query
from mercari_core.pricer.past.title_search import Neighbours, TitleIndex

# Far-off titles vote too: "Nike Pro" shorts for a "MacBook Pro". A rival category needs a title
# this alike, and with this share of the nearest one's likeness.
RIVAL_LIKENESS, RIVAL_SHARE = 0.55, 0.7
# Stands for no category where none should be inferred either.
ANY_CATEGORY = "*"
# Looking this deep finds the phones behind a hundred cases.
CATEGORY_VOTERS = 200
# And this deep, Madewell's jeans behind the titles that say only "Jeans".
DEEP_NEIGHBOURS = 60
CLOSE_LIKENESS = 0.5
USUAL_SHARE = 0.75


class Match(NamedTuple):
    """What past sales say about some listings."""

    listings: Listings  # With recovered brands and inferred categories filled in.
    category_shares: NDArray[np.float64]  # The vote for an inferred category; NaN for a given one.
    near: Neighbours
    in_category: NDArray[np.bool_]  # Whether each neighbour is in its listing's category.
    # Without a description, the vote for the category if the title alone would have chosen it,
    # whether it was given or not. Otherwise 0.
    title_shares: NDArray[np.float64]
    origins: NDArray[np.intp] | None = None  # Where the last rows are copies: each one's original.

    @property
    def is_close(self) -> NDArray[np.bool_]:
        """Whether these sales know each item well enough to name its category."""
        return self.near.likeness[:, 0] >= CLOSE_LIKENESS

    def take(self, rows: NDArray[np.intp] | slice) -> Match:
        """That of the listings at these positions."""
        return Match(
            self.listings.take(rows),
            self.category_shares[rows],
            Neighbours._make(each[rows] for each in self.near),
            self.in_category[rows],
            self.title_shares[rows],
        )


class Candidates(NamedTuple):
    """The sales that may be one listing's comparables."""

    positions: NDArray[np.int32]
    likeness: NDArray[np.float32]
    in_category: NDArray[np.bool_]
    covered: NDArray[np.float64]  # The weighted share of the listing's words that each one has.


@dataclass
class PastSales:
    """Past listings without their descriptions, searchable by title."""

    sales: Listings
    groups: NDArray[np.int32]  # Shared by identical listings.
    brands: BrandFinder
    index: TitleIndex
    usual_extras: dict[str, float | str] = field(default_factory=dict)

    @classmethod
    def of(cls, listings: Listings, groups: NDArray[np.intp]) -> PastSales:
        """Keep what comparables and the form need, and nothing about people."""
        brands, titles = BrandFinder(), titles_by_chunk(listings)
        recovered = brands.fit_recover(listings, titles)
        unneeded = listings.extras_of("text", "photo")
        sales = listings.without(
            "id", "description", "user", "photo", "cost", "quantity", *unneeded
        )
        if listings.has("brand"):
            sales = sales.assign(brand=recovered)
        index = TitleIndex.build(sales, titles)
        return cls(sales.contiguous(), groups.astype(np.int32), brands, index, _usual_extras(sales))

    @cached_property
    def _voters(self) -> CategoryVote:
        return CategoryVote(self.sales.column("category"), self.groups, self.index)

    @cached_property
    def kinds(self) -> KnownKinds | None:
        """The kinds of thing that were sold, if the sales have categories to tell them by."""
        return KnownKinds.of(self)

    @cached_property
    def brand_names(self) -> dict[str, str]:
        """Each brand's commonest spelling under its bare label, commonest brands first."""
        names: dict[str, str] = {}
        for name in self.sales.column("brand").value_counts().index:
            names.setdefault(bare_label(name), name)
        return names

    def match(self, listings: Listings) -> Match:
        """Complete the listings, and find the sales most like them."""
        listings = self._with_brands(listings)
        query = self.index.read(listings)
        return self._matched(query, None, *self._with_categories(listings, query, None))

    def complete_and_match(
        self, listings: Listings, own_groups: NDArray, rows: NDArray[np.intp]
    ) -> tuple[Listings, Match]:
        """Complete training listings and match those at `rows`, hiding each one's own copies."""
        listings = self._with_brands(listings)
        query = self.index.read(listings)
        listings, shares, title_shares = self._with_categories(listings, query, own_groups, rows)
        asked = listings.take(rows), shares[rows], title_shares[rows]
        return listings, self._matched(query.take(rows), own_groups[rows], *asked)

    def complete(self, listings: Listings) -> tuple[Listings, NDArray[np.float64]]:
        """Fill in brands from titles, and missing or unknown categories from similar titles.

        Also returns each inferred category's share of the votes, and NaN for a given one.
        """
        listings = self._with_brands(listings)
        if self.knows_category(listings).all():
            return listings, np.full(len(listings), np.nan)
        return self._with_categories(listings, self.index.read(listings), None)[:2]

    def _matched(
        self,
        query: Query,
        own_groups: NDArray | None,
        listings: Listings,
        shares: NDArray[np.float64],
        title_shares: NDArray[np.float64],
    ) -> Match:
        given = label_keys(listings.column("category"))
        near = self._nearest(query, given, own_groups)
        return Match(listings, shares, near, self._are_in(near, given), title_shares)

    def _are_in(self, near: Neighbours, categories: Keys) -> NDArray[np.bool_]:
        return self._voters.keys[self._voters.codes[near.positions]] == categories[:, None]

    def candidates(self, match: Match, searches_again: bool) -> Candidates:
        """The first listing's neighbours, or those that a deeper search finds."""
        query = self.index.read(match.listings).take(np.arange(1))
        near, in_category = match.near, match.in_category
        if searches_again:
            given = label_keys(match.listings.column("category"))[:1]
            near = self.index.search(query, given, DEEP_NEIGHBOURS)
            in_category = self._are_in(near, given)
        columns, weights = self.index.unit_weights(query)
        has_word = self.index.terms_of_title[near.positions[0]][:, columns.clip(min=0)].sign()
        covered = has_word @ (weights**2 * (columns >= 0))
        return Candidates(near.positions[0], near.likeness[0], in_category[0], covered)

    def with_usual_extras(self, match: Match) -> Match:
        """Fill a gap in an extra that nearly all sales have from the sale with the nearest title.

        The few sales without one are oddities, and a model would price any bare title as they were.
        """
        listings, nearest = match.listings, match.near.positions[:, 0]
        for name, typical in self.usual_extras.items():
            given, kind = listings.column(name), self.sales.extras[name]
            if not given.hasnans or listings.extras.get(name, kind) != kind:
                continue
            theirs = self.sales.column(name).iloc[nearest].set_axis(given.index)
            filled = given.astype(theirs.dtype).fillna(theirs.where(nearest >= 0, typical))
            listings = listings.with_extra(name, kind, filled)
        return match._replace(listings=listings)

    def _with_brands(self, listings: Listings) -> Listings:
        brands = self.brands.recover(listings)
        return listings if brands is listings.column("brand") else listings.assign(brand=brands)

    def _with_categories(
        self,
        listings: Listings,
        query: Query,
        own_groups: NDArray | None,
        matched: NDArray | None = None,
    ) -> tuple[Listings, NDArray[np.float64], NDArray[np.float64]]:
        """The listings with categories inferred, and `Match`'s two kinds of share.

        If only some rows are to be `matched`, the others are searched only for a missing category.
        """
        categories, voters = listings.column("category"), self._voters
        shares, title_shares = np.full(len(listings), np.nan), np.zeros(len(listings))
        is_unsure = ~self.knows_category(listings) & (categories.array != ANY_CATEGORY)
        is_bare = listings.column("description").array.isna() & (self.index.kinds is not None)
        if matched is not None:
            is_bare &= np.isin(np.arange(len(listings)), matched)
        rows = np.flatnonzero(is_unsure | is_bare)
        if not len(rows) or voters.paths.empty:
            return listings, shares, title_shares
        query, own_groups = query.take(rows), None if own_groups is None else own_groups[rows]
        near = self._nearest(query, None, own_groups)
        votes = voters.count(query, near, own_groups)
        by_title, title_shares[rows] = votes.winners()
        if is_unsure.any():
            chosen, hints = np.full(len(listings), -1), categories.where(is_unsure).take(rows)
            chosen[rows], shares[rows] = voters.steer(votes, hints).winners()
            if self.index.plain_words and len(hinted := np.flatnonzero(hints.notna())):
                # The category hinted at may lie behind all of the nearest titles.
                query, hints = query.take(hinted), hints.take(hinted)
                own_groups = None if own_groups is None else own_groups[hinted]
                further = self._nearest(query, voters.most_like(hints), own_groups)
                both = Neighbours(
                    *(np.hstack([a[hinted], b]) for a, b in zip(near, further, strict=True))
                )
                steered = voters.steer(voters.count(query, both, own_groups), hints)
                chosen[rows[hinted]], shares[rows[hinted]] = steered.winners()
            chosen[~is_unsure], shares[~is_unsure] = -1, np.nan
            inferred = pd.Series(voters.paths.array.take(chosen, allow_fill=True))
            listings = listings.assign(category=inferred.fillna(categories))
        is_same = voters.keys[by_title] == label_keys(listings.column("category"))[rows]
        title_shares[rows] *= is_bare[rows] & is_same
        return listings, shares, title_shares

    def _nearest(
        self, query: Query, categories: Keys | None, own_groups: NDArray | None
    ) -> Neighbours:
        found = self.index.search(query, categories)
        if own_groups is not None:
            is_own = self.groups[found.positions] == own_groups[:, None]
            found.positions[is_own], found.likeness[is_own] = -1, 0
        return found

    def nearest_likeness(self, listings: Listings, own_groups: NDArray | None = None) -> NDArray:
        """How alike the nearest title is to each listing's, other than those of its own group."""
        query = self.index.read(self._with_brands(listings))
        return self._nearest(query, None, own_groups).likeness.max(axis=1)

    def knows_category(self, listings: Listings) -> NDArray[np.bool_]:
        """Whether each listing's category is one that the sales have."""
        return self._voters.knows(label_keys(listings.column("category")))

    def category_votes(self, listing: Listings) -> dict[str, float]:
        """The share of one listing's votes, largest first, for each category with a near title."""
        query, voters = self.index.read(listing), self._voters
        near = self.index.search(query, count=CATEGORY_VOTERS)
        [codes], [shares] = voters.steer(voters.count(query, near), listing.column("category"))
        is_near = near.likeness[0] >= max(RIVAL_LIKENESS, RIVAL_SHARE * near.likeness[0, 0])
        rivals = np.flatnonzero((shares > 0) & np.isin(codes, codes[is_near]))
        order = rivals[np.argsort(-shares[rivals], kind="stable")]
        paths = voters.paths.array.take(codes[order]).tolist()
        return dict(zip(paths, shares[order].tolist(), strict=True))


def _usual_extras(sales: Listings) -> dict[str, float | str]:
    """The median, or the commonest label, of each extra that most sales have."""
    columns = {name: sales.column(name) for name in sales.extras_of("number", "category")}
    return {
        name: float(column.median()) if column.dtype.kind == "f" else column.mode()[0]
        for name, column in columns.items()
        if column.count() > USUAL_SHARE * len(column) and name != SITE
    }
