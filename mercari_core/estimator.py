"""The product's model as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from mercari_core.api import train
from mercari_core.data.options import MAPPABLE, ReadOptions
from mercari_core.data.reader import read_inventory, read_sales
from mercari_core.errors import InputError
from mercari_core.listings import Target
from mercari_core.models.catalog import DEFAULT
from mercari_core.models.methods import check_can_be_saved, chosen_by, fit_method
from mercari_core.selling.stock.inventory import Batch, price_file
from mercari_core.selling.today.terms import Terms

# `y` is the price itself, so no column of X may be taken off it or divide it.
_CHANGING_PRICES = ("discount", "order_discount", "quantity")
# What is known of an item before it sells.
_DESCRIBING = (
    *("title", "description", "brand", "department", "category", "subcategory"),
    *("condition", "shipping", "postage", "date", "site"),
)


class PriceRegressor(RegressorMixin, BaseEstimator):
    """Estimates prices from listings, with a range that holds the price 80% of the time.

    `X` is a frame or a list of dicts, whose columns are recognised as a file's are, or just titles.
    `y` holds prices in money. A price column in `X` is ignored.

    Parameters
    ----------
    method : an entry of the catalog to fit in the built-in model's place, or several to blend.
    with_market : adapt the market's model to the rows, which suits a seller's own few sales.
    columns : the column that plays a role, where it is not recognised: `{"title": "what"}`.
    extras : other columns to learn from, in place of the guessed ones.
    random_state : the seed of a model that is fitted without the market.

    Attributes
    ----------
    model_ : the fitted model, which `save_model`, `suggest` and `predict` take.

    Examples
    --------
    >>> model = PriceRegressor().fit(sales[["title", "brand"]], sales["price"])
    >>> low, high = model.predict_interval([{"title": "Leather boots", "brand": "Frye"}]).T
    """

    def __init__(
        self,
        *,
        method: str | Sequence[str] | None = None,
        with_market: bool = False,
        columns: Mapping[str, str] | None = None,
        extras: Sequence[str] | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.with_market = with_market
        self.columns = columns
        self.extras = extras
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike) -> PriceRegressor:
        """Learn from the rows that have a title and a price above 0."""
        frame, prices = _as_frame(X), column_or_1d(y, dtype=np.float64, warn=True)
        check_consistent_length(frame, prices)
        if not (np.isfinite(prices) & (prices >= 0)).all():
            raise InputError("y must hold a price of 0 or more for every row.")
        options = ReadOptions(
            {**dict.fromkeys(_CHANGING_PRICES, ""), **(self.columns or {}), "price": "price"},
            None if self.extras is None else tuple(self.extras),
            target=Target.PRICE,
        )
        reading = read_sales(frame.assign(price=prices), options)
        if self.with_market:
            self.model_ = train(reading.listings, method=self.method, with_market=True)
        else:
            chosen = chosen_by(DEFAULT if self.method is None else self.method)
            check_can_be_saved(chosen)
            self.model_ = fit_method(reading.listings, chosen, self.random_state or 0)
        self.feature_names_in_ = frame.columns.to_numpy(object)
        self.n_features_in_ = frame.shape[1]
        # Fix the roles now, since guessing them from a few rows could give other ones.
        roles = {role: reading.columns.get(role, "") for role in _DESCRIBING}
        self._options = ReadOptions(
            dict.fromkeys(MAPPABLE, "") | roles,
            tuple(dict.fromkeys(extra.column for extra in reading.plan.extras.values())),
        )
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """An estimate for each row."""
        return self._priced(X)["estimate"].to_numpy(np.float64, copy=True)

    def predict_interval(self, X: Any) -> NDArray[np.float64]:
        """Each row's 80% range, as two columns: low and high."""
        return self._priced(X)[["low", "high"]].to_numpy(np.float64, copy=True)

    def _priced(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        frame, title = _as_frame(X), self._options.mapping["title"]
        if title not in frame:
            frame = frame.rename(columns={"title": title})
        if title not in frame and len(frame):
            raise InputError(f"X lacks the column of titles, '{title}'.")
        rows = frame.reindex(columns=self.feature_names_in_)
        # Unlike a priced file, these answers cover a row without a title, as an unknown item.
        chunks = price_file(self.model_, read_inventory(rows, self._options), Batch(Terms()))
        return pd.concat(chunk.answers for chunk in chunks)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = tags.target_tags.positive_only = True
        return tags


def _as_frame(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows.rename(columns=str)
    if np.ndim(rows) != 1:
        raise InputError(
            "X must be a frame, a list of dicts or a list of titles. In a Pipeline, keep the "
            "columns' names with set_output(transform='pandas')."
        )
    is_records = all(isinstance(row, Mapping) for row in rows)
    return pd.DataFrame(list(rows) if is_records else {"title": list(rows)})
