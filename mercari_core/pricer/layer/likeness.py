"""Title similarities within each neighbourhood: an item, followed by its nearest sales."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.tokens import Tokens, character_tokens
from mercari_core.pricer.vocabulary import Vocabulary

Floats = NDArray[np.float32]


class TitleWords(NamedTuple):
    """Titles as unit vectors, with the market's word weights."""

    words: Tokens
    weights: Floats
    titles: int

    def matrix(self, vocabulary: Vocabulary) -> sparse.csr_array:
        """A row for each title, over the vocabulary's words."""
        columns = vocabulary.columns(self.words.keys).astype(np.int32)
        places = self.words.rows[columns >= 0], columns[columns >= 0]
        shape = self.titles, len(vocabulary)
        return sparse.csr_array((self.weights[columns >= 0], places), shape=shape)

    @classmethod
    def of_spelling(cls, titles: pd.Series) -> TitleWords:
        """Character 4-grams in place of words, so that "10179" matches "10179-1"."""
        runs = character_tokens(titles).ngrams(4).distinct()
        return cls(runs, np.ones(len(runs.keys), np.float32), len(titles))

    def own_matrix(self) -> sparse.csr_array:
        """A row for each title, over all of their words."""
        return self.matrix(self.vocabulary())

    def vocabulary(self) -> Vocabulary:
        """All of their words."""
        return Vocabulary.count([self.words], self.titles, 1)


ReadTitles = Callable[[pd.Series], TitleWords]


class Likeness(NamedTuple):
    """Similarities from 0 to 1. All but the last are one square matrix for each neighbourhood."""

    overall: Floats
    # By TF-IDF fitted on the neighbourhood, so the words that were searched for weigh little.
    local: Floats
    spelling: Floats | None  # The same on character 4-grams.
    # The weighted share of the item's words that each title contains.
    covered: Floats

    @classmethod
    def of(
        cls, words: sparse.csr_array, spellings: sparse.csr_array | None, members: NDArray[np.intp]
    ) -> Likeness:
        """Given each neighbourhood's rows of those matrices, padded with -1."""
        shared = _Shared(words, members)
        overall = shared.dense(shared.weights)
        covered = ((overall > 0) * overall[:, :1] ** 2).sum(axis=2).clip(max=1)
        spelling = None if spellings is None else _Shared(spellings, members).local_cosines()
        return cls(_cosines(overall), shared.local_cosines(), spelling, covered)


class _Shared:
    """The terms of each neighbourhood. Only those that two members share get a column."""

    def __init__(self, titles: sparse.csr_array, members: NDArray[np.intp]) -> None:
        self._shape, self._sales = members.shape, (members[:, 1:] >= 0).sum(axis=1)
        slots = np.flatnonzero(members.ravel() >= 0)
        taken = titles[members.ravel()[slots]]
        self.weights, self._slots = taken.data, np.repeat(slots, np.diff(taken.indptr))
        self._groups = self._slots // members.shape[1]
        terms = self._groups * titles.shape[1] + taken.indices
        distinct, term_of, uses = np.unique(terms, return_inverse=True, return_counts=True)
        group_of, is_shared = distinct // max(titles.shape[1], 1), uses > 1
        widths = np.bincount(group_of[is_shared], minlength=len(members))
        columns = is_shared.cumsum() - 1 - (widths.cumsum() - widths)[group_of]
        self._uses, self._columns, self._width = (
            uses[term_of],
            columns[term_of],
            widths.max(initial=0),
        )

    def dense(self, values: NDArray[np.floating]) -> Floats:
        count, size = self._shape
        dense, kept = np.zeros((count * size, self._width), np.float32), self._uses > 1
        dense[self._slots[kept], self._columns[kept]] = values[kept]
        return dense.reshape(count, size, self._width)

    def local_cosines(self) -> Floats:
        idf = np.log((2 + self._sales[self._groups]) / (1 + self._uses)) + 1
        squares = np.bincount(self._slots, idf**2, np.prod(self._shape)).reshape(self._shape)
        # Give the item at least the sales' mean norm, or a short title's words would weigh too
        # much.
        usual = squares[:, 1:].sum(axis=1) / np.maximum(self._sales, 1)
        squares[:, 0] = np.maximum(squares[:, 0], usual)
        return _cosines(self.dense(idf / np.sqrt(squares.ravel()[self._slots])))


def _cosines(vectors: Floats) -> Floats:
    cosines, diagonal = np.minimum(vectors @ vectors.swapaxes(1, 2), 1), np.arange(vectors.shape[1])
    cosines[:, diagonal, diagonal] = 1
    return cosines
