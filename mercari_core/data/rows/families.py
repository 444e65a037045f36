"""Rows that belong together: an order's items, and a listing's variations."""

from collections.abc import Iterable

import polars as pl

# What a listing's first row says for all of its variations.
_INHERITED = (
    "title",
    "description",
    "brand",
    "category",
    "condition",
    "status",
    "off sale",
    "date",
    "currency",
)


def with_order_wide(rows: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Give each of an order's rows what only one of them states."""
    if "order" not in rows:
        return rows
    known = pl.col("order").is_not_null()
    return rows.with_columns(
        pl.when(known).then(pl.col(name).max().over("order")).otherwise(name)
        for name in names
        if name in rows
    )


def with_parents(rows: pl.DataFrame, *, id_is_listing: bool) -> pl.DataFrame:
    """Fill a variation's gaps from its listing. A row with no price only adds a photo."""
    if not {"listing", "price"} <= set(rows.columns):
        return rows
    listing = pl.col("listing")
    if "variation" in rows:
        # eBay's revise file names a listing only on the row above its variations.
        is_variation = pl.col("variation").is_not_null() & pl.col("title").is_null()
        parent = pl.when(~is_variation).then(listing.fill_null("")).forward_fill().replace("", None)
        rows = rows.with_columns(listing.fill_null(pl.when(is_variation).then(parent)))
    inherits = listing.is_not_null() & pl.col("price").is_not_null()
    return rows.with_columns(
        pl.col(name).fill_null(pl.when(inherits).then(pl.col(name).max().over("listing")))
        for name in (*_INHERITED, *(["id"] if id_is_listing else []))
        if name in rows
    )


def with_shipping(rows: pl.DataFrame, *, numbered: bool) -> pl.DataFrame:
    """Who paid for shipping, from what the buyer was charged for it."""
    if "postage" not in rows or "shipping" in rows:
        return rows
    postage = with_order_wide(rows, ["postage"])["postage"]
    if numbered and rows["order"].is_null().all():
        # Without order numbers, a 0 may be the second item of an order and not free shipping.
        postage = postage.set((postage <= 0).fill_null(False), None)
    return rows.with_columns(shipping=(postage == 0).cast(pl.Float32))
