"""CSV and TSV, with notes above the header, rows of any length and unescaped inch marks."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, islice

import polars as pl
import pyarrow as pa
from pyarrow import csv as arrow_csv

from mercari_core.data.files.grid import (
    HEADER_WITHIN_ROWS,
    OVERFLOWS,
    ROW,
    UNEVEN,
    Table,
    column_names,
    find_header,
    without_empty_rows,
)
from mercari_core.data.options import MB, ReadOptions
from mercari_core.errors import InputError

SEPARATORS = ",\t;|"
# A sentinel last row. If it is not parsed as a row, the text ended inside quotes.
_END = "\ufdd1"
# Stands in for a carriage return inside a cell, which parsers take for a row's end.
_RETURN = "\ufdd0"

# Over-long cells are refused row by row, with a reason, so the parser must let them through.
csv.field_size_limit(16 * MB)


def read_delimited(first: str, rest: Iterator[str], options: ReadOptions) -> Table:
    """The table in text that comes in pieces."""
    # A lone carriage return ends a row only in a file whose first line ends that way.
    if not re.match(r"[^\r\n]*\r(?!\r?\n)", first):
        first, rest = _hide_returns(first), map(_hide_returns, rest)
    start = first[:MB]

    def top(separator: str, padded: bool = True) -> list[tuple[list[str], int]]:
        return list(islice(_rows(start, separator, padded), HEADER_WITHIN_ROWS))

    headers = {mark: find_header([row for row, _ in top(mark)], options) for mark in SEPARATORS}
    separator = max(headers, key=lambda mark: headers[mark].rank)
    header = headers[separator]
    names = column_names([str(cell).replace(_RETURN, " ") for cell in header.cells], options.limits)
    if not names:
        raise InputError("The file is empty; export it again.")
    above = header.first_row
    body = first[top(separator)[above - 1][1] :] if above else first
    # A space after a separator is part of the cell, unless the header has them too.
    padded = sum(f"{separator} {name}" in start for name in names) >= len(names) / 2
    pieces: Iterator[str] = chain([body], rest)
    if start.count(f'"{separator}"', 0, len(first) - len(body) + 1000) >= len(names) - 1 > 0:
        pieces = (_with_quotes_doubled(piece, separator, len(names)) for piece in pieces)
    notes = first[: len(first) - len(body)]
    blocks = _Parser(names, separator, padded).blocks(pieces, above, _lines(notes))
    return Table(names, blocks, separator=separator, above=notes)


def _lines(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _hide_returns(text: str) -> str:
    return re.sub(r"\r(?!\r?\n)", _RETURN, text.replace("\r\r\n", "\r\n")) if "\r" in text else text


def _rows(text: str, separator: str, padded: bool) -> Iterator[tuple[list[str], int]]:
    """Each row, and where in the text it ends."""
    lines = io.StringIO(text, newline="").readlines()
    ends = list(accumulate(map(len, lines)))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded)
    try:
        for row in reader:
            yield row, ends[reader.line_num - 1]
    except csv.Error as error:
        raise InputError('A cell runs on for megabytes; look for an unclosed " quote.') from error


@dataclass(frozen=True)
class _Parser:
    names: list[str]
    separator: str
    padded: bool

    def blocks(self, pieces: Iterator[str], number: int, lines: int) -> Iterator[pl.DataFrame]:
        unfinished = ""
        for piece in pieces:
            text = unfinished + piece + ("" if piece.endswith(("\n", "\r")) or not piece else "\n")
            block, unfinished = self._regular(text) or self._ragged(text)
            text = text.removesuffix(unfinished)
            text_lines = _lines(text)
            if text_lines > len(block):
                self._refuse_stray_quote(text, lines)
            if _RETURN in text:
                block = block.with_columns(pl.col(pl.String).str.replace_all(_RETURN, "\r"))
            yield without_empty_rows(block.with_row_index(ROW, number + 1), self.names)
            number, lines = number + len(block), lines + text_lines
        if unfinished:
            raise InputError(f'Row {number + 1:,} opens a " quote that never closes; remove it.')

    def _refuse_stray_quote(self, text: str, lines: int) -> None:
        place = _find_stray_quote(text, self.separator, len(self.names), padded=self.padded)
        if place is not None:
            raise InputError(
                f'Line {lines + _lines(text[:place]) + 1:,} opens a " quote that runs on into the '
                "rows below; close it or remove it."
            )

    def _regular(self, text: str) -> tuple[pl.DataFrame, str] | None:
        """Whole rows of the right length, which Arrow reads many times faster than Python."""
        if self.padded:
            return None
        data = (text + self.separator.join(_END * len(self.names))).encode()
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(data), column_names=self.names
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(self.names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        block = (
            pl.DataFrame(table).rechunk().with_columns(**dict.fromkeys((OVERFLOWS, UNEVEN), False))
        )
        return (block[:-1], "") if block[-1, 0] == _END else None

    def _ragged(self, text: str) -> tuple[pl.DataFrame, str]:
        """Any rows, and the text of a last one that goes on in the next piece."""
        rows = list(_rows(text + _END, self.separator, self.padded))[:-1]
        cells = pl.Series(pa.array([row for row, _ in rows], pa.large_list(pa.large_string())))
        width, last = len(self.names), self.names[-1]
        columns = {
            name: cells.list.get(place, null_on_oob=True) for place, name in enumerate(self.names)
        }
        # Cells past the header stay in the last column, so that nothing typed is lost.
        overflows = cells.list.slice(width).list.join("").str.contains(r"\S")
        joined = cells.list.slice(width - 1).list.join(self.separator)
        columns[last] = joined.zip_with(overflows, columns[last])
        # In a file of one column, commas are part of the text.
        lengths = cells.list.len()
        usual = lengths.filter(lengths > 1).mode().max() or width
        uneven = (lengths != usual) & (lengths != width) & (width > 1)
        block = pl.DataFrame(columns | {OVERFLOWS: overflows & (width > 1), UNEVEN: uneven})
        return block, text[rows[-1][1] if rows else 0 :]


def _with_quotes_doubled(text: str, separator: str, width: int) -> str:
    """Escape inner quotes on lines that quote every cell, where the boundaries are unambiguous."""
    gap = f'"{separator}"'

    def repaired(line: str) -> str:
        body = line.rstrip("\r")
        if body.count('"') == 2 * width or body[:1] != '"' or body[-1] != '"':
            return line
        *cells, last = body[1:-1].split(gap)
        # A lone quote that ends the line may be half of a pair, in a cell that goes on below.
        if len(cells) != width - 1 or last.endswith('"'):
            return line
        doubled = (re.sub('""?', '""', cell) for cell in (*cells, last))
        return f'"{gap.join(doubled)}"{line[len(body) :]}'

    return "\n".join(map(repaired, text.split("\n")))


def _find_stray_quote(text: str, separator: str, width: int, *, padded: bool) -> int | None:
    """The position of the first unclosed quote that swallows rows. `text` starts a row."""
    edge = re.escape(separator) + r"\r\n"
    quoted = re.compile(rf'"(?<![^{edge}{" " * padded}]")([^"]*(?:""[^"]*)*)"(?!")')
    cell_end = re.compile(rf" *([{edge}]|$)")
    # A comma in prose has a space after it.
    gap = re.compile(re.escape(separator) + ("" if padded else "(?! )"))
    for found in quoted.finditer(text):
        cell, start, end = found[1], found.start(), found.end()
        if "\n" not in cell and "\r" not in cell:
            continue
        mid_cell = not cell_end.match(text, end)
        if not mid_cell and not cell[-1].isdigit():
            continue
        inside = [line for line in cell.splitlines() if line.strip()]
        if mid_cell and sum(separator in line or width == 1 for line in inside) >= len(inside) / 2:
            return start
        # An inch mark that ends a cell leaves valid CSV, so the lines must have the shape of rows.
        newline = "\n" if "\n" in cell else "\r"
        left = text[text.rfind(newline, 0, start) + 1 : start]
        right = text[end : text.find(newline, end)]
        whole = {width, len(gap.split(left + right))} - {1}
        lines = [gap.split(line) for line in (left + cell + right).splitlines() if line.strip()]
        if sum(len(cells) in whole and _is_row(cells) for cells in lines) > max(len(lines) / 2, 1):
            return start
    return None


def _is_row(cells: list[str]) -> bool:
    """Prose often has one separator in a line, so a row of two cells must show a price."""
    return len(cells) > 2 or any(re.fullmatch(r"\W*\d[\d\W]*", cell) for cell in cells)
