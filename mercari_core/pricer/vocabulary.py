"""Keys to matrix columns, weighted by how rare they are."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import length_hint

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.tokens import KEY_BITS, Keys, Tokens, key_index
from mercari_core.listings import CHUNK_ROWS
from mercari_core.memory.heap import end_to_end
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
        count = length_hint(chunks, row_count // CHUNK_ROWS + 1)
        keys = end_to_end((chunk.keys for chunk in chunks), count)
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

    def matrix(self, tokens: Tokens, row_count: int) -> tuple[sparse.csr_array, NDArray]:
        """The weights of the known tokens, which must be in row order, and each row's norm."""
        if is_compiled_for(row_count):
            from mercari_core.pricer.compiled_products import look_up

            counts, room = np.zeros(row_count + 1, np.int32), len(tokens.keys)
            columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
            squares, (starts, shift) = np.zeros(row_count), self._directory
            known = self.keys, self.weights, starts
            look_up((tokens.rows, tokens.keys), known, shift, (counts, columns, values), squares)
        else:
            found = self.columns(tokens.keys)
            rows, columns = tokens.rows[found >= 0], found[found >= 0].astype(np.int32)
            counts = np.bincount(rows + 1, minlength=row_count + 1).astype(np.int32)
            values = self.weights[columns]
            squares = np.bincount(rows, values * values, row_count).astype(float)
        parts = values, columns, counts.cumsum(dtype=np.int32)
        return sparse.csr_array(parts, shape=(row_count, len(self))), np.sqrt(squares)
