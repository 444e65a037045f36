"""The sparse products that pricing spends its time in.

Numba is several times as fast at them, but takes 170 MB and half a second to start. So only
training and long files use it, and a server that prices one listing at a time never loads it.
"""

import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

try:
    from sparse_dot_topn import sp_matmul_topn
except ImportError:  # It has no wheels for Linux on Arm, and on some machines it lacks OpenMP.
    sp_matmul_topn = None

Floats = NDArray[np.float32]
ByteWeights = tuple[NDArray[np.int8], Floats]
"""A row of whole numbers for each feature, and the scale of each row."""

ROWS_WORTH_COMPILING = 6000
# Once Numba is loaded, it serves all but a form, whose answer must never wait for the compiler.
_ROWS_OF_A_FORM = 200


class ColumnBlock(NamedTuple):
    """Some columns of a wide matrix, from `first` on: `matrix`, with each row times its factor."""

    first: int
    matrix: sparse.csr_array
    factors: Floats

    @property
    def columns(self) -> slice:
        return slice(self.first, self.first + self.matrix.shape[1])


def is_compiled_for(rows: int) -> bool:
    """Whether to use Numba on so many rows."""
    is_loaded = "mercari_core.pricer.compiled" in sys.modules
    return rows >= (_ROWS_OF_A_FORM if is_loaded else ROWS_WORTH_COMPILING)


def top_columns(
    left: sparse.csr_array, right: sparse.csr_array, count: int, least: float, any_ties: bool
) -> NDArray[np.int32]:
    """Where each row of `left @ right` has its `count` largest entries over `least`, then -1.

    Unless `any_ties` will do, the library chooses among equal entries.
    """
    rows = left.shape[0]
    columns = np.full((rows, count), -1, np.int32)
    if sp_matmul_topn is None or (any_ties and is_compiled_for(rows)):
        from mercari_core.pricer.compiled_products import keep_largest

        _check(left.shape[1] == right.shape[0])
        room = [np.zeros(right.shape[1] + 1, kind) for kind in (np.float32, np.int32, np.float32)]
        keep_largest(_arrays(left), _arrays(right), np.float32(least), columns, tuple(room))
        return columns
    # The library copies its arguments on every call, so it is given only the terms in use.
    terms, left = _without_empty_columns(left)
    pair = map(sparse.csr_matrix, (left, right[terms]))
    found = sp_matmul_topn(*pair, count, least, sort=True)
    columns[np.arange(count) < np.diff(found.indptr)[:, None]] = found.indices
    return columns


def products_at(left: sparse.csr_array, right: sparse.csr_array, pairs: NDArray) -> Floats:
    """`left[i] @ right[pairs[i, j]]` for each pair, and 0 for the -1s that end a row of them."""
    is_pair, products = pairs >= 0, np.zeros(pairs.shape, np.float32)
    if is_compiled_for(len(pairs)):
        from mercari_core.pricer.compiled_products import multiply_pairs

        _check(left.shape[1] == right.shape[1] and right.has_canonical_format)
        _check(pairs.max() < right.shape[0])
        # A product has no more entries than its left row, and one is written before it is judged.
        room = left.nnz * pairs.shape[1] + 1
        starts, columns = np.zeros(is_pair.sum() + 1, np.int32), np.empty(room, np.int32)
        values, row = np.empty(room, np.float32), np.zeros(left.shape[1], np.float32)
        multiply_pairs(_arrays(left), _arrays(right), row, pairs, (starts, columns, values))
        shared = sparse.csr_array((values, columns, starts), (len(starts) - 1, len(row)))
    else:
        shared = right[pairs[is_pair]] * left[is_pair.nonzero()[0]]
    # Saved trees split on a likeness's last bit, so it must be added up in just this way.
    products[is_pair] = shared.sum(axis=1)
    return products


def times_each(blocks: list[ColumnBlock], layers: list[ByteWeights]) -> list[Floats]:
    """The matrix that these blocks are part of, times each layer's weights."""
    rows, end = len(blocks[0].factors), blocks[-1].columns.stop
    _check(all(len(weights) == len(scales) >= end for weights, scales in layers))
    if is_compiled_for(rows):
        from mercari_core.pricer.compiled_products import LANES, add_times_bytes

        products = [np.zeros((rows, weights.shape[1]), np.float32) for weights, _ in layers]
        for (weights, scales), product in zip(layers, products, strict=True):
            _check(weights.shape[1] % LANES == 0 and weights.dtype == np.int8)
            for block in blocks:
                part = np.ascontiguousarray(weights[block.columns]), scales[block.columns]
                add_times_bytes(_arrays(block.matrix), block.factors, *part, product)
        return products
    used, compact = _without_empty_columns(joined(blocks))
    values, products = compact.data, []
    for weights, scales in layers:
        compact.data = values * scales.take(used).take(compact.indices)
        products.append(compact @ weights.take(used, axis=0).astype(np.float32))
    return products


def times(blocks: list[ColumnBlock], vector: Floats) -> Floats:
    """The matrix that these blocks are part of, times a vector."""
    return np.sum([each.matrix @ vector[each.columns] * each.factors for each in blocks], axis=0)


def joined(blocks: list[ColumnBlock]) -> sparse.csr_array:
    """One matrix, up to the last block's end. `sparse.hstack` is slow to start on few rows."""
    numbers = np.arange(len(blocks[0].factors))
    rows = [numbers.repeat(np.diff(block.matrix.indptr)) for block in blocks]
    values = [
        block.matrix.data * block.factors[its] for block, its in zip(blocks, rows, strict=True)
    ]
    columns = np.concatenate([block.matrix.indices + block.first for block in blocks])
    order = np.concatenate(rows).argsort(kind="stable")
    starts = sum(block.matrix.indptr for block in blocks)
    parts = np.concatenate(values)[order], columns[order], starts
    return sparse.csr_array(parts, shape=(len(numbers), blocks[-1].columns.stop))


def _without_empty_columns(matrix: sparse.csr_array) -> tuple[NDArray, sparse.csr_array]:
    """The columns in use, and the matrix of those alone."""
    used, renumbered = np.unique(matrix.indices, return_inverse=True)
    parts = matrix.data, renumbered.astype(np.int32), matrix.indptr
    return used, sparse.csr_array(parts, shape=(matrix.shape[0], len(used)))


def _check(fits: bool) -> None:
    """Compiled loops check no bounds, and the matrices may come from a damaged file."""
    if not fits:
        raise ValueError("The matrices do not fit each other.")


def _arrays(matrix: sparse.csr_array) -> tuple[NDArray, NDArray, Floats]:
    return matrix.indptr, matrix.indices, matrix.data
