"""The sparse layer's inner loops, compiled. Indices are unsigned, which spares a check on each."""

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from mercari_core.pricer.compiled import (
    LANES,
    compiled,
    load_lanes,
    plus_scaled,
    prefetch,
    store_lanes,
    zero_lanes,
)
from mercari_core.pricer.quick.sparse_net import Floats

Batch = tuple[NDArray[np.int32], NDArray[np.int32], Floats]
"""Rows in CSR form: where each starts, then their features and values."""

_ROWS_AHEAD, _ENTRIES_AHEAD = 2, 24
_LINE = 16  # Numbers of four bytes in a cache line.


@compiled
def multiply_out(matrix: tuple, rows: NDArray, batch: Batch) -> None:
    """Write these rows of a `FactoredMatrix` into a batch."""
    starts, features, feature_weights, block_ends, factors = matrix
    new_starts, new_features, new_values = batch
    filled = 0
    for i in range(len(rows)):
        coming = rows[min(i + _ROWS_AHEAD, len(rows) - 1)]
        prefetch(starts, rows[min(i + 2 * _ROWS_AHEAD, len(rows) - 1)])
        prefetch(factors, coming * factors.shape[1])
        prefetch(factors, (coming + 1) * factors.shape[1] - 1)
        for entry in range(starts[coming], starts[coming + 1] + _LINE, _LINE):
            prefetch(features, entry)
        row, block = uint64(rows[i]), 0
        for entry in range(starts[row], starts[rows[i] + 1]):
            feature = features[uint64(entry)]
            if feature >= len(feature_weights):
                break
            while feature >= block_ends[uint64(block)]:
                block += 1
            prefetch(feature_weights, feature)
            new_values[uint64(filled)] = factors[row, uint64(block)]
            new_features[uint64(filled)] = feature
            filled += 1
        new_starts[i + 1] = filled
    for entry in range(filled):
        new_values[entry] *= feature_weights[uint64(new_features[entry])]


@compiled
def add_up(batch: Batch, weights: Floats, sums: Floats) -> None:
    """`sums[:] = batch @ weights`."""
    starts, features, values = batch
    width = weights.shape[1]
    for i in range(len(sums)):
        for lane in range(0, width, LANES):
            total = zero_lanes()
            for entry in range(starts[i], starts[i + 1]):
                coming = features[uint64(min(entry + _ENTRIES_AHEAD, len(features) - 1))]
                # A whole row at once, which memory serves faster than its parts in turn.
                for line in range(0, 0 if lane else width, _LINE):
                    prefetch(weights, coming * width + line)
                its = load_lanes(weights, features[uint64(entry)] * width + lane)
                total = plus_scaled(total, values[uint64(entry)], its)
            store_lanes(sums, i * width + lane, total)


@compiled
def descend(
    batch: Batch, weights: Floats, accumulators: Floats, gradients: Floats, rate: float32
) -> None:
    """An Adagrad step on the weights of the batch's features. It uses up the batch's values."""
    starts, features, values = batch
    width = weights.shape[1]
    for i in range(len(gradients)):
        square = float32(0)
        for unit in range(width):
            square += gradients[i, unit] * gradients[i, unit]
        for entry in range(starts[i], starts[i + 1]):
            prefetch(accumulators, features[uint64(min(entry + _ENTRIES_AHEAD, len(features) - 1))])
            feature, value = uint64(features[uint64(entry)]), values[uint64(entry)]
            accumulators[feature] += value * value * square
            values[uint64(entry)] = -rate * value / np.sqrt(accumulators[feature])
        for lane in range(0, width, LANES):
            gradient = load_lanes(gradients, i * width + lane)
            for entry in range(starts[i], starts[i + 1]):
                coming = features[uint64(min(entry + _ENTRIES_AHEAD, len(features) - 1))]
                prefetch(weights, coming * width + lane)
                prefetch(weights, coming * width + lane + _LINE)
                at = features[uint64(entry)] * width + lane
                moved = plus_scaled(load_lanes(weights, at), values[uint64(entry)], gradient)
                store_lanes(weights, at, moved)
