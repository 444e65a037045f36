"""Rows that are not listings: totals, repeated headers, placeholders and shifted cells."""

import polars as pl

from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.files.grid import OVERFLOWS
from mercari_core.data.options import Limits
from mercari_core.data.values.texts import PLACEHOLDER

SHIFTED, UNTITLED = "more cells than the header, or cells in the wrong columns", "no title"
# These rows are not items at all. A row with another fault may be one.
NO_ITEM = TOTALS, SCRAPED, HEADER = "totals row", "placeholder, not a listing", "the header again"

# "Total Gym" and "Colgate Total" are items, so only these words may stand beside "total".
_OF_WHAT = (
    r"(grand|sub|running|sales|sold|profit|revenue|income|(week|month|year)(ly)?|ytd|q[1-4]|\d{4}"
    r"|net|gross|earn(ed|ings)|made|spent|fees|costs?|expenses|amount|items|so far|to date"
    r"|(jan|feb)(r?uary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|oct(ober)?"
    r"|(sept?|nov|dec)(ember)?)"
)
_TOTAL = (
    rf"(?i)^ *(({_OF_WHAT}[ -]?)*totals?( for| -)?( \(?{_OF_WHAT}\)?)*|averages?|avg|sum|summe"
    r"|(net|gross) (profit|sales|income)"
    r"|gesamt(summe)?|totale|totaal|итого|всего|合計) ?:? *$"
)


def fault_checks(block: pl.DataFrame, plan: ColumnPlan, limits: Limits) -> dict[str, pl.Expr]:
    """By reason, what to check in the rows that were converted from this block."""
    title = pl.col("title")
    first = block[plan.headers[0]].cast(pl.String).str.contains(_TOTAL)
    others = pl.col(pl.String).exclude("title").str.len_chars() > limits.text_characters
    # An album may be called Total, but then its row says more about it.
    described = pl.any_horizontal(pl.col("^(brand|category|condition)$").is_not_null(), False)
    shifted = pl.lit(block.get_column(OVERFLOWS, default=False))
    is_total = (title.str.contains(_TOTAL) | first) & (title.is_null() | ~described)
    checks = {TOTALS: is_total, SHIFTED: shifted, UNTITLED: title.is_null()}
    if not plan.layout.published:
        checks[SCRAPED] = title.str.contains(PLACEHOLDER)
        # Left by pasting one export below another.
        again = [block[name].cast(pl.String).eq_missing(name) for name in plan.used[:2]]
        checks[HEADER] = pl.all_horizontal(again)
    return checks | {
        f"title over {limits.title_characters:,} characters": title.str.len_chars()
        > limits.title_characters,
        f"text over {limits.text_characters:,} characters": pl.any_horizontal(others, False),
    }
