"""Ridge regression with penalties chosen out of fold. It carries data too small for networks."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from mercari_core.pricer.quick.sparse_net import Floats
from mercari_core.runtime.threads import in_threads

# For text and for labels. Where the text is mostly noise, the two end up far apart.
START_PENALTIES = (9.0, 3.0)
STEP = 3.0
MAX_STEPS = 4
# The search uses only as many folds as hold about this many rows.
SEARCH_ROWS = 2000


def fit_ridge(
    matrix: sparse.csr_array, is_label: NDArray[np.bool_], target: Floats, folds: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """Weights fitted on every row, and a row of weights for each fold, fitted without it."""
    fold_count = folds.max() + 1
    weights = np.zeros((fold_count, matrix.shape[1]), dtype=np.float32)

    def fit(penalties: NDArray, fold: int) -> Floats:
        each = penalties[is_label.astype(int)].astype(np.float32)
        return _solve(matrix, target, folds != fold, each, weights[fold % fold_count])

    def held_out_error(penalties: NDArray, count: int) -> float:
        # Each solution starts from the one before.
        weights[:count] = list(in_threads(partial(fit, penalties), range(count)))
        rows = np.flatnonzero(folds < count)
        estimates = (matrix @ weights[:count].T)[rows, folds[rows]]
        return float(np.square(estimates - target[rows]).mean())

    searched = int(np.clip(np.ceil(fold_count * SEARCH_ROWS / len(folds)), 2, fold_count))
    penalties = np.array(START_PENALTIES)
    best = held_out_error(penalties, searched)
    for factors in [(STEP, 1), (1 / STEP, 1), (1, STEP), (1, 1 / STEP)]:
        for _ in range(MAX_STEPS):
            error = held_out_error(penalties * factors, searched)
            if error > 0.999 * best:
                break
            best, penalties = error, penalties * factors
    held_out_error(penalties, fold_count)
    return fit(penalties, fold_count), weights


def _solve(
    matrix: sparse.csr_array,
    target: Floats,
    is_fitted: NDArray[np.bool_],
    penalties: Floats,
    start: Floats,
) -> Floats:
    transposed = matrix.T
    normal = LinearOperator(
        (len(start), len(start)),
        lambda weights: transposed @ (matrix @ weights * is_fitted) + penalties * weights,
        dtype=np.float32,
    )
    return cg(normal, transposed @ (target * is_fitted), start, rtol=4e-3, maxiter=30)[0]
