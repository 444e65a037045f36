"""The values by which an entry is recognised, however they were written."""

from datetime import date, timedelta
from typing import NamedTuple

import polars as pl
from rapidfuzz import fuzz

from mercari_core.data.ledger.tables import AMOUNTS, OTHER_SITE, SALE, bare_title
from mercari_core.shop.sources import SITE_REPORTS, SOLD_ONCE

# Out of 100: a title with a slip of the hand in it, or with words added.
SAME_LETTERS, SAME_WORDS = 80, 90


class Facts(NamedTuple):
    """One version of an entry. Whatever its file does not state is None."""

    key: str
    holder: int  # The import that it is from. A later one's number is higher.
    entry: str
    currency: str
    title: str | None
    day: int | None
    cents: int | None
    number: str | None  # Names the order, or failing that the sale.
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
    others: tuple[float | None, ...]  # The other amounts, which tell twins apart.


def bare_number(name: str) -> pl.Expr:
    """An identifier less what a spreadsheet may change: case, punctuation and leading zeros."""
    text = pl.col(name).str.to_lowercase().str.replace_all(r"[^\pL\pN]+", "")
    return text.str.strip_chars_start("0").replace("", None)


def bare_order() -> pl.Expr:
    """An order's number. Depop has none: what stands for a bundle's is its day and time."""
    return pl.when(pl.col("source") != "depop").then(bare_number("order"))


def facts_of(rows: pl.DataFrame) -> list[Facts]:
    """The facts of entries that have a `key` and a `holder`."""
    source, order, line = pl.col("source"), bare_order(), bare_number("line")
    # A sheet whose orders count from 1 only numbers its rows, and next month's starts again.
    counts_rows = ~source.is_in(SITE_REPORTS) & (order == "1").any().over("holder")
    sold_once = pl.when(source.is_in(SOLD_ONCE)).then(bare_number("listing_id"))
    amount = pl.when(pl.col("entry") == SALE).then("gross").otherwise(pl.sum_horizontal(AMOUNTS))
    table = rows.lazy().select(
        *("key", "holder", "entry", "currency"),
        title=bare_title(),
        day=pl.col("date").cast(pl.Int32),
        cents=(amount * 100).round().cast(pl.Int64, strict=False),
        number=pl.coalesce(pl.when(~counts_rows).then(order), line, sold_once),
        order=order,
        line=line,
        item=pl.coalesce(bare_number("listing_id"), bare_number("sku")),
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
    return [Facts._make((*values, amounts)) for values, amounts in both]


def agree(one: Facts, other: Facts, name: str) -> bool:
    """Whether both state this fact, and state it alike."""
    return getattr(one, name) is not None and getattr(one, name) == getattr(other, name)


def conflict(one: Facts, other: Facts, *names: str) -> bool:
    """Whether both state one of these facts, and differ in it."""
    for name in names:
        ours, theirs = getattr(one, name), getattr(other, name)
        if ours != theirs and ours is not None and theirs is not None:
            return True
    return False


def days_apart(one: Facts, other: Facts) -> int:
    """0 unless both are dated."""
    return 0 if one.day is None or other.day is None else abs(one.day - other.day)


def is_day_for_month(one: Facts, other: Facts) -> bool:
    """Whether two dates differ as 3/1 does when it is read day first and month first."""
    if one.day is None or other.day is None or one.day == other.day:
        return False
    ours, theirs = (date(1970, 1, 1) + timedelta(day) for day in (one.day, other.day))
    return (ours.year, ours.month, ours.day) == (theirs.year, theirs.day, theirs.month)


def are_alike(title: str | None, other: str | None) -> bool:
    """Whether one bare title could be the other, corrected or added to."""
    if title == other or title is None or other is None:
        return title == other
    letters = fuzz.ratio(title, other)
    return letters >= SAME_LETTERS or fuzz.token_set_ratio(title, other) >= SAME_WORDS
