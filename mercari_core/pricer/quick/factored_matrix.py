"""The networks' training matrix, in half the memory of a sparse one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.memory.heap import end_to_end, release_free_memory
from mercari_core.pricer.quick.crossed import CrossedFeatures
from mercari_core.pricer.quick.kernels import Batch, multiply_out
from mercari_core.pricer.quick.listing_tokens import ListingTokens
from mercari_core.pricer.quick.sparse_net import Floats
from mercari_core.runtime.threads import in_threads


@dataclass(frozen=True)
class FactoredMatrix:
    """It stores no values: each is its column's weight times its row's factor for that block."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    column_weights: Floats
    block_ends: NDArray[np.intp]
    factors: Floats

    @classmethod
    def of(cls, features: CrossedFeatures, fields: list[ListingTokens]) -> FactoredMatrix:
        """The rows of `features.transform`. Empties `fields`, to free each chunk once used."""
        waiting = dict(enumerate(fields))
        fields.clear()

        def factor(number: int) -> tuple[sparse.csr_array, Floats]:
            chunk = waiting.pop(number)
            numbers = features.standard_numbers(chunk)
            _, blocks, factors = zip(*dict(features.weighted_blocks(chunk)).values(), strict=True)
            entries = sparse.hstack([sparse.csr_array(numbers), *blocks], format="csr")
            return entries, np.column_stack([numbers, *factors]).astype(np.float32)

        counts, factors = [np.zeros(1, np.int32)], []

        def each_chunks_columns() -> Iterator[NDArray[np.int32]]:
            for entries, its_factors in in_threads(factor, list(waiting)):
                counts.append(np.diff(entries.indptr))
                factors.append(its_factors)
                yield entries.indices
                if len(counts) % 16 == 0:
                    release_free_memory()

        columns = end_to_end(each_chunks_columns(), len(waiting))
        # Each number is a block of its own, and its own factor.
        weights = [np.ones(1, np.float32) for _ in features.number_names]
        weights += [vocabulary.weights for vocabulary in features.vocabularies.values()]
        starts, ends = (
            np.concatenate(counts).cumsum(dtype=np.int64),
            np.cumsum([*map(len, weights)]),
        )
        return cls(starts, columns, np.concatenate(weights), ends, np.concatenate(factors))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.factors), len(self.column_weights)

    def first_columns(self, count: int) -> FactoredMatrix:
        """The blocks that lie within so many columns, sharing this one's memory."""
        return replace(self, column_weights=self.column_weights[:count])

    @property
    def arrays(self) -> tuple[NDArray, ...]:
        """Its fields, for compiled code."""
        return self.starts, self.columns, self.column_weights, self.block_ends, self.factors

    def room_for(self, rows: NDArray[np.intp], size: int) -> Batch:
        """An empty batch that can hold each `size` of these rows in turn."""
        lengths = np.append(self.starts[rows + 1] - self.starts[rows], 0)
        room = np.add.reduceat(lengths, range(0, len(lengths), size)).max()
        return np.zeros(size + 1, np.int32), np.zeros(room, np.int32), np.empty(room, np.float32)

    def whole(self) -> sparse.csr_array:
        """Every row, multiplied out."""
        rows = np.arange(self.shape[0])
        multiply_out(self.arrays, rows, batch := self.room_for(rows, len(rows)))
        return sparse.csr_array(batch[::-1], shape=self.shape)
