"""Ridge regression with its penalty chosen out of fold. It carries data too small for networks."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from mercari_core.models.default.net import Floats
from mercari_core.threads import in_threads

PENALTIES = (100, 30, 10, 4, 1.5, 0.5)


def fit_ridge(
    matrix: sparse.csr_array, target: Floats, folds: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """Weights fitted on every row, and each row's estimate from the folds that left it out."""
    fold_count = folds.max() + 1
    weights = [np.zeros(matrix.shape[1], dtype=np.float32)] * fold_count
    best_error, best_penalty, best = np.inf, float(PENALTIES[0]), np.zeros_like(target)
    # Each solution starts from the last, and the walk ends once the error rises.
    for penalty in PENALTIES:
        jobs = [(folds != fold, penalty, weights[fold]) for fold in range(fold_count)]
        weights = list(in_threads(lambda job: _solve(matrix, target, *job), jobs))
        held_out = (matrix @ np.column_stack(weights))[np.arange(len(folds)), folds]
        error = np.square(held_out - target).mean()
        if error >= best_error:
            break
        best_error, best_penalty, best = error, penalty, held_out
    return _solve(matrix, target, folds >= 0, best_penalty, weights[0]), best


def _solve(
    matrix: sparse.csr_array,
    target: Floats,
    is_fitted: NDArray[np.bool_],
    penalty: float,
    start: Floats,
) -> Floats:
    transposed = matrix.T
    normal = LinearOperator(
        (len(start), len(start)),
        lambda weights: transposed @ (matrix @ weights * is_fitted) + penalty * weights,
        dtype=np.float32,
    )
    return cg(normal, transposed @ (target * is_fitted), start, rtol=2e-3, maxiter=40)[0]
