"""The normalised fields on which two versions of an entry are compared."""

from datetime import date, timedelta
from typing import NamedTuple

import polars as pl
from rapidfuzz import fuzz

from mercari_core.data.ledger.tables import AMOUNTS, OTHER_SITE, SALE, normalised_title
from mercari_core.shop.sources import SITE_REPORTS, SOLD_ONCE

# Fuzzy scores out of 100 at which titles match: with a typo, and with words added.
SAME_LETTERS, SAME_WORDS = 80, 90


class Record(NamedTuple):
    """One version of an entry. A field that its file lacks is None."""

    key: str
    import_no: int  # Rises with time.
    entry: str
    currency: str
    title: str | None
    day: int | None
    cents: int | None
    number: str | None  # The order's id, or else the sale's.
    order: str | None
    line: str | None
    item: str | None  # A listing's number or a SKU.
    site: str | None
    time: str | None
    listed: int | None
    start: int | None
    end: int | None
    quantity: float
    cancelled: bool
    others: tuple[float | None, ...]  # The other amounts, which distinguish look-alike sales.


def normalised_id(name: str) -> pl.Expr:
    """An id without what a spreadsheet may change: case, punctuation and leading zeros."""
    text = pl.col(name).str.to_lowercase().str.replace_all(r"[^\pL\pN]+", "")
    return text.str.strip_chars_start("0").replace("", None)


def norm_order() -> pl.Expr:
    """An order's id. Depop has none; its `order` is only a bundle's date and time."""
    return pl.when(pl.col("source") != "depop").then(normalised_id("order"))


def records_of(rows: pl.DataFrame) -> list[Record]:
    """The records of entries that have a `key` and an `import_no`."""
    source, order, line = pl.col("source"), norm_order(), normalised_id("line")
    # "Orders" that count from 1 are row numbers, which the next month's sheet reuses.
    is_row_number = ~source.is_in(SITE_REPORTS) & (order == "1").any().over("import_no")
    sold_once = pl.when(source.is_in(SOLD_ONCE)).then(normalised_id("listing_id"))
    amount = pl.when(pl.col("entry") == SALE).then("gross").otherwise(pl.sum_horizontal(AMOUNTS))
    table = rows.lazy().select(
        *("key", "import_no", "entry", "currency"),
        title=normalised_title(),
        day=pl.col("date").cast(pl.Int32),
        cents=(amount * 100).round().cast(pl.Int64, strict=False),
        number=pl.coalesce(pl.when(~is_row_number).then(order), line, sold_once),
        order=order,
        line=line,
        item=pl.coalesce(normalised_id("listing_id"), normalised_id("sku")),
        site=pl.col("site").replace(OTHER_SITE, None),
        time="time",
        listed=pl.col("listed").cast(pl.Int32),
        start=pl.col("period_start").cast(pl.Int32),
        end=pl.col("period_end").cast(pl.Int32),
        quantity="quantity",
        cancelled="cancelled",
    )
    others = rows.select(AMOUNTS).iter_rows()
    both = zip(table.collect().iter_rows(), others, strict=True)
    return [Record._make((*values, amounts)) for values, amounts in both]


def agree(one: Record, other: Record, name: str) -> bool:
    """Whether both have this field, with equal values."""
    return getattr(one, name) is not None and getattr(one, name) == getattr(other, name)


def conflict(one: Record, other: Record, *names: str) -> bool:
    """Whether both have one of these fields, with different values."""
    for name in names:
        ours, theirs = getattr(one, name), getattr(other, name)
        if ours != theirs and ours is not None and theirs is not None:
            return True
    return False


def days_apart(one: Record, other: Record) -> int:
    """The days between two entries, or 0 unless both are dated."""
    return 0 if one.day is None or other.day is None else abs(one.day - other.day)


def is_day_for_month(one: Record, other: Record) -> bool:
    """Whether one date is the other with day and month swapped."""
    if one.day is None or other.day is None or one.day == other.day:
        return False
    ours, theirs = (date(1970, 1, 1) + timedelta(day) for day in (one.day, other.day))
    return (ours.year, ours.month, ours.day) == (theirs.year, theirs.day, theirs.month)


def are_alike(title: str | None, other: str | None) -> bool:
    """Whether two normalised titles differ only by a typo or by added words."""
    if title == other or title is None or other is None:
        return title == other
    letters = fuzz.ratio(title, other)
    return letters >= SAME_LETTERS or fuzz.token_set_ratio(title, other) >= SAME_WORDS
