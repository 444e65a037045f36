"""Give each unsold item of a file its key, which is the same in every file that lists it."""

from collections.abc import Sequence

import polars as pl

from mercari_core.data.ledger.tables import bare_title, short_key
from mercari_core.data.values.cells import map_distinct
from mercari_core.shop.changes import Change
from mercari_core.shop.facts import are_alike
from mercari_core.shop.identity import nth
from mercari_core.shop.repeats import paired
from mercari_core.shop.sources import SITE_REPORTS

# Items that changed between two versions of a sheet are compared each with each.
MOST_RENAMED = 500


def keyed_stock(stock: pl.DataFrame, sold: pl.DataFrame, earlier: Sequence[Change]) -> pl.DataFrame:
    """Items with their keys. In a hand-kept file, one whose title was corrected keeps its own."""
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
    has_sold = bare_title().is_in(sold.select(bare_title()).to_series().implode())
    last = imports[-1]
    if source in SITE_REPORTS:
        seen = pl.concat(change.stock for change in reversed(imports))
        seen = seen.unique("key", keep="first", maintain_order=True)
        keys |= _renumbered(new, seen.filter(~pl.col("key").is_in(list(held))))
    # Only in a newer version of the same file, which has some of its rows.
    elif not held.union(sold["key"]).isdisjoint([*last.stock["key"], *last.entries["key"]]):
        gone = last.stock.filter(~pl.col("key").is_in(list(held)), ~has_sold)
        keys |= _renamed(new.head(MOST_RENAMED), gone.head(MOST_RENAMED))
    # A title that was corrected away may come back beside the corrected one.
    wanted = pl.col("key").replace(keys)
    spare = map_distinct(stock["key"] + "|again", short_key, pl.String)
    is_first = wanted.is_first_distinct()
    return stock.with_columns(key=pl.when(is_first).then(wanted).otherwise(spare))


def _item_keys(stock: pl.DataFrame) -> pl.Series:
    """Stored shops rely on these never changing."""
    # Sellers reword titles, so they identify only what has no number.
    item = [pl.col("listing_id").fill_null(bare_title()), pl.col("variation").fill_null("")]
    # A cross-lister's item moves between sites.
    site = ["site"] if stock["source"][0] in SITE_REPORTS else []
    text = pl.concat_str("source", "currency", *site, *item, separator="|")
    rows = stock.select("listed", key=text).with_row_index("place")
    rows = rows.sort("listed", maintain_order=True)
    rows = rows.with_columns(key=pl.format("{}|{}", "key", nth("key"))).sort("place")
    return map_distinct(rows["key"], short_key, pl.String)


def _renumbered(new: pl.DataFrame, gone: pl.DataFrame) -> dict[str, str]:
    """A spreadsheet rounds long numbers away, so either version of a listing may lack its own."""
    new, gone = (
        rows.with_columns(pl.col("variation").fill_null(""), bare=bare_title())
        for rows in (new, gone)
    )
    on, has_none = ["site", "currency", "bare", "variation"], pl.col("listing_id").is_null()
    lost = paired(new.filter(has_none), gone, on)
    gone = gone.filter(has_none, ~pl.col("key").is_in(lost["same as"].implode()))
    return dict([*lost.rows(), *paired(new.filter(~has_none), gone, on).rows()])


def _renamed(new: pl.DataFrame, gone: pl.DataFrame) -> dict[str, str]:
    def items(rows: pl.DataFrame) -> list[tuple]:
        return rows.select("key", bare_title(), "currency", "price", "cost", "listed").rows()

    renamed, olds = {}, items(gone)
    for key, title, *figures in items(new):
        if old := next(
            (o for o in olds if list(o[2:]) == figures and are_alike(title, o[1])), None
        ):
            renamed[key] = old[0]
            olds.remove(old)
    return renamed
