"""CSV, TSV, JSON and JSON Lines."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

import polars as pl
import pyarrow as pa

from mercari_core.data.archives import peek
from mercari_core.data.grid import (
    BLOCK_ROWS,
    HEADER_WITHIN_ROWS,
    OVERFLOWS,
    ROW,
    Header,
    Table,
    check_rows,
    column_names,
    find_header,
    typed_column,
    without_empty_rows,
)
from mercari_core.data.options import MB, ReadOptions, check_size
from mercari_core.errors import InputError

SEPARATORS = ",\t;|"
# What spreadsheets and marketplaces write. Rarer encodings would only steal short files from them.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "euc-jp", "gb18030", "cp949"),
)
# JSON is parsed whole, into objects many times its size.
JSON_GROWTH = 4
# A last line of our own: if it does not come back as a row, an open quote swallowed it.
_END = "\0end"
# Stands in for a carriage return inside a cell, which the parser would take for a row's end.
_RETURN = "\ufdd0"

# Over-long cells are refused row by row, with a reason, so the parser must let them through.
csv.field_size_limit(16 * MB)


def read_text(file: IO[bytes], options: ReadOptions) -> Table:
    """A text file's table."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    lines = _whole_lines(_lines(file, options.encoding))
    start = list(islice(lines, 10 * HEADER_WITHIN_ROWS))
    opening = "".join(start).lstrip()
    if not opening:
        raise InputError("The file is empty; export it again.")
    if re.match(r"```", opening):
        raise InputError("The file starts with a ``` code fence; delete that line and the last.")
    if re.match(r"(?i)<(!doctype|html|\?xml|table)", opening):
        raise InputError("This is a web page or XML; open it in a spreadsheet and save it as CSV.")
    if re.match(r'(//.*\s*)?(\[\s*[\[{\]]|\{\s*["}])', opening):
        check_size(size, options.limits.unpacked_bytes // JSON_GROWTH, "The JSON file")
        return _read_json("".join(chain(start, lines)).replace(_RETURN, "\r"), options)
    return _read_delimited(start, lines, options)


def _lines(file: IO[bytes], encoding: str | None) -> Iterator[str]:
    if encoding is None:
        import chardet

        start = peek(file, 16 * MB)
        encoding = chardet.detect(start, max_bytes=16 * MB, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("This is not a table; give a CSV, TSV, Excel, JSON or parquet file.")
    try:
        text = io.TextIOWrapper(file, codecs.lookup(encoding).name, newline="")
    except LookupError as error:
        raise InputError(f"'{encoding}' is not an encoding; use one such as utf-8.") from error
    try:
        while lines := text.readlines(MB):
            yield from lines
    except UnicodeError as error:
        raise InputError(
            f"Part of the file is not {encoding} text; save it as CSV UTF-8, or give --encoding."
        ) from error
    finally:
        if not file.closed:
            text.detach()  # The file belongs to the caller.


def _whole_lines(lines: Iterator[str]) -> Iterator[str]:
    """A lone carriage return ends a line only in a file whose first line ends that way."""
    yield (first := next(lines, ""))
    if first.endswith("\r"):
        yield from lines
    held = []
    for line in lines:
        if line[-1] == "\r":
            held.append(line[:-1])
        elif held:
            yield _RETURN.join([*held, line])
            held.clear()
        else:
            yield line
    if held:
        yield _RETURN.join(held)


def _parse(lines: Iterable[str], separator: str, *, padded: bool = True) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=padded)
    except csv.Error as error:
        raise InputError('A cell runs on for megabytes; look for an unclosed " quote.') from error


def _read_delimited(start: list[str], rest: Iterator[str], options: ReadOptions) -> Table:
    def header_for(separator: str) -> Header:
        return find_header(list(islice(_parse(start, separator), HEADER_WITHIN_ROWS)), options)

    headers = {separator: header_for(separator) for separator in SEPARATORS}
    separator = max(headers, key=lambda candidate: headers[candidate].rank)
    header = headers[separator]
    names = column_names(header.cells, options.limits)
    if not names:
        raise InputError("The file is empty; export it again.")
    # A space after a separator is part of the cell, unless the header has them too.
    typed = next(islice(_parse(start, separator, padded=False), max(header.first_row - 1, 0), None))
    padded = all(cell.startswith(" ") for cell in typed[1:] if cell)
    rows = _parse(chain(start, rest, [_END]), separator, padded=padded)

    def blocks() -> Iterator[pl.DataFrame]:
        number, closed = header.first_row, False
        body = islice(rows, number, None)
        while block := list(islice(body, BLOCK_ROWS)):
            if closed := block[-1] == [_END]:
                block.pop()
            elif block[-1] and block[-1][-1].endswith(_END):
                number += len(block)
                break
            frame = _to_columns(block, names, separator).with_row_index(ROW, number + 1)
            number += len(block)
            del block
            yield without_empty_rows(frame, names)
        if not closed:
            raise InputError(f'Row {number:,} opens a " quote that never closes; remove it.')

    return Table(names, blocks(), separator=separator)


def _to_columns(rows: list[list[str]], names: list[str], separator: str) -> pl.DataFrame:
    cells = pl.Series(pa.array(rows, pa.large_list(pa.large_string())))
    columns = {name: cells.list.get(place, null_on_oob=True) for place, name in enumerate(names)}
    overflows = cells.list.len() > len(names)
    if overflows.any():
        # Cells past the header stay in the last column, so that nothing typed is lost.
        overflows = cells.list.slice(len(names)).list.join("").str.contains(r"\S")
        joined = cells.list.slice(len(names) - 1).list.join(separator)
        columns[names[-1]] = joined.zip_with(overflows, columns[names[-1]])
    for name, column in columns.items():
        if column.str.contains(_RETURN, literal=True).any():
            columns[name] = column.str.replace_all(_RETURN, "\r", literal=True)
    # In a file of one column, a comma is only a comma.
    return pl.DataFrame(columns | {OVERFLOWS: overflows & (len(names) > 1)})


def _read_json(text: str, options: ReadOptions) -> Table:
    decoder, values, blank = json.JSONDecoder(), [], re.compile(r"[\s\ufeff]*")
    try:
        place = blank.match(text).end()  # type: ignore[union-attr]
        while place < len(text):
            value, place = decoder.raw_decode(text, place)
            place = blank.match(text, place).end()  # type: ignore[union-attr]
            values.append(value)
            check_rows(len(values), options.limits)
        records = _records(values[0]) if len(values) == 1 else values
        check_rows(len(records), options.limits)
        if not all(isinstance(record, dict) for record in records):
            raise InputError("The JSON must be a list of objects, one for each listing.")
        flat = [dict(_flatten(record)) for record in records]
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}); "
            "look there for a stray comma, a comment or a missing end."
        ) from error
    except RecursionError as error:
        raise InputError("The JSON is nested too deeply; give a list of objects.") from error
    keys = list(dict.fromkeys(key for record in flat for key in record))
    names = column_names(keys, options.limits)
    columns = [typed_column([record.get(key) for record in flat]) for key in keys]
    frame = pl.DataFrame(dict(zip(names, columns, strict=True)))
    return Table(names, frame.with_row_index(ROW, 1).iter_slices(BLOCK_ROWS))


def _records(value: Any) -> list[Any]:
    """The listings in one JSON value: a list, a list under a key, columns, or a single one."""
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    parts = list(value.values())
    lists = [part for part in parts if isinstance(part, list) and part]
    if listed := [part for part in lists if isinstance(part[0], dict)]:
        return max(listed, key=len)
    if parts and len(lists) == len(parts) and len(set(map(len, lists))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        if all(key.isdigit() for key in parts[0]):
            return [{name: part.get(key) for name, part in value.items()} for key in parts[0]]
        return _records(parts[0]) if len(parts) == 1 else parts
    return [value]


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
