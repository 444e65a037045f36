"""Check a model that was read from a file: its parts against their annotations, then an answer.

A failed check is a `ValueError` that names the part.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel

_TRIAL_ROWS = 8
# Fields with one entry for each of another's. A trial reads too few entries to notice a lost one.
_SAME_LENGTH = {
    "BrandFinder": ("keys", "brands"),
    "PastSales": ("sales", "groups"),
    "SparseNet": ("weights", "weight_scales"),
    "Trees": ("columns", "values", "children"),
    "Vocabulary": ("keys", "weights"),
}
_annotations = cache(get_type_hints)


def check_fields(kind: type, values: Mapping[str, Any]) -> None:
    """Refuse values that the fields of a dataclass are not meant to hold."""
    for name, value in values.items():
        if not _conforms(value, _annotations(kind)[name]):
            raise ValueError(f"{kind.__name__}.{name} is not {_annotations(kind)[name]}")
    lengths = {len(values[name]) for name in _SAME_LENGTH.get(kind.__name__, ())}
    _require(len(lengths) < 2, f"the parts of a {kind.__name__} differ in length")


def check_answers(model: PriceModel) -> None:
    """Price each source's first and last sales, where an array that is too short would show."""
    for source in model.sources:
        sales = source.sales
        _require(np.isfinite(sales.learning_target()).all(), "a sale has no price")
        rows = np.unique(np.arange(-_TRIAL_ROWS, _TRIAL_ROWS) % len(sales))
        known = sales.take(rows)
        bare = Listings(pd.DataFrame({"title": [*known.frame["title"], "qzxv"]}))
        with np.errstate(all="ignore"):
            source.appraise(known.assign(description="Worn once"))
            source.appraise(bare)
        source.unseen_terms(bare.column("title"))


def _conforms(value: Any, annotation: Any) -> bool:
    origin, parts = get_origin(annotation) or annotation, get_args(annotation)
    if origin is NDArray:  # Newer NumPy keeps the alias.
        origin = np.ndarray
    if origin in (Union, UnionType):
        is_unknown = type(None) in parts and type(value) is float and math.isnan(value)
        return is_unknown or any(_conforms(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin is Any or not isinstance(origin, type):
        return True
    if origin is np.ndarray:
        return isinstance(value, np.ndarray) and _has_kind(value, parts[-1:])
    if origin is float:
        return type(value) in (int, float) and math.isfinite(value)
    if issubclass(origin, Mapping):
        items = value.values() if isinstance(value, dict) else None
        return items is not None and all(_conforms(each, p) for p in parts[1:] for each in items)
    if issubclass(origin, Sequence) and not issubclass(origin, str):
        return isinstance(value, list | tuple) and _items_conform(value, origin, parts)
    if getattr(origin, "_is_protocol", False):
        members = (name for name in vars(origin) if not name.startswith("_"))
        return dataclasses.is_dataclass(value) and all(name in dir(value) for name in members)
    return isinstance(value, origin)


def _items_conform(items: Sequence[Any], origin: type, parts: tuple[Any, ...]) -> bool:
    if origin is tuple and parts and ... not in parts:
        return len(items) == len(parts) and all(map(_conforms, items, parts))
    if parts[:1] == (str,):  # These can be long.
        return set(map(type, items)) <= {str}
    return all(_conforms(item, part) for part in parts[:1] for item in items)


def _has_kind(array: np.ndarray, dtypes: tuple[Any, ...]) -> bool:
    """Whether an array holds fractions or whole numbers as it should. Their width may differ."""
    while dtypes and get_args(dtypes[0]):
        dtypes = get_args(dtypes[0])
    if not (dtypes and isinstance(dtypes[0], type) and issubclass(dtypes[0], np.number)):
        return True
    return array.dtype.kind in ("f" if issubclass(dtypes[0], np.floating) else "iu")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
