"""What an import did to the shop."""

from dataclasses import dataclass

import polars as pl

from mercari_core.data.ledger.reading import Ledger
from mercari_core.data.ledger.tables import SALE
from mercari_core.data.reader import by_reason
from mercari_core.money import counted
from mercari_core.shop.history import Shop
from mercari_core.shop.settling import CANCELLED, REFUNDED, SOLD


@dataclass(frozen=True)
class Outcome:
    """Counts of one file's sales and stock, against what was there before."""

    file: str
    added: int
    known: int
    repeats: int  # Those of the known that came in another kind of export.
    corrected: int  # Earlier sales whose money or status changed.
    undone: int  # The file's sales that were refunded in full or cancelled.
    stock_added: int
    stock_known: int
    sold_from_stock: int
    skipped: dict[str, int]
    notes: list[str]

    @property
    def headline(self) -> str:
        """As in "31 new sales, 776 already here"."""
        parts = []
        has_stock = self.stock_added or self.stock_known
        if self.added or self.known or not has_stock:
            parts.append(f"{counted(self.added, 'new sale')}, {self.known:,} already here")
        if has_stock:
            new = counted(self.stock_added, "new item")
            parts.append(f"{new} in stock, {self.stock_known:,} already there")
        return "; ".join(parts) + "."

    @property
    def remarks(self) -> list[str]:
        """Everything else that the seller should know."""
        counts = {
            "Also in another kind of export, and counted once": self.repeats,
            "Earlier sales corrected": self.corrected,
            "Not counted, as refunded, cancelled or free": self.undone,
            "Taken out of stock": self.sold_from_stock,
        }
        remarks = [f"{what}: {count:,}." for what, count in counts.items() if count]
        if self.skipped:
            remarks.append(f"Rows left out ({by_reason(self.skipped)}).")
        return remarks + self.notes


def outcome_of(ledger: Ledger, before: Shop, after: Shop) -> Outcome:
    """Compare the shop with and without a file."""
    own = ledger.entries.filter(pl.col("entry") == SALE)["key"].to_list()
    status = dict(after.books.select("key", "status").iter_rows())
    earlier = {*before.books["key"], *before.aliases}
    standing_for = {after.aliases.get(key, key) for key in earlier}
    counting = {key: after.aliases.get(key, key) for key in own}
    sold = [key for key in own if status.get(counting[key]) == SOLD]
    known = [key for key in sold if counting[key] in standing_for]

    was = before.books.filter(pl.col("entry") == SALE).select("key", "status", "net")
    was = was.with_columns(pl.col("key").replace(after.aliases))
    both = was.join(after.books, on="key", suffix=" now")
    is_moved = ((pl.col("net") - pl.col("net now")).abs() > 0.005) & ~pl.col("fees_estimated")
    in_stock, was_in_stock = set(after.stock["key"]), set(before.stock["key"])
    listed = int((ledger.stock["quantity"] > 0).sum())
    # A site's own listing takes the place of one that was typed or cross-listed.
    replaced = len(was_in_stock - set(after.catalogue["key"]))
    stock_added = max(len(in_stock - was_in_stock & set(ledger.stock["key"])) - replaced, 0)
    return Outcome(
        ledger.name,
        added=len(sold) - len(known),
        known=len(known),
        repeats=sum(key not in earlier for key in known),
        corrected=len(both.filter(is_moved | (pl.col("status") != pl.col("status now")))),
        undone=sum(status.get(counting[key]) in (REFUNDED, CANCELLED) for key in own),
        stock_added=stock_added,
        stock_known=listed - stock_added,
        sold_from_stock=len(was_in_stock - in_stock) - replaced,
        skipped=ledger.skipped,
        notes=ledger.notes,
    )
