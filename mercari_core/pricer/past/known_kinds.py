"""Whether past sales hold things of a title's kind, or only share some of its words."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.plain_words import PlainWords
from mercari_core.features.tokens import Tokens, label_keys
from mercari_core.listings import Listings
from mercari_core.pricer.past.category_vote import DEPARTMENT_DEPTH
from mercari_core.pricer.past.title_search import TitleIndex
from mercari_core.pricer.past.word_kinds import WordKinds

if TYPE_CHECKING:
    from mercari_core.pricer.past.past_sales import Match, PastSales

# The features' weights come from a logistic regression that told titles of goods that Mercari sells
# from those of furniture, building goods and vehicles.
LIKENESS_WEIGHT, NAMED_WEIGHT, USUAL_WEIGHT, ABSENT_WEIGHT = 7.0, 0.6, 0.58, -2.0
ENOUGH_SUPPORT = 5.6
# A word is usual in a department at this share of its titles, counted with a prior of so many.
USUAL_SHARE, DEPARTMENT_PRIOR = 0.001, 250
# An unusual last word of a short title is the thing itself ("leather sofa"), and an unseen first
# word its maker ("Vitamix blender"). Either halves the support, unless a word names many sales.
SHORT_TITLE, LONG_TITLE, MANY_SALES = 3, 7, 40
# Counts in a larger market are scaled to this size, or chance uses of any word would add up.
REFERENCE_SALES = 100_000
# A small market cannot tell what it lacks from what it happens not to have sold. So the
# threshold falls until at most a share of its own titles miss it. That share grows with its size.
MARKET_SIZES, OWN_MISSES = (5000, 50_000), (0.02, 0.15)
# Under the full threshold, a title needs a word that names a thing, or a sale this alike.
SAME_THING = 0.7
OWN_TITLES_TRIED = 500
# With a sale this alike, a rare thing needs no further support.
SAME_TITLE = 0.9
# A category that the seller chose is believed if it holds this many of the nearest sales.
NEAR_IN_GIVEN_CATEGORY = 3
# Two nouns name one kind ("tee", "shirt") if their categories have this cosine.
SAME_KIND = 0.25
# A title without a noun goes by its category, which needs this cosine with the other's noun.
USUAL_CATEGORY = 0.1


class KnownKinds:
    """The kinds of thing among past sales that have categories."""

    def __init__(self, past: PastSales, kinds: WordKinds, is_reindexed: bool) -> None:
        self._past, self._kinds, self._is_reindexed = past, kinds, is_reindexed
        self._paths = past.sales.column("category").factorize()[1]
        codes, keys = pd.factorize(label_keys(pd.Series(self._paths), DEPARTMENT_DEPTH))
        self._departments = pd.Index(keys)
        # The last column is empty, for a listing in none of the departments.
        places, shape = (np.arange(len(codes)), codes), (len(codes), len(keys) + 1)
        is_in = sparse.csr_array((np.ones(len(codes)), places), shape)
        self._department_uses, self._department_sizes = kinds.counts @ is_in, kinds.sizes @ is_in
        self._department_uses.sort_indices()
        self._uses = kinds.counts.sum(axis=1)
        # The sales that a noun names in its typical category. A scattered one ("kit") names few.
        squares = kinds.counts.power(2).sum(axis=1)
        self._sales_named = squares / self._uses.clip(min=1) * kinds.names_a_thing
        self._scale = min(REFERENCE_SALES / len(past.sales), 1)

    @classmethod
    def of(cls, past: PastSales) -> KnownKinds | None:
        """None where the sales have too few categories to tell kinds apart."""
        # Format 1 did not store its words' categories, and its likeness weighs words otherwise.
        is_old = past.index.kinds is None and past.sales.column("category").nunique() > 1
        if is_old:
            past = replace(past, index=TitleIndex.build(past.sales))
        return None if past.index.kinds is None else cls(past, past.index.kinds, is_old)

    def has(self, match: Match) -> NDArray[np.bool_]:
        """Whether things of each listing's kind were sold."""
        categories = match.listings.column("category")
        is_given = np.isnan(match.category_shares) & ~categories.array.isna()
        if self._is_reindexed:
            match = self._past.match(match.listings.assign(category=categories.where(is_given)))
        near_in_category = (match.in_category & (match.near.likeness > 0)).sum(axis=1)
        is_known = is_given & (near_in_category >= NEAR_IN_GIVEN_CATEGORY)
        is_known |= match.near.likeness[:, 0] >= SAME_TITLE
        if is_known.all():
            return is_known
        support, has_noun = self._support(match)
        is_known |= support >= ENOUGH_SUPPORT
        may_be = ~is_known & (has_noun | (match.near.likeness[:, 0] >= SAME_THING))
        return is_known | (may_be & (support >= self._threshold)) if may_be.any() else is_known

    def share_kind(self, title: str, others: list[str], categories: list[str]) -> NDArray[np.bool_]:
        """Whether each other title may name the same kind of thing, going by their nouns."""
        words, columns = self._words(pd.Series([title, *others], dtype="str"))
        rows, columns = words.rows[columns >= 0], columns[columns >= 0]
        nouns = self._kinds.nouns(rows, columns, len(others) + 1)
        spread = self._kinds.counts[nouns.clip(min=0)].toarray()
        spread /= np.linalg.norm(spread, axis=1, keepdims=True).clip(min=1e-9)
        by_noun = np.isin(nouns[1:], columns[rows == 0]) | (spread[1:] @ spread[0] >= SAME_KIND)
        filed_with_it = np.append(spread[0] >= USUAL_CATEGORY, True)
        by_category = filed_with_it[self._paths.get_indexer(categories)]
        return np.where(nouns[1:] < 0, by_category, by_noun) | (nouns[0] < 0)

    @cached_property
    def _threshold(self) -> float:
        """The support that most of this market's own bare titles reach, each left out in turn."""
        past = self._past
        rows = np.arange(0, len(past.sales), len(past.sales) // OWN_TITLES_TRIED + 1)
        bare = Listings(past.sales.frame[["title"]].iloc[rows])
        _, match = past.complete_and_match(bare, past.groups[rows], np.arange(len(rows)))
        allowed = np.interp(len(past.sales), MARKET_SIZES, OWN_MISSES)
        return float(np.quantile(self._support(match, own=1)[0], allowed))

    def _support(self, match: Match, own: int = 0) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The score for each listing's kind having been sold, with `own` of its sales left out.

        A sale is like it. One of its words names many sales. Its words are usual in its
        department, and none is absent there. Also returns whether any word names a thing at all.
        """
        count = len(match.listings)
        words, columns = self._words(match.listings.column("title"))
        if not len(rows := words.rows):
            return np.zeros(count), np.full(count, False)

        def others(sales: NDArray) -> NDArray[np.float64]:
            return np.where(columns >= 0, sales - own, 0).clip(min=0) * self._scale

        keys = label_keys(match.listings.column("category"), DEPARTMENT_DEPTH)
        departments = self._departments.get_indexer(pd.Index(keys))[rows]
        here = others(self._department_uses[columns, departments])
        sizes = self._department_sizes[departments] * self._scale + DEPARTMENT_PRIOR
        usualness = here / sizes / USUAL_SHARE
        np.maximum.at(named := np.zeros(count), rows, others(self._sales_named[columns]))
        lengths = words.counts(count).clip(min=1)
        by_words = USUAL_WEIGHT * np.bincount(rows, np.log1p(usualness), count)
        by_words += ABSENT_WEIGHT * (np.bincount(rows, here == 0, count) > 0)
        support = LIKENESS_WEIGHT * match.near.likeness.max(axis=1) + NAMED_WEIGHT * np.log1p(named)
        support += by_words / np.sqrt(lengths)
        is_first, is_last = np.diff(rows, prepend=-1) != 0, np.diff(rows, append=-1) != 0
        is_odd = is_last & (usualness < 1) & (lengths[rows] <= SHORT_TITLE)
        is_odd |= is_first & (others(self._uses[columns]) == 0) & (lengths[rows] < LONG_TITLE)
        is_doubtful = (np.bincount(rows, is_odd, count) > 0) & (named < MANY_SALES)
        return np.where(is_doubtful, support / 2, support), named > 0

    def _words(self, titles: pd.Series) -> tuple[Tokens, NDArray[np.intp]]:
        """The titles' words in order, less numbers and single letters, and each one's column."""
        plain = PlainWords.of(titles)
        is_word = np.array([len(s) > 1 and s[0].isalpha() for s in plain.stems], dtype=bool)
        words = plain.tokens().where(is_word[plain.codes])
        return words, self._past.index.words.columns(words.keys)
