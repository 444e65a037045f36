"""The rows of a file to price, as typed and as read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.ledger.tables import ACTION_DATES
from mercari_core.data.options import Question
from mercari_core.data.rows.details import DETAILS
from mercari_core.data.rows.kinds import SUMMARY
from mercari_core.listings import Listings

# The details that only a shop knows, with their defaults.
SHOP_DETAILS: dict[str, Any] = {
    **{"override": np.nan, "opening_price": np.nan, "is_unlisted": False},
    **dict.fromkeys(ACTION_DATES, pd.NaT),
}
_TABLES = ("original", "problems", "details")


@dataclass(frozen=True)
class Inventory:
    """Some rows of a file to price. Every table has one row for each, indexed from 0."""

    original: pd.DataFrame  # Every column as typed: the seller's own, so nothing is dropped.
    listings: Listings  # A row with a problem has an empty title and no other text.
    problems: pd.Series  # Why a row can't be priced, or NaN.
    plan: ColumnPlan
    notes: list[str]  # On the file so far, so the last chunk has them all.
    questions: list[Question]
    unit_is_open: bool = False  # It is not known whether its prices are dollars, cents or yen.
    # `DETAILS`, `SHOP_DETAILS`, and the lowest and highest price among a listing's variations.
    details: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        if "min_price" not in self.details:
            object.__setattr__(self, "details", self._completed(self.details))

    def _completed(self, details: pd.DataFrame) -> pd.DataFrame:
        if details.columns.empty:  # A contest's file, or listings that were read before.
            details = pl.DataFrame(schema=dict(DETAILS)).clear(len(self.listings)).to_pandas()
            details["title"] = self.listings.column("title")
        is_variation = details["variation"].notna() & details["not_stock"].ne(SUMMARY)
        prices = self.listings.column("price").where(is_variation)
        of_listing = prices.groupby([details["site"], details["listing_id"]])
        age = pd.to_timedelta(details["days_listed"].fillna(0).clip(0, 1e4), "D")
        defaults = SHOP_DETAILS | {
            "key": pd.Series(index=details.index, dtype="str"),
            "source": self.plan.layout.name,
            "seen": details["listed"] + age,
        }
        return details.assign(
            **{name: default for name, default in defaults.items() if name not in details},
            counts_days=details["days_listed"].notna(),
            auction=details["auction"].eq(True),
            price_unreadable=details.reindex(columns=["price_unreadable"]).eq(True).any(axis=1),
            min_price=of_listing.transform("min").where(is_variation),
            max_price=of_listing.transform("max").where(is_variation),
        )

    @staticmethod
    def joined(chunks: Sequence[Inventory]) -> Inventory:
        """A file's chunks as one."""
        join = partial(pd.concat, ignore_index=True)
        tables: Any = {name: join(getattr(chunk, name) for chunk in chunks) for name in _TABLES}
        listings = replace(chunks[-1].listings, frame=join(c.listings.frame for c in chunks))
        return replace(chunks[-1], listings=listings, **tables)

    def take(self, rows: list[int]) -> Inventory:
        """Some of the rows. Their details still reflect the whole file."""
        tables = {name: getattr(self, name).iloc[rows].reset_index(drop=True) for name in _TABLES}
        return replace(self, listings=self.listings.take(rows), **tables)
