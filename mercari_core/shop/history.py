"""A seller's shop as it stands after a list of changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd
import polars as pl

from mercari_core.data.ledger.tables import AMOUNTS, STOCK
from mercari_core.data.values.masking import mask_column
from mercari_core.errors import InputError
from mercari_core.listings import BUNDLE, OFFER, Listings
from mercari_core.shop.changes import SALE_FIELDS, Change
from mercari_core.shop.editing import edited
from mercari_core.shop.fees import Marketplace
from mercari_core.shop.identity import short_key
from mercari_core.shop.look_ups import LOOKED_UP, LOOKED_UP_FIELDS, of_stock_items
from mercari_core.shop.merging import merged_entries
from mercari_core.shop.repeats import without_repeats
from mercari_core.shop.settling import SOLD, own_marketplaces, settled, with_status
from mercari_core.shop.stock import less_sold, merged_stock, sold_from_stock, with_stock_details

Result = TypeVar("Result")

SHOP_LAYOUT = "shop"
LATEST_SALES = 200  # Sellers move between sites, so only these say which is the usual one.
_SALES = (
    *("key", "date", "site", "title", "currency", "price", "quantity", *AMOUNTS, "net"),
    *("brand", "category", "condition", "shipping", BUNDLE, OFFER, "listed", "list_price"),
    *("order", "listing_id", "sku", "fees_estimated", "source"),
)


class Shop:
    """Sales, stock and settings. It never changes: a store hands out a new one instead.

    Given the `previous` one, it works out again only what the new changes touch.
    """

    def __init__(self, changes: Iterable[Change] = (), previous: Shop | None = None) -> None:
        self.changes = sorted(changes, key=lambda change: (change.at, change.id))
        self._results: dict[str, tuple[str, Any]] = dict(previous._results) if previous else {}

    @cached_property
    def version(self) -> str:
        """Differs whenever anything in the shop does."""
        return self._version_of(lambda change: True)

    @cached_property
    def sales_version(self) -> str:
        """Differs whenever `listings` do, and not for a change to stock or settings."""
        return self._version_of(lambda change: len(change.entries) or change.sale_edits)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What the seller has chosen, by name."""
        chosen = {name: value for c in self.changes for name, value in c.settings.items()}
        return {name: value for name, value in chosen.items() if value is not None}

    @cached_property
    def currencies(self) -> list[str]:
        """The currencies of the sales, commonest first. Empty if there are no sales."""
        return _commonest(self._standing["currency"])

    @cached_property
    def usual_site(self) -> str | None:
        """Where the seller has sold most of late, of the sites whose fees are known."""
        sales = self._standing.filter(pl.col("currency") == "USD").sort("date", maintain_order=True)
        sites = _commonest(sales["site"].tail(LATEST_SALES))
        return next((site for site in sites if site in self.marketplaces), None)

    @property
    def marketplaces(self) -> dict[str, Marketplace]:
        """Each site's fees: at the seller's own rate where that is known, else the schedule's."""
        return self._once("fees", self.sales_version, lambda: own_marketplaces(self._entries))

    @property
    def aliases(self) -> dict[str, str]:
        """For each sale that another kind of export holds too, the key of the one that counts."""
        return self._imported[1]

    @cached_property
    def books(self) -> pl.DataFrame:
        """Every sale whatever its `status`, and each refund, label or fee that belongs to none."""
        rows = self._once(
            "settled", self.sales_version, lambda: settled(self._entries, self.marketplaces)
        )
        return with_stock_details(rows, self._items, self._sold).sort("date", maintain_order=True)

    @cached_property
    def sales(self) -> pd.DataFrame:
        """The sales that stand, oldest first. `price` and `list_price` are for one item."""
        return self.books.filter(pl.col("status") == SOLD).select(_SALES).to_pandas()

    @cached_property
    def catalogue(self) -> pd.DataFrame:
        """Like `stock`, with the items and variations of which none is left."""
        return less_sold(self._items, self._sold)[[*STOCK, "override", "looked_up"]].to_pandas()

    @cached_property
    def stock(self) -> pd.DataFrame:
        """The unsold items. `price` and `cost` are for one, and ids are text."""
        return self.catalogue[self.catalogue["quantity"] > 0].reset_index(drop=True)

    @property
    def looked_up(self) -> pl.DataFrame:
        """The listings that the seller looked up, each as last seen. The table is `LOOKED_UP`."""
        version = self._version_of(
            lambda c: len(c.looked_up) or c.looked_up_edits or _sets_looked_up_prices(c)
        )
        return self._once("looked up", version, self._looked_up)

    def _looked_up(self) -> pl.DataFrame:
        tables = [(0, pl.DataFrame(schema=LOOKED_UP))]
        if any(map(_sets_looked_up_prices, self.changes)):
            tables.append((0, of_stock_items(self._items)))
        tables += [(_number(c), c.looked_up) for c in self.changes if len(c.looked_up)]
        rows = pl.concat(rows.with_columns(last=pl.lit(n, pl.Int64)) for n, rows in tables)
        rows = rows.unique("key", keep="last", maintain_order=True)
        edits = [(_number(change), change.looked_up_edits) for change in self.changes]
        return edited(rows, edits, LOOKED_UP_FIELDS, {}, ("removed",)).select(list(LOOKED_UP))

    def listings(self, currency: str | None = None) -> Listings:
        """The sales in one currency, by default the commonest, to learn from or to analyse."""
        currency = currency or next(iter(self.currencies), None)
        if currency not in self.currencies:
            where = f" in {currency}" if currency else ""
            raise InputError(f"The shop has no sales{where}; add some with `mercari shop add`.")
        return self._once(f"in {currency}", self.sales_version, lambda: self._listings(currency))

    def _listings(self, currency: str) -> Listings:
        sales = self._standing.filter(pl.col("currency") == currency)
        sales = sales.sort("date", maintain_order=True).select(
            *("title", "brand", "category", "condition", "shipping", "date", "site"),
            *(BUNDLE, OFFER),
            price=pl.col("gross") / pl.col("quantity"),
        )
        sales = sales.with_columns(mask_column(sales["title"]))
        frame = sales[[column.name for column in sales if column.count()]].to_pandas()
        years = sales["date"].dt.year().drop_nulls()
        flags = [name for name in (BUNDLE, OFFER) if name in frame]
        return Listings(
            frame,
            extras={"site": "category", **dict.fromkeys(flags, "flag")},
            name="My shop",
            layout=SHOP_LAYOUT,
            currency=currency,
            period="–".join(map(str, sorted({years[0], years[-1]}))) if len(years) else None,
        )

    @property
    def _imported(self) -> tuple[pl.DataFrame, dict[str, str]]:
        tables = [(_number(c), c.entries) for c in self.changes if len(c.entries)]
        version = self._version_of(lambda change: len(change.entries))
        return self._once("imported", version, lambda: without_repeats(merged_entries(tables)))

    @property
    def _entries(self) -> pl.DataFrame:
        def correct() -> pl.DataFrame:
            rows, aliases = self._imported
            edits = [(_number(change), change.sale_edits) for change in self.changes]
            return with_status(edited(rows, edits, SALE_FIELDS, aliases))

        return self._once("entries", self.sales_version, correct)

    @cached_property
    def _standing(self) -> pl.DataFrame:
        return self._entries.filter(pl.col("status") == SOLD)

    @cached_property
    def _items(self) -> pl.DataFrame:
        return merged_stock(
            [(_number(change), change.stock) for change in self.changes if len(change.stock)],
            [(_number(change), change.stock_edits) for change in self.changes],
        )

    @cached_property
    def _sold(self) -> pl.DataFrame:
        return sold_from_stock(self._items, self._standing)

    def _version_of(self, counts: Callable[[Change], object]) -> str:
        return short_key(" ".join(change.id for change in self.changes if counts(change)))

    def _once(self, name: str, version: str, compute: Callable[[], Result]) -> Result:
        if name not in self._results or self._results[name][0] != version:
            self._results[name] = version, compute()
        return self._results[name][1]


def _number(change: Change) -> int:
    return round(change.at.timestamp() * 1e6)


def _sets_looked_up_prices(change: Change) -> bool:
    return any("looked_up" in values for values in change.stock_edits.values())


def _commonest(labels: pl.Series) -> list[str]:
    counts = labels.value_counts().sort("count", labels.name, descending=[True, False])
    return counts[labels.name].to_list()
