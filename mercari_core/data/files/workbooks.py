"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections import defaultdict
from typing import IO

from mercari_core.data.files.archives import refusing_damage
from mercari_core.data.files.grid import (
    HEADER_WITHIN_ROWS,
    Table,
    check_rows,
    find_header,
)
from mercari_core.data.files.sheet_cells import (
    BYTES_PER_CELL,
    Rows,
    send_rows,
    sheet_rows,
    too_large,
)
from mercari_core.data.files.sheets import Sheet, join_sheets
from mercari_core.data.options import LOCAL, Limits, ReadOptions, check_size
from mercari_core.errors import InputError
from mercari_core.runtime.worker import Worker

_DAMAGED = "The workbook is damaged or has a password; save it again as .xlsx."


def read_workbook(file: IO[bytes], options: ReadOptions) -> Table:
    """The table in a workbook's sheets."""
    return join_sheets(_load(file, options), options)


def _load(file: IO[bytes], options: ReadOptions) -> dict[str, Sheet]:
    limits = options.limits
    cells: dict[tuple[str, int], list[list[object]]] = defaultdict(list)
    with refusing_damage(_DAMAGED):
        if zipfile.is_zipfile(file):
            _check_before_loading(file, limits)
        file.seek(0)
        read = _read_in_worker if limits.unpacked_bytes < LOCAL.unpacked_bytes else sheet_rows
        for name, above, rows in read(file, limits.unpacked_bytes):
            cells[name, above] += rows
            check_rows(len(cells[name, above]) - HEADER_WITHIN_ROWS, limits)
    sheets = {
        name: Sheet(rows, find_header(rows[:HEADER_WITHIN_ROWS], options), above)
        for (name, above), rows in cells.items()
    }
    return {name: sheet for name, sheet in sheets.items() if sheet.header.cells}


def _read_in_worker(file: IO[bytes], limit: int) -> list[Rows]:
    """Read in a subprocess, so that a workbook that needs too much memory kills only that."""
    slices: list[Rows] = []
    # The caller has reserved the memory already.
    worker = Worker(send_rows, (file.read(), limit), name="", on_event=slices.append, memory=0)
    worker.finished.wait()
    if worker.problem:
        raise too_large(limit)
    if not worker.result:
        raise InputError(_DAMAGED)
    return slices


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
