"""Which rows of two exports are the same sale, or the same item."""

import hashlib
from dataclasses import replace

import polars as pl

from mercari_core.data.ledger.columns import BOOKS, BY_LISTING, CROSS_LISTER, SPREADSHEET
from mercari_core.data.ledger.reading import Ledger
from mercari_core.data.ledger.tables import AMOUNTS, SALE, bare_title
from mercari_core.data.values.cells import map_distinct


def with_keys(ledger: Ledger) -> Ledger:
    """The ledger with a `key` on every row."""
    books = BOOKS.get(pl.concat([ledger.entries["source"], ledger.stock["source"]])[0])
    # Sellers reword titles, so they identify only what has no number.
    item = [pl.col("listing_id").fill_null(bare_title()), pl.col("variation")]
    entry = _entry_identity(books.rank if books else SPREADSHEET)
    return replace(
        ledger,
        entries=_keyed(ledger.entries, entry, "gross"),
        # A cross-lister's item moves between sites.
        stock=_keyed(ledger.stock, item, "listed", by_site=bool(books and books.site)),
    )


def _entry_identity(rank: int) -> list[pl.Expr]:
    """What stays the same about an entry from one export to the next."""
    if rank == BY_LISTING:  # Its figures grow as the listing sells.
        return [pl.col("entry"), bare_title()]
    is_sale, order = pl.col("entry") == SALE, pl.col("order")
    # A price can be corrected later, so it tells sales apart only where nothing else does.
    is_numbered = is_sale & (order.is_not_null() | (rank == CROSS_LISTER))
    amount = pl.when(is_sale).then("gross").otherwise(pl.sum_horizontal(AMOUNTS))
    return [
        *(pl.col("entry"), pl.col("date"), bare_title()),
        order.fill_null(pl.col("line")).fill_null(pl.col("time")),
        pl.when(~is_numbered).then((amount * 100).round().cast(pl.Int64, strict=False)),
    ]


def _keyed(
    rows: pl.DataFrame, identity: list[pl.Expr], order_by: str, *, by_site: bool = True
) -> pl.DataFrame:
    """Give rows their `key`. Those that are alike are numbered, so that two sales stay two."""
    parts = [
        pl.col("source"),
        pl.col("currency"),
        *([pl.col("site")] if by_site else []),
        *identity,
    ]
    key = pl.concat_str([part.cast(pl.String).fill_null("") for part in parts], separator="|")
    rows = rows.with_row_index("place").with_columns(key=key).sort(order_by, maintain_order=True)
    rows = rows.with_columns(key=pl.format("{}|{}", "key", nth("key"))).sort("place")
    return rows.with_columns(map_distinct(rows["key"], short_key, pl.String)).drop("place")


def nth(*same: str | pl.Expr) -> pl.Expr:
    """Each row's number, from 0, among the rows that are alike in these columns."""
    return pl.col("key").is_null().cum_count().over(same).cast(pl.Int64) - 1


def short_key(identity: str) -> str:
    """A key for whatever this text identifies. Stored shops rely on it never changing."""
    return hashlib.blake2b(identity.encode(), digest_size=8).hexdigest()
