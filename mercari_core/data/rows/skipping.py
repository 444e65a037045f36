"""Which rows a model learns from, and what is shown of the others."""

import polars as pl

from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.columns.privacy import buyer_columns, without_own_buyer, without_people
from mercari_core.data.files.grid import OVERFLOWS, ROW
from mercari_core.data.ledger.tables import SALE
from mercari_core.data.rows.convert import EXTRA, FAULT, Converter, first_reason
from mercari_core.data.rows.details import as_asked
from mercari_core.data.rows.kinds import KIND, OFF_SALE, REASON, STOCK
from mercari_core.data.rows.marks import Price, price_meaning
from mercari_core.data.rows.repeats import REPEATED, repeats
from mercari_core.data.rows.statuses import shown_status
from mercari_core.data.values.cells import as_label, blank_matching, map_distinct
from mercari_core.data.values.texts import without_markup
from mercari_core.listings import Target


def to_learn_from(
    block: pl.DataFrame, rows: pl.DataFrame, converter: Converter
) -> tuple[pl.DataFrame, bool]:
    """The rows with a REASON on each that is left out, and whether the others' prices were paid.

    The rows kept are the valid sales or, in a file with none, every listing at its asking price.
    """
    plan, options = converter.plan, converter.options
    is_unsold = rows[KIND].is_in([STOCK, OFF_SALE])
    is_priced = rows["price"].is_not_null() if "price" in rows else False
    has_sales = ((rows[KIND] == SALE) & is_priced).any() or not is_unsold.any()
    is_paid = options.prices != "asking" and price_meaning(plan, options) is not Price.ASKED
    sold = is_paid and (has_sales or bool(plan.layout.sold))
    if not sold:
        rows = as_asked(rows, plan, converter.detail(block, "listed"))
        rows = rows.with_columns(pl.when(is_unsold).then(FAULT).otherwise(REASON).alias(REASON))
    reasons = rows[REASON].fill_null(first_reason(rows, target_checks(rows, plan.target)))
    if "price" in rows:
        foreign = converter.currency.foreign(rows["currency"].set(reasons.is_not_null(), None))
        reasons = reasons.set(foreign, "in another currency")
    again = False if sold else repeats(block, rows, plan, among=pl.lit(reasons.is_null()), by=None)
    reason = pl.when(again).then(pl.lit(REPEATED)).otherwise(pl.lit(reasons))
    return rows.with_columns(reason.alias(REASON)), sold


def target_checks(rows: pl.DataFrame, target: Target) -> dict[str, pl.Expr]:
    """By reason, the rows whose price or chance of a deal is of no use."""
    if target not in rows:
        return {}
    name, value = target.replace("_", " "), pl.col(target.value)
    checks = {f"unreadable {name}": pl.col(f"bad {target}"), f"no {name}": value.is_null()}
    if target is Target.PRICE:
        return checks | {"price is zero": value == 0, "price is negative": value < 0}
    return checks | {"deal probability outside 0 to 1": ~value.is_between(0, 1)}


def without_buyers(block: pl.DataFrame, rows: pl.DataFrame, plan: ColumnPlan) -> pl.DataFrame:
    """The rows with no buyer and no markup in any text that describes the item."""
    names = ["title", "description", "brand", "category", "variation"]
    names += [EXTRA + name for name in plan.extras]
    notes = ["description", *(EXTRA + name for name, x in plan.extras.items() if x.kind == "text")]
    return rows.with_columns(
        _private(without_markup(rows[name]), block, plan, prose=name in notes)
        for name in names
        if rows.schema.get(name) == pl.String
    )


def _private(texts: pl.Series, block: pl.DataFrame, plan: ColumnPlan, *, prose: bool) -> pl.Series:
    for header in buyer_columns(plan.personal):
        texts = without_own_buyer(texts, block[header])
    return without_people(texts, prose=prose)


def skipped_rows(block: pl.DataFrame, rows: pl.DataFrame, plan: ColumnPlan) -> pl.DataFrame:
    """The skipped rows' numbers, reasons and used cells, less any that may be a buyer's."""
    left = rows[REASON].is_not_null()
    block, rows = block.filter(left), rows.filter(left)
    none = pl.repeat(False, len(block), eager=True)
    # In a shifted row, any cell may hold a buyer's details.
    unsure = slipped = block.get_column(OVERFLOWS, default=none)
    if plan.personal:  # Words in place of a price or a date may be the only sign of it.
        for role in ("price", "date"):
            unsure |= rows.get_column(f"bad {role}", default=none)
    title, cells = plan.columns["title"], {}
    # A variation may be what the buyer asked to have engraved.
    for name in (
        name for name in plan.used if name == title or name != plan.columns.get("variation")
    ):
        texts = block[name].cast(pl.String).str.head(1000)
        is_status = name in map(plan.columns.get, ("status", "sold", "cancelled"))
        if is_status or (name != title and name in map(plan.columns.get, ("price", "date"))):
            words = blank_matching(as_label(texts), r"^\PL*$" if is_status else r"^\PL*$|\d")
            texts = map_distinct(words, shown_status, pl.String).fill_null(texts)
        is_prose = name != title or name == plan.columns.get("description")
        texts = texts.set(slipped if name == title else unsure, None)
        is_own = len(texts) and not plan.layout.published
        cells[name] = _private(texts, block, plan, prose=is_prose) if is_own else texts
    own = {"row": block[ROW].cast(pl.Int64), "reason": rows[REASON]}
    return pl.DataFrame(own | {f"{name} " if name in own else name: cells[name] for name in cells})
