"""Boosted trees. The three gradient boosters stop when validation rows stop gaining."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count
from numpy.typing import NDArray

from mercari_core.models.entry import OnLoss
from mercari_core.runtime.optional import boosting_threads, load_lightgbm
from mercari_core.stats.splits import Split

MOST_ROUNDS, PATIENCE = 2000, 30
REPORTED_POINTS = 25

Rows = tuple[pd.DataFrame, NDArray]
Curves = tuple[list[float], list[float]]


def adaboost(random_state: int, max_depth: int, **settings: Any) -> Any:
    """AdaBoost.R2, with trees deep enough for a regression."""
    from sklearn.ensemble import AdaBoostRegressor
    from sklearn.tree import DecisionTreeRegressor

    tree = DecisionTreeRegressor(max_depth=max_depth, min_samples_leaf=0.005, max_features=0.3)
    return AdaBoostRegressor(tree, loss="exponential", random_state=random_state, **settings)


class Booster(ABC):
    """What the three libraries share. Each fits `model` and returns its two loss curves."""

    model: Any

    def __init__(self, random_state: int, **settings: Any) -> None:
        self.settings = {"random_state": random_state, **settings}

    def fit(self, table: pd.DataFrame, target: NDArray, split: Split, on_loss: OnLoss) -> Booster:
        train, validation = ((table.iloc[rows], target[rows]) for rows in split)
        train_curve, validation_curve = self._boost(train, validation)
        rounds = np.linspace(0, len(train_curve) - 1, REPORTED_POINTS).astype(int)
        for place in np.unique([*rounds, np.argmin(validation_curve)]).tolist():
            on_loss(place + 1, float(train_curve[place]), float(validation_curve[place]))
        return self

    def predict(self, table: pd.DataFrame) -> NDArray[np.float64]:
        return self.model.predict(table)

    @abstractmethod
    def _boost(self, train: Rows, validation: Rows) -> Curves: ...


class LightGbm(Booster):
    def _boost(self, train: Rows, validation: Rows) -> Curves:
        lightgbm = load_lightgbm()
        fixed = {"metric": "rmse", "verbose": -1, "deterministic": True, "force_col_wise": True}
        fixed["num_threads"] = boosting_threads()
        # The library's 20 rows a leaf would leave a seller's short history without one split.
        leaves = {"min_child_samples": int(np.clip(len(train[1]) // 20, 2, 20))}
        rows, history = lightgbm.Dataset(*train), {}  # type: Any, Any
        self.model = lightgbm.train(
            fixed | leaves | self.settings,
            rows,
            MOST_ROUNDS,
            valid_sets=[rows, rows.create_valid(*validation)],
            valid_names=["train", "validation"],
            callbacks=[
                lightgbm.early_stopping(PATIENCE, verbose=False),
                lightgbm.record_evaluation(history),
            ],
        )
        return history["train"]["rmse"], history["validation"]["rmse"]

    def predict(self, table: pd.DataFrame) -> NDArray[np.float64]:
        return self.model.predict(table, num_threads=boosting_threads())


class XgBoost(Booster):
    def _boost(self, train: Rows, validation: Rows) -> Curves:
        from xgboost import XGBRegressor

        self.model = XGBRegressor(
            n_estimators=MOST_ROUNDS,
            early_stopping_rounds=PATIENCE,
            n_jobs=boosting_threads() or None,
            **self.settings,
        )
        self.model.fit(*train, eval_set=[train, validation], verbose=False)
        history = self.model.evals_result()
        return history["validation_0"]["rmse"], history["validation_1"]["rmse"]


class CatBoost(Booster):
    def _boost(self, train: Rows, validation: Rows) -> Curves:
        from catboost import CatBoostRegressor

        self.model = CatBoostRegressor(
            iterations=MOST_ROUNDS,
            early_stopping_rounds=PATIENCE,
            cat_features=list(train[0].select_dtypes("category")),
            max_ctr_complexity=1,
            border_count=64,
            thread_count=cpu_count(),
            allow_const_label=True,
            allow_writing_files=False,
            silent=True,
            **self.settings,
        )
        history = self.model.fit(*train, eval_set=validation).get_evals_result()
        return history["learn"]["RMSE"], history["validation"]["RMSE"]
