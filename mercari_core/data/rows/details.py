"""A row's listing fields: site, listed date, asking price and watchers."""

import polars as pl

from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.headers import any_of, squash, words
from mercari_core.data.ledger.tables import OTHER_SITE, SALE, Columns, conform
from mercari_core.data.rows.convert import FAULT, Converter
from mercari_core.data.rows.kinds import KIND, OFF_SALE, REASON, STOCK
from mercari_core.data.rows.marks import says_sold
from mercari_core.data.rows.statuses import CANCELLED, REFUNDED, SOLD
from mercari_core.data.values.cells import as_label, map_distinct
from mercari_core.data.values.sites import site_names
from mercari_core.data.values.texts import role_text

_NOT_LISTED = any_of("sold, sale, order, end, paid, verkauf*, vente, venta")
_READ: Columns = {
    **dict.fromkeys(("site", "listing", "variation", "sku", "listing_id"), pl.String),
    **dict.fromkeys(("sale_format", "listed_on"), pl.String),
    **dict.fromkeys(("days_listed", "watchers", "sold_so_far"), pl.Float64),
}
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


def as_asked(rows: pl.DataFrame, plan: ColumnPlan, listed: pl.Series | None = None) -> pl.DataFrame:
    """The rows as listings: at the price that is asked, with the quantity that is left."""
    if plan.layout.sold is None and says_sold(plan.columns.get("quantity", "")):
        rows = rows.drop("quantity", "bad quantity")
    for role, own in {"price": "list_price", "quantity": "in_stock"}.items():
        if own in rows:
            rows = rows.with_columns(rows[own].alias(role), rows[f"bad {own}"].alias(f"bad {role}"))
    # Beside a sold price, the date is the sale's.
    return rows.with_columns(date=listed) if listed is not None and "list_price" in rows else rows


def listing_details(block: pl.DataFrame, rows: pl.DataFrame, converter: Converter) -> pl.DataFrame:
    """Each row's site, ids, variation, listed date, days listed, watchers and sales so far."""
    plan = converter.plan
    read = {role: converter.detail(block, role) for role in _READ if role not in rows}
    details = conform(rows.with_columns(**read), _READ)
    listing = details["listing"].fill_null(details["listing_id"])
    sites = map_distinct(details["listed_on"], site_names, pl.String)
    first_site = sites.str.extract("^([^,]+)")
    details = details.with_columns(
        pl.col("days_listed", "watchers", "sold_so_far").clip(0),
        site=pl.coalesce("site", first_site, pl.lit(plan.layout.site or OTHER_SITE)),
        listed_on=sites,
        listing_id=listing,
        variation=_variations(block, details["variation"], listing).replace("", None),
        auction=pl.col("sale_format").str.contains("(?i)au[ck]tion|chinese"),
        listed=_listed(block, rows, converter),
    )
    # eBay counts watchers for a listing, and not for its variations.
    of_listing = pl.col("watchers").max().over("site", "listing_id")
    return details.with_columns(
        pl.col("watchers").fill_null(pl.when(pl.col("listing_id").is_not_null()).then(of_listing)),
        pl.col("listed").cast(pl.Date),
    ).drop("listing", "sale_format")


def _listed(block: pl.DataFrame, rows: pl.DataFrame, converter: Converter) -> pl.Expr:
    """When each item was listed. On an unsold row, a plain "Date" can mean nothing else."""
    columns, is_unsold = converter.plan.columns, pl.lit(rows[KIND].is_in([STOCK, OFF_SALE]))
    listed, header = pl.lit(converter.detail(block, "listed")), columns.get("date")
    if header is None:
        return listed
    if header == columns.get("listed"):  # One date cannot tell how long a sale took.
        return pl.when(is_unsold).then(listed)
    if _NOT_LISTED.search(words(header)) or "listed" in converter.options.mapping:
        return listed
    return pl.coalesce(listed, pl.when(is_unsold).then(rows["date"]))


def _variations(block: pl.DataFrame, typed: pl.Series, listing: pl.Series) -> pl.Series:
    """Each row's variation. Shopify's options are written as eBay's are: `Size=M|Fit=Slim`."""
    headers, options = {squash(header): header for header in block.columns}, []
    for number in (1, 2, 3):
        name, value = (headers.get(f"option{number}{part}") for part in ("name", "value"))
        if name and value:
            named = pl.DataFrame({"name": as_label(block[name]), "listing": listing})
            first = named.select(pl.col("name").max().over("listing")).to_series()
            options.append((first + "=" + as_label(block[value])).alias(name))
    if not options:
        # Etsy adds what the buyer asked to have engraved.
        return typed.str.replace(r"(?is),? ?personali[sz]ation.*", "")
    joined = pl.concat_str(pl.all(), separator="|", ignore_nulls=True)
    return pl.DataFrame(options).select(joined).to_series()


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
