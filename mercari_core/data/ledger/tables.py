"""The two tables that a shop keeps of any export. Neither has a column about a buyer."""

import hashlib
from collections.abc import Mapping

import polars as pl

Columns = Mapping[str, type[pl.DataType]]

# The kinds of entry. All but a sale are rows of their own in a report, tied to one by its order.
SALE, REFUND, LABEL, PROMOTION, FEE = "sale", "refund", "shipping label", "promotion", "other fee"
TYPED = "typed"  # The source of what came from no file.
OTHER_SITE, IN_PERSON = "Other", "In person"

_ITEM: Columns = {
    "key": pl.String,  # Empty as read: the shop decides which rows are the same.
    "source": pl.String,  # The layout's name.
    "site": pl.String,
    "currency": pl.String,
    "title": pl.String,
    "brand": pl.String,
    "category": pl.String,
    "condition": pl.Float64,
    "shipping": pl.Float64,
    "listing_id": pl.String,
    "sku": pl.String,
    "variation": pl.String,
    "listed": pl.Date,
    "quantity": pl.Float64,
}
# Each covers an entry's whole quantity, and is normally positive, be it income or a cost.
AMOUNTS = ("gross", "postage_received", "refunds", "fees", "postage", "cost")
_SPENT = pl.sum_horizontal("refunds", "fees", "postage")
NET = pl.sum_horizontal("gross", "postage_received") - _SPENT
ENTRIES: Columns = {
    **_ITEM,
    "entry": pl.String,
    "order": pl.String,
    "line": pl.String,  # The site's number for this row of the order.
    "date": pl.Date,
    "time": pl.String,
    # The first and last day that a row of totals covers, where its report says.
    "period_start": pl.Date,
    "period_end": pl.Date,
    "about": pl.String,  # What a fee or a label was for, in the site's words.
    "cancelled": pl.Boolean,
    "bundle": pl.Float64,
    "offer": pl.Float64,
    "list_price": pl.Float64,  # Of one item.
    **dict.fromkeys(AMOUNTS, pl.Float64),
}
STOCK: Columns = {
    **_ITEM,
    "price": pl.Float64,  # Of one item, as is the cost.
    "cost": pl.Float64,
    "bought": pl.Date,
    "listed_on": pl.String,  # Every site of a cross-listed item, as in "eBay, Poshmark".
    "watchers": pl.Float64,  # Or likes.
    "auction": pl.Boolean,
    "sold_so_far": pl.Float64,  # As its listing counts them.
    "seen": pl.Date,  # A day on which it is known to have been unsold.
}
# The date on which the seller last took each action on an item.
ACTION_DATES = ("repriced", "offered", "relisted", "checked", "set_aside", "put_off")


def conform(rows: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """Exactly these columns, empty where `rows` lack them."""
    if not rows.width:
        return pl.DataFrame(schema=columns)
    return rows.with_columns(
        (pl.col(name) if name in rows else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in columns.items()
    ).select(list(columns))


def normalised_title() -> pl.Expr:
    """A title's words in lower case, as sites and spreadsheets differ in its punctuation."""
    title = pl.col("title").str.to_lowercase()
    words = title.str.replace_all(r"[^\pL\pN]+", " ").str.strip_chars()
    return pl.when(words != "").then(words).otherwise(title)


def short_key(identity: str) -> str:
    """A key for whatever this text identifies. Stored shops rely on it never changing."""
    return hashlib.blake2b(identity.encode(), digest_size=8).hexdigest()
