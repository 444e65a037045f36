"""Read a workbook's cells within a size limit. It also runs in a worker, so it imports little."""

import io
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from mercari_core.errors import InputError
from mercari_core.runtime.worker_process import Reporter

# The library keeps this much for every cell in a sheet's rectangle, empty ones included.
BYTES_PER_CELL = 32
_SLICE_CELLS = 20_000


class Rows(NamedTuple):
    """The next rows of a sheet, and how many empty ones stand above its first."""

    sheet: str
    rows_above: int
    rows: list[list[object]]


def too_large(limit: int) -> InputError:
    """The error for a workbook that expands past this many bytes."""
    return InputError(
        f"The workbook's sheets unpack to over the limit of {limit / 2**20:,.0f} MB; delete stray "
        "cells and spare sheets, or split it up."
    )


def sheet_rows(file: IO[bytes], limit: int) -> Iterator[Rows]:
    """The rows of every worksheet, as long as all together stay within `limit` bytes."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    workbook, size = CalamineWorkbook.from_filelike(file), 0
    for entry in workbook.sheets_metadata:
        if entry.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=False)
        if sheet.start is None:
            continue
        above, step = sheet.start[0], max(_SLICE_CELLS // sheet.width, 1)
        size += sheet.height * sheet.width * BYTES_PER_CELL
        remaining: Iterator[list] = islice(sheet.iter_rows(), above, None)
        del sheet
        while rows := list(islice(remaining, step)):
            # A text is stored once however many cells repeat it, but is then copied into each.
            size += sum([len(cell) for row in rows for cell in row if type(cell) is str])
            if size > limit:
                raise too_large(limit)
            yield Rows(entry.name, above, rows)


def send_rows(content: bytes, limit: int, progress: Reporter) -> bool:
    """A worker's task: `sheet_rows` as events. Returns whether the workbook could be read.

    The library expands a whole sheet before any of it can be counted, so the system is asked to
    end this process if it grows too far.
    """
    import python_calamine  # noqa: F401

    at_start = _peak_bytes()
    if sys.platform == "linux":
        import resource

        most = at_start + 2 * limit + len(content)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A dump would hold the visitor's data.
        resource.setrlimit(resource.RLIMIT_AS, (most, resource.getrlimit(resource.RLIMIT_AS)[1]))
    try:
        for rows in sheet_rows(io.BytesIO(content), limit):
            progress.event(rows)
    except InputError:
        raise
    except BaseException:  # The library's panics are no `Exception`.
        if _peak_bytes() - at_start > limit:
            raise too_large(limit) from None
        return False
    return True


def _peak_bytes() -> int:
    """The most address space that this process has had, on Linux."""
    if sys.platform != "linux":
        return 0
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmPeak:")[2].split()[0])
