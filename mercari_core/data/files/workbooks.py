"""Excel and OpenDocument workbooks."""

import re
import zipfile
from typing import IO

from mercari_core.data.files.archives import refusing_damage
from mercari_core.data.files.grid import (
    HEADER_WITHIN_ROWS,
    Table,
    check_rows,
    find_header,
)
from mercari_core.data.files.sheets import Sheet, join_sheets
from mercari_core.data.options import Limits, ReadOptions, check_size
from mercari_core.errors import InputError

# The library keeps this much for every cell in a sheet's rectangle, empty ones included.
BYTES_PER_CELL = 32


def read_workbook(file: IO[bytes], options: ReadOptions) -> Table:
    """The table in a workbook's sheets."""
    return join_sheets(_load(file, options), options)


def _load(file: IO[bytes], options: ReadOptions) -> dict[str, Sheet]:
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
                sheets[entry.name] = Sheet(rows, header, sheet.start[0])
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
