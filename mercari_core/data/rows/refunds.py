"""Which sales a file's refunds undo."""

import polars as pl

from mercari_core.data.rows.statuses import ROUNDED_ID


def own_order() -> pl.Expr:
    """Each row's order. A row with no order number is an order of its own."""
    return pl.col("order").fill_null(pl.format("\0{}", pl.int_range(pl.len())))


def refunded_in_full(rows: pl.DataFrame, is_sale: pl.Expr, is_refund: pl.Expr) -> pl.Expr:
    """The sales whose refunds reach the price of their order's items, or of their own."""
    total, refund = pl.col("line total"), pl.col("refund").abs()
    if not rows.select((is_refund | (refund > 0)).any()).item():
        return pl.lit(False)
    # A refund with no order number is of the last sale of its title before it.
    rows = rows.with_columns(is_refund=is_refund, sale=pl.when(is_sale).then(own_order()))
    day = pl.col("date").cast(pl.Int64).fill_null(0)
    title = pl.col("title").str.to_lowercase()
    last_sale = pl.col("sale").forward_fill().over(title, order_by=[day, pl.col("is_refund")])
    rows = rows.with_columns(order=pl.col("order").fill_null(pl.when(is_refund).then(last_sale)))
    rows = rows.with_columns(
        order=own_order(),
        id=pl.when(~pl.col("id").str.contains(ROUNDED_ID)).then("id").otherwise("title"),
        item=pl.when(is_sale).then(total),
        noted=pl.when(is_sale | is_refund).then(refund),
        entered=pl.when(is_refund).then(pl.col("amount").abs()),
        itemised=pl.when(is_refund).then(total.abs()),
    )

    def in_full(*keys: str) -> pl.Expr:
        # Reports give one refund in several of these ways at once, so they are not added up.
        back = pl.max_horizontal(pl.col("noted", "entered", "itemised").sum().over(keys))
        items, postage = pl.col("item").sum().over(keys), pl.col("postage").max().over(keys)
        only_postage = ((back == postage) & (back != items)).fill_null(False)
        return (items > 0) & (back >= items - 0.005) & ~only_postage

    # An order's refund may be noted on any one of its rows, so only its own rows name an item.
    names_item = pl.col("id").is_not_null() & is_refund.any().over("order", "id")
    is_undone = in_full("order") | (names_item & in_full("order", "id"))
    return pl.lit(rows.select(is_sale & is_undone).to_series())


def unmatched_refunds(refunds: pl.DataFrame, sold_titles: pl.Series) -> int:
    """How many refunds name no sale or no amount, which would tell whether they undo one."""
    has_amount = pl.any_horizontal(pl.col("^(line total|refund|amount)$").is_not_null(), False)
    named = pl.col("title").str.to_lowercase().is_in(sold_titles.str.to_lowercase().implode())
    has_sale = pl.any_horizontal(pl.col("^order$").is_not_null(), named.fill_null(False))
    return len(refunds.filter(~(has_amount & has_sale)))
