"""Roughly how much memory an object keeps alive."""

import io
import sys
from collections.abc import Iterable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np

Value = TypeVar("Value")

_shared: WeakValueDictionary[int, Any] = WeakValueDictionary()


def shared(value: Value) -> Value:
    """Mark something that the whole server uses, so that it counts towards nobody's weight."""
    _shared[id(value)] = value
    return value


def weigh(value: object, besides: Iterable[object] = ()) -> int:
    """The bytes of a value and all that it holds, short of what is shared or is in `besides`."""
    # The objects are kept, since a freed one's id would be given to the next.
    seen = {id(each): each for each in besides}
    total, waiting = 0, [value]
    while waiting:
        part = waiting.pop()
        if id(part) not in seen and id(part) not in _shared:
            seen[id(part)] = part
            total += _own_bytes(part)
            waiting += _parts(part)
    return total


def _library(value: object) -> str:
    """The package of a value's class. Importing Pandas and Polars to ask would take 100 MB."""
    return type(value).__module__.partition(".")[0]


def _own_bytes(value: object) -> int:
    if _library(value) == "polars" and hasattr(value, "estimated_size"):
        return int(value.estimated_size())
    if isinstance(value, np.ndarray):
        return 0 if isinstance(value.base, np.ndarray) else value.nbytes
    if isinstance(value, io.BytesIO):
        return 0
    return sys.getsizeof(value)  # Pandas counts its columns' contents in this.


def _parts(value: Any) -> list[object]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if isinstance(value, np.ndarray):
        return [value.base] if isinstance(value.base, np.ndarray) else []
    if isinstance(value, io.BytesIO):
        return [] if value.closed else [value.getvalue()]  # Copies of an upload share these bytes.
    if _library(value) == "pandas" or isinstance(value, type(sys)) or callable(value):
        return []
    # What a class caches beside its fields, as a table does its columns, is mostly views of them.
    fields = getattr(value, "__dataclass_fields__", None)
    attributes = dict(getattr(value, "__dict__", {}))
    return [each for name, each in attributes.items() if fields is None or name in fields]
