"""Tell asking prices from sales, also in a hand-kept sheet where only the sales are marked."""

import polars as pl

from mercari_core.data.columns import known_names
from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.files.sheets import SHEET
from mercari_core.data.headers import names, squash, words
from mercari_core.data.layouts import OTHER
from mercari_core.data.rows.statuses import SOLD, UNSOLD, statuses
from mercari_core.data.values.cells import as_label, as_text


def are_sales(plan: ColumnPlan) -> bool:
    """Whether prices were paid rather than asked, going by the headers."""
    price = plan.columns.get("price", "")
    if plan.layout is not OTHER:
        asked = plan.layout.stock.get("price")
        return plan.layout.sold and not (asked and squash(price) in names(asked))
    if squash(price) in known_names.SOLD_PRICE or known_names.SOLD_WORDS.search(words(price)):
        return True
    if squash(price) in known_names.ASKING_PRICE or known_names.ASKING_WORDS.search(words(price)):
        return False
    if any(squash(header) in known_names.SOLD_PRICE for header in plan.headers):
        return False  # What was paid has a column of its own.
    spelt = " ".join(map(words, plan.headers))
    # Collected ads come with links or photos, and with nothing about a sale.
    collected = "photo" in plan.columns or {"link", "url", "image1"} & set(spelt.split())
    return not collected or "status" in plan.columns or bool(known_names.SOLD_WORDS.search(spelt))


def were_paid(block: pl.DataFrame, rows: pl.DataFrame, kept: pl.Series, plan: ColumnPlan) -> bool:
    """Whether the kept rows' prices were paid, going by their cells as well as the headers."""
    price = plan.columns.get("price", "")
    if "status" in rows:
        unsold = rows["status"].eq_missing(UNSOLD) & kept
        # With no row marked as sold, statuses of the seller's own leave the word to the header.
        if plan.layout is not OTHER or squash(price) in known_names.SOLD_PRICE:
            unsold &= ~rows["bad status"]
        if unsold.any():
            return False
    if "date" in plan.columns and squash(price) not in known_names.ASKING_PRICE:
        dates = block[plan.columns["date"]].cast(pl.String)
        if dates.str.contains(r"(?i)^\s*(sold|verkauft|vend[iu])").any():  # "Sold 10 Jul 2024".
            return True
    return are_sales(plan)


def marks_of_sale(plan: ColumnPlan) -> dict[str, str]:
    """The columns that may tell sales from stock, by role, if the price's header fits both."""
    price = plan.columns.get("price", "")
    named = squash(price) in known_names.SOLD_PRICE + known_names.ASKING_PRICE
    sheets = {"sheet": SHEET} if SHEET in plan.headers else {}
    if plan.layout is not OTHER or named or known_names.SOLD_WORDS.search(words(price)):
        return sheets
    return sheets | {
        role: header
        for role, header in plan.columns.items()
        if role == "status" or (role in ("date", "quantity") and _says_sold(header))
    }


def _says_sold(header: str) -> bool:
    # An order's date is often on only its first row.
    return bool(known_names.SOLD_WORDS.search(words(header).replace("order", "")))


def still_in_stock(
    block: pl.DataFrame, rows: pl.DataFrame, marks: dict[str, str]
) -> dict[str, pl.Expr]:
    """By reason, the rows that lack the mark that others have, and show no other sign of a sale."""
    sold = pl.any_horizontal(
        pl.col("^status$").eq_missing(SOLD), pl.col("^order$").is_not_null(), False
    )
    checks = {"none sold": pl.col("quantity") == 0} if "quantity" in marks else {}
    if "sheet" in marks:
        # Such as "Stock" or "Expenses", beside "Sold" or "May".
        is_other = statuses(as_label(block[SHEET]), None).fill_null(SOLD) != SOLD
        if not is_other.all():
            checks["on a sheet of other things"] = pl.lit(is_other)
    dated = pl.repeat(False, len(rows), eager=True)
    if "date" in marks:
        cells = block[marks["date"]]
        dated = as_label(cells).is_not_null() | as_text(cells).eq_missing("?")
        dated &= statuses(as_label(cells), None).ne_missing(UNSOLD)
    if dated.any():
        checks["no sold date"] = pl.lit(~dated)
    elif "status" in marks:
        texts = as_label(block[marks["status"]])
        # Beside "Shipped" or "Paid", a blank is a sale that has not got that far.
        if squash(marks["status"]) == "sold" or texts.str.contains(r"(?i)^sold\b").any():
            checks["no status"] = pl.lit(texts.is_null())
    return {f"{UNSOLD} ({reason})": check & ~sold for reason, check in checks.items()}
