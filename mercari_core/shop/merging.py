"""From every imported entry to one row for each sale, with its refunds, labels and fees."""

from collections.abc import Sequence

import polars as pl

from mercari_core.data.ledger.tables import (
    ENTRIES,
    REFUND,
    SALE,
    Columns,
    bare_title,
    conform,
)

_SHARED_OUT = ("postage_received", "refunds", "fees", "postage")
_ORDER = ["source", "site", "currency", "order"]


def newest_versions(
    tables: Sequence[tuple[int, pl.DataFrame]], columns: Columns, *weightier: str
) -> pl.DataFrame:
    """One row for each key, with the latest value stated for each of its fields.

    Each table comes with a number that rises with time; a row gets the first and the last of those
    that held it. A version that is higher in `weightier` counts as later.
    """
    empty = [(0, conform(pl.DataFrame(), columns))]
    rows = pl.concat(
        table.with_columns(first=pl.lit(number, pl.Int64), last=pl.lit(number, pl.Int64))
        for number, table in tables or empty
    ).with_row_index("place")
    is_repeated = rows["key"].is_duplicated()
    versions = rows.filter(is_repeated).sort(*weightier, "place")
    merged = versions.group_by("key").agg(
        pl.exclude("place", "first", "last").drop_nulls().last(),
        pl.col("place", "first").min(),
        pl.col("last").max(),
    )
    whole = pl.concat([rows.filter(~is_repeated), merged[rows.columns]])
    return whole.sort("place").drop("place").rechunk()


def merged_entries(tables: Sequence[tuple[int, pl.DataFrame]]) -> pl.DataFrame:
    """Every sale with what belongs to it added in, and the entries that belong to none."""
    # An old export, added after a new one, must not take a refund back.
    rows = newest_versions(tables, ENTRIES, "cancelled", "refunds").with_columns(bare=bare_title())
    is_sale = pl.col("entry") == SALE
    sales, apart = rows.filter(is_sale & ~pl.col("cancelled")), rows.filter(~is_sale)
    shares = []
    for find in (_by_order_and_title, _by_order, _by_title):
        found = find(apart, sales.select(*_ORDER, "bare", "date", "gross", sale="key"))
        shares.append(found.select("sale", pl.col(_SHARED_OUT) * pl.col("share")))
        apart = apart.filter(~pl.col("key").is_in(found["key"].implode()))
    # A cancelled sale brought nothing in, so the row that gives its money back takes nothing out.
    cancelled = rows.filter(is_sale & pl.col("cancelled")).select(_ORDER)
    given_back = apart.filter(pl.col("entry") == REFUND).join(cancelled, on=_ORDER, how="semi")
    apart = apart.filter(~pl.col("key").is_in(given_back["key"].implode()))
    added = pl.concat(shares).group_by("sale").agg(pl.col(_SHARED_OUT).sum().name.prefix("more "))
    sales = rows.filter(is_sale).join(
        added, left_on="key", right_on="sale", how="left", maintain_order="left"
    )
    sales = sales.with_columns(
        pl.when(pl.col(f"more {name}") != 0)
        .then(pl.col(name).fill_null(0) + pl.col(f"more {name}"))
        .otherwise(name)
        .alias(name)
        for name in _SHARED_OUT
    )
    return pl.concat([sales[rows.columns], apart])


def _shared(apart: pl.DataFrame, sales: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Each entry beside each sale that it matches, with that sale's share by price."""
    pairs = apart.join(sales.select(*on, "sale", weight="gross"), on=on)
    return pairs.with_columns(share=pl.col("weight") / pl.col("weight").sum().over("key"))


def _by_order_and_title(apart: pl.DataFrame, sales: pl.DataFrame) -> pl.DataFrame:
    # A refund larger than the item that it names is the whole order's.
    pairs = _shared(apart, sales, [*_ORDER, "bare"])
    whole = sales.group_by(_ORDER).agg(whole=pl.col("gross").sum())
    return pairs.join(whole, on=_ORDER).filter(pl.col("refunds") < pl.col("whole") - 0.005)


def _by_order(apart: pl.DataFrame, sales: pl.DataFrame) -> pl.DataFrame:
    return _shared(apart, sales, _ORDER)


def _by_title(apart: pl.DataFrame, sales: pl.DataFrame) -> pl.DataFrame:
    """A refund with no order number goes to the last sale of its title before it."""
    same = ["source", "currency", "bare"]
    day = pl.col("date").cast(pl.Int32).fill_null(0).alias("day")
    refunds = apart.filter(pl.col("entry") == REFUND, pl.col("order").is_null())
    pairs = (
        refunds.with_columns(day)
        .sort("day")
        .join_asof(
            sales.select(*same, "sale", day).sort("day"), on="day", by=same, check_sortedness=False
        )
    )
    matched = pl.col("sale").is_not_null() & pl.col("sale").is_first_distinct()
    return pairs.filter(matched).with_columns(share=1.0)
