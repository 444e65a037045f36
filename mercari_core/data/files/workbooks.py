"""Excel and OpenDocument workbooks."""

import re
import zipfile
from dataclasses import dataclass
from typing import IO

import polars as pl

from mercari_core.data.files.archives import refusing_damage
from mercari_core.data.files.grid import (
    BLOCK_ROWS,
    HEADER_WITHIN_ROWS,
    ROW,
    Header,
    Table,
    check_rows,
    column_names,
    find_header,
    typed_column,
    without_empty_rows,
)
from mercari_core.data.options import Limits, Question, ReadOptions, check_size
from mercari_core.errors import InputError

ALL_SHEETS = "all"
# The library keeps this much for every cell in a sheet's rectangle, empty ones included.
BYTES_PER_CELL = 32


@dataclass(frozen=True)
class _Sheet:
    rows: list[list[object]]
    header: Header
    rows_above: int


def read_workbook(file: IO[bytes], options: ReadOptions) -> Table:
    """The sheet that was asked for, or the one that looks most like listings."""
    sheets = _load(file, options)
    if not sheets:
        raise InputError("The workbook is empty; export it again.")
    best = max(sheets, key=lambda name: sheets[name].header.rank)
    if options.part in sheets:
        best = options.part
    elif options.part not in (None, ALL_SHEETS) and "." not in str(options.part):
        raise InputError(f"There is no sheet '{options.part}'; choose from {', '.join(sheets)}.")
    cells = sheets[best].header.cells
    alike = [name for name, sheet in sheets.items() if sheet.header.cells == cells]
    chosen = [sheets[name] for name in (alike if options.part == ALL_SHEETS else [best])]

    rows = [row for sheet in chosen for row in sheet.rows[sheet.header.first_row :]]
    numbers = [
        sheet.rows_above + number + 1
        for sheet in chosen
        for number in range(sheet.header.first_row, len(sheet.rows))
    ]
    names = column_names(cells, options.limits)
    columns = {name: typed_column([row[place] for row in rows]) for place, name in enumerate(names)}
    frame = pl.DataFrame(columns | {ROW: pl.Series(numbers, dtype=pl.UInt32)})

    answers = {name: name for name, sheet in sheets.items() if sheet.header.known > 1}
    if len(alike) > 1:
        answers[ALL_SHEETS] = "Every sheet with these columns"
    question = Question("part", f"Of several sheets, only '{best}' was read.", answers)
    return Table(
        names,
        without_empty_rows(frame, names).iter_slices(BLOCK_ROWS),
        questions=(question,) if len(answers) > 1 and options.part is None else (),
    )


def _load(file: IO[bytes], options: ReadOptions) -> dict[str, _Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    sheets = {}
    with refusing_damage("The workbook is damaged or has a password; save it again as .xlsx."):
        if zipfile.is_zipfile(file):
            _check_before_loading(file, options.limits)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        for entry in workbook.sheets_metadata:
            if entry.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=False)
            check_rows(sheet.height - HEADER_WITHIN_ROWS, options.limits)
            rows: list = sheet.to_python()
            header = find_header(rows[:HEADER_WITHIN_ROWS], options)
            if sheet.start and header.cells:
                sheets[entry.name] = _Sheet(rows, header, sheet.start[0])
    return sheets


def _check_before_loading(file: IO[bytes], limits: Limits) -> None:
    with zipfile.ZipFile(file) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        check_size(
            sum(part.file_size for part in parts), limits.unpacked_bytes, "The unpacked file"
        )
        for part in parts:
            with archive.open(part) as content:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', content.read(4096))
            if corner:
                letters = enumerate(reversed(corner[1]))
                columns = sum((letter - ord("A") + 1) * 26**place for place, letter in letters)
                if columns * int(corner[2]) * BYTES_PER_CELL > limits.unpacked_bytes:
                    raise InputError(
                        f"A sheet reaches cell {(corner[1] + corner[2]).decode()}, which is over "
                        "the limit; delete stray cells, or save the table as CSV."
                    )
