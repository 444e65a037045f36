"""Assign each unsold item a key that is the same in every file that lists it."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
from rapidfuzz import fuzz

from mercari_core.data.ledger.reading import Ledger
from mercari_core.data.ledger.tables import TYPED, normalised_title, short_key
from mercari_core.data.values.cells import map_distinct
from mercari_core.shop.changes import Change, Pair
from mercari_core.shop.duplicates import paired
from mercari_core.shop.history import Shop
from mercari_core.shop.identity import back_in_stock, keyed_entries, nth
from mercari_core.shop.records import are_alike
from mercari_core.shop.sources import SITE_REPORTS, is_sheet

# Limits the pairwise comparison of items that changed between two versions of a file.
MOST_RENAMED = 500


def keyed_stock(stock: pl.DataFrame, sold: pl.DataFrame, earlier: Sequence[Change]) -> pl.DataFrame:
    """Items with their keys. A reworded title keeps its item's key."""
    if stock.is_empty():
        return stock
    source = stock["source"][0]
    stock = stock.with_columns(key=_item_keys(stock))
    imports = [c for c in earlier if len(c.stock) and c.stock["source"][0] == source]
    if not imports:
        return stock
    keys: dict[str, str] = {}
    for table in (change.stock for change in imports):
        keys |= dict(zip(_item_keys(table), table["key"], strict=True))
    new = stock.filter(~pl.col("key").is_in(list(keys)))
    held = {keys[key] for key in stock["key"] if key in keys}
    has_sold = normalised_title().is_in(sold.select(normalised_title()).to_series().implode())
    last = imports[-1]
    if source in SITE_REPORTS:
        seen = pl.concat(change.stock for change in reversed(imports))
        seen = seen.unique("key", keep="first", maintain_order=True)
        keys |= _renumbered(new, seen.filter(~pl.col("key").is_in(list(held))))
        # Without a listing number, only the listed date is left to tell that it is the same one.
        new = new.filter(pl.col("listing_id").is_null(), pl.col("listed").is_not_null())
        new = new.filter(~pl.col("key").is_in(list(keys)))
        held = {keys[key] for key in stock["key"] if key in keys}
    # Look for renamed items only in a newer version of the same file, which shares some rows.
    if not held.union(sold["key"]).isdisjoint([*last.stock["key"], *last.entries["key"]]):
        gone = last.stock.filter(~pl.col("key").is_in(list(held)), ~has_sold)
        keys |= _renamed(new.head(MOST_RENAMED), gone.head(MOST_RENAMED))
    # An old title may reappear beside its corrected one, and then needs another key.
    wanted = pl.col("key").replace(keys)
    spare = map_distinct(stock["key"] + "|again", short_key, pl.String)
    is_first = wanted.is_first_distinct()
    return stock.with_columns(key=pl.when(is_first).then(wanted).otherwise(spare))


def _item_keys(stock: pl.DataFrame) -> pl.Series:
    """Stored shops rely on these never changing."""
    # Sellers reword titles, so the title is used only where there is no listing id.
    item = [pl.col("listing_id").fill_null(normalised_title()), pl.col("variation").fill_null("")]
    # A cross-lister's item moves between sites.
    site = ["site"] if stock["source"][0] in SITE_REPORTS else []
    text = pl.concat_str("source", "currency", *site, *item, separator="|")
    rows = stock.select("listed", key=text).with_row_index("place")
    rows = rows.sort("listed", maintain_order=True)
    rows = rows.with_columns(key=pl.format("{}|{}", "key", nth("key"))).sort("place")
    return map_distinct(rows["key"], short_key, pl.String)


def _renumbered(new: pl.DataFrame, gone: pl.DataFrame) -> dict[str, str]:
    """Match listings by title where one version's id was lost to a spreadsheet's rounding."""
    new, gone = (
        rows.with_columns(pl.col("variation").fill_null(""), norm_title=normalised_title())
        for rows in (new, gone)
    )
    on, has_none = ["site", "currency", "norm_title", "variation"], pl.col("listing_id").is_null()
    lost = paired(new.filter(has_none), gone, on)
    gone = gone.filter(has_none, ~pl.col("key").is_in(lost["same as"].implode()))
    return dict([*lost.rows(), *paired(new.filter(~has_none), gone, on).rows()])


def _renamed(new: pl.DataFrame, gone: pl.DataFrame) -> dict[str, str]:
    def items(rows: pl.DataFrame) -> list[tuple]:
        # A title and a price are often changed together, so a listed date counts instead.
        price = pl.when(pl.col("listed").is_null()).then("price")
        figures = "currency", "variation", price, "cost", "listed"
        return rows.select("key", normalised_title(), *figures).rows()

    renamed, olds = {}, items(gone)
    for key, title, *figures in items(new):
        if alike := [o for o in olds if list(o[2:]) == figures and are_alike(title, o[1])]:
            old = max(alike, key=lambda o: fuzz.ratio(title, o[1]))
            renamed[key] = old[0]
            olds.remove(old)
    return renamed


class Keyed(NamedTuple):
    """The parts of the change that an import makes."""

    entries: pl.DataFrame
    stock: pl.DataFrame
    pairs: list[Pair]


def keyed(ledger: Ledger, shop: Shop) -> Keyed:
    """A file's rows under the keys that they have in this shop."""
    # Reuse the keys of undone imports too, so that a redo creates no duplicates.
    earlier = [*sorted(shop.undone, key=lambda change: change.at), *shop.changes]
    entries, pairs = keyed_entries(ledger.entries, earlier, shop.same_as)
    stock = keyed_stock(ledger.stock, entries, earlier)
    sheets = [change for change in shop.changes if is_sheet(_source(change))]
    if sheets and is_sheet(_source(ledger)):
        same_as = shop.same_as | {
            pair.key: shop.same_as.get(pair.other, pair.other) for pair in pairs
        }
        unsold, more = back_in_stock(entries, stock, sheets[-1], same_as)
        entries, pairs = pl.concat([entries, unsold]), pairs + more
    return Keyed(entries, stock, pairs)


def _source(rows: Change | Ledger | Keyed) -> str:
    return next((table["source"][0] for table in (rows.entries, rows.stock) if len(table)), TYPED)


def is_stored(rows: Keyed, shop: Shop) -> bool:
    """Whether this exact file is in the shop already, with no later change for it to revert."""
    source = _source(rows)
    for change in reversed(shop.changes):
        if change.entries.equals(rows.entries) and change.stock.equals(rows.stock):
            return True
        is_recounted = len(rows.stock) and (len(change.stock) or change.stock_edits)
        if is_recounted or (source not in SITE_REPORTS and _source(change) == source):
            break
    return False
