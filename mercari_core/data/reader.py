"""Read a file as Listings, accounting for every row."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import pandas as pd
import polars as pl
import pyarrow as pa

from mercari_core.data.columns.column_plan import ColumnPlan, make_plan
from mercari_core.data.columns.privacy import buyer_columns
from mercari_core.data.files.grid import OVERFLOWS, ROW
from mercari_core.data.files.tables import SAMPLE_ROWS, Source, open_table, source_name
from mercari_core.data.files.workbooks import SHEET
from mercari_core.data.inventory import Inventory
from mercari_core.data.merrec_events import as_items
from mercari_core.data.notes import reading_notes, status_notes, unused_note
from mercari_core.data.options import AS_FOUND, Question, ReadOptions
from mercari_core.data.rows.convert import EXTRA, FAULT, Converter
from mercari_core.data.rows.details import as_asked, stock_details
from mercari_core.data.rows.kinds import KIND, REASON, classify
from mercari_core.data.rows.repeats import identifying_column
from mercari_core.data.rows.skipping import skipped_rows, to_learn_from, without_buyers
from mercari_core.errors import InputError
from mercari_core.listings import ROLES, SITE, Listings
from mercari_core.runtime.threads import one_ahead

CHUNK_ROWS = 50_000


@dataclass(frozen=True)
class Reading:
    """A history of sales or ads, and what was done to get it."""

    listings: Listings
    rows_read: int
    skipped: pd.DataFrame  # `row`, `reason`, and the columns that were read, as typed.
    plan: ColumnPlan
    notes: list[str]
    questions: list[Question]  # Those that did not stop the reading.
    is_kept: pl.Series  # For each row read, in order. Row numbers repeat between sheets.
    kinds: dict[str, int]  # How many rows are sales, refunds, stock and so on.

    @property
    def columns(self) -> dict[str, str]:
        """The header behind each role."""
        return self.plan.roles

    @property
    def summary(self) -> str:
        """The rows read, kept and skipped, in one line."""
        skipped = f", {len(self.skipped):,} skipped ({by_reason(self.listings.skipped)})"
        return f"{self.rows_read:,} read, {len(self.listings):,} kept" + (
            skipped if len(self.skipped) else ""
        )


def by_reason(skipped: Mapping[str, int]) -> str:
    """Counts of skipped rows, in words."""
    return "; ".join(f"{reason}: {count:,}" for reason, count in skipped.items())


def plan_for(
    source: Source, options: ReadOptions = AS_FOUND, *, inventory: bool = False
) -> ColumnPlan:
    """How a source's columns would be used, even if it can't be read that way."""
    with open_table(source, options) as table:
        return make_plan(as_items(table, options).head, options, inventory=inventory)


def read_sales(source: Source, options: ReadOptions = AS_FOUND) -> Reading:
    """Read sales to learn from, without personal details or rows that are not sales."""
    with open_table(source, options) as table:
        table = as_items(table, options)
        plan = make_plan(table.head, options, inventory=False)
        plan.require_title()
        converter = Converter(table, plan, options)
        wanted = {*plan.columns.values(), *plan.used, *buyer_columns(plan.personal)}
        wanted |= {identifying_column(plan) or ROW, SHEET, plan.headers[0], ROW, OVERFLOWS}
        blocks = (
            block[[name for name in block.columns if name in wanted]] for block in table.blocks
        )
        if not plan.layout.published or "status" in plan.columns:
            # Read it whole: a refund may be far from its sale, and any row may show a number or
            # date format.
            blocks = (whole for whole in [pl.concat(blocks, how="vertical_relaxed")])
        kept, left, notes, sold = [], [], [], True
        is_kept, kinds = pl.Series(dtype=pl.Boolean), Counter[str]()
        for block in one_ahead(blocks):
            rows, sold = to_learn_from(block, classify(block, converter), converter)
            kinds.update(dict(rows[KIND].value_counts().sort(KIND).iter_rows()))
            notes += status_notes(block, rows, plan)
            left.append(skipped_rows(block, rows, plan))
            is_kept.append(rows[REASON].is_null())
            if not plan.layout.published:
                rows = without_buyers(block, rows, plan)
            rows = rows.filter(pl.col(REASON).is_null())
            converter.count_unreadable(rows, ("price", "condition", "shipping", "date"))
            kept.append(_for_listings(rows, converter).to_arrow())

    frame = _joined(kept)
    skipped = pl.concat(left, how="vertical_relaxed").to_pandas()
    counts = dict(Counter(sorted(skipped["reason"])).most_common())
    if frame.empty:
        raise InputError(f"No row is usable ({by_reason(counts)}); check which column is which.")
    listings = replace(_listings(frame, source, converter), sold=sold, skipped=counts)
    notes = reading_notes(converter) + notes
    if options.extras is None:
        notes += unused_note(table.head, plan)
    if plan.target not in plan.columns:
        notes.append(f"No column looks like the {plan.target.replace('_', ' ')} to learn from.")
    questions, counted = converter.questions, dict(kinds.most_common())
    return Reading(listings, len(is_kept), skipped, plan, notes, questions, is_kept, counted)


def read_inventory(
    source: Source, options: ReadOptions = AS_FOUND, chunk_rows: int = CHUNK_ROWS
) -> Iterator[Inventory]:
    """Read a file to price, at most `chunk_rows` at a time, keeping every row in its order."""
    with open_table(source, options) as table:
        if not isinstance(source, pd.DataFrame):  # A frame's answer must line up with its rows.
            table = as_items(table, options)
        plan = make_plan(table.head, options, inventory=True)
        plan.require_title()
        converter = Converter(table, plan, options)
        done = 0
        # A variation can be any number of rows away from its listing.
        together = options.limits.rows if "listing" in plan.columns else chunk_rows
        if len(table.head) >= SAMPLE_ROWS and not plan.layout.published:
            # Infer number and date formats from the whole file's sample.
            converter.convert(table.head)
        for block in _gathered(table.blocks, together):
            if plan.layout.published:  # A contest's rows are not an inventory.
                rows, details = converter.convert(block), pl.DataFrame()
            else:
                rows = classify(block, converter)
                details = stock_details(block, as_asked(rows, plan), converter)
                rows = as_asked(rows, plan, details["listed"] if "listed" in plan.columns else None)
            rows = _inventory_rows(rows, converter)
            for start in range(0, len(block), chunk_rows):
                part = rows.slice(start, chunk_rows)
                if isinstance(source, pd.DataFrame):
                    original = source.iloc[done : done + len(part)].reset_index(drop=True)
                else:
                    original = _as_typed(block.slice(start, chunk_rows)[table.names])
                done += len(part)
                yield Inventory(
                    original,
                    replace(
                        _listings(_for_listings(part, converter).to_pandas(), source, converter),
                        sold=False,
                    ),
                    part[FAULT].to_pandas().astype("str").rename("problem"),
                    plan,
                    reading_notes(converter),
                    # Whether these are cents is better told from the model's own prices.
                    [each for each in converter.questions if each.option != "unit"],
                    converter.unit_is_open,
                    details.slice(start, chunk_rows).to_pandas(),
                )


def _gathered(blocks: Iterator[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """Join blocks for as long as they fit in `rows`."""
    held = next(blocks)
    for block in blocks:
        if len(held) + len(block) > rows:
            yield held
            held = block
        else:
            held = pl.concat([held, block], how="vertical_relaxed")
    yield held


def _inventory_rows(rows: pl.DataFrame, converter: Converter) -> pl.DataFrame:
    if "price" in rows:
        foreign = converter.currency.foreign(rows["currency"])
        rows = rows.with_columns(
            pl.when(~foreign & (pl.col("price") > 0)).then("price"), pl.col("bad price") | foreign
        )
    optional = ("price", "cost", "quantity", "condition", "shipping", "date")
    converter.count_unreadable(rows.filter(pl.col(FAULT).is_null()), optional)
    texts = pl.col(pl.String).exclude("id", FAULT)
    rows = rows.with_columns(pl.when(pl.col(FAULT).is_null()).then(texts))
    return rows.with_columns(pl.col("title").fill_null(""))


def _for_listings(rows: pl.DataFrame, converter: Converter) -> pl.DataFrame:
    extras = {name: name if name in rows else EXTRA + name for name in converter.kinds}
    extras |= {name: EXTRA + name for name in converter.plan.extras if name != SITE}
    return rows.select(*(name for name in ROLES if name in rows), **extras)


def _joined(parts: list[pa.Table]) -> pd.DataFrame:
    """Empty `parts` into one frame, a column at a time so that memory never holds two copies.

    Each column becomes one piece, as picking even one row from several pieces copies them all.
    """
    table, columns = pa.concat_tables(parts), {}
    parts.clear()
    for name in table.column_names:
        columns[name] = table[name].combine_chunks().to_pandas()
        table = table.drop_columns(name)
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(columns, copy=False)


def _as_typed(block: pl.DataFrame) -> pd.DataFrame:
    frame = block.to_pandas()
    # Whole numbers with gaps would otherwise come back as 12.0.
    for column in block.iter_columns():
        if column.dtype.is_integer() and column.has_nulls():
            frame[column.name] = pd.array(column.to_list(), dtype="Int64")
    return frame


def _listings(frame: pd.DataFrame, source: Source, converter: Converter) -> Listings:
    layout, postage = converter.plan.layout, converter.options.postage
    period = layout.period
    if "date" in frame and frame["date"].notna().any():
        first, last = frame["date"].min().year, frame["date"].max().year
        period = str(first) if first == last else f"{first}–{last}"
    return Listings(
        frame,
        extras=converter.kinds,
        target=converter.plan.target,
        name=source_name(source),
        layout=layout.name,
        currency=converter.currency.code,
        period=period,
        includes_postage=postage == "included" if postage else layout.includes_postage,
        lemma_language=layout.lemma_language,
    )
