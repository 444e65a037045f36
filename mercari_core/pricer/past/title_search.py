"""The training listings whose titles are most like a given one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.plain_words import PlainWords, titles_by_chunk
from mercari_core.features.tokens import Keys, label_keys
from mercari_core.listings import CHUNK_ROWS, Listings
from mercari_core.pricer.past.query import Query
from mercari_core.pricer.past.word_kinds import WordKinds
from mercari_core.pricer.products import products_at, top_columns
from mercari_core.pricer.vocabulary import Vocabulary
from mercari_core.runtime.threads import in_threads

NEIGHBOURS = 20
MIN_LIKENESS = 0.12
# A word lists only the titles that it weighs most in, so a search costs the same at any size.
# In an index as small as a shop's, the same few words recur, so it takes longer lists.
INDEX_SIZES, TITLES_A_WORD = (20_000, 60_000), (600, 400)
# Those lists understate some likenesses, so this many more titles are fetched and measured in full.
SPARE_TITLES = 12
# Too small to matter, except that the first of many equally alike titles are the ones fetched.
FIRST_ROWS_EDGE = 1e-4
# How much of the likeness comes from sharing the words within the same category.
CATEGORY_SHARE = 0.1
# A word's weight is sqrt(idf × (KL divergence of its categories + this)).
DIVERGENCE_OFFSET = 0.3


class Neighbours(NamedTuple):
    """A row for each listing, most alike first, padded with position -1 and likeness 0."""

    positions: NDArray[np.int32]
    likeness: NDArray[np.float32]  # Cosine similarity, from 0 to 1.


@dataclass
class TitleIndex:
    """An inverted index over the words of title and brand, alone and within their category."""

    words: Vocabulary
    category_words: Vocabulary
    terms_of_title: sparse.csr_array
    titles_of_term: sparse.csr_array
    plain_words: bool = False
    kinds: WordKinds | None = None  # None where the sales have too few categories to tell apart.

    @classmethod
    def build(cls, listings: Listings, titles: list[PlainWords] | None = None) -> TitleIndex:
        """Index every listing. `titles_by_chunk` may be given if it is at hand."""
        count, chunks = len(listings), listings.chunks()
        titles = titles or titles_by_chunk(listings)

        def read(number: int) -> tuple[Query, Keys]:
            chunk = chunks[number]
            return Query.of(chunk, titles[number]), label_keys(chunk.column("category"))

        parts = list(in_threads(read, range(len(chunks))))
        alone, within = [q.words for q, _ in parts], [q.words.crossed(keys) for q, keys in parts]
        words, crossed = (Vocabulary.count(each, count, 1) for each in (alone, within))
        empty = sparse.csr_array((0, 0))
        index = cls(words, crossed, empty, empty, plain_words=True)
        if (codes := listings.column("category").factorize()[0]).max() > 0:
            has_word = sparse.vstack([*in_threads(index.has_word, [q for q, _ in parts])], "csr")
            rows = np.concatenate([each.rows + n * CHUNK_ROWS for n, each in enumerate(titles)])
            in_order = np.concatenate([words.columns(each.keys)[each.codes] for each in titles])
            index.kinds = WordKinds.count(has_word, codes, rows, in_order)
            words.weights = np.sqrt(words.weights * (index.kinds.divergence + DIVERGENCE_OFFSET))
        vectors = in_threads(lambda part: index._vectors(*part), parts)
        index.terms_of_title = sparse.vstack([*vectors], "csr")
        lists = index.terms_of_title.T.tocsr()
        lists.data *= 1 - FIRST_ROWS_EDGE * lists.indices / count
        index.titles_of_term = _heaviest(lists)
        return index

    def read(self, listings: Listings) -> Query:
        """The listings' words, read as the index's were."""
        return Query.of(listings) if self.plain_words else Query.as_written(listings)

    def has_word(self, query: Query) -> sparse.csr_array:
        """A row for each listing, with the strength of each of its known words."""
        columns = self.words.columns(query.words.keys)
        places = query.words.rows[columns >= 0], columns[columns >= 0]
        shape = query.row_count, len(self.words)
        return sparse.csr_array((query.strengths[columns >= 0], places), shape=shape)

    def search(
        self, query: Query, categories: Keys | None = None, count: int = NEIGHBOURS
    ) -> Neighbours:
        """The nearest training listings to each of these, favouring its category if given."""
        queries = self._vectors(query, categories)
        fetched = count + SPARE_TITLES
        positions = top_columns(
            queries, self.titles_of_term, fetched, MIN_LIKENESS, any_ties=self.plain_words
        )
        likeness = products_at(queries, self.terms_of_title, positions).clip(max=1)
        # Titles that are equally alike come in the sales' order, which format 1 left to chance.
        # One key sorts several times as fast as two, and floats over 0 order as their bits do.
        ties = positions if self.plain_words else np.arange(fetched)
        order = (ties - (likeness.view(np.int32).astype(np.int64) << 32)).argsort()[:, :count]
        return Neighbours._make(np.take_along_axis(a, order, 1) for a in (positions, likeness))

    @cached_property
    def _weights(self) -> NDArray[np.float32]:
        """Each word's weight, then that of an unknown one: "xyzzy nike" is not just "nike"."""
        weights = self.words.weights
        # Most words were seen once or twice, so the median is the weight of a rare word.
        unknown = weights.max(initial=1) if self.kinds is None else np.median(weights)
        return np.append(weights, unknown)

    def unit_weights(self, query: Query) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Each word's column, or -1, and its weight in its listing's vector of length 1."""
        rows, terms = query.words.rows, self.words.columns(query.words.keys)
        weights = self._weights[terms] * query.strengths
        return terms, weights / np.sqrt(np.bincount(rows, weights**2, query.row_count))[rows]

    def _vectors(self, query: Query, categories: Keys | None) -> sparse.csr_array:
        rows, (terms, units) = query.words.rows, self.unit_weights(query)
        if categories is None:
            # Scaled up by what the titles keep for their category, so that a copy is still 1.
            values = (units * np.sqrt(1 - CATEGORY_SHARE)).astype(np.float32)
            values *= 1 / np.float64(np.float32(1 - CATEGORY_SHARE))
        else:
            within = self.category_words.columns(query.words.crossed(categories).keys)
            terms = np.concatenate([terms, np.where(within < 0, -1, within + len(self.words))])
            values = np.outer(np.sqrt([1 - CATEGORY_SHARE, CATEGORY_SHARE]), units).ravel()
            rows = np.tile(rows, 2)
        is_known = terms >= 0
        return sparse.csr_array(
            (
                values[is_known].astype(np.float32),
                (rows[is_known], terms[is_known].astype(np.int32)),
            ),
            shape=(query.row_count, len(self.words) + len(self.category_words)),
        )


def _heaviest(titles_of_term: sparse.csr_array) -> sparse.csr_array:
    starts = titles_of_term.indptr
    most = int(np.interp(titles_of_term.shape[1], INDEX_SIZES, TITLES_A_WORD))
    for term in np.flatnonzero(np.diff(starts) > most):
        weights = titles_of_term.data[starts[term] : starts[term + 1]]
        weights[np.argsort(-weights, kind="stable")[most:]] = 0
    titles_of_term.eliminate_zeros()
    return titles_of_term
