"""Reconcile totals for an order or a listing with the same amounts itemised in another export."""

from datetime import timedelta

import polars as pl

from mercari_core.data.ledger.tables import AMOUNTS, LABEL, PROMOTION, REFUND, SALE
from mercari_core.shop.merging import ORDER, with_charges_added
from mercari_core.shop.sources import SITE_REPORTS

PAIRS = {"key": pl.String, "same as": pl.String}
_PERIOD = ["period_start", "period_end"]


def with_later_charges(
    better: pl.DataFrame, lesser: pl.DataFrame, pairs: pl.DataFrame
) -> pl.DataFrame:
    """`better`, with any charges that only the other, later, report has."""
    figures = pl.col("refunds", "fees", "postage").name.prefix("their ")
    theirs = pairs.join(lesser, on="key").select(figures, key="same as")

    def excess(name: str) -> pl.Expr:
        # Reports split an order's charges among its items differently, so compare whole orders.
        more = pl.col(f"their {name}") - pl.col(name).fill_null(0)
        return more.sum().over("site", "currency", pl.coalesce("norm_order", "key")).round(2)

    is_later = {name: excess(name) > 0 for name in ("refunds", "postage")}
    # A refund gives some fees back.
    is_later["fees"] = is_later["refunds"] | ((excess("refunds") == 0) & (excess("fees") > 0))
    return better.join(theirs, on="key", how="left", maintain_order="left").with_columns(
        pl.coalesce(pl.when(later).then(f"their {name}"), name).alias(name)
        for name, later in is_later.items()
    )[better.columns]


def with_charges_of_other_exports(rows: pl.DataFrame) -> pl.DataFrame:
    """Add refunds, labels and fees to their order's sales, unless those include them already."""
    is_sale = pl.col("entry") == SALE
    if rows.filter(~is_sale)["norm_order"].count() == 0:
        return rows
    is_counted = is_sale & ~pl.col("cancelled")

    def of_sales(name: str) -> pl.Expr:
        return pl.col(name).filter(is_counted)

    # An export includes an order's charges up to its own date, at latest the day of its import.
    added = pl.from_epoch(of_sales("last").max(), "us").dt.date() + timedelta(1)
    was_due = (pl.col("date") <= added).fill_null(True)

    def is_summed(kind: str, name: str) -> pl.Expr:
        is_kind = (pl.col("entry") == kind) & was_due
        left = (of_sales(name).sum() - pl.when(is_kind).then(name).cum_sum()).round(2)
        place = pl.int_range(pl.len())
        last = pl.coalesce(place.filter(left == 0).max(), place.filter(left > 0).max())
        return is_kind & (place <= last)

    has_fees = of_sales("fees").count() > 0
    held = is_summed(REFUND, "refunds") | is_summed(LABEL, "postage")
    is_reported = of_sales("source").is_in(SITE_REPORTS).any()
    held |= (pl.col("entry") == PROMOTION) & is_reported & has_fees
    held &= is_counted.any() & pl.col("norm_order").is_not_null()
    rows = rows.filter(~held.over(ORDER, order_by="date").fill_null(False))
    # If the sale's own fees are unknown, an added fee would be mistaken for all of them.
    is_apart = (
        ~is_sale & (pl.col("fees").fill_null(0) != 0) & (is_counted.any() & ~has_fees).over(ORDER)
    )
    is_apart |= ~is_sale & pl.col("norm_order").is_null()
    return pl.concat([with_charges_added(rows.filter(~is_apart), ORDER), rows.filter(is_apart)])


def less_itemised(totals: pl.DataFrame, better: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Totals by listing, less what a longer period's total or itemised sales already count."""
    start, end = pl.col("period_start"), pl.col("period_end")
    listings = totals.select("key", "currency", "listing_id", "norm_title", *_PERIOD)
    # A spreadsheet may have rounded a listing's number away, and a seller reworded its title.
    is_listing = (pl.col("listing_id") == pl.col("listing_id_right")).fill_null(True)
    within = (
        pl.concat(
            listings.join(listings, on=["currency", name], coalesce=False)
            for name in ("listing_id", "norm_title")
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
    on = ["site", "currency", "norm_title", *_PERIOD]
    sales = better.filter(pl.col("entry") == SALE).select(*on[:3], "key", "date", "quantity")
    itemised = (
        sales.join(totals[on].unique(), on=on[:3], maintain_order="left")
        .filter(pl.col("date").is_between(start, end).fill_null(True))
        .group_by(on)
        .agg(pl.col("key").first().alias("same as"), itemised=pl.col("quantity").sum())
    )
    rows = totals.join(itemised, on=on, how="left", maintain_order="left", nulls_equal=True)
    # Listings with the same title absorb its itemised sales in turn.
    beyond = pl.col("quantity").cum_sum().over(on) - pl.col("itemised").fill_null(0)
    rows = rows.with_columns(left=beyond.clip(0, pl.col("quantity")))
    rest = rows.filter(pl.col("left") > 0).with_columns(
        pl.col(*AMOUNTS, "quantity") * pl.col("left") / pl.col("quantity")
    )
    return pl.concat([within, rows.filter(pl.col("left") == 0)[list(PAIRS)]]), rest[totals.columns]
