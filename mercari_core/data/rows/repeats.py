"""Find listings that a file holds several times: once a photo, a page or a download."""

import polars as pl

from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.headers import names, squash, words
from mercari_core.data.rows.convert import EXTRA
from mercari_core.data.rows.statuses import ROUNDED_ID
from mercari_core.data.values.cells import as_label, blank_matching

REPEATED = "repeats another row's id"
# A listing can sell again, and each of its variations is an item.
_OWN_SALE = ("price", "list_price", "date", "time", "order", "transaction", "variation", "site")
_LINKS = names("url, link, item url, listing url, product url, item link, product link, href")


def identifying_column(plan: ColumnPlan) -> str | None:
    """The header whose cells each name one listing. A seller's own code may sell many times."""
    layout, header = plan.layout, plan.columns.get("id")
    if layout.published or (layout.sold and not layout.unique_ids):
        return None
    is_product = header and {"sku", "product", "artikelnummer"} & set(words(header).split())
    if header and (not is_product or "photo" in plan.columns):
        return header
    return next((header for header in plan.headers if squash(header) in _LINKS), None)


def repeats(
    block: pl.DataFrame, rows: pl.DataFrame, plan: ColumnPlan, *, among: pl.Expr, by: str | None
) -> pl.Expr:
    """Which of the rows `among` repeat another. The one kept does not depend on row order.

    Without a column to tell rows apart `by`, a listing counts once, at its latest price or at each
    of its variations' prices.
    """
    if (header := identifying_column(plan)) is None:
        return pl.lit(False)
    apart = ["price"] if "variation" in plan.columns else []
    if by:
        apart = [by, "status", *_OWN_SALE, *(EXTRA + name for name in plan.extras)]
    keys = ["own id", "title", *(name for name in apart if name in rows)]
    rows = rows.with_columns(blank_matching(as_label(block[header]), ROUNDED_ID).alias("own id"))
    if by and "status" in plan.columns:  # Unsold rows with different statuses are different items.
        typed = pl.lit(block[plan.columns["status"]])
        rows = rows.with_columns(status=pl.when(pl.col("unsold").is_not_null()).then(typed))
    rows = rows.with_row_index("own place").filter(among, pl.col("own id", "title").is_not_null())
    rows = rows.filter(pl.struct(keys).is_duplicated())
    order = sorted(rows.columns[1:], key=lambda name: name != "date")
    rows = rows.sort(order, descending=[name == "date" for name in order], nulls_last=True)
    later = rows.filter(~pl.struct(keys).is_first_distinct())["own place"]
    return pl.lit(pl.repeat(False, len(block), eager=True).scatter(later, True))
