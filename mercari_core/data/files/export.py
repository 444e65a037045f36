"""Tables out, in a form that spreadsheets cannot mistake for formulas."""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from pathlib import Path
from typing import IO, Any

import pandas as pd
import polars as pl
import pyarrow as pa

from mercari_core.errors import InputError
from mercari_core.runtime.atomic import atomic_output, scratch_beside

EXCEL_ROWS = 1_048_576
EXCEL_CHARACTERS = 32_767

Write = Callable[[pd.DataFrame], None]

_FORMULA = r"^[ \n]*[=+\-@\t\r＝＋－＠]"
_HARMLESS = r"^\s*(?:-+|[+-] ?[$£€₹¥]? ?[0-9.,]+(?:[eE][+-]?[0-9]+)? ?[$£€₹¥%]?)\s*$"
# Text that converts to a number without loss: no leading zero, and short enough to show in full.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,9})(?:\.[0-9]{1,5})?")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A table as a CSV file, marked as UTF-8 so that Excel reads it as such."""
    return _in_memory(_csv_writer, table)


def excel_bytes(table: pd.DataFrame) -> bytes:
    """A table as an Excel workbook."""
    return _in_memory(_excel_writer, table)


def excel_obstacle(table: pd.DataFrame, rows_before: int = 0) -> str | None:
    """Why Excel cannot hold this table on one sheet, if it cannot."""
    if rows_before + len(table) >= EXCEL_ROWS:
        return f"Excel holds only {EXCEL_ROWS - 1:,} rows; use CSV."
    for name, cells in table.items():
        if len(str(name)) > EXCEL_CHARACTERS:
            return "A column's name is too long for Excel; use CSV."
        if cells.dtype.kind == "O":
            too_long = (cells.astype("str").str.len() > EXCEL_CHARACTERS).to_numpy()
            if too_long.any():
                row = rows_before + too_long.argmax() + 2
                return f"Row {row:,} has a cell too long for Excel, under '{name}'; use CSV."
    return None


@contextmanager
def table_writer(
    path: Path, inputs: Iterable[Path | None] = (), *, bom: bool = True
) -> Iterator[Write]:
    """Yield a function that adds rows to a .csv or .xlsx file, which appears only once whole.

    A CSV meant for a program rather than a spreadsheet is better without the `bom`.
    """
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise InputError(f"{path.name} must end in .csv or .xlsx.")
    with (
        atomic_output(path, inputs) as scratch,
        scratch.open("wb") as file,
        scratch_beside(scratch) as folder,
        _csv_writer(file, bom) if suffix == ".csv" else _excel_writer(file, folder) as write,
    ):
        yield write


def _in_memory(writer: Callable[[IO[bytes]], Any], table: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    with writer(file) as write:
        write(table)
    return file.getvalue()


@contextmanager
def _csv_writer(file: IO[bytes], bom: bool = True) -> Iterator[Write]:
    def write_rows(table: pd.DataFrame, *, marked: bool = False) -> None:
        columns = {str(place): _escaped(cells) for place, (_, cells) in enumerate(table.items())}
        # A lone empty cell would be a blank line, which readers skip.
        empty = '""' if len(columns) == 1 else ""
        # Through memory, since Polars would hide which error a full disk is.
        rows = io.BytesIO()
        pl.DataFrame(columns).write_csv(
            rows, include_bom=marked, include_header=False, null_value=empty
        )
        file.write(rows.getbuffer())

    def write(table: pd.DataFrame) -> None:
        if file.tell() == 0:
            write_rows(pd.DataFrame([list(map(str, table.columns))]), marked=bom)
        write_rows(table)

    yield write


def would_run(texts: pl.Series) -> pl.Series:
    """Which of these cells a spreadsheet would take for a formula."""
    starts_as_one = texts.str.contains(_FORMULA)
    return starts_as_one & ~texts.str.contains(_HARMLESS) if starts_as_one.any() else starts_as_one


def _escaped(cells: pd.Series) -> pl.Series:
    """A column with an apostrophe before any text that a spreadsheet would run."""
    if cells.dtype.kind in "iuf":
        return pl.Series(pa.array(cells))
    texts = pl.Series(pa.array(cells.astype("str")), dtype=pl.String)
    safe = pl.when(would_run(texts)).then(pl.lit("'") + texts).when(texts != "").then(texts)
    return pl.select(safe).to_series()


class _Packed(io.BytesIO):
    def close(self) -> None:
        """Stay open: after a failure, the library's zip is finished only when it is collected."""


@contextmanager
def _workbook(file: IO[bytes], folder: Path | None) -> Iterator[Any]:
    """Rows wait in `folder`, or else in memory: nothing of a visitor's may touch the disk."""
    import xlsxwriter

    options: dict[str, Any] = {"in_memory": True}
    if folder:
        folder.mkdir(0o700)
        options = {"constant_memory": True, "tmpdir": str(folder), "use_zip64": True}
    book = xlsxwriter.Workbook(packed := _Packed(), options | {"remove_timezone": True})
    try:
        yield book
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # The `OSError` that it wraps, such as a full disk.
    finally:
        for sheet in book.worksheets() if folder else []:
            with suppress(OSError):
                sheet.row_data_fh.close()
    file.write(packed.getvalue())


@contextmanager
def _excel_writer(file: IO[bytes], folder: Path | None = None) -> Iterator[Write]:
    with _workbook(file, folder) as book:
        sheet, written = book.add_worksheet(), 0
        bold, day = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd"})
        moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        decimals = [book.add_format({"num_format": f"{0:.{places}f}"}) for places in range(6)]

        def write_cell(place: int, cell: Any) -> None:
            if isinstance(cell, str) and _NUMBER.fullmatch(cell):
                sheet.write_number(
                    written, place, float(cell), decimals[len(cell.partition(".")[2])]
                )
            elif isinstance(cell, bool):
                sheet.write_boolean(written, place, cell)
            elif isinstance(cell, int | float) and math.isfinite(cell) and abs(cell) < 1e15:
                sheet.write_number(written, place, cell)
            elif isinstance(cell, date):
                timed = isinstance(cell, datetime) and cell.time() != time()
                sheet.write_datetime(written, place, cell, moment if timed else day)
            else:
                write_text(place, str(cell))

        def write_text(place: int, text: str, style: Any = None) -> None:
            if re.fullmatch(r"(?s)<r>.*</r>", text):
                text += " "  # The library would pass this through as its own markup.
            sheet.write_string(written, place, text, style)

        def write(table: pd.DataFrame) -> None:
            nonlocal written
            if obstacle := excel_obstacle(table, max(written - 1, 0)):
                raise InputError(obstacle)
            if not written:
                sheet.freeze_panes(1, 0)
                for place, (name, cells) in enumerate(table.items()):
                    longest = max(map(len, map(str, [name, *cells.head(100)])))
                    sheet.set_column(place, place, min(longest + 2, 50))
                    write_text(place, str(name), bold)
                written = 1
            for row in (
                table.astype(object).where(table.notna(), "").itertuples(index=False, name=None)
            ):
                for place, cell in enumerate(row):
                    if cell != "":
                        write_cell(place, cell)
                written += 1

        yield write
