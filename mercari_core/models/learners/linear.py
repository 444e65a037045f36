"""L2 linear models whose penalty follows the data: noisy targets need far more than prices do."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.metrics import mean_squared_error

from mercari_core.models.entry import OnLoss
from mercari_core.stats.splits import Split

PENALTIES = (27.0, 9.0, 3.0, 1.0)
SGD_EPOCHS = 20


class ValidatedRidge:
    """Ridge regression. With no `alpha` given, validation rows choose it, and then rejoin."""

    def __init__(self, random_state: int, alpha: float | None = None, **settings: Any) -> None:
        self.seed, self.alpha, self.settings = random_state, alpha, settings

    def fit(
        self, matrix: sparse.csr_matrix, target: NDArray, split: Split, on_loss: OnLoss
    ) -> ValidatedRidge:
        self.mean = target.mean()
        centred = target - self.mean

        def validation_error(alpha: float) -> float:
            model = self._regressor(alpha, len(split.train))
            model.fit(matrix[split.train], centred[split.train])
            return mean_squared_error(centred[split.test], model.predict(matrix[split.test]))

        alpha = min(PENALTIES, key=validation_error) if self.alpha is None else self.alpha
        self.model = self._regressor(alpha, len(target)).fit(matrix, centred)
        return self

    def predict(self, matrix: sparse.csr_matrix) -> NDArray[np.float64]:
        return self.model.predict(matrix) + self.mean

    def _regressor(self, alpha: float, rows: int) -> Any:
        return Ridge(alpha, solver="sparse_cg", tol=1e-3, **self.settings)


class ValidatedSgd(ValidatedRidge):
    """The same loss, minimised by stochastic gradient descent."""

    def _regressor(self, alpha: float, rows: int) -> Any:
        # SGD averages the loss over rows where Ridge sums it.
        settings = {"eta0": 0.2, "max_iter": SGD_EPOCHS, "tol": None} | self.settings
        return SGDRegressor(alpha=alpha / rows, random_state=self.seed, **settings)
