"""The stored format: a shop is an append-only log of changes.

An undo is one more change, so two tabs or two backups merge without conflicts.
"""

from __future__ import annotations

import gzip
import json
import math
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import IO, Any, NamedTuple

import pandas as pd
import polars as pl
from babel.numbers import is_currency

from mercari_core.data.ledger.tables import ACTION_DATES, ENTRIES, SALE, STOCK, Columns, conform
from mercari_core.data.options import LOCAL, check_size
from mercari_core.errors import InputError
from mercari_core.listings import CONDITIONS, SHIPPING
from mercari_core.shop.look_ups import LOOKED_UP, LOOKED_UP_FIELDS, LOOKED_UP_NEEDS

FORMAT, VERSION = "mercari-shop", 2
LARGEST_NUMBER = 1e12

Edits = Mapping[str, Mapping[str, Any]]
"""New values for some fields, under each row's key."""

_FIXED = (
    *("key", "source", "entry", "order", "line", "time", "about"),
    *("period_start", "period_end", "seen"),
)
SALE_FIELDS: Columns = {
    **{name: dtype for name, dtype in ENTRIES.items() if name not in _FIXED},
    "item": pl.String,  # The key of the inventory item that the seller matched it to.
    "not_items": pl.String,  # Keys of items that they rejected, separated by spaces.
    "removed": pl.Boolean,
}
STOCK_FIELDS: dict[str, Any] = {
    **{name: dtype for name, dtype in STOCK.items() if name not in _FIXED},
    "override": pl.Float64,  # The seller's own price, in place of the suggested one.
    "looked_up": pl.List(pl.Float64),  # Sold prices that the seller found for it.
    "not_items": pl.String,  # As for a sale: the finds that a listing is not.
    **dict.fromkeys(ACTION_DATES, pl.Date),
    "removed": pl.Boolean,
}
_NO_ENTRIES, _NO_STOCK = pl.DataFrame(schema=ENTRIES), pl.DataFrame(schema=STOCK)
_TABLES = ("entries", "stock", "looked_up")
_GZIP = b"\x1f\x8b"
_CODES = {"condition": CONDITIONS, "shipping": SHIPPING}
_REQUIRED = ("title", "site", "currency", "quantity", "gross", "cancelled", "removed")


class DamageError(InputError):
    """The data is not a stored shop, or is incomplete."""


CERTAIN, ASSUMED, ANSWERED = "certain", "assumed", "answered"


class Pair(NamedTuple):
    """A decision on whether two entries are the same sale."""

    key: str
    other: str  # The earlier entry, or the one from the better source.
    same: bool
    by: str  # CERTAIN, ASSUMED until the seller answers, or ANSWERED.


@dataclass(frozen=True, eq=False)
class Change:
    """An import, a typed entry, a correction, an answer, or an undo of other changes."""

    id: str
    at: datetime
    name: str  # The file's, or what was done.
    entries: pl.DataFrame = field(default_factory=lambda: _NO_ENTRIES)
    stock: pl.DataFrame = field(default_factory=lambda: _NO_STOCK)
    sale_edits: Edits = field(default_factory=dict)
    stock_edits: Edits = field(default_factory=dict)
    settings: Mapping[str, float | str | bool | None] = field(default_factory=dict)
    looked_up: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=LOOKED_UP))
    looked_up_edits: Edits = field(default_factory=dict)
    pairs: Sequence[Pair] = ()
    undone: Mapping[str, bool] = field(default_factory=dict)  # By id; False brings one back.

    @property
    def number(self) -> int:
        """Its time in microseconds, by which tables order the changes that made their rows."""
        return round(self.at.timestamp() * 1e6)

    @property
    def can_be_undone(self) -> bool:
        """False for an undo, a redo and a restore, which only say which other changes count."""
        parts = self.sale_edits, self.stock_edits, self.looked_up_edits, self.settings
        return bool(self.rows or any(parts) or any(pair.by == ANSWERED for pair in self.pairs))

    @property
    def rows(self) -> int:
        """How many entries, items and looked-up listings it holds."""
        return len(self.entries) + len(self.stock) + len(self.looked_up)


def checked(values: Mapping[str, Any], fields: Columns) -> dict[str, Any]:
    """Values converted for storage. Raises an error that names an invalid field."""
    if unknown := set(values) - set(fields):
        raise InputError(f"'{min(unknown)}' is not a field; use {', '.join(fields)}.")
    return {name: _checked(name, value, fields[name]) for name, value in values.items()}


def _checked(name: str, value: Any, dtype: Any) -> Any:
    if pd.isna(value) is True or (isinstance(value, str) and not value.strip()):
        if name in _REQUIRED:
            raise InputError(f"The {'price' if name == 'gross' else name} cannot be empty.")
        return None
    try:
        if isinstance(dtype, pl.List):
            return [_number(each) for each in ([value] if isinstance(value, str) else value)]
        if name in _CODES and value not in list(_CODES[name]):
            raise InputError(f"The {name} must be one of {', '.join(map(str, _CODES[name]))}.")
        if dtype == pl.Float64:
            return _number(value)
        if dtype == pl.Date:
            return date.fromisoformat(str(value)[:10])
    except InputError:
        raise
    except (TypeError, ValueError):
        wanted = "a date such as 2026-01-31" if dtype == pl.Date else "a number, 0 or more"
        raise InputError(f"The {name} must be {wanted}, not '{str(value)[:40]}'.") from None
    if dtype == pl.Boolean:
        return bool(value)
    text = str(value).strip()
    if len(text) > LOCAL.title_characters:
        raise InputError(f"The {name} is over {LOCAL.title_characters:,} characters.")
    if name == "currency" and not is_currency(text := text.upper()):
        raise InputError(f"'{text[:40]}' is not a currency; use a code such as USD.")
    return text


def _number(value: Any) -> float:
    if not 0 <= float(value) < LARGEST_NUMBER:
        raise ValueError(value)
    return float(value)


def checked_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that can be stored: numbers, text and flags."""
    for name, value in settings.items():
        is_number = isinstance(value, int | float) and math.isfinite(value)
        if not (is_number or isinstance(value, str | None)):
            raise InputError(f"The setting '{name}' must be a number, a flag or text.")
    return dict(settings)


def to_json(changes: Iterable[Change]) -> str:
    """Changes as JSON, with the format's name and version."""
    stored = [
        vars(change)
        | {"at": change.at.isoformat()}
        | {name: _filled_columns(getattr(change, name)) for name in _TABLES}
        for change in changes
    ]
    whole = {"format": FORMAT, "version": VERSION, "changes": stored}
    return json.dumps(whole, default=str, separators=(",", ":"), allow_nan=False)


def _filled_columns(table: pl.DataFrame) -> dict[str, list]:
    if table.is_empty():
        return {}
    table = table.with_columns(pl.col(pl.Date).cast(pl.String))
    return {column.name: column.to_list() for column in table.iter_columns() if column.count()}


def from_json(text: str | bytes) -> list[Change]:
    """Parse and validate what `to_json` wrote."""
    with _refusing_damage():
        whole = json.loads(text)
        if whole["format"] != FORMAT:
            raise ValueError(whole["format"])
        if whole["version"] > VERSION:
            raise InputError("This shop was saved by a newer version; upgrade to open it.")
        return [_change(**stored) for stored in whole["changes"]]


def _change(**stored: Any) -> Change:
    at = datetime.fromisoformat(stored["at"])
    if at.tzinfo is None or not stored["id"].isalnum() or not isinstance(stored["name"], str):
        raise ValueError(stored["id"])
    return Change(
        stored["id"],
        at,
        stored["name"],
        _table(stored["entries"], ENTRIES),
        _table(stored["stock"], STOCK),
        {key: checked(edit, SALE_FIELDS) for key, edit in stored["sale_edits"].items()},
        {key: checked(edit, STOCK_FIELDS) for key, edit in stored["stock_edits"].items()},
        checked_settings(stored["settings"]),
        _table(stored.get("looked_up", {}), LOOKED_UP),
        {k: checked(e, LOOKED_UP_FIELDS) for k, e in stored.get("looked_up_edits", {}).items()},
        [_pair(*pair) for pair in stored.get("pairs", ())],
        {id: bool(is_undone) for id, is_undone in stored.get("undone", {}).items()},
    )


def _pair(key: str, other: str, same: bool, by: str) -> Pair:
    if not (key + other).isalnum() or by not in (CERTAIN, ASSUMED, ANSWERED):
        raise ValueError(by)
    return Pair(key, other, bool(same), by)


def _table(stored: Mapping[str, list], columns: Columns) -> pl.DataFrame:
    if stored == {}:
        return pl.DataFrame(schema=columns)
    dtypes = {name: pl.String if columns[name] == pl.Date else columns[name] for name in stored}
    dates = [pl.col(name).str.to_date("%Y-%m-%d") for name in stored if columns[name] == pl.Date]
    table = conform(pl.DataFrame(stored, dtypes).with_columns(dates), columns)
    needed = ["key", "source", "site", "currency", "quantity"]
    needed += ["entry", "cancelled"] if columns is ENTRIES else ["title"]
    needed = list(LOOKED_UP_NEEDS) if columns is LOOKED_UP else needed
    faults = pl.any_horizontal(
        pl.col(needed).is_null(), ~pl.col(pl.Float64).is_finite(), pl.col("key").is_duplicated()
    )
    if columns is ENTRIES:
        faults |= (pl.col("entry") == SALE) & (
            pl.col("title").is_null() | (pl.col("quantity") <= 0)
        )
    if columns is LOOKED_UP:
        faults |= pl.col("price") <= 0
    currencies = table["currency"].drop_nulls().unique()
    if table.select(faults.any()).item() or not all(map(is_currency, currencies)):
        raise ValueError("rows")
    return table


def pack(changes: Iterable[Change]) -> bytes:
    """A backup: the JSON, compressed, with a checksum."""
    return gzip.compress(to_json(changes).encode(), compresslevel=4, mtime=0)


def unpack(packed: IO[bytes], limit: int = LOCAL.unpacked_bytes) -> list[Change]:
    """The changes in a backup, zipped or not, that unpacks to at most `limit` bytes."""
    with _refusing_damage():
        file, text = _unzipped(packed), bytearray()
        while piece := file.read(2**20):
            text += piece
            check_size(len(text), limit, "The unpacked backup")
    return from_json(bytes(text))


def is_backup(file: IO[bytes]) -> bool:
    """Whether a file starts like a backup. The file is rewound."""
    try:
        return bool(re.search(rf'"format"\s*:\s*"{FORMAT}"'.encode(), _unzipped(file).read(1000)))
    except (OSError, EOFError, zlib.error):
        return False
    finally:
        file.seek(0)


def _unzipped(file: IO[bytes]) -> IO[bytes] | gzip.GzipFile:
    """Accept plain JSON too, since Safari unzips what it downloads."""
    file.seek(0)
    is_zipped = file.read(2) == _GZIP
    file.seek(0)
    return gzip.GzipFile(fileobj=file, mode="rb") if is_zipped else file


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        *(ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError),
        *(OSError, EOFError, zlib.error, pl.exceptions.PolarsError),
    ) as error:
        raise DamageError("This is not a shop's backup, or it is damaged.") from error
