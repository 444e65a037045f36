"""Keys to matrix columns, weighted by how rare they are."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.tokens import KEY_BITS, Keys, Tokens, key_index
from mercari_core.memory.heap import append_in_place
from mercari_core.pricer.products import is_compiled_for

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

    @cached_property
    def _directory(self) -> tuple[NDArray[np.int32], int]:
        """Where the keys start whose first bits have each value, and how many bits are the rest.

        Keys are spread evenly, so few share their first bits.
        """
        bits = len(self).bit_length() + 1
        shift = int(KEY_BITS) - bits
        firsts = (self.keys >> shift).astype(np.intp) % 2**bits
        return np.bincount(firsts + 1, minlength=2**bits + 1).cumsum(dtype=np.int32), shift

    def columns(self, keys: Keys) -> NDArray[np.intp]:
        """Each key's column, or -1 if it has none."""
        if len(keys) > _FEW_KEYS or not len(self):
            return self._index.get_indexer(pd.Index(keys, copy=False))
        places = self.keys.searchsorted(keys)
        return np.where(self.keys.take(places, mode="clip") == keys, places, -1)

    def matrix(self, tokens: Tokens, row_count: int) -> sparse.csr_array:
        """The weights of the known tokens, which must be in row order."""
        if is_compiled_for(row_count):
            from mercari_core.pricer.compiled_products import look_up

            counts, room = np.zeros(row_count + 1, np.int32), len(tokens.keys)
            columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
            starts, shift = self._directory
            known = self.keys, self.weights, starts
            look_up((tokens.rows, tokens.keys), known, shift, (counts, columns, values))
        else:
            found = self.columns(tokens.keys)
            columns = found[found >= 0].astype(np.int32)
            counts = np.bincount(tokens.rows[found >= 0] + 1, minlength=row_count + 1).astype("i4")
            values = self.weights[columns]
        parts = values, columns, counts.cumsum(dtype=np.int32)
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
