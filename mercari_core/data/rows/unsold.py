"""Find unsold stock in a hand-kept sheet, where only the sales are dated or marked."""

import polars as pl

from mercari_core.data.columns import known_names
from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.headers import squash, words
from mercari_core.data.layouts import OTHER
from mercari_core.data.rows.statuses import SOLD, UNSOLD, statuses
from mercari_core.data.values.cells import as_label, as_text


def marks_of_sale(plan: ColumnPlan) -> dict[str, str]:
    """The columns that may tell sales from stock, by role, if the price's header fits both."""
    price = plan.columns.get("price", "")
    named = squash(price) in known_names.SOLD_PRICE + known_names.ASKING_PRICE
    if plan.layout is not OTHER or named or known_names.SOLD_WORDS.search(words(price)):
        return {}
    return {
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
