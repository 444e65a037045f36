"""Each sale's status, and its net amount after refunds, fees and shipping."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from mercari_core.data.ledger.tables import AMOUNTS, IN_PERSON, NET, PROMOTION, SALE
from mercari_core.listings import BUNDLE
from mercari_core.shop.fees import MIN_OWN_SALES, Marketplace, fee_groups, schedule

SOLD, REFUNDED, CANCELLED = "sold", "refunded", "cancelled"
# Sites change their fees, so a seller's own rate is that of their last year of sales.
OWN_RATE_DAYS = 365
_IN_DOLLARS = pl.col("currency") == "USD"


def with_status(rows: pl.DataFrame) -> pl.DataFrame:
    """Entries with a `status`: sold, refunded or cancelled for a sale, or else their kind."""
    back, gross = pl.col("refunds"), pl.col("gross")
    only_postage = (back == pl.col("postage_received")) & (back != gross)
    in_full = (back >= gross - 0.005) & ~only_postage.fill_null(False)
    return rows.with_columns(
        status=pl.when(pl.col("entry") != SALE)
        .then("entry")
        .when(pl.col("cancelled") | (gross.fill_null(0) <= 0))
        .then(pl.lit(CANCELLED))
        .when(in_full)
        .then(pl.lit(REFUNDED))
        .otherwise(pl.lit(SOLD))
    )


def own_marketplaces(rows: pl.DataFrame) -> dict[str, Marketplace]:
    """The schedule's fees, at the rate that the seller really pays wherever their sales show it."""
    marketplaces, sales_at = dict(schedule().marketplaces), rows["site"].value_counts()
    sites = set(sales_at.filter(pl.col("count") >= MIN_OWN_SALES)["site"])
    for name, site in marketplaces.items():
        if name not in sites:
            continue
        here = rows.filter(_IN_DOLLARS, pl.col("site") == name)
        is_plain = (pl.col("status") == SOLD) & (pl.col("refunds").fill_null(0) == 0)
        # A bundle's fee is worked out on the whole of it.
        paid = is_plain & (pl.col("fees") > 0) & pl.col(BUNDLE).ne_missing(1)
        since = pl.col("date").filter(paid).max() - timedelta(OWN_RATE_DAYS)
        here = here.filter((pl.col("date") >= since).fill_null(since.is_null()))
        if len(sales := here.filter(paid)):
            # Pay-per-click promotion belongs to no order, so it is spread over the sales.
            promotion = here.filter(pl.col("status") == PROMOTION)["fees"].sum()
            postage = sales["postage_received"].fill_null(0) * site.on_postage
            fees = sales["fees"].to_numpy() + float(promotion) / len(sales)
            own = site.at_rate_paid((sales["gross"] + postage).to_numpy(), fees)
            # A rate fitted on prices alone already includes the fee on shipping.
            on_postage = site.on_postage and sales["postage_received"].count() > len(sales) / 2
            marketplaces[name] = replace(own, on_postage=on_postage) if own.own_sales else site
    return marketplaces


def settled(rows: pl.DataFrame, marketplaces: Mapping[str, Marketplace]) -> pl.DataFrame:
    """Entries with every amount but the cost filled in, their `net`, and what was estimated.

    Only `SOLD` rows have a gross. A refunded sale keeps its fees and shipping cost. `sold_for`,
    `refunded` and `bought_for` hold the amounts as stated.
    """
    status, received = pl.col("status"), pl.col("postage_received").fill_null(0)
    is_sold, back = status == SOLD, pl.col("refunds").fill_null(0)
    # If exactly the shipping was refunded, nothing was sent.
    pays_for_label = (received > 0) & ((received - back).abs() >= 0.005)
    is_free = pl.col("site") == IN_PERSON
    rows = rows.with_columns(pl.col("fees").fill_null(pl.when(is_free).then(0.0)))
    rows = rows.with_columns(guess=_scheduled_fees(rows, marketplaces)).with_columns(
        fees_estimated=is_sold & pl.col("fees").is_null() & pl.col("guess").is_not_null(),
        fees_unknown=is_sold & pl.col("fees").is_null() & pl.col("guess").is_null(),
        postage_estimated=is_sold & pl.col("postage").is_null() & pays_for_label,
        price=(pl.col("gross") / pl.col("quantity")).round(4),
        sold_for="gross",
        refunded=back,
        bought_for="cost",
    )
    kept = pl.col("gross") + received - back
    rows = rows.with_columns(
        gross=pl.when(is_sold).then("gross"),
        postage_received=pl.when(status == REFUNDED).then(kept.clip(0)).otherwise(received),
        refunds=pl.when(status == REFUNDED).then((-kept).clip(0)).otherwise(back),
        fees=pl.col("fees").fill_null(pl.col("guess")),
        # If the label's cost is missing, assume that it equals what the buyer paid.
        postage=pl.when("postage_estimated").then(received).otherwise("postage"),
        cost=pl.when(is_sold).then("cost"),
    ).with_columns(
        pl.when(status != CANCELLED).then(name).fill_null(0).alias(name)
        for name in AMOUNTS
        if name != "cost"
    )
    return rows.with_columns(net=NET.round(4))


def _scheduled_fees(rows: pl.DataFrame, marketplaces: Mapping[str, Marketplace]) -> pl.Series:
    fees = np.full(len(rows), np.nan)
    lacking = rows.with_row_index("place").filter(
        _IN_DOLLARS, pl.col("status") == SOLD, pl.col("fees").is_null()
    )
    for name, site in marketplaces.items() if len(lacking) else ():
        if len(sales := lacking.filter(pl.col("site") == name)):
            groups = fee_groups(sales["category"].to_pandas().astype("str"))
            postage = sales["postage_received"].fill_null(0).to_numpy()
            fees[sales["place"]] = site.fee(sales["gross"].to_numpy(), postage, False, groups)
    return pl.Series(fees, nan_to_null=True)
