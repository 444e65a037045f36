"""Notes for the user on how their file was read."""

from collections.abc import Mapping

import polars as pl

from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.columns.guessing import guess_extra, likely_extras
from mercari_core.data.columns.unheaded import lacks_header
from mercari_core.data.layouts import OTHER
from mercari_core.data.layouts.public import MERREC
from mercari_core.data.ledger.tables import REFUND, SALE
from mercari_core.data.merrec_events import REDUCTION_NOTE
from mercari_core.data.rows.convert import Converter
from mercari_core.data.rows.kinds import KIND, REASON
from mercari_core.data.rows.refunds import unmatched_refunds
from mercari_core.data.rows.statuses import UNSOLD, shown_status
from mercari_core.data.values.cells import as_label, map_distinct
from mercari_core.data.values.masking import MASK
from mercari_core.money import and_more

MOST_LISTED = 8
_DISCOUNTS = ("discount", "order_discount")


def reading_notes(converter: Converter) -> list[str]:
    """What was assumed about the columns, and how many cells could not be read."""
    columns = converter.plan.columns
    notes = [REDUCTION_NOTE] if converter.plan.layout is MERREC else []
    if lacks_header(converter.plan.headers):
        notes.append("The file has no header, so its first line was read as a row.")
    if "price" in columns and converter.in_cents(columns["price"]):
        notes.append(f"'{columns['price']}' is in cents, and is divided by 100.")
    if columns["title"] == columns.get("description"):
        notes.append(f"The first line of '{columns['title']}' is taken as the title.")
    if discounts := [f"'{columns[role]}'" for role in _DISCOUNTS if role in columns]:
        notes.append(f"Prices are less {' and '.join(discounts)}.")
    if converter.price_is_for_line and converter.price_header == columns["price"]:
        notes.append(
            f"'{columns['price']}' is divided by '{columns['quantity']}' to price one item."
        )
    if "price" in columns and converter.currency.code is None:
        notes.append("The file names no currency.")
    return notes + unreadable_notes(converter.unreadable)


def unreadable_notes(counts: Mapping[str, int]) -> list[str]:
    """A note for each header with cells that could not be read."""
    return [
        f"{count:,} of the cells in '{header}' could not be read and were left empty."
        for header, count in counts.items()
        if count
    ]


def status_notes(block: pl.DataFrame, rows: pl.DataFrame, plan: ColumnPlan) -> list[str]:
    """Which statuses were not taken for sales, and how many refunds could undo none."""
    notes = []
    if header := plan.columns.get("status"):
        texts = as_label(block[header]).filter(rows[REASON].eq_missing(UNSOLD)).drop_nulls()
        counts = map_distinct(texts, shown_status, pl.String).replace(MASK, "others").value_counts()
        if ranked := sorted(counts.iter_rows(), key=lambda pair: (-pair[1], pair[0])):
            listed = _listed([f"{status} ({count:,})" for status, count in ranked])
            notes.append(f"These statuses do not count as sales: {listed}.")
    refunds = rows.filter(pl.col(KIND) == REFUND)
    if len(refunds) and (
        unmatched := unmatched_refunds(refunds, rows["title"].filter(rows[KIND] == SALE))
    ):
        notes.append(
            f"{unmatched:,} of the refunds lack an order number or an amount, "
            "so any sales that they undo still count."
        )
    return notes


def unused_note(head: pl.DataFrame, plan: ColumnPlan) -> list[str]:
    """A note naming the unused columns that hold repeating labels."""
    if plan.layout is not OTHER:
        return []
    taken = {*plan.used, *plan.columns.values(), *plan.personal}
    left = {header: head[header] for header in plan.headers if header not in taken}
    unused = [
        f"'{header}'"
        for header in likely_extras(left, inventory=True)
        if 2 <= left[header].n_unique() <= len(head) / 5
        and guess_extra(header, left[header], asked=False, inventory=True)
    ]
    advice = "If one describes the item, add it as an extra column."
    return [f"Not learnt from: {_listed(unused)}. {advice}"] if unused else []


def _listed(parts: list[str]) -> str:
    return ", ".join(parts[:MOST_LISTED]) + and_more(len(parts), MOST_LISTED)
