"""A shop's current sales, inventory and settings, computed from its log of changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd
import polars as pl

from mercari_core.data.ledger.tables import ACTION_DATES, AMOUNTS, STOCK, short_key
from mercari_core.data.values.masking import mask_column
from mercari_core.errors import InputError
from mercari_core.listings import BUNDLE, OFFER, Listings
from mercari_core.shop.changes import ANSWERED, ASSUMED, SALE_FIELDS, Change, Pair
from mercari_core.shop.duplicates import Distinct, without_duplicates
from mercari_core.shop.fees import Marketplace
from mercari_core.shop.identity import sales_by_key
from mercari_core.shop.look_ups import LOOKED_UP, LOOKED_UP_FIELDS, of_stock_items
from mercari_core.shop.merging import edited, merged_entries
from mercari_core.shop.net_amounts import SOLD, own_marketplaces, settled, with_status
from mercari_core.shop.stock import less_sold, merged_stock, sold_from_stock, with_stock_details

Result = TypeVar("Result")

SHOP_LAYOUT = "shop"
LATEST_SALES = 200  # Sellers move between sites, so only this many set the usual one.
_SALES = (
    *("key", "date", "site", "title", "currency", "price", "quantity", *AMOUNTS, "net"),
    *("brand", "category", "condition", "shipping", BUNDLE, OFFER, "listed", "list_price"),
    *("order", "listing_id", "sku", "fees_estimated", "source"),
)


class Shop:
    """An immutable view of a shop. A store makes a new one after each change.

    `log` has every change: the active `changes`, the `undone` ones, and the undos themselves. Given
    the `previous` shop, only the results that the new changes affect are recomputed.
    """

    def __init__(self, log: Iterable[Change] = (), previous: Shop | None = None) -> None:
        self.log = sorted(log, key=lambda change: (change.at, change.id))
        states = {id: state for change in self.log for id, state in change.undone.items()}
        made = [change for change in self.log if change.can_be_undone]
        self.changes = [change for change in made if not states.get(change.id)]
        self.undone = [change for change in made if states.get(change.id)]
        when = {id: change.at for change in self.log for id in change.undone}
        self.undone.sort(key=lambda change: when[change.id])  # The last undone is redone first.
        self._results: dict[str, tuple[str, Any]] = dict(previous._results) if previous else {}

    @cached_property
    def version(self) -> str:
        """Differs whenever anything in the shop does."""
        return short_key(" ".join(change.id for change in self.log))

    @cached_property
    def sales_version(self) -> str:
        """Differs whenever `listings` do, and not for a change to stock or settings."""
        return short_key(self._entries_version + self._version_of(lambda c: c.sale_edits))

    @cached_property
    def _entries_version(self) -> str:
        paired = " ".join(change.id for change in self.log if change.pairs)
        return short_key(paired + self._version_of(lambda c: len(c.entries) or c.pairs))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What the seller has chosen, by name."""
        chosen = {name: value for c in self.changes for name, value in c.settings.items()}
        return {name: value for name, value in chosen.items() if value is not None}

    @cached_property
    def currencies(self) -> list[str]:
        """The currencies of the sales, commonest first. Empty if there are no sales."""
        return _commonest(self._counted_sales["currency"])

    @cached_property
    def usual_site(self) -> str | None:
        """Where the seller has sold most of late, of the sites whose fees are known."""
        sales = self._counted_sales.filter(pl.col("currency") == "USD").sort(
            "date", maintain_order=True
        )
        sites = _commonest(sales["site"].tail(LATEST_SALES))
        return next((site for site in sites if site in self.marketplaces), None)

    @property
    def marketplaces(self) -> dict[str, Marketplace]:
        """Each site's fees: at the seller's own rate where that is known, else the schedule's."""
        return self._cached("fees", self.sales_version, lambda: own_marketplaces(self._entries))

    @cached_property
    def same_as(self) -> dict[str, str]:
        """Maps the key of each later version of an entry to the entry's first key."""
        return sales_by_key(self._pairs[0])

    @cached_property
    def aliases(self) -> dict[str, str]:
        """`same_as`, plus the key that counts for a sale found in two kinds of export."""
        repeats = self._imported.aliases
        return repeats | {key: repeats.get(sale, sale) for key, sale in self.same_as.items()}

    @cached_property
    def doubts(self) -> list[Pair]:
        """The possible duplicates that the seller has not yet confirmed or rejected."""
        assumed = [pair for pair in self._pairs[0] if pair.by == ASSUMED]
        if not assumed:
            return self._imported.doubts
        # Ask only while both sides still have a row or a correction.
        held = {key for c in self.changes for key in (*c.entries["key"].to_list(), *c.sale_edits)}
        sides = Counter(self.same_as.get(key, key) for key in held)

        def matters(pair: Pair) -> bool:
            one, other = (self.same_as.get(key, key) for key in pair[:2])
            return sides[one] > 1 if one == other else bool(sides[one] and sides[other])

        return [*filter(matters, assumed), *self._imported.doubts]

    @cached_property
    def _pairs(self) -> tuple[list[Pair], list[Pair]]:
        """The latest decision on each pair made by an import or restore; and the other answers."""
        made, decisions = set(), {}
        # An undone import's pairs still apply, since later imports use its keys.
        for change in self.log:
            for pair in change.pairs:
                if pair.by != ANSWERED:
                    made.add(pair[:2])
                if pair.by != ANSWERED or change not in self.undone:
                    decisions[pair[:2]] = pair
        return (
            [pair for keys, pair in decisions.items() if keys in made],
            [pair for keys, pair in decisions.items() if keys not in made],
        )

    @cached_property
    def books(self) -> pl.DataFrame:
        """Every sale whatever its `status`, and each refund, label or fee that matches none."""
        rows = self._cached(
            "settled", self.sales_version, lambda: settled(self._entries, self.marketplaces)
        )
        return with_stock_details(rows, self._items, self.sold_items).sort(
            "date", maintain_order=True
        )

    @cached_property
    def sales(self) -> pd.DataFrame:
        """The sales that count, oldest first. `price` and `list_price` are for one item."""
        return self.books.filter(pl.col("status") == SOLD).select(_SALES).to_pandas()

    @cached_property
    def items(self) -> pl.DataFrame:
        """The `catalogue`, in Polars."""
        return less_sold(self._items, self.sold_items) if len(self.sold_items) else self._items

    @property
    def unsold(self) -> pl.DataFrame:
        """The `items` of which some are left."""
        return self.items.filter(pl.col("quantity") > 0)

    @cached_property
    def catalogue(self) -> pd.DataFrame:
        """Like `stock`, including sold-out items and variations."""
        known = ("override", "looked_up", "opening_price", "is_unlisted", *ACTION_DATES)
        return self.items[[*STOCK, *known]].to_pandas()

    def price_history(self, key: str) -> list[tuple[date, float]]:
        """Each price that an item has had, with the day on which the shop learnt of it."""
        prices = self.items.filter(pl.col("key") == key)["prices"].drop_nulls()
        return [(step["day"], step["price"]) for steps in prices for step in steps]

    @cached_property
    def stock(self) -> pd.DataFrame:
        """The unsold items. `price` and `cost` are for one unit, and ids are text."""
        return self.catalogue[self.catalogue["quantity"] > 0].reset_index(drop=True)

    @property
    def looked_up(self) -> pl.DataFrame:
        """The listings that the seller looked up, each as last seen. The table is `LOOKED_UP`."""
        version = self._version_of(
            lambda c: len(c.looked_up) or c.looked_up_edits or _sets_looked_up_prices(c)
        )
        return self._cached("looked up", version, self._looked_up)

    def _looked_up(self) -> pl.DataFrame:
        tables = [(0, pl.DataFrame(schema=LOOKED_UP))]
        if any(map(_sets_looked_up_prices, self.changes)):
            tables.append((0, of_stock_items(self._items)))
        tables += [(c.number, c.looked_up) for c in self.changes if len(c.looked_up)]
        rows = pl.concat(rows.with_columns(last=pl.lit(n, pl.Int64)) for n, rows in tables)
        rows = rows.unique("key", keep="last", maintain_order=True)
        edits = [(change.number, change.looked_up_edits) for change in self.changes]
        return edited(rows, edits, LOOKED_UP_FIELDS, {}, ("removed",)).select(list(LOOKED_UP))

    def listings(self, currency: str | None = None) -> Listings:
        """The sales in one currency, by default the commonest, to learn from or to analyse."""
        currency = currency or next(iter(self.currencies), None)
        if currency not in self.currencies:
            where = f" in {currency}" if currency else ""
            raise InputError(f"The shop has no sales{where}; add a sales report to it.")
        return self._cached(f"in {currency}", self.sales_version, lambda: self._listings(currency))

    def _listings(self, currency: str) -> Listings:
        sales = self._counted_sales.filter(pl.col("currency") == currency)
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
    def _imported(self) -> Distinct:
        return self._cached("imported", self._entries_version, lambda: self._distinct(self.changes))

    def _distinct(self, changes: Iterable[Change]) -> Distinct:
        sale = self.same_as
        tables = [(change.number, change.entries) for change in changes if len(change.entries)]
        answers = [
            pair._replace(key=sale.get(pair.key, pair.key), other=sale.get(pair.other, pair.other))
            for pair in self._pairs[1]
        ]
        return without_duplicates(merged_entries(tables, sale), answers)

    @property
    def _entries(self) -> pl.DataFrame:
        def correct() -> pl.DataFrame:
            edits = [(change.number, change.sale_edits) for change in self.changes]
            aliases = self.aliases | self._replacements({key for _, some in edits for key in some})
            return with_status(edited(self._imported.rows, edits, SALE_FIELDS, aliases))

        return self._cached("entries", self.sales_version, correct)

    def _replacements(self, keys: set[str]) -> dict[str, str]:
        """Map the keys of an undone import's sales to the same sales in other kinds of export."""
        if not keys or not any(len(change.entries) for change in self.undone):
            return {}
        here = set(self._imported.rows["key"].to_list())
        lost = {key: sale for key in keys if (sale := self.aliases.get(key, key)) not in here}
        if not lost:
            return {}
        _, best, doubts = self._distinct(self.log)
        assumed = {doubt.key for doubt in doubts}
        lost = {key: sale for key, sale in lost.items() if sale not in assumed}
        replacements = {best.get(key, key): key for key in sorted(here)}
        return {key: replacements.get(best.get(sale, sale), sale) for key, sale in lost.items()}

    @cached_property
    def _counted_sales(self) -> pl.DataFrame:
        return self._entries.filter(pl.col("status") == SOLD)

    @cached_property
    def _items(self) -> pl.DataFrame:
        version = self._version_of(lambda change: len(change.stock) or change.stock_edits)
        return self._cached("items", version, lambda: merged_stock(self.changes))

    @cached_property
    def sold_items(self) -> pl.DataFrame:
        """Each sale's `key`, with the inventory `item` that it sold."""
        return sold_from_stock(self._items, self._counted_sales)

    def _version_of(self, counts: Callable[[Change], object]) -> str:
        return short_key(" ".join(change.id for change in self.changes if counts(change)))

    def _cached(self, name: str, version: str, compute: Callable[[], Result]) -> Result:
        if name not in self._results or self._results[name][0] != version:
            self._results[name] = version, compute()
        return self._results[name][1]


def _sets_looked_up_prices(change: Change) -> bool:
    return any("looked_up" in values for values in change.stock_edits.values())


def _commonest(labels: pl.Series) -> list[str]:
    counts = labels.value_counts().sort("count", labels.name, descending=[True, False])
    return counts[labels.name].to_list()
