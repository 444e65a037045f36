"""What the seller earned in one currency between two dates, in all and by group."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import polars as pl

from mercari_core.data.ledger.tables import AMOUNTS, NET
from mercari_core.errors import InputError
from mercari_core.money import counted
from mercari_core.shop.days_to_sell import DaysToSell, days_to_sell, waits
from mercari_core.shop.history import Shop
from mercari_core.shop.net_amounts import CANCELLED, REFUNDED, SOLD
from mercari_core.shop.odd_dates import odd_date_notes

if TYPE_CHECKING:
    from mercari_core.pricer.model import PriceModel

GROUPS = ("month", "site", "brand", "kind")
MONEY = ("gross", "postage_received", "refunds", "fees", "postage", "net", "cost", "profit")
NO_DATE, NO_ITEM = "No date", "Not tied to a sale"
_BOOKS = (
    *("key", "date", "site", "status", "order", "title", "brand", "category", "quantity", "listed"),
    *(*AMOUNTS, "about", "fees_estimated", "fees_unknown", "postage_estimated", "source"),
)


@dataclass(frozen=True, eq=False)
class Earnings:
    """net = gross + shipping received - refunds - fees - shipping paid; profit = net - cost.

    A missing cost counts as 0. With no costs at all, profit is None.
    """

    currency: str | None
    books: pd.DataFrame  # For all dates: sales, refunded sales and unmatched charges.
    stock: pd.DataFrame
    start: date | None = None
    end: date | None = None

    @classmethod
    def of(cls, shop: Shop, currency: str | None = None) -> Earnings:
        """All that a shop earned in one currency, by default its commonest."""
        known = currencies_of(shop)
        currency = currency.upper() if currency else next(iter(known), None)
        if known and currency not in known:
            raise InputError(f"The shop has nothing in {currency}, only in {', '.join(known)}.")
        counts = (pl.col("currency") == (currency or "")) & (pl.col("status") != CANCELLED)
        books = (
            shop.books.lazy()
            .filter(counts)
            .select(_BOOKS)
            .with_columns(_in_cents(pl.col(name)) for name in AMOUNTS)
            .with_columns(net=NET.round(2))
            .with_columns(
                sales=pl.col("status") == SOLD,
                profit=(pl.col("net") - pl.col("cost").fill_null(0)).round(2),
                costs_missing=(pl.col("status") == SOLD) & pl.col("cost").is_null(),
            )
            .collect()
            .to_pandas()
        )
        return cls(currency, books, shop.stock[shop.stock["currency"] == currency])

    def between(self, start: date | None, end: date | None) -> Earnings:
        """The same for these days, both included."""
        if start and end and start > end:
            raise InputError(f"The first day, {start}, is after the last, {end}.")
        return replace(self, start=start, end=end)

    def labelled(self, market: PriceModel | None = None) -> Earnings:
        """A copy with a `brand` and a `kind` for every item, inferred where missing."""
        # Imported here, as totals need no model.
        from mercari_core.shop.labels import brands_and_kinds

        items = self.books[self.books["title"].notna()]
        both = pd.concat([items, self.stock], keys=["books", "stock"])
        labels = brands_and_kinds(both, market)
        is_stock = labels.index.get_level_values(0) == "stock"
        books = self.books.assign(**labels[~is_stock].droplevel(0))
        stock = self.stock.assign(**labels[is_stock].droplevel(0))
        return replace(self, books=books.fillna({"brand": NO_ITEM, "kind": NO_ITEM}), stock=stock)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The part of `books` that lies between the dates."""
        rows = self.books
        if self.start:
            rows = rows[rows["date"] >= pd.Timestamp(self.start)]
        return rows[rows["date"] <= pd.Timestamp(self.end)] if self.end else rows

    @cached_property
    def totals(self) -> dict[str, Any]:
        """The sums, and counts of the sales with estimated or missing amounts."""
        rows = self.rows
        counts = ("sales", "costs_missing", "fees_estimated", "fees_unknown", "postage_estimated")
        totals: dict[str, Any] = {"currency": self.currency, "sales": 0}
        totals |= {name: round(float(rows[name].sum()), 2) + 0.0 for name in MONEY}
        totals |= {name: int(rows[name].sum()) for name in counts}
        return totals if rows["cost"].notna().any() else totals | {"cost": None, "profit": None}

    @property
    def caveats(self) -> list[str]:
        """What the totals estimate or lack."""
        wording = {
            "fees_estimated": "Fees are estimated for {}, whose files have none.",
            "fees_unknown": "Fees are not known for {}, and count as nothing.",
            "postage_estimated": "For {}, the label is taken to cost what the buyer paid for it.",
            "costs_missing": "Costs are missing for {}, so the real profit is lower.",
        }
        if self.totals["cost"] is None:
            wording["costs_missing"] = "Profit needs costs, which are missing for {}."
        caveats = [
            text.format(counted(self.totals[name], "sale"))
            for name, text in wording.items()
            if self.totals[name]
        ]
        if doubtful := int(self._waits["is_reset"].sum()):
            caveats.append(
                f"For {counted(doubtful, 'sale')} the listed date is the day of the "
                "sale, as after a relisting, so days to sell leaves it out."
            )
        return caveats + odd_date_notes(pl.from_pandas(self.rows[["title", "date"]]))

    @cached_property
    def _waits(self) -> pd.DataFrame:
        return waits(self.books[self.books["sales"]], self.stock)

    @property
    def trusted_waits(self) -> pd.DataFrame:
        """`waits`, without the sales whose listed dates seem to have been reset."""
        return self._waits.query("not is_reset")

    @property
    def days_to_sell(self) -> DaysToSell | None:
        """Over all dates, since today's unsold items cannot be assigned to a period."""
        return days_to_sell(self.trusted_waits)

    def by(self, group: str) -> pd.DataFrame:
        """The totals for each of one of GROUPS: months in order, the rest by net."""
        if group in ("brand", "kind") and "kind" not in self.books:
            return self.labelled().by(group)
        rows = self.rows
        if group == "month":
            codes, months = rows["date"].dt.to_period("M").factorize(use_na_sentinel=False)
            rows = rows.assign(month=months.strftime("%Y-%m").fillna(NO_DATE)[codes])
        groups = rows.groupby(group)
        table = groups[["sales", *MONEY, "costs_missing", "fees_estimated"]].sum().round(2)
        if group != "month":
            table = table.sort_values("net", ascending=False, kind="stable")
        return self._with_profit_if_costed(table.reset_index())

    def _with_profit_if_costed(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(cost=np.nan, profit=np.nan) if self.totals["cost"] is None else table

    def for_accountant(self) -> pd.DataFrame:
        """A row for each sale and each separate charge. Its columns add up to the totals."""
        rows = self.rows.assign(currency=self.currency, date=self.rows["date"].dt.date)
        marks = {"fees_estimated": "fees estimated", "fees_unknown": "fees not known"}
        marks |= {"postage_estimated": "shipping estimated", "costs_missing": "no cost"}
        notes = pd.Series("", rows.index, dtype="str")
        for name, mark in marks.items():
            notes = notes.mask(rows[name], notes + ", " + mark)
        # A charge is named by what it was for, and then by its item if it has one.
        about = rows["about"].where(~rows["status"].isin([SOLD, REFUNDED]))
        title = (about + ": " + rows["title"]).fillna(about).fillna(rows["title"])
        rows = rows.assign(title=title.fillna(rows["status"].str.capitalize()), notes=notes.str[2:])
        first = ["date", "site", "status", "order", "title", "quantity", "currency"]
        return self._with_profit_if_costed(rows[[*first, *MONEY, "notes"]])

    @property
    def period(self) -> str:
        """The dates chosen, or else those of the first and last rows, as part of a file's name."""
        days = self.rows["date"].dropna().dt.date
        start, end = (days.min(), days.max()) if len(days) else (None, None)
        start, end = self.start or start, self.end or end
        return f"{start}_to_{end}" if start and end else "all_dates"


def _in_cents(amounts: pl.Expr) -> pl.Expr:
    """Round to cents, carrying the remainders from row to row so that the total is exact."""
    carried = (amounts - amounts.round(2)).fill_null(0).cum_sum().round(6).round(2)
    return (amounts.round(2) + carried - carried.shift(fill_value=0)).round(2) + 0.0


def currencies_of(shop: Shop) -> list[str]:
    """The currencies in which a shop has sales, commonest first, and then its others."""
    others = {*shop.books["currency"].unique(), *shop.stock["currency"].unique()}
    return list(dict.fromkeys([*shop.currencies, *sorted(others)]))
