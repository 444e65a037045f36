"""The one table that every source becomes, with its roles and its target."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from mercari_core.errors import InputError
from mercari_core.roles import BUNDLE, OFFER, ROLES, SITE, Target  # noqa: F401

CONDITIONS = {1: "New", 2: "Like new", 3: "Good", 4: "Fair", 5: "Poor"}
SHIPPING = {0: "Buyer pays", 1: "Seller pays"}
CATEGORY_LEVELS = 3
CHUNK_ROWS = 10_000

Kind = Literal["number", "flag", "category", "text", "photo"]
"""An extra column's type. Flags are 0 or 1; `photo` is a number measured from the photo."""
EXTRA_DTYPES = {
    "number": "float64",
    "flag": "float32",
    "photo": "float32",
    "category": "str",
    "text": "str",
}
_as_dtype = cache(pd.api.types.pandas_dtype)
_FEW_ROWS = 100


def _all_missing(name: str, dtype: str, rows: int) -> pd.Series:
    return pd.Series(np.nan, index=pd.RangeIndex(rows), name=name, dtype=dtype)


# One suggestion asks for dozens of these, so short ones are shared.
_shared_missing = lru_cache(maxsize=500)(_all_missing)


@dataclass(frozen=True, eq=False)
class Listings:
    """Listings, one a row, and what their numbers mean.

    `frame` holds only the roles that the source fills, plus the columns named in `extras`, with
    the dtypes above, NaN for missing values and a fresh range index. Treat it as read-only.
    """

    frame: pd.DataFrame
    extras: Mapping[str, Kind] = field(default_factory=dict)
    target: Target = Target.PRICE
    name: str = "Listings"
    layout: str = "other"
    currency: str | None = None
    period: str | None = None
    sold: bool = True  # False for asking prices.
    includes_postage: bool = False  # True when a buyer-pays price holds the postage too.
    lemma_language: str | None = None  # Set where words are reduced to their dictionary form.
    skipped: Mapping[str, int] = field(default_factory=dict)  # Counts of skipped rows, by reason.
    # Unique to this table, derived ones included, so that caches never hash the rows.
    key: str = field(init=False, default_factory=lambda: uuid.uuid4().hex)

    def __post_init__(self) -> None:
        if "title" not in self.frame:
            raise InputError("Listings need a title column.")
        dtypes = ROLES | {name: EXTRA_DTYPES[kind] for name, kind in self.extras.items()}
        given = dict(zip(self.frame.columns.tolist(), self.frame.dtypes.tolist(), strict=True))
        kept = [name for name in dtypes if name in given]
        frame = self.frame if kept == list(given) else self.frame[kept]
        frame = frame.reset_index(drop=True)
        for name in kept:
            if given[name] != _as_dtype(dtypes[name]):
                frame[name] = frame[name].astype(dtypes[name])
        object.__setattr__(self, "frame", frame)

    def __len__(self) -> int:
        return len(self.frame)

    def has(self, name: str) -> bool:
        """Whether any row fills this role or extra."""
        return name in self.frame and bool(self.frame[name].notna().any())

    def column(self, name: str) -> pd.Series:
        """A role or an extra, all missing where the source lacks it."""
        if name not in self._columns:
            dtype = ROLES.get(name) or EXTRA_DTYPES[self.extras.get(name, "number")]
            missing = _shared_missing if len(self) <= _FEW_ROWS else _all_missing
            is_there = name in self.frame
            self._columns[name] = self.frame[name] if is_there else missing(name, dtype, len(self))
        return self._columns[name]

    @cached_property
    def _columns(self) -> dict[str, pd.Series]:
        # Pricing one listing asks for columns so often that pandas' own look-up would dominate.
        return {}

    def extras_of(self, *kinds: Kind) -> list[str]:
        """The names of the extra columns of these kinds."""
        return [name for name, kind in self.extras.items() if kind in kinds]

    def category_path(self, depth: int) -> pd.Series:
        """Each category cut to its first `depth` levels, as a categorical."""
        codes, paths = self.column("category").factorize()
        cut = pd.Categorical(["/".join(path.split("/")[:depth]) for path in paths])
        return pd.Series(cut.take(codes, allow_fill=True), name="category")

    def learning_target(self) -> NDArray[np.float64]:
        """The target on the scale that models learn on."""
        if not self.has(self.target):
            raise InputError(
                f"{self.name} has no {self.target.replace('_', ' ')} to learn from; "
                "choose its column.",
                f"--map {self.target}=COLUMN",
            )
        return self.target.to_scale(self.frame[self.target])

    def take(self, rows: ArrayLike | slice) -> Listings:
        """The rows at these positions, or where this mask is true. A slice copies no text."""
        picked = rows if isinstance(rows, slice) else np.asarray(rows)
        return replace(self, frame=self.frame.iloc[picked])

    def chunks(self, rows: int = CHUNK_ROWS) -> list[Listings]:
        """Consecutive slices of at most `rows` rows, which share this table's memory."""
        if len(self) <= rows:
            return [self]
        starts = range(0, len(self), rows)
        return [self.take(slice(start, start + rows)) for start in starts]

    def contiguous(self) -> Listings:
        """A copy with each column in one piece, from which a few rows are taken quickly."""
        table = pa.Table.from_pandas(self.frame, preserve_index=False)
        return replace(self, frame=table.combine_chunks().to_pandas())

    def assign(self, **columns: Any) -> Listings:
        """A copy with these roles or extras replaced."""
        return replace(self, frame=self.frame.assign(**columns))

    def with_extra(self, name: str, kind: Kind, values: pd.Series) -> Listings:
        """A copy with this extra added or replaced."""
        frame = self.frame.assign(**{name: values})
        return replace(self, frame=frame, extras={**self.extras, name: kind})

    def without(self, *names: str) -> Listings:
        """A copy that lacks these roles or extras."""
        extras = {name: kind for name, kind in self.extras.items() if name not in names}
        return replace(
            self, frame=self.frame.drop(columns=list(names), errors="ignore"), extras=extras
        )
