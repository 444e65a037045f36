"""How alike the titles are within each item's neighbourhood: the item, then its close sales."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.tokens import Tokens
from mercari_core.pricer.vocabulary import Vocabulary

Floats = NDArray[np.float32]


class TitleWords(NamedTuple):
    """Titles as unit vectors, in which a word weighs by how telling the market finds it."""

    words: Tokens
    weights: Floats
    titles: int

    def matrix(self, vocabulary: Vocabulary) -> sparse.csr_array:
        """A row for each title, over the vocabulary's words."""
        columns = vocabulary.columns(self.words.keys).astype(np.int32)
        places = self.words.rows[columns >= 0], columns[columns >= 0]
        shape = self.titles, len(vocabulary)
        return sparse.csr_array((self.weights[columns >= 0], places), shape=shape)

    def vocabulary(self) -> Vocabulary:
        """All of their words."""
        return Vocabulary.count([self.words], self.titles, 1)


ReadTitles = Callable[[pd.Series], TitleWords]


class Likeness(NamedTuple):
    """Cosines from 0 to 1. The first two have a square for each neighbourhood."""

    overall: Floats
    # By TF-IDF fitted on the neighbourhood, so the words that were searched for weigh little.
    local: Floats
    # The share of the item's words that each title has: a short title is met by a longer one.
    covered: Floats

    @classmethod
    def of(cls, titles: sparse.csr_array, members: NDArray[np.intp]) -> Likeness:
        """Given each neighbourhood's rows of `titles`, padded with -1."""
        count, size = members.shape
        slots = np.flatnonzero(members.ravel() >= 0)
        taken = titles[members.ravel()[slots]]
        slots = np.repeat(slots, np.diff(taken.indptr))
        terms = slots // size * titles.shape[1] + taken.indices
        distinct, term_of, uses = np.unique(terms, return_inverse=True, return_counts=True)
        group_of = distinct // max(titles.shape[1], 1)
        rarity = (np.log((1 + (members >= 0).sum(axis=1)[group_of]) / (1 + uses)) + 1)[term_of]
        squares = np.bincount(slots, rarity**2, count * size).reshape(count, size)
        # A typed title is short. At full length its few words would be taken beyond any sale.
        usual = squares[:, 1:].sum(axis=1) / np.maximum((members[:, 1:] >= 0).sum(axis=1), 1)
        squares[:, 0] = np.maximum(squares[:, 0], usual)
        rarity /= np.sqrt(squares.ravel()[slots])

        # Only words that two members share need a column.
        is_shared = uses > 1
        shared_counts = np.bincount(group_of[is_shared], minlength=count)
        columns = is_shared.cumsum() - 1 - (shared_counts.cumsum() - shared_counts)[group_of]
        kept = is_shared[term_of]
        dense = np.zeros((2, count * size, shared_counts.max(initial=0)), np.float32)
        dense[:, slots[kept], columns[term_of[kept]]] = taken.data[kept], rarity[kept]
        dense = dense.reshape(2, count, size, dense.shape[-1])
        cosines = np.minimum(dense @ dense.swapaxes(2, 3), 1)
        cosines[:, :, np.arange(size), np.arange(size)] = 1
        covered = ((dense[0] > 0) * dense[0, :, :1] ** 2).sum(axis=2).clip(max=1)
        return cls(cosines[0], cosines[1], covered)
