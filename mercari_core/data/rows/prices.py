"""The price of one item: (a row's price - its discounts) / its quantity."""

import re

import polars as pl

from mercari_core.data.values.amounts import AmountColumn
from mercari_core.data.values.cells import as_label


def discount_shares(cells: pl.Series) -> pl.Series:
    """The share of the price that each discount is, where it is given as one."""
    texts = as_label(cells)
    numbers = AmountColumn(cells.name, money=False).read(texts).abs()
    # A spreadsheet keeps 10% as 0.1.
    if texts.str.contains(r"^0([.,]\d+)?$").all():
        return numbers
    in_percent = texts.str.contains("%") | bool(re.search(r"(?i)%|percent|pct|rate", cells.name))
    return (numbers / 100).set(~in_percent.fill_null(False), None)


def item_prices(rows: pl.DataFrame, *, for_line: bool) -> pl.DataFrame:
    """Rows with the `price` of one item and their `line total`. Orders must be whole."""
    price = pl.coalesce(pl.col(name) for name in ("price", "start_price") if name in rows)
    count = pl.col("quantity") if "quantity" in rows else pl.lit(1.0)
    count = pl.when(count > 0).then(count).otherwise(1)
    total = price if for_line else price * count
    if not {"discount", "order_discount"} & set(rows.columns):
        return rows.with_columns(
            total.alias("line total"), price=price / (count if for_line else 1)
        )
    own = pl.col("discount").abs().fill_null(0) if "discount" in rows else total * 0
    if "discount share" in rows:
        own = (pl.col("discount share") * total.abs()).round(2).fill_null(own)
    rows = rows.with_columns((total - own * total.sign()).alias("line total"), own.alias("own off"))
    if "order_discount" in rows:
        rows = _less_order_discount(rows)
    return rows.with_columns(price=(pl.col("line total") / count).round(4)).drop("own off")


def _less_order_discount(rows: pl.DataFrame) -> pl.DataFrame:
    """Share an order's discount among its rows, in proportion to their prices."""
    keys = [pl.col("order")] if "order" in rows else []
    if {"coupon", "date"} <= set(rows.columns):
        # Without order numbers, treat one coupon's rows of one day as an order.
        keys.append(pl.concat_str("date", "coupon"))
    rows = rows.with_columns(
        pl.coalesce(*keys, pl.int_range(pl.len()).cast(pl.String) + "\0").alias("one order")
    )
    total, stated = pl.col("line total"), pl.col("order_discount").abs()
    numbered = pl.col("order").is_not_null() if "order" in rows else pl.lit(False)
    # An order's figure stands on one of its rows, or is repeated on all.
    off = (
        pl.when(numbered)
        .then(stated.max().over("one order"))
        .otherwise(stated.sum().over("one order"))
        .fill_null(0)
    )
    whole, own = total.sum().over("one order"), pl.col("own off").sum().over("one order")
    # It includes the rows' own discounts, unless it is smaller than them or the subtotal disagrees.
    apart = off < own
    if "order_subtotal" in rows:
        apart |= (whole - off - pl.col("order_subtotal").max().over("one order")).abs() < 0.005
    off = pl.when(apart).then(off).otherwise(off - own)
    share = pl.when(whole > 0).then((off / whole).clip(0, 1)).otherwise(0)
    return rows.with_columns((total * (1 - share)).round(2)).drop("one order")
