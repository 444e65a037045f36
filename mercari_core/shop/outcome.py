"""What an import did to the shop."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import polars as pl

from mercari_core.data.ledger.reading import Ledger
from mercari_core.data.ledger.tables import SALE
from mercari_core.data.reader import by_reason
from mercari_core.money import and_more, counted, exact_money
from mercari_core.shop.descriptions import assumptions, quoted
from mercari_core.shop.history import Shop
from mercari_core.shop.net_amounts import CANCELLED, REFUNDED, SOLD
from mercari_core.shop.odd_dates import odd_date_notes

MOST_NAMED = 5
_COMPARED = {
    **{name: name for name in ("status", "title", "date", "site", "quantity")},
    **{"sold_for": "price", "refunded": "refund", "postage_received": "shipping received"},
    **{"fees": "fees", "postage": "shipping", "cost": "cost"},
}


@dataclass(frozen=True)
class Money:
    """How an import moved one currency's totals: by its new rows, and by changing earlier ones."""

    currency: str
    gross_added: float
    net_added: float
    gross_changed: float
    net_changed: float

    def __str__(self) -> str:
        def amount(value: float, sign: str = "") -> str:
            return sign * (value > 0) + exact_money(value, self.currency)

        added = f"Added {amount(self.gross_added)} in sales, {amount(self.net_added)} net."
        gross = f"{amount(self.gross_changed, '+')} in sales, " * bool(self.gross_changed)
        changed = f"Changed what was here by {gross}{amount(self.net_changed, '+')} net."
        parts = [added] * bool(self.gross_added or self.net_added)
        return " ".join(parts + [changed] * bool(self.gross_changed or self.net_changed))


@dataclass(frozen=True)
class Outcome:
    """Counts of one file's sales and items, compared with what the shop had before."""

    file: str
    change: str | None  # The id to undo it by; None if this exact file was there already.
    added: int
    known: int
    repeats: int  # Those of the known that came in another kind of export.
    corrected: int  # Earlier sales of which anything changed.
    undone: int  # The file's sales that were refunded in full or cancelled.
    stock_added: int
    stock_known: int
    sold_from_stock: int
    skipped: dict[str, int]
    notes: list[str]
    money: list[Money]  # For each currency in which any moved.
    corrections: list[str]  # The first few, in words.
    assumed: list[str]  # Each new possible duplicate, and what was assumed.

    @property
    def headline(self) -> str:
        """As in "31 new sales, 776 already here"."""
        parts = []
        has_stock = self.stock_added or self.stock_known
        if self.added or self.known or not has_stock:
            parts.append(f"{counted(self.added, 'new sale')}, {self.known:,} already here")
        if has_stock:
            new = counted(self.stock_added, "new item")
            parts.append(f"{new} in inventory, {self.stock_known:,} already there")
        return "; ".join(parts) + "."

    @property
    def remarks(self) -> list[str]:
        """Everything else that the seller should know."""
        counts = {
            "Also in another kind of export, and counted once": self.repeats,
            "Not counted, as refunded, cancelled or free": self.undone,
            "Taken out of inventory": self.sold_from_stock,
        }
        remarks = list(map(str, self.money))
        if self.corrected:
            more = "; …" if self.corrected > len(self.corrections) else "."
            named = "; ".join(self.corrections)
            remarks.append(f"{counted(self.corrected, 'earlier sale')} corrected: {named}{more}")
        elif not remarks and (self.known or self.undone):
            remarks.append("No totals changed.")
        remarks += [f"{what}: {count:,}." for what, count in counts.items() if count]
        if self.skipped:
            remarks.append(f"Rows left out ({by_reason(self.skipped)}).")
        return remarks + self.notes


def outcome_of(ledger: Ledger, before: Shop, after: Shop) -> Outcome:
    """Compare the shop with and without a file, whose rows have their keys."""
    own, aliases = ledger.entries.filter(pl.col("entry") == SALE)["key"].to_list(), after.aliases
    status = dict(after.books.select("key", "status").iter_rows())
    earlier = {*before.books["key"].to_list(), *before.aliases}
    standing_for = {aliases.get(key, key) for key in earlier}
    counting = {key: aliases.get(key, key) for key in own}
    sold = [key for key in own if status.get(counting[key]) == SOLD]
    known = [key for key in sold if counting[key] in standing_for]
    corrected = _corrected(before, after)
    asked = {doubt[:2] for doubt in before.doubts}
    return Outcome(
        ledger.name,
        change=None if after is before else after.changes[-1].id,
        added=len(sold) - len(known),
        known=len(known),
        repeats=sum(after.same_as.get(key, key) not in earlier for key in known),
        corrected=len(corrected),
        undone=sum(status.get(counting[key]) in (REFUNDED, CANCELLED) for key in own),
        **_stock_counts(ledger, before, after),
        skipped=ledger.skipped,
        notes=_stock_notes(ledger, before, after) + ledger.notes + odd_date_notes(ledger.entries),
        money=_money(before, after, standing_for),
        corrections=[_correction(sale) for sale in corrected.head(MOST_NAMED).to_dicts()],
        assumed=assumptions(after, [doubt for doubt in after.doubts if doubt[:2] not in asked]),
    )


def _stock_counts(ledger: Ledger, before: Shop, after: Shop) -> dict[str, int]:
    was, now = (set(shop.unsold["key"].to_list()) for shop in (before, after))
    # A site's own listing takes the place of one that was typed or cross-listed.
    replaced = len(was - set(after.items["key"].to_list()))
    added = max(len(now - was & set(ledger.stock["key"].to_list())) - replaced, 0)
    return {
        "stock_added": added,
        "stock_known": int((ledger.stock["quantity"] > 0).sum()) - added,
        "sold_from_stock": len(was - now) - replaced,
    }


def _stock_notes(ledger: Ledger, before: Shop, after: Shop) -> list[str]:
    """Name the items on which a newer version of a file and the shop disagree."""
    if ledger.stock.is_empty():
        return []
    keys = set(ledger.stock["key"].to_list())
    versions = (set(change.stock["key"].to_list()) for change in reversed(before.changes))
    last = next((version for version in versions if version & keys), set())
    was, now = (dict(shop.unsold["key", "title"].iter_rows()) for shop in (before, after))
    groups = {
        "Gone from this file, but in inventory until sold or taken out": last - keys,
        "Back in inventory, as this file has them unsold": last & keys - was.keys(),
    }
    notes = []
    for what, some in groups.items():
        if titles := [title for key, title in now.items() if key in some]:
            more = and_more(len(titles), MOST_NAMED)
            notes.append(f"{what}: {', '.join(map(quoted, titles[:MOST_NAMED]))}{more}.")
    return notes


def _corrected(before: Shop, after: Shop) -> pl.DataFrame:
    """Earlier sales that differ now, with a flag for each field that does."""
    was = before.books.filter(pl.col("entry") == SALE).select("key", *_COMPARED)
    was = was.with_columns(pl.col("key").replace(after.aliases)).unique("key", maintain_order=True)
    both = was.join(after.books, on="key", suffix=" now", maintain_order="left")

    def differs(name: str) -> pl.Expr:
        old, new = pl.col(name), pl.col(f"{name} now")
        if both[name].dtype != pl.Float64:
            return old.ne_missing(new)
        # An estimate follows the seller's own rate, which any import may move.
        is_stated = ~pl.col("fees_estimated") if name == "fees" else True
        return ((old - new).abs() > 0.005).fill_null(old.ne_missing(new)) & is_stated

    flags = {f"new {name}": differs(name) for name in _COMPARED}
    return both.with_columns(**flags).filter(pl.any_horizontal(list(flags)))


def _correction(sale: dict[str, Any]) -> str:
    def shown(name: str, value: Any) -> str:
        if isinstance(value, float) and name != "quantity":
            return exact_money(value, sale["currency"])
        return "none" if value is None else f"{value:g}" if name == "quantity" else str(value)

    changed = [name for name in _COMPARED if sale[f"new {name}"]]
    told = [
        f"{_COMPARED[name]} {shown(name, sale[name])} to {shown(name, sale[f'{name} now'])}"
        for name in (["status"] if "status" in changed else changed)
    ]
    return f"{quoted(sale['title now'])} ({', '.join(told)})"


def _money(before: Shop, after: Shop, earlier: set[str]) -> list[Money]:
    sums: dict[str, list[float]] = defaultdict(lambda: [0.0] * 4)
    for sign, shop in ((-1, before), (1, after)):
        for key, currency, gross, net in shop.books["key", "currency", "gross", "net"].iter_rows():
            place = 2 if sign < 0 or key in earlier else 0
            sums[currency][place] += sign * gross
            sums[currency][place + 1] += sign * net
    rounded = {code: [round(amount, 2) + 0.0 for amount in sums[code]] for code in sums}
    return [Money(code, *amounts) for code, amounts in rounded.items() if any(amounts)]
