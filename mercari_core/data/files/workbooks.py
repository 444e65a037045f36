"""Excel and OpenDocument workbooks: choose among the sheets, and join those of one list."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO

import polars as pl

from mercari_core.data.columns.known_names import ROLE_HEADERS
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
from mercari_core.data.files.sheet_cells import (
    BYTES_PER_CELL,
    Rows,
    send_rows,
    sheet_rows,
    too_large,
)
from mercari_core.data.headers import squash
from mercari_core.data.options import LOCAL, Limits, Question, ReadOptions, check_size
from mercari_core.errors import InputError
from mercari_core.runtime.worker import Worker

_DAMAGED = "The workbook is damaged or has a password; save it again as .xlsx."
ALL_SHEETS = "all"
# The column that is added where rows come from several sheets.
SHEET = "Sheet"


@dataclass(frozen=True)
class Sheet:
    """A sheet's cells, from its first filled row."""

    rows: list[list[object]]
    header: Header
    rows_above: int


def read_workbook(file: IO[bytes], options: ReadOptions) -> Table:
    """The table in a workbook's sheets."""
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
    return _join_sheets({name: s for name, s in sheets.items() if s.header.cells}, options)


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


def _join_sheets(sheets: Mapping[str, Sheet], options: ReadOptions) -> Table:
    """The sheet that was asked for, or the likeliest with all others that list the same things."""
    if not sheets:
        raise InputError("The workbook is empty; export it again.")
    if options.part not in (None, ALL_SHEETS, *sheets) and "." not in str(options.part):
        raise InputError(f"There is no sheet '{options.part}'; choose from {', '.join(sheets)}.")
    best = max(sheets, key=lambda name: sheets[name].header.rank)
    alike = [name for name in sheets if _continues(sheets[name].header, sheets[best].header)]
    chosen = [name for name in sheets if name == options.part] or alike
    frame = _joined({name: sheets[name] for name in chosen}, options)

    notes = sheets[chosen[0]].rows[: sheets[chosen[0]].header.first_row]
    answers = {
        name: name for name, sheet in sheets.items() if name in alike or sheet.header.known > 0
    }
    several = len(answers) > 1 and options.part is None
    if len(alike) > 1:
        answers[ALL_SHEETS] = "Every sheet with these columns"
        text = f"The sheets {', '.join(alike)} were read as one list; any one can be read alone."
    else:
        text = f"Of several sheets, only '{best}' was read."
    return Table(
        [name for name in frame.columns if name != ROW],
        frame.iter_slices(BLOCK_ROWS),
        questions=(Question("part", text, answers),) if several else (),
        above="\n".join(" ".join(map(str, row)) for row in notes),
    )


def _continues(header: Header, best: Header) -> bool:
    """Whether a sheet has the best one's titles and prices, whatever else is added or moved."""
    ours, theirs = ({squash(str(cell)) for cell in each.cells} for each in (header, best))
    titles, prices = set(ROLE_HEADERS["title"]), set(ROLE_HEADERS["price"])
    if not theirs & titles:
        return ours == theirs and len(header.cells) == len(best.cells)
    return bool(ours & theirs & titles) and bool(ours & theirs & prices or not ours & prices)


def _joined(sheets: Mapping[str, Sheet], options: ReadOptions) -> pl.DataFrame:
    names: dict[str, str] = {}  # By the header in lower case, which sheets may type differently.
    places, bodies = [], []
    for sheet in sheets.values():
        own = column_names(sheet.header.cells, options.limits)
        keys = [name.casefold() for name in own]
        keys = keys if len(set(keys)) == len(keys) else own
        places.append({names.setdefault(key, own[place]): place for place, key in enumerate(keys)})
        bodies.append(sheet.rows[sheet.header.first_row :])
    check_rows(sum(map(len, bodies)), options.limits)
    columns = {
        name: typed_column(
            [
                row[place[name]] if name in place else None
                for place, body in zip(places, bodies, strict=True)
                for row in body
            ]
        )
        for name in column_names(list(dict.fromkeys(names.values())), options.limits)
    }
    origins = [
        (name, sheet.rows_above + number + 1)
        for name, sheet in sheets.items()
        for number in range(sheet.header.first_row, len(sheet.rows))
    ]
    typed = list(columns)
    if len(sheets) > 1 and SHEET not in columns:
        columns[SHEET] = pl.Series([name for name, _ in origins], dtype=pl.String)
    columns[ROW] = pl.Series([number for _, number in origins], dtype=pl.UInt32)
    return without_empty_rows(pl.DataFrame(columns), typed)
