"""Any supported file as a header and blocks of rows, with every cell as it was typed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, TypeAlias

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from mercari_core.data.files.archives import (
    open_unpacked,
    peek,
    refusing_damage,
)
from mercari_core.data.files.grid import (
    BLOCK_ROWS,
    ROW,
    UNEVEN,
    Table,
    check_rows,
    column_names,
    typed_column,
)
from mercari_core.data.files.shifts import ColumnTypes
from mercari_core.data.files.text_files import read_text
from mercari_core.data.files.workbooks import read_workbook
from mercari_core.data.layouts import recognise
from mercari_core.data.options import LOCAL, MB, ReadOptions, check_size
from mercari_core.errors import InputError

# A larger file is read twice, so that memory stays flat.
HELD_BYTES = 32 * MB

Source: TypeAlias = Path | str | IO[bytes] | pd.DataFrame
"""A path, an upload or a frame."""
SAMPLE_ROWS = 5000
# The fewest filled cells to keep of each column, so that sparse columns are seen too.
FILLED_CELLS = 200
_FEW_ROWS = 250


@contextmanager
def open_table(source: Source, options: ReadOptions) -> Iterator[Table]:
    """Open a source of at least one row. Its kind is told from its bytes, not from its name."""
    with ExitStack() as stack:
        if isinstance(source, pd.DataFrame):
            read = partial(_read_frame, source, options)
        else:
            given = Path(source) if isinstance(source, str) else source
            read = partial(_read_file, open_unpacked(given, options, stack), options)
        table = read()
        blocks = _within_limit(table.blocks, options)
        first = next(blocks, None)
        if first is None:
            raise InputError("The file has no rows below its header; export it again.")
        if recognise(table.names).published:  # Written by a program, with nothing to guess.
            blocks = (block.drop(UNEVEN, strict=False) for block in chain([first], blocks))
            yield replace(table, blocks=blocks, head=first[table.names].head(SAMPLE_ROWS))
            return
        sample, held = _survey(chain([first], blocks))
        types = ColumnTypes.of(sample, table.names)
        again = held or _within_limit(read().blocks, options)
        yield replace(table, blocks=map(types.mark, again), head=sample[table.names])


def _survey(blocks: Iterator[pl.DataFrame]) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """A sample of all the rows, and the blocks themselves unless they are too large to hold."""
    samples: list[pl.DataFrame] = []
    held: list[pl.DataFrame] = []
    size = 0.0
    for block in blocks:
        samples = [sample_of([*samples, block.drop(ROW)])]
        size += block.estimated_size()
        held = [*held, block] if size <= HELD_BYTES else []
    return samples[0], held


def source_name(source: Source) -> str:
    """A source's name, for display."""
    if isinstance(source, pd.DataFrame):
        return "Listings"
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "Listings")
    return Path(str(name)).name


def _within_limit(blocks: Iterator[pl.DataFrame], options: ReadOptions) -> Iterator[pl.DataFrame]:
    rows = 0
    for block in blocks:
        check_rows(rows := rows + len(block), options.limits)
        if len(block):
            yield block


def _read_file(file: IO[bytes], options: ReadOptions) -> Table:
    start = peek(file, 4)
    if start == b"PAR1":
        return _read_parquet(file, options)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return read_workbook(file, options)
    return read_text(file, options)


def _read_parquet(file: IO[bytes], options: ReadOptions) -> Table:
    damaged = "The parquet file is damaged or cut short; download it again."
    with refusing_damage(damaged):
        parquet = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
    check_rows(parquet.metadata.num_rows, options.limits)
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    limit = options.limits.unpacked_bytes
    check_size(sum(group.total_byte_size for group in groups), limit, "The unpacked file")
    stored = [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]
    names = column_names(stored, options.limits)

    def blocks() -> Iterator[pl.DataFrame]:
        rows = size = measured = 0
        with refusing_damage(damaged):
            # Parquet stores repeated text once, so under a low limit measure a few rows at a time.
            if limit < LOCAL.unpacked_bytes:
                for batch in parquet.iter_batches(_FEW_ROWS, use_threads=False):
                    check_size(measured := measured + batch.nbytes, limit, "The unpacked file")
            for batch in parquet.iter_batches(BLOCK_ROWS, columns=stored, use_threads=False):
                batch.validate(full=True)
                check_size(size := size + batch.nbytes, limit, "The unpacked file")
                columns = dict(zip(names, map(_flat, batch.columns), strict=True))
                yield pl.DataFrame(columns).with_row_index(ROW, rows + 1)
                rows += len(batch)

    return Table(names, blocks())


def _read_frame(frame: pd.DataFrame, options: ReadOptions) -> Table:
    names = column_names(list(frame.columns), options.limits)
    columns = {}
    for name, (_, column) in zip(names, frame.items(), strict=True):
        try:
            columns[name] = _flat(pa.array(column))
        except (pa.ArrowException, OverflowError):
            columns[name] = typed_column(column.astype(object).where(column.notna(), None).tolist())
    return Table(names, pl.DataFrame(columns).with_row_index(ROW, 1).iter_slices(BLOCK_ROWS))


def _flat(values: pa.Array) -> pl.Series:
    """A column of text, numbers, flags or dates; anything else is spelt out as text."""
    column = pl.Series(values)
    if column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime):
        return column
    return typed_column(column.to_list())


def sample_of(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Distinct rows, picked and ordered by their content. A sample can be one of the parts."""
    rows = pl.concat(parts, how="vertical_relaxed")
    hashes = rows.hash_rows()
    order = hashes.arg_sort()
    order = order.filter(hashes.gather(order).is_first_distinct())
    if len(order) <= SAMPLE_ROWS:
        return rows[order]
    text = pl.all().cast(pl.String)
    filled = rows.select((text.str.len_bytes() > 0) & ~text.is_in(["-", "--"])).fill_null(False)
    early = pl.any_horizontal(pl.all() & (pl.all().cum_sum() <= FILLED_CELLS))
    kept = filled[order].select(early | (pl.int_range(pl.len()) < SAMPLE_ROWS)).to_series()
    return rows[order.filter(kept)]
