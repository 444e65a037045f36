"""What a word is, and the words of whole columns of text.

A word is a run of letters and digits, whatever its letter case, accents and apostrophes. People
are shown words whole ("64gb"); models read them in parts ("64", "gb").
"""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.compute as pc
from numpy.typing import NDArray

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
TEXT = (
    pl.col("text").str.to_lowercase().str.replace_all(_MARKUP, " ").str.replace_all(APOSTROPHE, "")
)
# Cuts a text up without loss: markup, words that a writer joined ("T-shirt"), and all else.
_AS_WRITTEN = rf"(?i:{_MARKUP})|(?:{WHOLE_WORD})(?:(?:{APOSTROPHE}|[.&-])(?:{WHOLE_WORD}))*|(?s:.)"
CHARACTERS = " " + TEXT.str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars() + " "
# Enough for a chunk's titles, which several steps read one after the other.
_REMEMBERED_BYTES = 500_000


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
        words = [w if w.isascii() else fold_accents(w) for w in encoded.dictionary.to_pylist()]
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

    def __call__(self, texts: pd.Series) -> Words:
        """Each text's words, in order. A text that recurs is read once."""
        numbers, distinct = texts.array.factorize()
        if not len(distinct):
            return Words(np.empty(0, np.int32), np.empty(0, np.int32), [])
        read = _remembered if distinct.nbytes <= _REMEMBERED_BYTES else _read
        rows, codes, words = found = read(self, tuple(distinct.to_numpy(object)))
        if len(distinct) == len(texts):
            return found
        rows, places = spread(np.bincount(rows, minlength=len(distinct) + 1), numbers)
        return Words(rows, codes[places], words)


def _read(reading: Reading, texts: tuple[str, ...]) -> Words:
    return Words.of_lists(read_text(texts, reading.expression))


_remembered = lru_cache(maxsize=12)(_read)

WORDS = Reading(TEXT.str.extract_all(f"{_WORD}|{_SYMBOL}"))
WORDS_WITHOUT_SYMBOLS = Reading(TEXT.str.extract_all(_WORD))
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


def read_text(texts: Iterable[str], reading: pl.Expr) -> pl.Series:
    """Apply an expression built on `TEXT`, with styled and full-width letters made plain first.

    One query does it all, because each costs about as much to start as a form's text takes.
    """
    cells = texts.to_numpy(object, na_value="") if isinstance(texts, pd.Series) else texts
    plain = [unicodedata.normalize("NFKC", text) for text in cells]
    return pl.Series("text", plain, pl.String).to_frame().select_seq(reading).to_series()


def written_pieces(*texts: str) -> list[list[tuple[str, tuple[str, ...]]]]:
    """Each text in pieces that join up to it again, each with the words that it stands for."""
    cutting = pl.col("text").str.extract_all(_AS_WRITTEN)
    cut = read_text(texts, cutting).to_list()
    distinct = list({piece for pieces in cut for piece in pieces})
    found = read_text(distinct, WHOLE_WORDS).to_list()
    words = {p: tuple(map(fold_accents, its)) for p, its in zip(distinct, found, strict=True)}
    return [[(piece, words[piece]) for piece in pieces] for pieces in cut]
