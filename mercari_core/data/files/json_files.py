"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from mercari_core.data.files.grid import (
    BLOCK_ROWS,
    ROW,
    Table,
    check_rows,
    column_names,
    typed_column,
)
from mercari_core.data.options import ReadOptions
from mercari_core.errors import InputError

_NOT_BLANK = re.compile(r"[^\s\ufeff]")


def read_json(text: str, options: ReadOptions) -> Table:
    """The table in one JSON value, or in one value a line."""
    decoder, values = json.JSONDecoder(), []
    try:
        place = _next_value(text, 0)
        while place < len(text):
            value, place = decoder.raw_decode(text, place)
            place = _next_value(text, place)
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


def _next_value(text: str, place: int) -> int:
    found = _NOT_BLANK.search(text, place)
    return found.start() if found else len(text)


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
