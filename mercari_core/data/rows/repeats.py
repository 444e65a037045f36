"""Find listings that a file holds several times: once a photo, a page or a download."""

import polars as pl

from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.headers import names, squash, words
from mercari_core.data.layouts import OTHER
from mercari_core.data.rows.statuses import ROUNDED_ID
from mercari_core.data.values.cells import as_label, blank_matching

REPEATED = "repeats another row's id"
_LINKS = names("url, link, item url, listing url, product url, item link, product link, href")


def identifying_column(plan: ColumnPlan) -> str | None:
    """The header whose cells each name one listing. A seller's own code may sell many times."""
    layout, header = plan.layout, plan.columns.get("id")
    if layout.published or (layout is not OTHER and layout.sold and not layout.unique_ids):
        return None
    is_product = header and {"sku", "product", "artikelnummer"} & set(words(header).split())
    if header and (not is_product or "photo" in plan.columns):
        return header
    return next((header for header in plan.headers if squash(header) in _LINKS), None)


def repeats(ids: pl.Series, rows: pl.DataFrame, usable: pl.Series, *, sold: bool) -> pl.Series:
    """Which usable rows repeat another. What stays is decided by content and not by place."""
    # A listing can sell again, and its variations have prices of their own.
    apart = ["price", "date", "time", "order"] if sold else ["price"]
    if not sold and "variation" not in rows:
        apart = []
    keys = ["own id", "title", *(name for name in apart if name in rows)]
    rows = rows.with_columns(blank_matching(as_label(ids), ROUNDED_ID).alias("own id"))
    rows = rows.with_row_index("own place").filter(usable, pl.col("own id").is_not_null())
    rows = rows.filter(pl.struct(keys).is_duplicated())
    latest = ["date"] if "date" in rows else []
    rest = [name for name in rows.columns if name not in (*latest, "own place")]
    rows = rows.sort(
        latest + rest, descending=[name == "date" for name in latest + rest], nulls_last=True
    )
    later = rows.filter(~pl.struct(keys).is_first_distinct())["own place"]
    return pl.repeat(False, len(usable), eager=True).scatter(later, True)
