"""Dense features of everything beyond the text, brand, category, condition and shipping."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import Listings, Target

MANY_REVIEWS = 100
_SEVERAL_AUTHORS = re.compile(r"[,;&/]|\band\b|\bet al\b", re.IGNORECASE)
_AUTHOR_TITLE = re.compile(r"\b(?:dr|prof|professor|ph\.?\s?d)\b\.?", re.IGNORECASE)
# "Ann Lee, PhD" and "Tom Lee, Jr." are one person each.
_AFTER_A_NAME = re.compile(r",\s*(?:ph\.?\s?d|m\.?d|[js]r|inc|ltd)\b\.?", re.IGNORECASE)
_BOOK_BINDING = re.compile(
    r"paperback|hardback|hardcover|softcover|book\b|bound|binding|leather", re.IGNORECASE
)

Floats = NDArray[np.float64]


def _numbers(column: pd.Series) -> Floats:
    if not pd.api.types.is_numeric_dtype(column):
        column = pd.to_numeric(column, errors="coerce")
    return column.to_numpy(np.float64)


def _per_label(column: pd.Series, value: Callable[[str], float], missing: float = np.nan) -> Floats:
    """`value` of each row's label, worked out once per distinct label."""
    codes, labels = column.array.factorize()
    return np.array([*(value(str(label)) for label in labels.tolist()), missing], float)[codes]


def _several_authors(authors: pd.Series) -> Floats:
    return _per_label(
        authors, lambda name: bool(_SEVERAL_AUTHORS.search(_AFTER_A_NAME.sub("", name)))
    )


def _titled_author(authors: pd.Series) -> Floats:
    return _per_label(authors, lambda name: bool(_AUTHOR_TITLE.search(name)))


def _much_reviewed(listings: Listings, known_authors: list[str]) -> Floats:
    """Whether the author has many reviews, on the training books together or on this one."""
    counts = _numbers(listings.column("reviews"))
    by_this_book = np.where(np.isnan(counts), np.nan, counts > MANY_REVIEWS)
    return np.where(listings.column("author").isin(known_authors), 1, by_this_book)


def _is_book(bindings: pd.Series) -> Floats:
    return _per_label(bindings, lambda binding: bool(_BOOK_BINDING.search(binding)))


# Features that need no fitting: the column that each one reads, and how.
_DERIVED: dict[str, tuple[str, Callable[[pd.Series], Floats]]] = {
    "several_authors": ("author", _several_authors),
    "titled_author": ("author", _titled_author),
    "is_book": ("binding", _is_book),
    "weekday": ("date", lambda dates: _numbers(dates.dt.day_of_week)),
    "day_of_month": ("date", lambda dates: _numbers(dates.dt.day)),
}


@dataclass
class ExtraFeatures:
    """Extra columns and what can be derived from them, chosen by what the training rows fill.

    The result has float columns, with NaN for missing, and `str` columns for categories. The
    target is never read; price is an input only where the target is the deal probability.
    """

    numbers: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    derived: list[str] = field(default_factory=list)
    much_reviewed_authors: list[str] | None = None
    category_shares: dict[str, float] = field(default_factory=dict)
    category_log_prices: dict[str, float] = field(default_factory=dict)
    overall_log_price: float | None = None

    def fit(self, listings: Listings) -> ExtraFeatures:
        """Choose the columns, and learn each category's frequency and typical price."""
        self.numbers = list(filter(listings.has, listings.extras_of("number", "flag", "photo")))
        self.categories = list(filter(listings.has, listings.extras_of("category")))
        self.derived = [
            name
            for name, (source, _) in _DERIVED.items()
            if listings.has(source) and name not in listings.extras
        ]
        self.much_reviewed_authors = None
        if listings.has("author") and listings.has("reviews"):
            reviews = pd.Series(_numbers(listings.frame["reviews"]))
            totals = reviews.groupby(listings.frame["author"]).sum()
            self.much_reviewed_authors = totals.index[totals > MANY_REVIEWS].tolist()
        category = listings.column("category")
        self.category_shares = (category.value_counts() / len(listings)).to_dict()
        self.category_log_prices, self.overall_log_price = {}, None
        if listings.target is Target.DEAL and listings.has("price"):
            log_prices = pd.Series(_log_prices(listings))
            self.category_log_prices = log_prices.groupby(category).median().dropna().to_dict()
            self.overall_log_price = float(log_prices.median())
        return self

    def transform(self, listings: Listings) -> pd.DataFrame:
        """One row for each listing, with the fitted columns whatever the listings lack."""
        return pd.DataFrame(self.columns(listings), index=listings.frame.index)

    def columns(self, listings: Listings) -> dict[str, Any]:
        """The same as arrays, which for one listing are far quicker to make."""
        frame = listings.frame
        unknown = np.full(len(frame), np.nan)
        columns: dict[str, Any] = {
            name: _numbers(frame[name]) if name in frame else unknown for name in self.numbers
        }
        for name in self.derived:
            source, derive = _DERIVED[name]
            columns[name] = derive(frame[source]) if source in frame else unknown
        if self.much_reviewed_authors is not None:
            columns["much_reviewed"] = _much_reviewed(listings, self.much_reviewed_authors)
        if self.category_shares:
            columns["category_frequency"] = _per_label(
                listings.column("category"), lambda path: self.category_shares.get(path, 0.0)
            )
        if self.overall_log_price is not None:
            columns |= self._price_features(listings, self.overall_log_price)
        for name in self.categories:
            columns[name] = pd.array(frame[name].array if name in frame else unknown, dtype="str")
        return columns

    def _price_features(self, listings: Listings, overall: float) -> dict[str, Floats]:
        typical = _per_label(
            listings.column("category"),
            lambda path: self.category_log_prices.get(path, overall),
            missing=overall,
        )
        given = _log_prices(listings)
        filled = np.where(np.isnan(given), typical, given)
        return {
            "log_price": filled,
            "price_against_category": filled - typical,
            "price_missing": np.isnan(given).astype(float),
        }


def _log_prices(listings: Listings) -> Floats:
    return np.log1p(_numbers(listings.column("price")).clip(min=0))
