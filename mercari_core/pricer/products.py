"""The sparse products that pricing spends its time in.

Numba is several times as fast at them, but takes 170 MB and half a second to start. So only
training and long files use it, and a server that prices one listing at a time never loads it.
"""

import sys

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
        sums, values = np.zeros(right.shape[1], np.float32), np.zeros(columns.shape, np.float32)
        keep_largest(_arrays(left), _arrays(right), sums, np.float32(least), columns, values)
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
    products[is_pair] = shared.sum(axis=1)
    return products


def times_each(matrix: sparse.csr_array, layers: list[ByteWeights]) -> list[Floats]:
    """`matrix @ weights`, for each layer's weights."""
    _check(all(len(weights) == len(scales) == matrix.shape[1] for weights, scales in layers))
    rows = matrix.shape[0]
    # The two ways round differently, so here the choice must not depend on what is loaded.
    if rows >= ROWS_WORTH_COMPILING:
        from mercari_core.pricer.compiled_products import LANES, times_bytes

        products = [np.empty((rows, weights.shape[1]), np.float32) for weights, _ in layers]
        for (weights, scales), product in zip(layers, products, strict=True):
            _check(weights.shape[1] % LANES == 0 and weights.dtype == np.int8)
            times_bytes(_arrays(matrix), np.ascontiguousarray(weights), scales, product)
        return products
    used, compact = _without_empty_columns(matrix)
    return [
        compact @ (weights.take(used, axis=0) * scales.take(used)[:, None])
        for weights, scales in layers
    ]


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
