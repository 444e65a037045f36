"""The inventory fields of a file to price: site, ids, days listed and watchers."""

import polars as pl

from mercari_core.data.ledger.tables import SALE, Columns, conform
from mercari_core.data.rows.convert import FAULT, Converter
from mercari_core.data.rows.details import listing_details
from mercari_core.data.rows.kinds import KIND, OFF_SALE, REASON, STOCK
from mercari_core.data.rows.statuses import CANCELLED, REFUNDED, SOLD
from mercari_core.data.values.texts import role_text

DETAILS: Columns = {
    "title": pl.String,  # With any price that it states, and on a bad row too.
    "site": pl.String,
    "listed_on": pl.String,  # Every site of a cross-listed item, as in "eBay, Poshmark".
    "listing_id": pl.String,
    "sku": pl.String,
    "variation": pl.String,
    "live_price": pl.Float64,  # The site's price, even if it is 0.
    "auction": pl.Boolean,
    "listed": pl.Date,
    "days_listed": pl.Float64,  # Where the report counts them itself.
    "watchers": pl.Float64,
    "sold_so_far": pl.Float64,  # Of a listing that has more left.
    "price_unreadable": pl.Boolean,
    "not_stock": pl.String,  # Why the row is not an unsold item.
}
NONE_LEFT = "none left"


def stock_details(block: pl.DataFrame, rows: pl.DataFrame, converter: Converter) -> pl.DataFrame:
    """The `DETAILS` of classified rows that have been through `as_asked`."""
    typed = role_text("title", block[converter.plan.columns["title"]])
    rows = rows.with_columns(listing_details(block, rows, converter))
    kind, is_undone = pl.col(KIND), pl.col(REASON).is_in([CANCELLED, REFUNDED])
    is_out = pl.any_horizontal(pl.col("^quantity$") <= 0, False)
    rows = rows.with_columns(
        title=typed.str.extract(r"^(.*)").str.head(200).fill_null(rows["title"]),
        live_price=pl.coalesce(pl.col("^(start_price)$"), pl.col("^price$"), None),
        price_unreadable=pl.any_horizontal(pl.col("^bad price$"), False),
        not_stock=pl.when(kind == STOCK)
        .then(pl.when(is_out).then(pl.lit(NONE_LEFT)))
        .when(kind == OFF_SALE)
        .then(kind)
        .when((kind == SALE) & is_undone.fill_null(False).not_())
        .then(pl.lit(SOLD))
        .otherwise(pl.coalesce(REASON, FAULT)),
    )
    return conform(rows, DETAILS)
