"""What a file to price says about each row as stock: where it is listed, how long, who watches."""

from dataclasses import replace

import polars as pl

from mercari_core.data.headers import names, squash
from mercari_core.data.ledger.cells import LedgerCells
from mercari_core.data.ledger.columns import ANY_SPREADSHEET, BOOKS, OFF_SALE
from mercari_core.data.ledger.tables import Columns, conform
from mercari_core.data.options import AmbiguityError, Question
from mercari_core.data.rows import statuses
from mercari_core.data.rows.convert import Converter, first_reason
from mercari_core.data.values.cells import as_label
from mercari_core.data.values.texts import role_text

DETAILS: Columns = {
    "title": pl.String,  # With any price that it states, and on a bad row too.
    "site": pl.String,
    "listing_id": pl.String,
    "sku": pl.String,
    "variation": pl.String,
    "live_price": pl.Float64,  # What the site holds, be it 0.
    "auction": pl.Boolean,
    "listed": pl.Date,
    "days_listed": pl.Float64,  # Where the report counts them itself.
    "watchers": pl.Float64,
    "sold_so_far": pl.Float64,  # Of a listing that has more left.
    "not_stock": pl.String,
}
# Why a row is not stock.
SOLD, DRAFT, NONE_LEFT = "sold", "a draft, or not on sale", "none left"
SUMMARY, PHOTO = "sums up its variations", "only adds a photo"

_MORE_COLUMNS = {
    "days_listed": "Number of days listed, Days listed, Days active, Days on market, Age in days",
}
_SOLD_DATE = names("sold date, date sold, sale date, date of sale, order date, when sold")
_PAID = names("sold price, price sold, sold for, sold amount, amount sold, order price")
_CONVERTED: Columns = {
    **dict.fromkeys(("title", "status", "listing"), pl.String),
    **dict.fromkeys(("price", "start_price", "quantity"), pl.Float64),
    "date": pl.Date,
    "bad status": pl.Boolean,
}


def stock_details(
    block: pl.DataFrame, converted: pl.DataFrame, converter: Converter
) -> tuple[pl.DataFrame, list[Question]]:
    """The `DETAILS` of each row, and any question about them. Listings must be whole."""
    plan, questions = converter.plan, []
    books = BOOKS.get(plan.layout.name, ANY_SPREADSHEET)
    books = replace(books, columns={**books.columns, **_MORE_COLUMNS})
    cells, rows = LedgerCells(block, converter, books), conform(converted, _CONVERTED)
    try:
        listed = cells.listed()
    except AmbiguityError as error:
        listed, questions = rows["date"].clear(len(rows)), [error.question]
    if not plan.layout.sold or plan.layout.stock or _is_listed_date(plan.columns.get("date", "")):
        listed = listed.fill_null(rows["date"])
    listing = rows["listing"].fill_null(cells.identifier("listing_id"))
    typed = role_text("title", block[plan.columns["title"]]).str.extract(r"^(.*)").str.head(200)
    status = plan.columns.get("status")
    rows = rows.with_columns(
        untitled=typed.is_null(),
        title=typed.fill_null(rows["title"]),
        typed_status=as_label(block[status]) if status else pl.lit(None, pl.String),
        site=cells.site(),
        listing_id=listing,
        sku=cells.text("sku"),
        variation=cells.variation(listing).replace("", None),
        live_price=pl.coalesce("start_price", "price"),
        auction=cells.is_auction(),
        listed=listed,
        **{
            name: cells.amount(name).clip(0) for name in ("watchers", "sold_so_far", *_MORE_COLUMNS)
        },
    )
    rows = rows.with_columns(not_stock=first_reason(rows, _not_stock(block, cells)))
    # eBay counts watchers for a listing, and not for its variations.
    of_listing = pl.when(pl.col("listing_id").is_not_null()).then(
        pl.col("watchers").max().over("site", "listing_id")
    )
    return conform(rows.with_columns(pl.col("watchers").fill_null(of_listing)), DETAILS), questions


def _is_listed_date(header: str) -> bool:
    return any(word in squash(header) for word in ("list", "posted", "created", "start"))


def _not_stock(block: pl.DataFrame, cells: LedgerCells) -> dict[str, pl.Expr]:
    layout, status, variation = cells.converter.plan.layout, pl.col("status"), pl.col("variation")
    says_when_or_how_many = bool({"date", "quantity"} & layout.columns.keys())
    is_sales_report = layout.sold and says_when_or_how_many and not layout.stock
    is_sales_report &= cells.converter.options.prices != "asking"
    marks = [
        pl.lit(as_label(block[header]).str.contains("[1-9]"))
        for header in block.columns
        if squash(header) in _SOLD_DATE + _PAID
    ]
    is_sold = status.is_in([statuses.SOLD, statuses.REFUND, statuses.OTHER_ENTRY]) | (
        (status.is_null() | pl.col("bad status")) & pl.any_horizontal(*marks, False)
    )
    listing = pl.col("listing_id")
    is_first = listing.is_not_null() & listing.is_first_distinct() & (pl.len().over(listing) > 1)
    # With one variation, the row above it looks just the same.
    repeats_one = pl.len().over(listing, variation) > 1
    has_variations = variation.count().over(listing) > 0
    is_summary = variation.str.contains(";") | (
        is_first & has_variations & (repeats_one | variation.is_null())
    )
    is_photo = pl.col("untitled") & pl.col("price").is_null() & variation.is_null()
    return {
        SUMMARY: is_summary & (layout.name == "ebay-active"),
        PHOTO: is_photo & listing.is_not_null() & (layout.name == "shopify-products"),
        SOLD: is_sold | is_sales_report,
        DRAFT: _of_listing(pl.col("typed_status")).str.contains(OFF_SALE),
        NONE_LEFT: pl.col("quantity") <= 0,
    }


def _of_listing(column: pl.Expr) -> pl.Expr:
    """A column with its gaps filled from the other rows of their listing."""
    return column.fill_null(
        pl.when(pl.col("listing").is_not_null()).then(column.max().over("listing"))
    )
