"""Tell sold rows from unsold ones, also in a hand-kept sheet where only the sales are marked."""

import re
from dataclasses import dataclass
from enum import Enum, auto

import polars as pl

from mercari_core.data.columns import known_names
from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.columns.guessing import is_asking_price, is_sold_price
from mercari_core.data.files.workbooks import SHEET
from mercari_core.data.headers import squash, words
from mercari_core.data.options import ReadOptions
from mercari_core.data.rows.statuses import CANCELLED, REFUNDED, SOLD, UNSOLD, statuses
from mercari_core.data.values.cells import as_label, as_text, blank_matching, map_distinct
from mercari_core.data.values.dates import month_numbers
from mercari_core.listings import Target


class Price(Enum):
    """What a file's `price` column holds."""

    SOLD_FOR = auto()  # What was paid, so that a row with one has sold.
    PAID = auto()  # What was paid, if the file holds sales at all.
    EITHER = auto()  # What was paid on a sold row, and what is asked on any other.
    ASKED = auto()  # What is or was asked, on a sold row too.


def price_meaning(plan: ColumnPlan, options: ReadOptions) -> Price:
    """What the prices are, by the user's options, then the layout, then the headers."""
    price, asking = plan.columns.get("price", ""), plan.columns.get("list_price")
    if options.mapping.get("sold_price"):
        return Price.SOLD_FOR
    if options.prices == "asking" and not (asking and is_sold_price(price)):
        return Price.ASKED
    if plan.layout.sold is not None:
        return Price.PAID if plan.layout.sold or options.prices == "sold" else Price.ASKED
    if is_sold_price(price):
        is_sure = known_names.SOLD_FOR_WORDS.search(words(price)) or is_asking_price(asking or "")
        if is_sure and "sold_price" not in options.mapping:
            return Price.SOLD_FOR
        may_be_asking = squash(price) in known_names.SELLING_PRICE and not asking
        return Price.EITHER if may_be_asking else Price.PAID
    # What was paid may have a column of its own, in which there is nothing yet.
    has_own = any(squash(header) in known_names.SOLD_PRICE for header in plan.headers)
    is_asked = (is_asking_price(price) or has_own) and options.prices != "sold"
    return Price.ASKED if is_asked else Price.EITHER


@dataclass(frozen=True)
class Marks:
    """The signs that each of a file's rows has sold."""

    status: pl.Series  # Including ticks, and without uninformative statuses.
    shows_sale: pl.Series
    unsold: dict[str, pl.Expr]  # By reason, the rows that have not sold.
    holds_sales: bool  # If True, a row with no sign either way has sold.


def read_marks(
    block: pl.DataFrame, rows: pl.DataFrame, plan: ColumnPlan, options: ReadOptions
) -> Marks:
    """Combine statuses, ticks, sold dates, sold prices and the names of sheets."""
    price, status = price_meaning(plan, options), rows["status"]
    is_open = status.fill_null(UNSOLD) == UNSOLD
    status = status.set(rows["sold"].fill_null(False) & is_open, SOLD)
    implied = pl.DataFrame(
        {
            "date": _status_by_date(block, plan),
            "price": _implied_status(
                block, plan.columns["price"] if price is Price.SOLD_FOR else None
            ),
        }
    ).with_columns(pl.when(rows["price"].ne_missing(0)).then("price"))
    for cells in implied:  # People write "Returned" over the date or the price.
        status = status.fill_null(
            cells.set(~cells.is_in([CANCELLED, REFUNDED]).fill_null(False), None)
        )
    dated, priced = (cells.eq_missing(SOLD) for cells in implied)
    on_sold_sheet, on_stock_sheet = _sheets(block)
    # A sold quantity is a sign only if the file has no column for what is left.
    counts_sales = says_sold(plan.columns.get("quantity", "")) and "in_stock" not in plan.columns
    shown = dated | priced | on_sold_sheet | ((rows["quantity"].fill_null(0) > 0) & counts_sales)
    if not (status == SOLD).any():
        # No status means sold, so ignore unknown ones such as "Packed" where other columns decide.
        is_uninformative = rows["bad status"].fill_null(False) & (shown | (price is Price.PAID))
        status = status.set(is_open if options.prices == "sold" else is_uninformative, None)
    shown |= status.eq_missing(SOLD)

    if options.prices:
        holds_sales = options.prices == "sold"
    elif plan.layout.sold is not None:
        holds_sales = plan.layout.sold
    else:
        is_list = price is Price.EITHER and ((status == UNSOLD).any() or _looks_unsold(plan))
        holds_sales = shown.any() or not (plan.inventory or is_list)
    holds_sales &= price is not Price.ASKED

    unmarked = ~shown & status.is_null()
    lacks = {f"{UNSOLD} (on a sheet of other things)": on_stock_sheet}
    if price is Price.EITHER and plan.layout.sold is None:
        lacks[f"{UNSOLD} (none sold)"] = rows["quantity"].eq_missing(0) & counts_sales
        if dated.any() and says_sold(plan.columns["date"]):
            lacks[f"{UNSOLD} (no sold date)"] = unmarked
        elif _ticks_sales(block, plan):
            lacks[f"{UNSOLD} (no status)"] = unmarked
    if plan.layout.sold is None and plan.target is Target.PRICE:
        is_blank = rows["price"].is_null() & ~rows["bad price"].fill_null(False)
        lacks["no price"] = is_blank | (price is Price.SOLD_FOR)
    unsold = {UNSOLD: status.eq_missing(UNSOLD) | (unmarked & (not holds_sales))}
    unsold |= {why: lack & unmarked & rows["order"].is_null() for why, lack in lacks.items()}
    return Marks(status, shown, {why: pl.lit(each) for why, each in unsold.items()}, holds_sales)


def says_sold(header: str) -> bool:
    """Whether a column is filled for every sale. An order's date is often on one row only."""
    return bool(known_names.SOLD_WORDS.search(words(header).replace("order", "")))


def _implied_status(block: pl.DataFrame, header: str | None) -> pl.Series:
    """The status implied by a sold date or price: sold if filled, unless its words deny it."""
    if header is None:
        return pl.repeat(None, len(block), dtype=pl.String, eager=True)
    texts = as_label(block[header])
    is_filled = texts.is_not_null() | as_text(block[header]).eq_missing("?")
    return statuses(blank_matching(texts, r"\d"), None).fill_null(SOLD).set(~is_filled, None)


def _status_by_date(block: pl.DataFrame, plan: ColumnPlan) -> pl.Series:
    header = (
        None if plan.layout.published or plan.layout.sold is False else plan.columns.get("date")
    )
    if header is None or known_names.SOLD_WORDS.search(words(header)):
        return _implied_status(block, header)
    # Under a plain "Date", a scraper keeps "Sold 10 Jul 2024".
    says_so = as_label(block[header]).str.contains(r"(?i)^(sold|verkauft|vend[iu])")
    return _implied_status(block, None).set(says_so.fill_null(False), SOLD)


def _ticks_sales(block: pl.DataFrame, plan: ColumnPlan) -> bool:
    """Whether a blank status means unsold. It does beside "Sold", but not beside "Shipped"."""
    header = plan.columns.get("status")
    if "sold" in plan.columns or header is None:
        return "sold" in plan.columns
    return squash(header) == "sold" or as_label(block[header]).str.contains(r"(?i)^sold\b").any()


def _sheets(block: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """The rows on a sheet such as "Sold", or "May" beside "Stock", and those on the latter."""
    if SHEET not in block:
        return (pl.repeat(False, len(block), eager=True),) * 2
    names = as_label(block[SHEET])
    implied = statuses(names, None)
    is_stock = implied.eq_missing(UNSOLD)
    is_period = map_distinct(names, _is_period, pl.Boolean).fill_null(False) & ~is_stock
    return implied.eq_missing(SOLD) | (is_period & is_stock.any()), is_stock


def _is_period(name: str) -> bool:
    return all(
        word in month_numbers() or re.fullmatch(r"q?\d+", word) for word in words(name).split()
    )


def _looks_unsold(plan: ColumnPlan) -> bool:
    """Whether the file has only listing dates, or has links and no column about sales."""
    spelt = " ".join(map(words, plan.headers))
    linked = "photo" in plan.columns or bool({"link", "url", "image1"} & set(spelt.split()))
    if re.search("list|posted", words(plan.columns.get("date", ""))):
        return True
    return linked and "status" not in plan.columns and not known_names.SOLD_WORDS.search(spelt)
