"""Keys to matrix columns, weighted by how rare they are."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.tokens import Keys, Tokens, key_index
from mercari_core.runtime.heap import append_in_place

# Up to this many keys, a binary search beats a hash table, which then need never be built.
_FEW_KEYS = 4000


@dataclass
class Vocabulary:
    """The keys seen often enough in training, sorted, each with its inverse document frequency."""

    keys: Keys
    weights: NDArray[np.float32]

    @classmethod
    def count(cls, chunks: Iterable[Tokens], row_count: int, min_count: int) -> Vocabulary:
        """Learn from the tokens of `row_count` rows."""
        keys = np.empty(0, np.uint64)
        for chunk in chunks:
            append_in_place(keys, chunk.keys)
        keys.sort()
        # Most keys are rare, so only those that recur far enough on are counted.
        later = keys[min_count - 1 :]
        is_kept = keys[: len(later)] == later
        is_kept[1:] &= (keys[1:] != keys[:-1])[: len(later[1:])]
        starts = np.flatnonzero(is_kept)
        counts = keys.searchsorted(keys[starts], "right") - starts
        rarity = np.log(np.maximum(row_count / counts, 1)) + 1
        return cls(keys[starts], rarity.astype(np.float32))

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _index(self) -> pd.Index:
        return key_index(self.keys)

    def columns(self, keys: Keys) -> NDArray[np.intp]:
        """Each key's column, or -1 if it has none."""
        if len(keys) > _FEW_KEYS or not len(self):
            return self._index.get_indexer(pd.Index(keys, copy=False))
        places = self.keys.searchsorted(keys)
        return np.where(self.keys.take(places, mode="clip") == keys, places, -1)

    def matrix(self, tokens: Tokens, row_count: int) -> sparse.csr_array:
        """The weights of the known tokens, which must be in row order."""
        columns = self.columns(tokens.keys)
        known = np.flatnonzero(columns >= 0)
        columns = columns.take(known)
        counts = np.bincount(tokens.rows.take(known) + 1, minlength=row_count + 1)
        parts = self.weights.take(columns), columns.astype(np.int32), counts.cumsum(dtype=np.int32)
        return sparse.csr_array(parts, shape=(row_count, len(self)))


def squared_norms(matrix: sparse.csr_array) -> NDArray[np.float64]:
    """The sum of squares of each row."""
    squares = np.zeros(len(matrix.data) + 1)
    np.square(matrix.data, out=squares[:-1])
    # For an empty row, `reduceat` gives the next one's first entry.
    return np.add.reduceat(squares, matrix.indptr[:-1]) * (matrix.indptr[1:] > matrix.indptr[:-1])


def scale_rows(matrix: sparse.csr_array, factors: NDArray[np.floating]) -> sparse.csr_array:
    """Multiply each row by its factor, in place."""
    matrix.data *= np.repeat(factors.astype(np.float32), np.diff(matrix.indptr))
    return matrix
