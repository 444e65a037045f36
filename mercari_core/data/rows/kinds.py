"""Classify each row, with a reason. Training, the shop and the inventory filter the result."""

import polars as pl

from mercari_core.data.files.workbooks import SHEET
from mercari_core.data.ledger.tables import FEE, PROMOTION, REFUND, SALE, Columns
from mercari_core.data.rows.convert import FAULT, Converter, first_reason
from mercari_core.data.rows.faults import HEADER, NO_ITEM, SHIFTED
from mercari_core.data.rows.marks import Marks, read_marks
from mercari_core.data.rows.refunds import refunded_in_full
from mercari_core.data.rows.repeats import REPEATED, repeats
from mercari_core.data.rows.statuses import (
    CANCELLED,
    OTHER_ENTRY,
    REFUNDED,
    SOLD,
    UNSOLD,
    entry_kind,
    statuses,
)
from mercari_core.data.values.cells import as_label, map_distinct

# The columns that are added. Only a valid sale has no reason.
KIND, REASON = "kind of row", "reason"
# The kinds, beside a sale, a refund, a shipping label, promotion and another fee.
STOCK, OFF_SALE, SKIPPED = "stock", "a draft, or not on sale", "skipped"
LISTINGS = (SALE, STOCK, OFF_SALE)
SUMMARY, PHOTO = "sums up its variations", "only adds a photo"

_PROMOTED = r"(?i)promot|\bads? fee|anzeige"
_CONSULTED: Columns = {
    **dict.fromkeys(("id", "status", "order", "listing", "variation"), pl.String),
    **dict.fromkeys(("price", "line total", "quantity", "postage"), pl.Float64),
    **dict.fromkeys(("refund", "amount", "payout"), pl.Float64),
    **dict.fromkeys(("sold", "cancelled", "off sale", "bad status", "bad price"), pl.Boolean),
    "date": pl.Datetime,
}


def classify(block: pl.DataFrame, converter: Converter) -> pl.DataFrame:
    """The converted rows, with KIND and REASON. Orders and listings must be whole in `block`."""
    converted, plan = converter.convert(block), converter.plan
    absent = {name: dtype for name, dtype in _CONSULTED.items() if name not in converted}
    rows = converted.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in absent.items())
    marks = read_marks(block, rows, plan, converter.options)
    rows = rows.with_columns(status=marks.status, unsold=first_reason(rows, marks.unsold))
    cases = _cases(block, converter, marks)
    rows = rows.with_columns(
        pl.coalesce(*(pl.when(case).then(kind) for case, kind, _ in cases), pl.lit(SALE)).alias(
            KIND
        ),
        pl.coalesce(pl.when(case).then(reason) for case, _, reason in cases).alias(REASON),
    )
    is_sale = (pl.col(KIND) == SALE) & pl.col(REASON).is_null() & pl.col(FAULT).is_null()
    undone = refunded_in_full(rows, is_sale, pl.col(KIND) == REFUND)
    is_repeat = repeats(block, rows, plan, among=is_sale | (pl.col(KIND) == STOCK), by=KIND)
    rows = rows.with_columns(
        pl.when(is_repeat).then(pl.lit(SKIPPED)).otherwise(KIND).alias(KIND),
        # These rows' statuses are meaningless.
        pl.when(pl.col(FAULT).is_in([SHIFTED, HEADER]))
        .then(FAULT)
        .when(is_repeat)
        .then(pl.lit(REPEATED))
        .when(undone)
        .then(pl.lit(REFUNDED))
        .otherwise(pl.coalesce(REASON, FAULT))
        .alias(REASON),
    )
    return rows.drop("unsold", *(absent.keys() - {"status"}))


def _cases(
    block: pl.DataFrame, converter: Converter, marks: Marks
) -> list[tuple[pl.Expr, pl.Expr, pl.Expr]]:
    """Triples of condition, kind and reason. The first condition that holds decides."""
    layout, status, total = converter.plan.layout, pl.col("status"), pl.col("line total")
    listing, refund, lit = pl.col("listing"), pl.col("refund").abs(), pl.lit
    skipped, unsold = lit(SKIPPED), pl.col("unsold").is_not_null()
    is_bare = pl.all_horizontal(pl.col("title", "price", "variation").is_null())
    cases = [
        (pl.col(FAULT).is_in(NO_ITEM), skipped, pl.col(FAULT)),
        (listing.is_not_null() & is_bare, skipped, lit(PHOTO)),
    ]
    if layout.sums_variations:
        cases.append((_is_summary(), skipped, lit(SUMMARY)))
    if SHEET in block:
        is_other = (
            statuses(as_label(block[SHEET]), None).fill_null(SOLD).is_in([SOLD, UNSOLD]).not_()
        )
        if not is_other.all():  # Such as "Expenses", beside "Sold" or "May".
            cases.append((lit(is_other), skipped, lit("on a sheet of other things")))
    if header := converter.plan.columns.get("status"):
        kind = lit(map_distinct(as_label(block[header]), entry_kind, pl.String))
        if (note := converter.detail(block, "fee_note")) is not None:
            is_promotion = (kind == FEE) & lit(note).str.contains(_PROMOTED)
            kind = pl.when(is_promotion).then(lit(PROMOTION)).otherwise(kind)
        cases.append((status == OTHER_ENTRY, kind.fill_null(SKIPPED), lit(OTHER_ENTRY)))
    is_negative = (pl.coalesce(total, "amount") < 0) & marks.holds_sales
    # An unknown status on a row that looks sold may mean lost or disputed, but not on sale.
    is_in_doubt = pl.col("bad status") & lit(marks.shows_sale)
    is_pending = bool(layout.sold) and marks.holds_sales
    is_cancelled = pl.col("cancelled") & status.ne_missing(UNSOLD)
    why = pl.coalesce(FAULT, "unsold")
    in_part = (refund > 0) & (refund < total)
    return [
        *cases,
        ((status == REFUND) | is_negative, lit(REFUND), lit(REFUND)),
        (is_cancelled | (status == CANCELLED), lit(SALE), lit(CANCELLED)),
        ((status == REFUNDED) & in_part.fill_null(False).not_(), lit(SALE), lit(REFUNDED)),
        (unsold & (pl.col("off sale") | is_in_doubt | is_pending), lit(OFF_SALE), why),
        (unsold, lit(STOCK), why),
        # A listing whose sales were all refunded still cost its fees and labels.
        ((total == 0) & (pl.col("payout") != 0), lit(FEE), lit(OTHER_ENTRY)),
    ]


def _is_summary() -> pl.Expr:
    listing, variation = pl.col("listing"), pl.col("variation")
    is_first = listing.is_not_null() & listing.is_first_distinct() & (pl.len().over(listing) > 1)
    # With one variation, the row above it looks just the same.
    repeats_one = pl.len().over(listing, variation) > 1
    has_variations = variation.count().over(listing) > 0
    is_above = is_first & has_variations & (repeats_one | variation.is_null())
    return variation.str.contains(";") | is_above
