"""The training listings whose titles are most like a given one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from mercari_core.features.tokens import WORDS_WITHOUT_SYMBOLS, Tokens, label_keys, word_tokens
from mercari_core.listings import Listings
from mercari_core.pricer.vocabulary import Vocabulary
from mercari_core.runtime.threads import in_threads, thread_count

NEIGHBOURS = 20
MIN_LIKENESS = 0.12
# A word lists only the titles that it weighs most in, so a search costs the same at any size.
MAX_TITLES_A_WORD = 600
# Those lists understate some likenesses, so this many more titles are fetched and measured in full.
SPARE_TITLES = 12
# How much of the likeness comes from sharing the words within the same category.
CATEGORY_SHARE = 0.1


class Neighbours(NamedTuple):
    """A row for each listing, most alike first, padded with position -1 and likeness 0."""

    positions: NDArray[np.int32]
    likeness: NDArray[np.float32]  # Cosine similarity, from 0 to 1.


def _terms(listings: Listings) -> tuple[Tokens, Tokens]:
    title, brand = (
        word_tokens(listings.column(role), None, WORDS_WITHOUT_SYMBOLS)
        for role in ("title", "brand")
    )
    words = (title + brand).distinct()
    return words, words.crossed(label_keys(listings.column("category")))


@dataclass
class TitleIndex:
    """An inverted index over the words of title and brand, alone and within their category."""

    words: Vocabulary
    category_words: Vocabulary
    terms_of_title: sparse.csr_array
    titles_of_term: sparse.csr_array

    @classmethod
    def build(cls, listings: Listings) -> TitleIndex:
        """Index every listing."""
        chunks = listings.chunks()
        terms = list(in_threads(_terms, chunks))
        words, crossed = (
            Vocabulary.count(part, len(listings), 1) for part in zip(*terms, strict=True)
        )
        index = cls(words, crossed, *[sparse.csr_array((0, 0))] * 2)
        vectors = [
            index._vectors(*found, len(chunk)) for found, chunk in zip(terms, chunks, strict=True)
        ]
        index.terms_of_title = sparse.vstack(vectors, format="csr")
        index.titles_of_term = _heaviest(index.terms_of_title.T.tocsr())
        return index

    def search(
        self, listings: Listings, count: int = NEIGHBOURS, *, by_category: bool = True
    ) -> Neighbours:
        """The nearest training listings to each of these."""
        queries = self._vectors(*_terms(listings), len(listings))
        if not by_category:
            queries.data *= (queries.indices < len(self.words)) / np.float32(1 - CATEGORY_SHARE)
            queries.eliminate_zeros()
        found = self._candidates(queries, count + SPARE_TITLES)
        is_filled = np.arange(count + SPARE_TITLES) < np.diff(found.indptr)[:, None]
        positions = np.full(is_filled.shape, -1, dtype=np.int32)
        likeness = np.zeros(is_filled.shape, dtype=np.float32)
        shared = self.terms_of_title[found.indices] * queries[is_filled.nonzero()[0]]
        positions[is_filled], likeness[is_filled] = found.indices, shared.sum(axis=1).clip(max=1)
        order = np.argsort(-likeness, axis=1, kind="stable")[:, :count]
        return Neighbours(*(np.take_along_axis(each, order, 1) for each in (positions, likeness)))

    def _candidates(self, queries: sparse.csr_array, count: int) -> sparse.csr_matrix:
        rows = queries.shape[0]
        # The library holds the interpreter lock, so a large search brings its own threads.
        threads = thread_count() if rows > 500 else 1
        # It also copies the index's arrays on every call, so it is given only the terms in use.
        terms, renumbered = np.unique(queries.indices, return_inverse=True)
        left = sparse.csr_matrix((queries.data, renumbered, queries.indptr), (rows, len(terms)))
        right = sparse.csr_matrix(self.titles_of_term[terms])
        return sp_matmul_topn(left, right, count, MIN_LIKENESS, sort=True, n_threads=threads)

    def _vectors(self, words: Tokens, crossed: Tokens, row_count: int) -> sparse.csr_array:
        # A word that no title has counts as the rarest, so "xyzzy nike" is not just "nike".
        columns = self.words.columns(words.keys)
        weights = np.append(self.words.weights, self.words.weights.max(initial=1))[columns]
        units = (
            weights / np.sqrt(np.bincount(words.rows, np.square(weights), row_count))[words.rows]
        )
        within = self.category_words.columns(crossed.keys)
        terms = np.concatenate([columns, np.where(within < 0, -1, within + len(self.words))])
        values = np.outer(np.sqrt([1 - CATEGORY_SHARE, CATEGORY_SHARE]), units).ravel()
        rows, is_known = np.tile(words.rows, 2), terms >= 0
        return sparse.csr_array(
            (
                values[is_known].astype(np.float32),
                (rows[is_known], terms[is_known].astype(np.int32)),
            ),
            shape=(row_count, len(self.words) + len(self.category_words)),
        )


def _heaviest(titles_of_term: sparse.csr_array) -> sparse.csr_array:
    starts = titles_of_term.indptr
    for term in np.flatnonzero(np.diff(starts) > MAX_TITLES_A_WORD):
        weights = titles_of_term.data[starts[term] : starts[term + 1]]
        weights[np.argsort(-weights, kind="stable")[MAX_TITLES_A_WORD:]] = 0
    titles_of_term.eliminate_zeros()
    return titles_of_term
