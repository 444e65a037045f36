"""Other people's listings that the seller looked up. They inform prices, and are never earnings."""

from collections.abc import Mapping

import polars as pl

from mercari_core.data.ledger.tables import Columns, conform, short_key

LOOKED_UP: Columns = {
    "key": pl.String,
    "search": pl.String,  # The title of the item that it was looked up for.
    "found": pl.Date,  # When that was.
    "results": pl.Float64,  # How many such listings the whole search found.
    "title": pl.String,  # Null for a price typed without a title.
    "price": pl.Float64,
    "currency": pl.String,
    "postage": pl.Float64,
    "date": pl.Date,
    "condition": pl.String,
    "state": pl.String,
    "units": pl.Float64,
    "ticked": pl.Boolean,  # Null until the seller ticks or unticks it.
}
LOOKED_UP_FIELDS = {"ticked": pl.Boolean, "removed": pl.Boolean}
LOOKED_UP_NEEDS = ("key", "search", "found", "price", "state", "units")


def as_search(title: pl.Expr) -> pl.Expr:
    """A title as a search key: lower case, without punctuation."""
    return title.str.to_lowercase().str.replace_all(r"[^\pL\pN]+", " ").str.strip_chars()


def listing_identity() -> pl.Expr:
    """Identifies a listing across pages. Identical ones on one page are numbered."""
    search = as_search(pl.col("search"))
    day = pl.coalesce("date", pl.when(pl.col("title").is_null()).then("found"))
    facts = [pl.coalesce("title", search), "price", "currency", day, "state"]
    text = pl.concat_str(facts, separator="\n", ignore_nulls=True)
    return pl.concat_str(text, pl.int_range(pl.len()).over(text, search), separator="\n")


def keyed(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows with every column, keyed so that a page pasted twice counts once."""
    rows = conform(rows, LOOKED_UP)
    identities = rows.select(as_search(pl.col("search")) + "\n" + listing_identity()).to_series()
    return rows.with_columns(key=pl.Series(map(short_key, identities), dtype=pl.String))


def of_stock_items(items: pl.DataFrame) -> pl.DataFrame:
    """The prices that format 1 stored on an item, dated by the change that set them."""
    found = pl.from_epoch("edited looked_up", "us").dt.date()
    prices = items.select("currency", search="title", found=found, price="looked_up")
    prices = prices.filter(pl.col("price").list.len() > 0).explode("price")
    return keyed(prices.filter(pl.col("price") > 0).with_columns(state=pl.lit("sold"), units=1))


def looked_up_for(known: pl.DataFrame, title: str) -> pl.DataFrame:
    """The listings that were looked up for this title."""
    return known.filter(as_search(pl.col("search")) == as_search(pl.lit(title)))


def after_renaming(
    known: pl.DataFrame, items: pl.DataFrame, titles: Mapping[str, str]
) -> tuple[pl.DataFrame, list[str]]:
    """Renamed items' look-ups under their new titles, and the keys of the rows to remove.

    If another item in the inventory still has the old title, the old rows stay too.
    """
    after = items.with_columns(title=pl.col("key").replace_strict(titles, default=pl.col("title")))
    in_use = set(after.filter(pl.col("quantity") > 0).select(as_search(pl.col("title")))["title"])
    moved, left = [known.clear()], []
    for key, old in items.filter(pl.col("key").is_in(list(titles)))["key", "title"].rows():
        rows = looked_up_for(known, old)
        moved.append(keyed(rows.with_columns(search=pl.lit(titles[key]))))
        left += rows.filter(~as_search(pl.col("search")).is_in(in_use))["key"].to_list()
    new = pl.concat(moved).unique("key", maintain_order=True)
    return new.join(known, on="key", how="anti", maintain_order="left"), left
