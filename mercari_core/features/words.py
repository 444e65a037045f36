"""What a word is, and the words of whole columns of text.

A word is a run of letters and digits, whatever its letter case, accents and apostrophes. People
are shown words whole ("64gb"); models read them in parts ("64", "gb").
"""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

# Saved models hold keys of words, so a change to what a word is needs a new format version.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
# Letters part from digits ("64gb"); scripts without spaces give one token a character.
_LETTER = rf"[[\p{{L}}\p{{M}}]--[\p{{Variation_Selector}}{_UNSPACED}]]"
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_WORD = rf"{_LETTER}+|{_NUMBER}|[{_UNSPACED}]"
# Japanese has no spaces, but its script changes where a word does.
WHOLE_WORD = rf"\p{{Han}}+|[\p{{Katakana}}ー]+|\p{{Hiragana}}+|(?:{_LETTER}|{_NUMBER})+"
UNSPACED_LETTER = f"[{_UNSPACED}]"
APOSTROPHE = "['’`]"
_SYMBOL = r"[\p{So}&+#%/\x22]"
_MARKUP = r"</?[a-z][^<>]{0,200}>|&[a-z]+;"


def _plain(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(_MARKUP, " ").str.replace_all(APOSTROPHE, "")


TEXT = _plain(pl.col("text"))
# Missing where there is no digit, which spares most titles a search for numbers.
NUMBERED_TEXT = _plain(pl.when(pl.col("text").str.contains("[0-9]")).then("text"))
# Cuts a text up without loss: markup, words that a writer joined ("T-shirt"), and all else.
_AS_WRITTEN = rf"(?i:{_MARKUP})|(?:{WHOLE_WORD})(?:(?:{APOSTROPHE}|[.&-])(?:{WHOLE_WORD}))*|(?s:.)"
CHARACTERS = " " + TEXT.str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars() + " "
_REMEMBERED_BYTES = 1_200_000  # Enough for a chunk's titles.

Read = TypeVar("Read")
Texts: TypeAlias = pd.Series | ExtensionArray | Sequence[str]


class Words(NamedTuple):
    """The words of many texts, flattened: `words[codes[i]]` belongs to row `rows[i]`. Read-only."""

    rows: NDArray[np.int32]
    codes: NDArray[np.int32]
    words: list[str]

    @classmethod
    def of_lists(cls, lists: pl.Series) -> Words:
        """Flatten a list of strings for each text."""
        nested = lists.to_arrow()
        encoded = nested.flatten().dictionary_encode()
        rows = pc.list_parent_indices(nested).to_numpy().astype(np.int32)
        words = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
        for place in np.flatnonzero(np.logical_not(pc.string_is_ascii(encoded.dictionary))):
            words[place] = fold_accents(words[place])
        return cls(rows, encoded.indices.to_numpy(), words)

    def rewritten(self, rewrite: Callable[[str], str | None]) -> Words:
        """Each word as `rewrite` gives it, less those for which it gives None."""
        words = list(map(rewrite, self.words))
        is_kept = np.array([word is not None for word in words], dtype=bool)
        uses = np.flatnonzero(is_kept[self.codes])
        codes = is_kept.cumsum(dtype=np.int32)[self.codes[uses]] - 1
        return Words(self.rows[uses], codes, [word for word in words if word is not None])

    def rows_with(self, is_wanted: Iterable[bool]) -> NDArray[np.int32]:
        """The row of each use of a wanted word, given a flag for each of `words`."""
        return self.rows[np.fromiter(is_wanted, bool, len(self.words))[self.codes]]


@dataclass(frozen=True, eq=False)
class Reading:
    """One way of cutting a text into a list, as an expression built on `TEXT`."""

    expression: pl.Expr
    is_remembered: bool = False  # For titles, which several steps read one after the other.

    def __call__(self, texts: pd.Series) -> Words:
        """Each text's words, in order. A text that recurs is read once."""
        return remembered(self._read, texts) if self.is_remembered else self._read(texts)

    def _read(self, texts: pd.Series) -> Words:
        numbers, distinct = texts.array.factorize()
        if not len(distinct):
            return Words(np.empty(0, np.int32), np.empty(0, np.int32), [])
        rows, codes, words = found = Words.of_lists(read_text(distinct, self.expression))
        if len(distinct) == len(texts):
            return found
        rows, places = spread(np.bincount(rows, minlength=len(distinct) + 1), numbers)
        return Words(rows, codes[places], words)


@dataclass(frozen=True)
class _Column:
    """Texts as a cache's key, which are compared without making a string of each."""

    cells: pa.Array

    def __hash__(self) -> int:
        return self.cells.nbytes


def remembered(read: Callable[[pd.Series], Read], texts: pd.Series) -> Read:
    """`read(texts)`, unless the same few texts were just read that way."""
    cells = as_arrow(texts)
    if cells.nbytes > _REMEMBERED_BYTES or not len(cells):
        return read(texts)
    # Joining copies them, so that the cache never holds on to a whole table.
    return _recall(read, _Column(pa.concat_arrays(cells.chunks)))


@lru_cache(maxsize=12)
def _recall(read: Callable[[pd.Series], Read], column: _Column) -> Read:
    return read(column.cells.to_pandas())


WORDS = Reading(TEXT.str.extract_all(f"{_WORD}|{_SYMBOL}"))
WORDS_WITHOUT_SYMBOLS = Reading(TEXT.str.extract_all(_WORD), is_remembered=True)
WHOLE_WORDS = TEXT.str.extract_all(WHOLE_WORD)


def spread(lengths: NDArray[np.intp], picks: NDArray) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Of runs that lie end to end, take these: each item's place in `picks`, and where it lay."""
    ends, lengths = lengths.cumsum()[picks], lengths[picks]
    places = np.repeat(ends - lengths.cumsum(), lengths) + np.arange(lengths.sum())
    return np.repeat(np.arange(len(picks), dtype=np.int32), lengths), places


def fold_accents(word: str) -> str:
    """`pokémon` as `pokemon`. Marks in other scripts are part of the letter and stay."""
    bare = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    return bare if bare.isascii() else word


def as_arrow(texts: Texts) -> pa.ChunkedArray:
    """Texts as Arrow holds them, which for a column of pandas is without a copy."""
    cells = pa.array(texts.array if isinstance(texts, pd.Series) else texts, pa.large_string())
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def read_text(texts: Texts, reading: pl.Expr) -> pl.Series:
    """Apply an expression built on `TEXT`, with styled and full-width letters made plain first.

    One query does it all, because each costs about as much to start as a form's text takes.
    """
    cells = as_arrow(texts)
    cells = cells.fill_null("") if cells.null_count else cells
    plain = pl.Series("text", cells)
    if len(styled := np.flatnonzero(~pc.string_is_ascii(cells).to_numpy())):
        folded = [unicodedata.normalize("NFKC", text) for text in plain.gather(styled).to_list()]
        plain = plain.scatter(styled, pl.Series(folded))
    return plain.to_frame().select_seq(reading).to_series()


def written_pieces(*texts: str) -> list[list[tuple[str, tuple[str, ...]]]]:
    """Each text in pieces that join up to it again, each with the words that it stands for."""
    cutting = pl.col("text").str.extract_all(_AS_WRITTEN)
    cut = read_text(texts, cutting).to_list()
    distinct = list({piece for pieces in cut for piece in pieces})
    found = read_text(distinct, WHOLE_WORDS).to_list()
    words = {p: tuple(map(fold_accents, its)) for p, its in zip(distinct, found, strict=True)}
    return [[(piece, words[piece]) for piece in pieces] for pieces in cut]
