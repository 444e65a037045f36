"""Choose among a workbook's sheets, and join those that continue one list."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from mercari_core.data.columns.known_names import ROLE_HEADERS
from mercari_core.data.files.grid import (
    BLOCK_ROWS,
    ROW,
    Header,
    Table,
    check_rows,
    column_names,
    typed_column,
    without_empty_rows,
)
from mercari_core.data.headers import squash
from mercari_core.data.options import Question, ReadOptions
from mercari_core.errors import InputError

ALL_SHEETS = "all"
# The column that is added where rows come from several sheets.
SHEET = "Sheet"


@dataclass(frozen=True)
class Sheet:
    """A sheet's cells, from its first filled row."""

    rows: list[list[object]]
    header: Header
    rows_above: int


def join_sheets(sheets: Mapping[str, Sheet], options: ReadOptions) -> Table:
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
