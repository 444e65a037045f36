"""Everything that can be done to a shop, wherever it is kept."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import IO, Any

import pandas as pd
import polars as pl

from mercari_core.data.files.tables import Source, source_name
from mercari_core.data.ledger.reading import Ledger, read_ledger
from mercari_core.data.ledger.tables import ENTRIES, SALE, STOCK, TYPED, Columns, conform, short_key
from mercari_core.data.options import AS_FOUND, LOCAL, ReadOptions
from mercari_core.data.values.sites import site_name
from mercari_core.errors import InputError
from mercari_core.money import counted
from mercari_core.shop.changes import (
    ANSWERED,
    SALE_FIELDS,
    STOCK_FIELDS,
    Change,
    Edits,
    Pair,
    checked,
    checked_settings,
    is_backup,
    pack,
    unpack,
)
from mercari_core.shop.finds import match_edit
from mercari_core.shop.history import Shop
from mercari_core.shop.identity import pairs_across
from mercari_core.shop.item_keys import is_stored, keyed
from mercari_core.shop.look_ups import LOOKED_UP_FIELDS, after_renaming
from mercari_core.shop.odd_dates import check_date
from mercari_core.shop.outcome import Outcome, outcome_of

_SOLD_WITH = (
    *("site", "currency", "brand", "category", "condition", "shipping"),
    *("sku", "variation", "listed", "cost"),
)


class UnavailableError(InputError):
    """The shop is whole, but cannot be reached just now."""


class ShopStore(ABC):
    """Holds a shop. Each operation happens whole or not at all."""

    limits = LOCAL

    @property
    @abstractmethod
    def shop(self) -> Shop:
        """The shop as it stands now."""

    @abstractmethod
    def _update(self, edit: Callable[[Shop], Shop]) -> None:
        """Replace the shop with `edit(shop)`, in one transaction."""

    def add_files(
        self, sources: Iterable[Source], options: ReadOptions = AS_FOUND
    ) -> list[Outcome]:
        """Import exports of sales or stock. If one cannot be read, none is added."""
        ledgers, currencies = [], self.shop.currencies
        for source in sources:
            try:
                if _is_backup(source):
                    raise InputError("This is a shop's backup; add it with `mercari shop restore`.")
                # A frame's numbers are read in place, and its owner may go on to change them.
                own = source.copy() if isinstance(source, pd.DataFrame) else source
                ledgers.append(read_ledger(own, options, currencies))
            except InputError as error:
                error.args = (f"{source_name(source)}: {error}",)
                raise
        return self.add_ledgers(ledgers)

    def add_ledgers(
        self, ledgers: Iterable[Ledger], instead_of: Collection[str | None] = ()
    ) -> list[Outcome]:
        """Import files that have been read already, and undo any changes that they replace."""
        outcomes = []

        def import_all(shop: Shop) -> Shop:
            if undone := {change.id: True for change in shop.changes if change.id in instead_of}:
                shop = _with(shop, "Undo", undone=undone)
            # Stock goes last, so that sales from before it was counted take nothing out of it.
            for ledger in sorted(ledgers, key=lambda ledger: ledger.entries.is_empty()):
                before, rows = shop, keyed(ledger, shop)
                if not is_stored(rows, before):
                    shop = _with(before, ledger.name, **rows._asdict())
                taken = replace(ledger, entries=rows.entries, stock=rows.stock)
                outcomes.append(outcome_of(taken, before, shop))
            return shop

        self._update(import_all)
        return outcomes

    def add_sale(self, title: str, price: float, **fields: Any) -> str:
        """Type in a sale, today's unless it has a `date`, at a price for one. Returns its key."""
        sale = self._typed_sale(title, price, fields)
        self._add("A sale typed in", entries=conform(pl.DataFrame([sale]), ENTRIES))
        return sale["key"]

    def sell_stock(self, key: str, price: float, **fields: Any) -> str:
        """Type in the sale of one of an item in stock, which brings its cost. Returns its key."""
        item = _row(self.shop.unsold, key)
        known = {name: item[name] for name in _SOLD_WITH} | {"list_price": item["price"]}
        sale = self._typed_sale(item["title"], price, known | fields)
        if item["bought"] and sale["date"] and sale["date"] < item["bought"]:
            raise InputError(f"It cannot have sold before you bought it, on {item['bought']}.")
        entries = conform(pl.DataFrame([sale]), ENTRIES)
        self._add("A sale typed in", entries=entries, sale_edits={sale["key"]: {"item": key}})
        return sale["key"]

    def match_find(self, key: str, item_key: str, *, same: bool) -> None:
        """Say whether a sale or a listing is of this find. If so, the find's cost follows."""
        is_listing = key in self.shop.items["key"]
        other = _row(self.shop.items if is_listing else self.shop.books, key)
        edit = match_edit(other, _row(self.shop.items, item_key), is_listing=is_listing, same=same)
        if is_listing:
            self.edit_stock(edit)
        else:
            self._add("A sale matched", sale_edits=edit)

    def _typed_sale(self, title: str, price: float, fields: Mapping[str, Any]) -> dict[str, Any]:
        sale = self._typed(
            {"date": date.today(), **fields, "title": title, "gross": price}, ENTRIES
        )
        if not sale["gross"] or not sale["quantity"]:
            raise InputError(f"A sale needs a {'quantity' if sale['gross'] else 'price'} above 0.")
        check_date(sale["date"])
        return sale | {"entry": SALE, "cancelled": False, "gross": sale["gross"] * sale["quantity"]}

    def edit_sales(self, edits: Edits) -> None:
        """Correct sales, as in `{key: {"cost": 4}}`. `removed` or `cancelled` takes one out."""
        valid = _checked_edits(edits, SALE_FIELDS, self.shop.books["key"].to_list())
        if any(values.get("quantity") == 0 for values in valid.values()):
            raise InputError("A sale needs a quantity above 0.")
        for values in valid.values():
            check_date(values.get("date"))
        self._add(f"{counted(len(edits), 'sale')} corrected", sale_edits=valid)

    def answer(self, doubts: Iterable[Pair], *, same: bool) -> None:
        """Say of some of `shop.doubts` that each pair is one sale, or that it is two."""
        pairs = [Pair(doubt.key, doubt.other, same, ANSWERED) for doubt in doubts]
        self._add("One sale" if same else "Two sales", pairs=pairs)

    def add_stock(
        self, items: Sequence[Mapping[str, Any]], *, once_for: str | None = None
    ) -> list[str]:
        """Type in unsold items, each with a `title` and perhaps a `cost`. Returns their keys.

        `once_for` is an idempotency key: a call that repeats it adds nothing.
        """
        rows = [self._typed({"title": None, **item}, STOCK) for item in items]
        for number, row in enumerate(rows):
            row["key"] = short_key(f"{once_for} {number}") if once_for else row["key"]
            row["seen"] = row.get("listed") or date.today()
        stock = pl.DataFrame(rows, dict(STOCK))
        if not (once_for and any(c.stock["key"].equals(stock["key"]) for c in self.shop.log)):
            self._add(f"{counted(len(rows), 'item')} added to inventory", stock=stock)
        return stock["key"].to_list()

    def edit_stock(self, edits: Edits) -> None:
        """Change items, as in `{key: {"override": 25, "looked_up": [22, 30]}}`. None clears."""
        valid = _checked_edits(edits, STOCK_FIELDS, self.shop.catalogue["key"].to_list())
        parts: dict[str, Any] = {"stock_edits": valid}
        if titles := {key: values["title"] for key, values in valid.items() if "title" in values}:
            moved, left = after_renaming(self.shop.looked_up, self.shop.items, titles)
            parts |= {"looked_up": moved, "looked_up_edits": {k: {"removed": True} for k in left}}
        self._add(f"{counted(len(edits), 'item')} in inventory changed", **parts)

    def remove_stock(self, keys: Iterable[str]) -> None:
        """Take items out of stock, until a later report lists them."""
        self.edit_stock({key: {"removed": True} for key in keys})

    def keep_looked_up(self, rows: pl.DataFrame) -> int:
        """Keep the `keyed` listings looked up for one item. Returns how many were new."""
        known = self.shop.looked_up
        if len(changed := rows.join(known, on=["key", "found"], how="anti", maintain_order="left")):
            self._add(f"Looked up “{rows['search'][0]}”", looked_up=changed)
        return len(changed.join(known, on="key", how="anti"))

    def edit_looked_up(self, edits: Edits) -> None:
        """Tick or delete looked-up listings, as in `{key: {"ticked": False}}` or `removed`."""
        valid = _checked_edits(edits, LOOKED_UP_FIELDS, self.shop.looked_up["key"].to_list())
        self._add(f"{counted(len(edits), 'looked-up listing')} changed", looked_up_edits=valid)

    def change_settings(self, **settings: float | str | bool | None) -> None:
        """Remember the seller's choices, such as `wanted_profit=10`. None forgets one."""
        known = self.shop.settings
        if new := {name: value for name, value in settings.items() if known.get(name) != value}:
            self._add("Settings changed", settings=checked_settings(new))

    def undo(self, change_id: str) -> None:
        """Set one of `shop.changes` aside, as if it had never been made."""
        self._mark(change_id, undone=True)

    def redo(self, change_id: str) -> None:
        """Bring back one of `shop.undone`."""
        self._mark(change_id, undone=False)

    def _mark(self, change_id: str, *, undone: bool) -> None:
        def mark(shop: Shop) -> Shop:
            if all(change.id != change_id for change in (shop.changes if undone else shop.undone)):
                wanted = "undo" if undone else "redo"
                raise InputError(f"The shop has no change '{change_id}' to {wanted}.")
            return _with(shop, "Undo" if undone else "Redo", undone={change_id: undone})

        self._update(mark)

    def backup(self) -> bytes:
        """The whole shop as one file."""
        return pack(self.shop.log)

    def restore(self, backup: IO[bytes]) -> int:
        """Add whatever a backup has that the shop lacks. Returns how many changes that was."""
        stored = {change.id: change for change in unpack(backup, self.limits.unpacked_bytes)}
        theirs, gained = Shop(stored.values()), 0

        def join(ours: Shop) -> Shop:
            nonlocal gained
            joined = Shop((stored | {change.id: change for change in ours.log}).values(), ours)
            # What counts in either one counts afterwards, whatever the other has undone.
            counting = {change.id for change in (*ours.changes, *theirs.changes)}
            undone = {change.id: False for change in joined.undone if change.id in counting}
            known = {pair[:2] for change in joined.log for pair in change.pairs}
            pairs = [pair for pair in pairs_across(ours.log, theirs.log) if pair[:2] not in known]
            if undone or pairs:
                joined = _with(joined, "Restore", undone=undone, pairs=pairs)
            gained = len(joined.changes) - len(ours.changes)
            return joined

        self._update(join)
        return gained

    def delete_everything(self) -> None:
        """Forget all sales, stock and settings."""
        self._update(lambda _: Shop())

    def _add(self, name: str, **parts: Any) -> None:
        if any(len(part) for part in parts.values()):
            self._update(lambda shop: shop if _repeats(shop, parts) else _with(shop, name, **parts))

    def _typed(self, fields: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
        usual = {"currency": next(iter(self.shop.currencies), "USD"), "quantity": 1}
        editable = {
            name: columns[name] for name in columns if name in {*SALE_FIELDS, *STOCK_FIELDS}
        }
        row = checked({**usual, **fields, "site": site_name(fields.get("site"))}, editable)
        return row | {"key": _new_id(), "source": TYPED}


def as_if_added(shop: Shop, ledger: Ledger) -> tuple[Shop, pl.DataFrame]:
    """The shop with this file of stock, unless it has it, and the file's items with their keys."""
    rows = keyed(ledger, shop)
    is_there = any(
        c.stock.equals(rows.stock) and c.entries.equals(rows.entries) for c in shop.changes
    )
    return shop if is_there else _with(shop, ledger.name, **rows._asdict()), rows.stock


def _new_id() -> str:
    return uuid.uuid4().hex[:16]


def _with(shop: Shop, name: str, **parts: Any) -> Shop:
    # Later than the last change, even if the clock has been put back.
    after = [change.at + timedelta(milliseconds=1) for change in shop.log[-1:]]
    change = Change(_new_id(), max([datetime.now(UTC), *after]), name, **parts)
    return Shop([*shop.log, change], shop)


def _repeats(shop: Shop, parts: Mapping[str, Any]) -> bool:
    """Whether these are only the last change's edits again, as after a double tap."""
    return bool(shop.log) and all(
        name.endswith("_edits") and getattr(shop.log[-1], name) == part
        for name, part in parts.items()
    )


def _is_backup(source: Source) -> bool:
    if isinstance(source, str | Path):
        with suppress(OSError), Path(source).open("rb") as file:
            return is_backup(file)
        return False
    return not isinstance(source, pd.DataFrame) and is_backup(source)


def _row(rows: pl.DataFrame, key: str) -> dict[str, Any]:
    if (found := rows.filter(pl.col("key") == key)).is_empty():
        raise InputError(f"The shop no longer has the row '{key}'.")
    return found.row(0, named=True)


def _checked_edits(edits: Edits, fields: Columns, keys: list[str]) -> Edits:
    if missing := set(edits) - set(keys):
        raise InputError(f"The shop no longer has the row '{min(missing)}'.")
    valid = {key: checked(values, fields) for key, values in edits.items()}
    for values in valid.values():
        if "site" in values:
            values["site"] = site_name(values["site"])
    return valid
