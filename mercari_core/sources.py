"""Read the sales that a command, a server or a program names, with their photos measured."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd

from mercari_core.data.files.tables import Source
from mercari_core.data.inventory import Inventory
from mercari_core.data.options import AS_FOUND, ReadOptions
from mercari_core.data.reader import (
    Reading,
    plan_for,
    read_inventory,
    read_sales,
)
from mercari_core.data.sample import read_sample
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.runtime.progress import Progress, silent

Data: TypeAlias = Source | Sequence[Mapping[str, Any]]
"""What a program may pass as a table: a file, a frame or a list of dicts."""


def as_source(data: Data) -> Source:
    """The data in a form that the reader opens."""
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        return pd.DataFrame(list(data))
    if isinstance(data, pd.DataFrame | str | PathLike) or hasattr(data, "read"):
        return data
    raise InputError(
        f"Give the listings as a file, a frame or a list of dicts, not as {type(data).__name__}."
    )


def as_inventory(data: Data | Listings, options: ReadOptions = AS_FOUND) -> Iterable[Inventory]:
    """Rows to price. Listings have been read already, and are not read again."""
    if not isinstance(data, Listings):
        return read_inventory(as_source(data), options)
    plan = plan_for(data.frame.head(1), inventory=True)
    return [
        Inventory(data.frame, data, pd.Series(index=data.frame.index, dtype="str"), plan, [], [])
    ]


def as_listings_to_price(data: Data | Listings) -> Listings:
    """Every row as a listing, for callers that have nowhere to report a bad one."""
    if isinstance(data, Listings):
        return data
    parts, faults = zip(*((c.listings, c.problems) for c in as_inventory(data)), strict=True)
    problems = pd.concat(faults, ignore_index=True).dropna()
    if len(problems):
        raise InputError(
            f"Row {problems.index[0] + 1} cannot be priced: {problems.iloc[0]}. "
            "mercari_core.predict prices the other rows and reports such ones."
        )
    return replace(parts[-1], frame=pd.concat(part.frame for part in parts))


def read_source(source: Data | None, options: ReadOptions, progress: Progress = silent) -> Reading:
    """Read a file or a frame, or without one the sample."""
    reading = read_sample(options) if source is None else read_sales(as_source(source), options)
    if options.photos is None:
        return reading
    from mercari_core.photos.photo_columns import with_photo_features

    listings = with_photo_features(reading.listings, options.photos, progress)
    return replace(reading, listings=listings)
