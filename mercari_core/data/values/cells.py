"""Cells as clean text, whatever type the file gave them."""

from collections.abc import Callable, Sequence

import polars as pl

# "None" and "NA" are brands, so they are not here.
_EMPTY = ["", "--", "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"]
EMPTY_LABEL = ["-", "–", "—", "?", "N/A", "n/a", "N/a"]
EMPTY_LABEL += ["null", "NULL", "nan", "NaN", "\\N", "undefined"]  # As programs write it.
_UNSEEN = r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\ufeff\u200b]"


def as_text(cells: pl.Series, empty: Sequence[str] = ()) -> pl.Series:
    """Trimmed text, missing where a cell is blank, a spreadsheet's error or one of `empty`."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype != pl.String:
        return cells.cast(pl.String)
    # One cheap scan picks the few cells that need more than trimming.
    odd = r'^="|[\x00-\x08\x0b-\x1f\x7f\ufeff\u200b\xa0\u202f\u0300-\u036f\u3099\u309a]'
    return blank_out(change_where(cells, odd, _tidy).str.strip_chars(), [*_EMPTY, *empty])


def as_label(cells: pl.Series) -> pl.Series:
    """Like `as_text`, for short values, where a dash or N/A also means nothing."""
    return as_text(cells, EMPTY_LABEL)


def blank_out(texts: pl.Series, markers: list[str]) -> pl.Series:
    """Make these values missing."""
    blank = texts.is_in(markers)
    return texts.set(blank.fill_null(False), None) if blank.any() else texts


def blank_matching(texts: pl.Series, pattern: str) -> pl.Series:
    """Make the values that match missing."""
    return texts.set(texts.str.contains(pattern).fill_null(False), None)


def change_where(
    texts: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Apply a costly change only to the cells that match."""
    places = texts.str.contains(pattern).arg_true()
    return texts.clone().scatter(places, change(texts.gather(places))) if len(places) else texts


def map_distinct(
    texts: pl.Series, read: Callable[[str], object], dtype: pl.DataType | type[pl.DataType]
) -> pl.Series:
    """Call `read` once for each distinct value, of which even a huge file has few."""
    distinct = texts.drop_nulls().unique()
    results = pl.Series([read(text) for text in distinct], dtype=dtype)
    if distinct.is_empty():
        return pl.repeat(None, len(texts), dtype=dtype, eager=True)
    return texts.replace_strict(distinct, results, default=None, return_dtype=dtype)


def _tidy(texts: pl.Series) -> pl.Series:
    plain = texts.str.replace(r'^="(.*)"$', "$1").str.replace_all(r"\r\n?", "\n")
    return plain.str.replace_all(_UNSEEN, "").str.replace_all("[\xa0\u202f]", " ").str.normalize()
