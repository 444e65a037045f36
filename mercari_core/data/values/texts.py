"""The text of a listing's fields, read alike from a file's cells and from the form."""

import polars as pl

from mercari_core.data.values.cells import as_label, as_text, blank_out
from mercari_core.data.values.masking import NO_DESCRIPTION


def without_placeholder(cells: pl.Series) -> pl.Series:
    """Collected data often has -1 for an empty cell."""
    if cells.dtype.is_signed_integer() or cells.dtype.is_float():
        return cells.set((cells == -1).fill_null(False), None)
    return blank_out(cells, ["-1", "-1.0"]) if cells.dtype == pl.String else cells


def role_text(role: str, cells: pl.Series) -> pl.Series:
    """A field's cells as tidy text, missing where they only say that there is nothing."""
    if role in ("title", "description"):
        return as_text(cells, [NO_DESCRIPTION] if role == "description" else [])
    return as_label(cells)
