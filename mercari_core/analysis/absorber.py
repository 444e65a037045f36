"""Take thousands of dummy columns out of a regression without ever storing them densely.

By the Frisch-Waugh-Lovell theorem, a fit on the residuals has the full fit's coefficients and
residuals.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from mercari_core.stats.group_moments import Floats

Codes = NDArray[np.integer]
# A column with less than this share of its squares unexplained is collinear with the others.
TOLERANCE = 1e-9
_SPARSE_ROW = 100


def dense_codes(codes: Codes) -> NDArray[np.int32]:
    """The codes that occur, numbered again from 0 in the same order."""
    return (np.cumsum(np.bincount(codes) > 0, dtype=np.int32) - 1).take(codes)


def dummies(*factors: Codes) -> sparse.csr_array:
    """For each factor in turn, a 0/1 column for each code that occurs."""
    columns, width = np.empty((len(factors[0]), len(factors)), np.int32), 0
    for at, codes in enumerate(map(dense_codes, factors)):
        columns[:, at], width = codes + width, width + codes.max() + 1
    starts = np.arange(0, columns.size + 1, len(factors), dtype=np.int32)
    return sparse.csr_array((np.ones(columns.size), columns.ravel(), starts), (len(columns), width))


def within_gram(products: sparse.csr_array, totals: sparse.csr_array, sizes: Floats) -> Floats:
    """X'X within groups, from X'X and X's `totals`, which has a row for each group."""
    scaled = sparse.diags_array(sizes**-0.5) @ totals
    # A group that spans most columns, such as "no brand", is far quicker as a dense row.
    is_wide = np.diff(scaled.indptr) > _SPARSE_ROW
    wide, narrow = scaled[is_wide].toarray(), scaled[~is_wide]
    gram = (products - narrow.T @ narrow).toarray()
    return linalg.blas.dgemm(-1, wide.T, wide, 1, gram.T, overwrite_c=True).T if len(wide) else gram


def independent_columns(gram: Floats, squares: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The linearly independent columns of X'X, and their upper Cholesky factor.

    `squares` is each column's sum of squares before anything was absorbed. Below its diagonal the
    factor holds arbitrary numbers, which LAPACK never reads. `gram` is overwritten, since a server
    takes longer to allocate a matrix this large than to fill it.
    """
    scale = np.sqrt(np.where(squares > 0, squares, 1))
    gram /= scale
    gram /= scale[:, None]
    if not (np.diagonal(gram) > TOLERANCE).any():
        return np.empty(0, np.intp), np.empty((0, 0))
    factor, order, rank, _ = linalg.lapack.dpstrf(gram.T, TOLERANCE, overwrite_a=True)
    kept = order[:rank] - 1
    return kept, factor[:rank, :rank] * scale[kept]


class Absorber:
    """Least squares on one intercept a group and on sparse columns.

    Either may have a ridge penalty, which makes them random effects.
    """

    def __init__(
        self,
        groups: Codes,
        columns: sparse.csr_array,
        penalty: Floats | None = None,
        group_penalty: float = 0,
    ):
        self._members = dummies(groups)
        self._sizes = np.bincount(self._members.indices).astype(np.float64) + group_penalty
        # The groups' block of X'X is diagonal, so only the other columns need a dense matrix.
        across = columns.T.tocsr()
        products = across @ columns
        gram = within_gram(products, (across @ self._members).T.tocsr(), self._sizes)
        if penalty is not None:
            gram[np.diag_indices_from(gram)] += penalty
        kept, self._factor = independent_columns(gram, products.diagonal())
        self._columns = across[kept].T
        self.dof = float(len(groups) - len(self._sizes) * (not group_penalty) - len(kept))
        if penalty is not None and len(kept):
            # A penalised column uses up less than one degree of freedom.
            spared = linalg.cho_solve((self._factor, False), np.diag(penalty[kept]))
            self.dof += float((spared * spared.T).sum())

    @classmethod
    def of_factors(
        cls, factors: Sequence[Codes], rows: int, numbers: Sequence[sparse.csr_array]
    ) -> "Absorber":
        """The numbers, and one dummy for every level of every factor or with none an intercept."""
        by_size = sorted(factors, key=lambda codes: -np.count_nonzero(np.bincount(codes)))
        largest, *others = by_size or [np.zeros(rows, np.intp)]
        columns = dummies(*others) if others else sparse.csr_array((rows, 0))
        return cls(
            largest, sparse.hstack([columns, *numbers], format="csr") if numbers else columns
        )

    def residuals(self, values: Floats) -> Floats:
        """The residuals of each column of `values`."""
        left = self._within_groups(values)
        if len(self._factor):
            slopes = linalg.cho_solve(
                (self._factor, False), self._columns.T @ left, check_finite=False
            )
            left -= self._within_groups(self._columns @ slopes)
        return left

    def squares(self, values: Floats) -> float:
        """The residual sum of squares, with what any penalty adds."""
        return max(float(values @ self.residuals(values[:, None])[:, 0]), 0)

    def _within_groups(self, values: Floats) -> Floats:
        return values - self._members @ (self._members.T @ values / self._sizes[:, None])
