"""The roles of a table's columns, and what a model learns. This imports no table library."""

from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

ROLES = {
    "id": "str",
    "title": "str",
    "description": "str",
    "brand": "str",
    "category": "str",  # The full path, levels joined by "/".
    "condition": "float32",  # A key of CONDITIONS.
    "shipping": "float32",  # 1 when the seller pays, 0 when the buyer does.
    "price": "float64",  # Per item.
    "deal_probability": "float64",
    "date": "datetime64[us]",
    "photo": "str",  # A file name in the photo folder or zip.
    "user": "str",  # Who posted the ad: counted in dashboards, never a feature.
    "cost": "float64",  # Cost and quantity describe an inventory and are never features.
    "quantity": "float64",
}

# Flags among the extras that say how a sale went, which nobody knows when listing an item.
BUNDLE, OFFER = "bundle", "offer"
# The extra that says on which marketplace a sale was made.
SITE = "site"


class Target(StrEnum):
    """What a model learns. Its value is the name of the column."""

    PRICE = "price"
    DEAL = "deal_probability"

    @property
    def metric(self) -> str:
        """The name of the root mean squared error on the learning scale."""
        return "rmsle" if self is Target.PRICE else "rmse"

    def to_scale(self, values: ArrayLike) -> NDArray[np.float64]:
        """Move values to the scale that models learn on."""
        numbers = np.asarray(values, dtype=np.float64)
        return np.log1p(numbers) if self is Target.PRICE else numbers

    def from_scale(self, values: ArrayLike) -> NDArray[np.float64]:
        """Move a model's output back to money or a probability, inside the possible range."""
        numbers = np.asarray(values, dtype=np.float64)
        return np.expm1(numbers.clip(0, 40)) if self is Target.PRICE else numbers.clip(0, 1)
