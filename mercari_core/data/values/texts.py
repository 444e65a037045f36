"""The text of a listing's fields, read alike from a file's cells and from the form."""

from collections.abc import Mapping

import polars as pl

from mercari_core.data.values.cells import EMPTY_LABEL, as_text, blank_out
from mercari_core.data.values.masking import NO_DESCRIPTION


def without_placeholder(cells: pl.Series) -> pl.Series:
    """Collected data often has -1 for an empty cell."""
    if cells.dtype.is_signed_integer() or cells.dtype.is_float():
        return cells.set((cells == -1).fill_null(False), None)
    return blank_out(cells, ["-1", "-1.0"]) if cells.dtype == pl.String else cells


def role_text(role: str, cells: pl.Series) -> pl.Series:
    """A field's cells as tidy text, missing where they only say that there is nothing."""
    return as_text(cells, _empty_markers(role))


def typed_texts(fields: Mapping[str, str]) -> dict[str, str | None]:
    """`role_text` of one cell for each role, in a single pass."""
    texts = as_text(without_placeholder(pl.Series(list(fields.values()), dtype=pl.String)))
    pairs = zip(fields, texts.to_list(), strict=True)
    return {role: None if text in _empty_markers(role) else text for role, text in pairs}


def _empty_markers(role: str) -> list[str]:
    return {"title": [], "description": [NO_DESCRIPTION]}.get(role, EMPTY_LABEL)
