"""Merge a row's imported versions, its refunds, labels and fees, and the seller's corrections."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from mercari_core.data.ledger.tables import (
    ENTRIES,
    OTHER_SITE,
    REFUND,
    SALE,
    Columns,
    normalised_title,
)
from mercari_core.shop import sources
from mercari_core.shop.changes import Edits
from mercari_core.shop.records import normalised_id

ORDER = ["site", "currency", "norm_order"]
_SHARED_OUT = ("postage_received", "refunds", "fees", "postage")
_CLEARABLE = ("date", "listed", "postage_received", "fees", "postage", "cost")


def newest_versions(
    tables: Sequence[tuple[int, pl.DataFrame]], columns: Columns, *priority: pl.Expr
) -> pl.DataFrame:
    """One row for each key, with the latest value stated for each field.

    Each table comes with a number that rises with time. A row's `first` and `last` are those of the
    tables that held it. A version that is higher in `priority` counts as later.
    """
    tables = tables or [(0, pl.DataFrame(schema=columns))]
    rows = pl.concat(table for _, table in tables).with_row_index("place")
    numbers = np.repeat([number for number, _ in tables], [len(table) for _, table in tables])
    rows = rows.with_columns(first=pl.Series(numbers), last=pl.Series(numbers))
    is_repeated = rows["key"].is_duplicated()
    if not is_repeated.any():
        return rows.drop("place").rechunk()
    # A sheet's empty cell clears the value, if other rows fill that column.
    is_sheet = pl.col("source").is_in(list(filter(sources.is_sheet, rows["source"].unique())))
    clearable = [name for name in _CLEARABLE if name in columns]
    stated = [pl.col(name).is_not_null() for name in clearable] + [pl.col("site") != OTHER_SITE]
    versions = rows.lazy().with_columns(
        (says | (is_sheet & says.any().over("last"))).alias(f"states {name}")
        for name, says in zip([*clearable, "site"], stated, strict=True)
    )
    latest = {name: pl.col(name).filter(f"states {name}").last() for name in [*clearable, "site"]}
    if "fees" in columns:
        # A column of all zeros is a placeholder, so an empty column later clears it.
        versions = versions.with_columns(
            is_void=is_sheet & (pl.col("fees") == 0).all().over("last")
        )
        was_void = pl.col("is_void").filter("states fees").last()
        is_emptied = was_void & pl.col("fees").last().is_null()
        latest["fees"] = pl.when(~is_emptied).then(latest["fees"]).alias("fees")
    merged = (
        versions.filter(is_repeated)
        .sort(*priority, "place")
        .group_by("key")
        .agg(
            pl.col([name for name in columns if name not in (*latest, "key")]).drop_nulls().last(),
            pl.col("place", "first").min(),
            pl.col("last").max(),
            **latest,
        )
        .with_columns(pl.col("site").fill_null(OTHER_SITE))
        .select(rows.columns)
    )
    whole = pl.concat([rows.filter(~is_repeated), merged.collect()])
    return whole.sort("place").drop("place").rechunk()


def merged_entries(
    tables: Sequence[tuple[int, pl.DataFrame]], same_as: Mapping[str, str]
) -> pl.DataFrame:
    """Every sale with its charges added in, and the charges that match no sale."""
    # A site's old export, added after a new one, must not cancel a refund. A seller's edit may.
    is_final = pl.col("source").is_in(sources.SITE_REPORTS)
    signs = pl.col("cancelled"), pl.col("refunds"), pl.col("postage") > 0
    settled = (pl.when(is_final).then(sign) for sign in signs)
    if same_as:
        tables = [(number, t.with_columns(t["key"].replace(same_as))) for number, t in tables]
    rows = newest_versions(tables, ENTRIES, *settled)
    rows = rows.with_columns(norm_title=normalised_title(), norm_order=normalised_id("order"))
    return with_charges_added(rows, ["source", *ORDER])


def with_charges_added(rows: pl.DataFrame, order: list[str]) -> pl.DataFrame:
    """Add refunds, labels and fees to the sales that match them on these columns."""
    if (rows["entry"] == SALE).all():
        return rows
    is_sale = pl.col("entry") == SALE
    sales, charges = rows.filter(is_sale & ~pl.col("cancelled")), rows.filter(~is_sale)
    sales = sales.select("source", *ORDER, "norm_title", "date", "gross", sale="key")
    shares: list[pl.DataFrame] = []
    for find in (partial(_by_item, order=order), partial(_shared, on=order), _by_title):
        if shares and charges.is_empty():
            break
        found = find(charges, sales)
        shares.append(found.select("sale", pl.col(_SHARED_OUT) * pl.col("share")))
        charges = charges.filter(~pl.col("key").is_in(found["key"].implode()))
    # A cancelled sale counts as no income, so its refund must not count either.
    cancelled = rows.filter(is_sale & pl.col("cancelled")).select(order)
    cancelled_refunds = charges.filter(pl.col("entry") == REFUND).join(
        cancelled, on=order, how="semi"
    )
    charges = charges.filter(~pl.col("key").is_in(cancelled_refunds["key"].implode()))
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
    return pl.concat([sales[rows.columns], charges])


def _shared(charges: pl.DataFrame, sales: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Join each charge to the sales that it matches, with each sale's share by price."""
    pairs = charges.join(sales.select(*on, "sale", weight="gross"), on=on)
    return pairs.with_columns(share=pl.col("weight") / pl.col("weight").sum().over("key"))


def _by_item(charges: pl.DataFrame, sales: pl.DataFrame, order: list[str]) -> pl.DataFrame:
    # A refund larger than the item that it names is the whole order's.
    pairs = _shared(charges, sales, [*order, "norm_title"])
    whole = sales.group_by(order).agg(whole=pl.col("gross").sum())
    return pairs.join(whole, on=order).filter(pl.col("refunds") < pl.col("whole") - 0.005)


def _by_title(charges: pl.DataFrame, sales: pl.DataFrame) -> pl.DataFrame:
    """A refund with no order number goes to the last sale of its title before it."""
    same = ["source", "currency", "norm_title"]
    day = pl.col("date").cast(pl.Int32).fill_null(0).alias("day")
    refunds = charges.filter(pl.col("entry") == REFUND, pl.col("order").is_null())
    pairs = (
        refunds.with_columns(day)
        .sort("day")
        .join_asof(
            sales.select(*same, "sale", day).sort("day"), on="day", by=same, check_sortedness=False
        )
    )
    matched = pl.col("sale").is_not_null() & pl.col("sale").is_first_distinct()
    return pairs.filter(matched).with_columns(share=1.0)


def edited(
    rows: pl.DataFrame,
    edits: Iterable[tuple[int, Edits]],
    fields: Mapping[str, Any],
    aliases: Mapping[str, str],
    until_reimport: tuple[str, ...] = (),
) -> pl.DataFrame:
    """Rows with their corrections, without the removed ones.

    A correction to a field in `until_reimport` lasts until a file states the row again. `edited
    NAME` holds the number of the change that corrected a field.
    """
    latest: dict[str, dict[str, tuple[Any, int]]] = defaultdict(dict)
    for number, changed in edits:
        for key, values in changed.items():
            for name, value in values.items():
                latest[name][aliases.get(key, key)] = value, number
    rows = rows.with_columns(
        *(pl.lit(None, dtype).alias(name) for name, dtype in fields.items() if name not in rows),
        *(pl.lit(None, pl.Int64).alias(f"edited {name}") for name in until_reimport),
    )
    for name, by_key in latest.items():
        new, numbers = zip(*by_key.values(), strict=True)
        table = pl.DataFrame(
            [pl.Series("key", list(by_key)), pl.Series("new", new, fields[name])]
        ).with_columns(number=pl.Series(numbers, dtype=pl.Int64))
        joined = rows.join(table, on="key", how="left", maintain_order="left")
        applies = pl.col("number") > (pl.col("last") if name in until_reimport else 0)
        rows = joined.with_columns(
            pl.when(applies).then("new").otherwise(name).alias(name),
            pl.when(applies).then("number").alias(f"edited {name}"),
        )[rows.columns]
    return rows.filter(~pl.col("removed").fill_null(False)).drop("removed")
