"""Sparse products that pay for Numba's memory and start-up once rows are many.

They are exact: each number is, to the last bit, what few rows would get.
"""

import numpy as np
from numpy import float32, int32, uint64
from numpy.typing import NDArray

from mercari_core.pricer.compiled import (
    LANES,
    compiled_exactly,
    load_lanes,
    plus_scaled,
    prefetch,
    store_lanes,
)

Floats = NDArray[np.float32]
_ENTRIES_AHEAD, _KEYS_AHEAD = 32, 12
_MOST_BISECTIONS, _SPARE = 20, 16


@compiled_exactly
def add_times_bytes(
    matrix: tuple, factors: Floats, weights: NDArray[np.int8], scales: Floats, sums: Floats
) -> None:
    """`sums += (matrix * factors[:, None] * scales) @ weights`, for a matrix in CSR form."""
    starts, columns, values = matrix
    width = weights.shape[1]
    for i in range(len(sums)):
        for lane in range(0, width, LANES):
            total = load_lanes(sums, i * width + lane)
            for entry in range(starts[i], starts[i + 1]):
                coming = columns[uint64(min(entry + _ENTRIES_AHEAD, len(columns) - 1))]
                prefetch(weights, coming * width + lane)
                prefetch(scales, coming)
                column = columns[uint64(entry)]
                value = values[uint64(entry)] * factors[i] * scales[uint64(column)]
                total = plus_scaled(total, value, load_lanes(weights, column * width + lane))
            store_lanes(sums, i * width + lane, total)


@compiled_exactly
def keep_largest(left: tuple, right: tuple, least: float32, columns: NDArray, room: tuple) -> None:
    """Fill each row of `columns` with where `left @ right` is largest, in order.

    Both are in CSR form. The `room` to work in is three rows of zeros, each one longer than the
    product's. Counting has no branch to mispredict, which makes it quicker than keeping a heap.
    """
    term_starts, terms, weights = left
    starts, their_columns, their_values = right
    sums, places, values = room
    count = columns.shape[1]
    for i in range(len(columns)):
        for entry in range(term_starts[i], term_starts[i + 1]):
            term, weight = terms[entry], weights[entry]
            for k in range(uint64(starts[term]), uint64(starts[term + 1])):
                sums[uint64(their_columns[k])] += weight * their_values[k]
        found = 0
        for entry in range(term_starts[i], term_starts[i + 1]):
            for k in range(uint64(starts[terms[entry]]), uint64(starts[terms[entry] + 1])):
                column = uint64(their_columns[k])
                value, sums[column] = sums[column], 0
                places[uint64(found)], values[uint64(found)] = column, value
                found += value > least
        # Bisect for a bar that few more than `count` pass. Cosines are at most 1.
        bar, top, passing = least, float32(1), int32(found)
        for _ in range(_MOST_BISECTIONS):
            if passing <= count + _SPARE:
                break
            middle, over = (bar + top) / float32(2), int32(0)
            for k in range(found):
                over = int32(over + int32(values[k] > middle))
            if over >= count:
                bar, passing = middle, over
            else:
                top = middle
        kept = 0
        for k in range(found):
            value = values[k]
            places[uint64(kept)], values[uint64(kept)] = places[k], value
            kept += value > bar
        for k in range(kept):
            value, rank = values[k], int32(0)
            for j in range(kept):
                rank = int32(rank + int32((values[j] > value) | ((values[j] == value) & (j < k))))
            if rank < count:
                columns[i, rank] = places[k]


@compiled_exactly
def multiply_pairs(left: tuple, right: tuple, row: Floats, pairs: NDArray, out: tuple) -> None:
    """Write `left[i] * right[j]`, for each `j` in `pairs[i]` up to a -1, as a row of `out`.

    All are in CSR form, and `row` is a row of zeros to work in.
    """
    left_starts, left_columns, left_values = left
    starts, columns, values = right
    new_starts, new_columns, new_values = out
    filled = done = 0
    for i in range(len(pairs)):
        for j in pairs[i]:
            prefetch(columns, starts[j])
            prefetch(values, starts[j])
        for entry in range(left_starts[i], left_starts[i + 1]):
            row[left_columns[entry]] = left_values[entry]
        for j in pairs[i]:
            if j < 0:
                break
            for k in range(uint64(starts[j]), uint64(starts[j + 1])):
                product = values[k] * row[uint64(columns[k])]
                new_columns[uint64(filled)], new_values[uint64(filled)] = columns[k], product
                filled += product != 0
            done += 1
            new_starts[done] = filled
        for entry in range(left_starts[i], left_starts[i + 1]):
            row[left_columns[entry]] = 0


@compiled_exactly
def look_up(tokens: tuple, vocabulary: tuple, shift: int, matrix: tuple, squares: NDArray) -> None:
    """Write the known tokens' weights in CSR form, but with each row's count for its end.

    A vocabulary is its sorted keys, their weights, and where each value of `key >> shift` starts.
    """
    rows, keys = tokens
    known, weights, starts = vocabulary
    counts, columns, values = matrix
    filled, last = 0, uint64(len(starts) - 2)
    for i in range(len(keys)):
        prefetch(starts, keys[min(i + 2 * _KEYS_AHEAD, len(keys) - 1)] >> uint64(shift))
        coming = starts[min(keys[min(i + _KEYS_AHEAD, len(keys) - 1)] >> uint64(shift), last)]
        prefetch(known, coming)
        prefetch(weights, coming)
        bucket = min(keys[i] >> uint64(shift), last)
        for column in range(uint64(starts[bucket]), uint64(starts[bucket + uint64(1)])):
            if known[column] == keys[i]:
                columns[uint64(filled)], values[uint64(filled)] = column, weights[column]
                counts[uint64(rows[i] + 1)] += 1
                squares[uint64(rows[i])] += weights[column] * weights[column]
                filled += 1
                break
