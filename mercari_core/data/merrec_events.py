"""MerRec logs what people looked at and bought. This reduces its events to one row an item."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from mercari_core.data.files.grid import BLOCK_ROWS, Table
from mercari_core.data.headers import squash
from mercari_core.data.layouts import recognise
from mercari_core.data.layouts.public import MERREC
from mercari_core.data.merrec_facts import LICENCE
from mercari_core.data.options import ReadOptions
from mercari_core.data.values.cells import as_label
from mercari_core.data.values.dates import DateColumn
from mercari_core.errors import InputError

ITEM, EVENT, TIME = "item_id", "event_id", "stime"
PURCHASE = "buy_comp"
REDUCTION_NOTE = (
    "The events are reduced to one row an item, at what it asked when it was bought or else last "
    f"seen. MerRec is for non-commercial use only ({LICENCE})."
)
# Each of these ties events to the person who made them.
_ABOUT_VISITORS = {"userid", "sessionid", "sequenceid", "sequencelength"}


def as_items(table: Table, options: ReadOptions) -> Table:
    """A MerRec shard with one row an item and nothing about visitors; any other table as it is.

    Asked for sold prices, it keeps only the items that were bought.
    """
    if recognise(table.names) is not MERREC:
        return table
    visitors = [name for name in table.names if squash(name) in _ABOUT_VISITORS]
    names = [name for name in table.names if name not in visitors]

    def blocks() -> Iterator[pl.DataFrame]:
        items = one_row_an_item(block.drop(visitors) for block in table.blocks)
        if options.prices == "sold":
            items = items.filter(is_purchase(items))
            if items.is_empty():
                raise InputError("No item in this MerRec shard was bought; read its asking prices.")
        yield from items.iter_slices(BLOCK_ROWS)

    return replace(table, names=names, blocks=blocks(), head=table.head.select(names))


def one_row_an_item(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Each item's purchase, or else its latest event, since prices drop while an item waits."""
    events = pl.concat(parts, how="vertical_relaxed")
    times = _column(events, TIME)
    if times.dtype == pl.String:
        # A spreadsheet reformats the times. Then sort by day, and within a day by row.
        days = DateColumn(TIME, usual=MERREC.dates).read(times)
        times = times.str.head(19).str.to_datetime("%F %T", strict=False).fill_null(days)
    ranked = pl.DataFrame(
        {"item": as_label(_column(events, ITEM)), "bought": is_purchase(events), "time": times}
    )
    ranked = ranked.with_row_index("row").sort("bought", "time", "row")
    kept = ranked.filter(pl.col("item").is_last_distinct() | pl.col("item").is_null())
    return events[kept["row"].sort()]


def is_purchase(events: pl.DataFrame) -> pl.Series:
    """Which rows are completed purchases. An offer or a started checkout is not one."""
    return as_label(_column(events, EVENT)).str.to_lowercase().eq_missing(PURCHASE)


def _column(events: pl.DataFrame, name: str) -> pl.Series:
    return next(column for column in events.iter_columns() if squash(column.name) == squash(name))
