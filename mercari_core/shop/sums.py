"""Rows that sum up, for an order or a listing, what another export has one by one."""

import polars as pl

from mercari_core.data.ledger.tables import AMOUNTS, LABEL, PROMOTION, REFUND, SALE
from mercari_core.shop.sources import SITE_REPORTS

PAIRS = {"key": pl.String, "same as": pl.String}
_PERIOD = ["period_start", "period_end"]


def with_later_charges(
    better: pl.DataFrame, lesser: pl.DataFrame, pairs: pl.DataFrame
) -> pl.DataFrame:
    """`better`, with any refund or label that only the other report was late enough to have."""
    figures = pl.col("refunds", "fees", "postage").name.prefix("their ")
    theirs = pairs.join(lesser, on="key").select(figures, key="same as")
    is_refunded = pl.col("their refunds") > pl.col("refunds").fill_null(0)
    return better.join(theirs, on="key", how="left", maintain_order="left").with_columns(
        refunds=pl.max_horizontal("refunds", "their refunds"),
        postage=pl.max_horizontal("postage", "their postage"),
        fees=pl.coalesce(pl.when(is_refunded).then("their fees"), "fees"),  # Some come back.
    )[better.columns]


def without_summed_charges(rows: pl.DataFrame) -> pl.DataFrame:
    """Less the refunds, labels and promotion that their order's row in another export holds."""
    order, is_sale = ["site", "currency", "bare_order"], pl.col("entry") == SALE
    if rows.filter(~is_sale)["bare_order"].count() == 0:
        return rows

    def is_held(kind: str, name: str) -> pl.Expr:
        is_kind = pl.col("entry") == kind
        of_sales = pl.col(name).filter(is_sale & ~pl.col("cancelled")).sum().over(order)
        return is_kind & (of_sales > pl.col(name).filter(is_kind).sum().over(order) - 0.005)

    is_reported = (is_sale & pl.col("source").is_in(SITE_REPORTS)).any().over(order)
    held = is_held(REFUND, "refunds") | is_held(LABEL, "postage")
    held |= is_held(PROMOTION, "fees") & is_reported
    has_sale = (is_sale & ~pl.col("cancelled")).any().over(order)
    return rows.filter(~(held & has_sale & pl.col("bare_order").is_not_null()))


def less_itemised(totals: pl.DataFrame, better: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Totals by listing, less what a longer period's hold or other exports have one by one."""
    start, end = pl.col("period_start"), pl.col("period_end")
    listings = totals.select("key", "currency", "listing_id", "bare", *_PERIOD)
    # A spreadsheet may have rounded a listing's number away, and a seller reworded its title.
    is_listing = (pl.col("listing_id") == pl.col("listing_id_right")).fill_null(True)
    within = (
        pl.concat(
            listings.join(listings, on=["currency", name], coalesce=False)
            for name in ("listing_id", "bare")
        )
        .filter(is_listing)
        .filter(start >= pl.col("period_start_right"), end <= pl.col("period_end_right"))
        .with_columns(days=pl.col("period_end_right") - pl.col("period_start_right"))
        .filter(pl.col("days") > end - start)
        .sort("days", "key_right")
        .unique("key", keep="last")
        .select("key", pl.col("key_right").alias("same as"))
    )
    totals = totals.join(within, on="key", how="anti", maintain_order="left")
    on = ["site", "currency", "bare", *_PERIOD]
    sales = better.filter(pl.col("entry") == SALE).select(*on[:3], "key", "date", "quantity")
    itemised = (
        sales.join(totals[on].unique(), on=on[:3], maintain_order="left")
        .filter(pl.col("date").is_between(start, end).fill_null(True))
        .group_by(on)
        .agg(pl.col("key").first().alias("same as"), itemised=pl.col("quantity").sum())
    )
    rows = totals.join(itemised, on=on, how="left", maintain_order="left", nulls_equal=True)
    # Several listings of one title use its sales up in turn.
    beyond = pl.col("quantity").cum_sum().over(on) - pl.col("itemised").fill_null(0)
    rows = rows.with_columns(left=beyond.clip(0, pl.col("quantity")))
    rest = rows.filter(pl.col("left") > 0).with_columns(
        pl.col(*AMOUNTS, "quantity") * pl.col("left") / pl.col("quantity")
    )
    return pl.concat([within, rows.filter(pl.col("left") == 0)[list(PAIRS)]]), rest[totals.columns]
