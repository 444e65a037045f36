"""Why a row of a history is left out, and what is shown of it."""

import polars as pl

from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.columns.privacy import without_contacts
from mercari_core.data.files.grid import OVERFLOWS, ROW
from mercari_core.data.rows.convert import FAULT, Converter, first_reason
from mercari_core.data.rows.faults import SHIFTED
from mercari_core.data.rows.statuses import not_a_sale
from mercari_core.listings import Target


def reasons_to_skip(
    rows: pl.DataFrame, converter: Converter, in_stock: dict[str, pl.Expr]
) -> pl.Series:
    """For each converted row, why it can't be learnt from, or nothing."""
    target, checks = converter.plan.target, {}
    if target in rows:
        name, value = target.replace("_", " "), pl.col(target.value)
        checks = {f"unreadable {name}": pl.col(f"bad {target}"), f"no {name}": value.is_null()}
        if target is Target.PRICE:
            checks |= {"price is zero": value == 0, "price is negative": value < 0}
        else:
            checks["deal probability outside 0 to 1"] = ~value.is_between(0, 1)
    # These rows' statuses say nothing.
    is_no_entry = rows[FAULT].is_in([SHIFTED, "the header again"]).fill_null(False)
    reasons = rows[FAULT].set(~is_no_entry, None).fill_null(not_a_sale(rows))
    reasons = reasons.fill_null(rows[FAULT]).fill_null(first_reason(rows, in_stock | checks))
    if "price" in rows:
        foreign = converter.currency.foreign(rows["currency"].set(reasons.is_not_null(), None))
        reasons = reasons.set(foreign, "in another currency")
    return reasons


def skipped_rows(
    block: pl.DataFrame, rows: pl.DataFrame, reasons: pl.Series, plan: ColumnPlan
) -> pl.DataFrame:
    """The skipped rows' numbers, reasons and used cells, less any that may be a buyer's."""
    left = reasons.is_not_null()
    block, rows, reasons = block.filter(left), rows.filter(left), reasons.drop_nulls()
    none = pl.repeat(False, len(block), eager=True)
    # Where cells have slipped sideways, any of them may be a buyer's.
    slipped = block.get_column(OVERFLOWS, default=none)
    unsure = slipped
    if plan.personal:  # Words in place of a price or a date may be the only sign of it.
        for role in ("price", "date"):
            unsure |= rows.get_column(f"bad {role}", default=none)
    cells = {
        name: block[name]
        .cast(pl.String)
        .str.head(1000)
        .set(slipped if name == plan.columns["title"] else unsure, None)
        for name in plan.used
    }
    for role in ("title", "description"):
        if header := plan.columns.get(role):
            cells[header] = without_contacts(cells[header])
    own = {"row": block[ROW].cast(pl.Int64), "reason": reasons}
    return pl.DataFrame(own | {f"{name} " if name in own else name: cells[name] for name in cells})
