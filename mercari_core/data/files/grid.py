"""Find the table in rows of cells: its header, its columns' names and their types."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from statistics import median_low

import polars as pl

from mercari_core.data.columns.known_names import MODEL, ROLE_HEADERS
from mercari_core.data.files.encodings import Encoding
from mercari_core.data.headers import squash
from mercari_core.data.layouts import LAYOUT_HEADERS
from mercari_core.data.options import Limits, Question, ReadOptions
from mercari_core.errors import InputError

BLOCK_ROWS = 25_000
HEADER_WITHIN_ROWS = 100

# Kept beside the file's columns, under names that no header has.
ROW = "\0row"
OVERFLOWS = "\0overflows"  # The row's cells are not under their headers.
UNEVEN = "\0uneven"  # The row has another number of cells than most.

_KNOWN = LAYOUT_HEADERS.union(*ROLE_HEADERS.values())
_TITLES = frozenset((*ROLE_HEADERS["title"], *ROLE_HEADERS["description"], *MODEL))
_VALUE = re.compile(r"\W{0,4}\d[\d\W]*")


@dataclass(frozen=True)
class Table:
    """Blocks hold the columns in `names`, ROW (counted from 1) and perhaps OVERFLOWS."""

    names: list[str]
    blocks: Iterator[pl.DataFrame]
    head: pl.DataFrame = field(default_factory=pl.DataFrame)  # A sample of all rows, to guess from.
    separator: str | None = None
    questions: tuple[Question, ...] = ()
    encoding: Encoding | None = None
    above: str = ""  # The notes above the header.


@dataclass(frozen=True)
class Header:
    """Where the rows start, the header's cells, and how many of them are known names."""

    first_row: int
    cells: Sequence[object]
    known: int

    @property
    def rank(self) -> tuple[int, int]:
        """Higher for the likelier of two readings of one file."""
        return self.known, len(self.cells)


def find_header(rows: Sequence[Sequence[object]], options: ReadOptions) -> Header:
    """The row that names the columns, below any notes. Without one the names are blank."""
    filled = {
        number: cells
        for number, row in enumerate(rows)
        if (
            cells := [text for cell in row[: options.limits.columns] if (text := str(cell).strip())]
        )
    }
    if not filled:
        return Header(len(rows), [], 0)
    usual = median_low(map(len, filled.values()))
    first = next(number for number in filled if len(filled[number]) >= usual)
    mapped = {squash(name) for name in options.mapping.values() if name}
    names, values, is_sure = {}, {}, {}
    for number, cells in filled.items():
        worded = [cell for cell in cells if not _VALUE.fullmatch(cell) or squash(cell) in mapped]
        spelt = {squash(cell) for cell in worded if len(cell) < 80}
        names[number] = len(spelt & _KNOWN | spelt & mapped)
        values[number] = len(cells) - len(worded)
        # One word such as "Sold" or "Picture" is as likely to be a cell.
        is_sure[number] = names[number] > 1 or bool(spelt & _TITLES or spelt & mapped)

    def score(number: int) -> float:
        # One known name counts for little in a narrow row of notes or beside numbers.
        is_plain = len(filled[number]) >= usual and not values[number]
        return names[number] + (1.5 if is_plain else 0) - min(values[number], 1)

    best = max(filled, key=score)
    if usual == 1 and not is_sure[best]:
        best = next((number for number in filled if is_sure[number]), best)
    if is_sure[best]:
        return Header(best + 1, rows[best], names[best])
    if usual == 1 and sum(map(bool, values.values())) < len(filled) / 2:
        return Header(first, [""], 0)  # A plain list, in which commas are part of the text.
    rows_above = sum(bool(values[number]) for number in filled if first <= number < best)
    is_note = len(filled[best]) < usual or best > first + 1
    if values[best] or rows_above > 1 or (is_note and not names[best]):
        best = first
    if values[best] or (not names[best] and _recurs(rows[best], rows[best + 1 :])):
        return Header(best, [""] * max(map(len, rows[best:])), 0)
    return Header(best + 1, rows[best], names[best])


def _recurs(row: Sequence[object], below: Sequence[Sequence[object]]) -> bool:
    """Whether one of a row's cells comes again further down its column, as no header does."""
    pairs = (pair for other in below if other != row for pair in zip(row, other, strict=False))
    return any(cell == again and str(cell).strip() for cell, again in pairs)


def column_names(cells: Sequence[object], limits: Limits) -> list[str]:
    """A distinct name for each column: its header as typed, wherever that will do."""
    if len(cells) > limits.columns:
        raise InputError(f"The file is over the limit of {limits.columns:,} columns; remove some.")
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = str(cell).replace("\0", "").strip(" \t\r\n\xa0\ufeff") or f"Column {number}"
        if re.fullmatch(r"(?s)\*|\^.*\$", name):
            name += " "  # Polars would take it for a pattern of names.
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def check_rows(rows: int, limits: Limits) -> None:
    """Refuse a number of rows over the limit."""
    if rows > limits.rows:
        raise InputError(f"The file is over the limit of {limits.rows:,} rows; split it up.")


def without_empty_rows(block: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Drop rows in which nothing is typed."""
    empty = pl.repeat(True, len(block), eager=True)
    for name in names:
        empty &= ~block[name].cast(pl.String).str.contains(r"\S").fill_null(False)
        if not empty.any():
            return block
    return block.filter(~empty)


def typed_column(cells: Sequence[object]) -> pl.Series:
    """Cells that carry their own types, as numbers or dates if all are, and otherwise as text."""
    values = [None if isinstance(cell, str) and not cell else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        numbers = pl.Series(values, dtype=pl.Float64, strict=False).fill_nan(None)
        if (numbers.abs() < 2**53).all():
            return numbers.cast(pl.Int64) if (numbers % 1 == 0).all() else numbers
    if kinds == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    if kinds == {date}:
        return pl.Series(values, dtype=pl.Date)
    if kinds and kinds <= {date, datetime}:
        moments = [datetime.combine(day, time()) if type(day) is date else day for day in values]
        return pl.Series(moments, dtype=pl.Datetime)
    return pl.Series([None if cell is None else _spell(cell) for cell in values], dtype=pl.String)


def _spell(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(map(_spell, cell))
    if isinstance(cell, float):
        text = str(cell).removesuffix(".0")
        # A fourth decimal keeps 1.234 from being read as 1,234.
        return text + "0" if re.search(r"\.\d{3}$", text) else text
    # JSON can hold a lone surrogate, which Polars rejects.
    return str(cell).encode(errors="replace").decode()
