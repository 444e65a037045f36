"""The largest entries in each row of a product of sparse matrices."""

import numpy as np
from scipy import sparse

try:
    from sparse_dot_topn import sp_matmul_topn
except ImportError:  # It has no wheels for Linux on Arm, and on some machines it lacks OpenMP.
    sp_matmul_topn = None

# The whole product of this many rows is held at once.
_BLOCK_ROWS = 500


def top_products(
    left: sparse.csr_matrix, right: sparse.csr_matrix, count: int, least: float, threads: int
) -> sparse.csr_matrix:
    """Each row's `count` largest entries of `left @ right` that are over `least`, largest first."""
    if sp_matmul_topn is not None:
        return sp_matmul_topn(left, right, count, least, sort=True, n_threads=threads)
    starts = range(0, max(left.shape[0], 1), _BLOCK_ROWS)
    blocks = [_largest(left[start : start + _BLOCK_ROWS] @ right, count, least) for start in starts]
    values, columns, sizes = map(np.concatenate, zip(*blocks, strict=True))
    ends = np.concatenate([[0], sizes.cumsum()])
    return sparse.csr_matrix((values, columns, ends), (left.shape[0], right.shape[1]))


def _largest(product: sparse.csr_matrix, count: int, least: float) -> tuple[np.ndarray, ...]:
    """The values and columns that are kept, and how many of them each row has."""
    entries = product.tocoo()
    is_over = entries.data > least
    rows, columns, values = entries.row[is_over], entries.col[is_over], entries.data[is_over]
    order = np.lexsort((columns, -values, rows))
    kept = order[np.arange(len(rows)) - np.searchsorted(rows, rows) < count]
    return values[kept], columns[kept], np.bincount(rows[kept], minlength=product.shape[0])
