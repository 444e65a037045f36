"""What a word is, and whole columns of text as integer keys for n-grams and crosses.

A word is a run of letters and digits, whatever its letter case, accents and apostrophes. People
are shown words whole ("64gb"); models read them in parts ("64", "gb").
"""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.compute as pc
from numpy.typing import NDArray

from mercari_core.features.lemmas import lemmatise, stop_words

Keys = NDArray[np.uint64]

# Saved models hold keys, so a change to how they are made needs a new format version.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
# Letters part from digits ("64gb"); scripts without spaces give one token a character.
_LETTER = rf"[[\p{{L}}\p{{M}}]--[\p{{Variation_Selector}}{_UNSPACED}]]"
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_WORD = rf"{_LETTER}+|{_NUMBER}|[{_UNSPACED}]"
# Japanese has no spaces, but its script changes where a word does.
_WHOLE_WORD = rf"\p{{Han}}+|[\p{{Katakana}}ー]+|\p{{Hiragana}}+|(?:{_LETTER}|{_NUMBER})+"
UNSPACED_LETTER = f"[{_UNSPACED}]"
APOSTROPHE = "['’`]"
_SYMBOL = r"[\p{So}&+#%/\x22]"
_MARKUP = r"</?[a-z][^<>]{0,200}>|&[a-z]+;"
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
TEXT = (
    pl.col("text").str.to_lowercase().str.replace_all(_MARKUP, " ").str.replace_all(APOSTROPHE, "")
)
WORDS = TEXT.str.extract_all(f"{_WORD}|{_SYMBOL}")
WORDS_WITHOUT_SYMBOLS = TEXT.str.extract_all(_WORD)
WHOLE_WORDS = TEXT.str.extract_all(_WHOLE_WORD)
# Cuts a text up without loss: markup, words that a writer joined ("T-shirt"), and all else.
_AS_WRITTEN = (
    rf"(?i:{_MARKUP})|(?:{_WHOLE_WORD})(?:(?:{APOSTROPHE}|[.&-])(?:{_WHOLE_WORD}))*|(?s:.)"
)
_CHARACTERS = " " + TEXT.str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars() + " "
_ODD = np.uint64(0x9E3779B97F4A7C15)
_ROW_BITS = np.uint64(20)
# Keys leave room for a row number beside them, so that one sort orders both.
_KEY_BITS = np.uint64(64) - _ROW_BITS
_KEY_MASK = (np.uint64(1) << _KEY_BITS) - np.uint64(1)


def mix(first: Keys, second: Keys) -> Keys:
    """One key for an ordered pair of keys."""
    return ((first * _ODD ^ second) * _ODD) >> _ROW_BITS


def text_keys(texts: list[str]) -> Keys:
    """A key for each string that is the same on every machine and library version."""
    sums = np.fromiter(map(zlib.crc32, map(str.encode, texts)), np.uint64, len(texts))
    return mix(sums, np.ones_like(sums))


def fold_accents(word: str) -> str:
    """`pokémon` as `pokemon`. Marks in other scripts are part of the letter and stay."""
    bare = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    return bare if bare.isascii() else word


@lru_cache(maxsize=20_000, typed=True)
def bare_label(label: object) -> str:
    """A label without its letter case, accents, spaces and punctuation."""
    text = str(label).casefold()
    return _NOT_ALPHANUMERIC.sub("", text if text.isascii() else fold_accents(text))


def label_keys(labels: pd.Series, depth: int | None = None) -> Keys:
    """A key for each bare label, or for the first `depth` levels of each path. Missing has one."""
    codes, distinct = labels.array.factorize()
    names = distinct.tolist()
    if depth:
        names = ["/".join(path.split("/")[:depth]) for path in names]
    return text_keys([*map(bare_label, names), ""])[codes]


@dataclass(frozen=True)
class Tokens:
    """The keys of many rows, flattened: `keys[i]` belongs to row `rows[i]`."""

    rows: NDArray[np.int32]
    keys: Keys

    @classmethod
    def of_columns(cls, columns: list[Keys]) -> Tokens:
        """One key a row from each column. Equal keys in different columns stay apart."""
        keys = mix(np.column_stack(columns), np.arange(len(columns), dtype=np.uint64))
        return cls(np.repeat(np.arange(len(keys), dtype=np.int32), len(columns)), keys.ravel())

    def __add__(self, other: Tokens) -> Tokens:
        return Tokens(
            np.concatenate([self.rows, other.rows]), np.concatenate([self.keys, other.keys])
        )

    def where(self, mask: NDArray[np.bool_]) -> Tokens:
        """The tokens at which `mask` is true."""
        return Tokens(self.rows[mask], self.keys[mask])

    def ngrams(self, length: int) -> Tokens:
        """Every run of `length` tokens within a row."""
        count = max(len(self.keys) - length + 1, 0)
        keys = self.keys[:count]
        for step in range(1, length):
            keys = mix(keys, self.keys[step : step + count])
        return Tokens(self.rows[:count], keys).where(self.rows[:count] == self.rows[length - 1 :])

    def pairs(self, reach: int) -> Tokens:
        """Every two tokens of a row at most `reach` apart, in either order."""
        pairs = Tokens(self.rows[:0], self.keys[:0])
        for gap in range(1, reach + 1):
            left, right = self.keys[:-gap], self.keys[gap:]
            keys = mix(np.minimum(left, right), np.maximum(left, right))
            pairs += Tokens(self.rows[gap:], keys).where(self.rows[:-gap] == self.rows[gap:])
        return pairs

    def first(self, count: int) -> Tokens:
        """The first `count` tokens of each row."""
        is_early = np.ones(len(self.rows), dtype=bool)
        is_early[count:] = self.rows[count:] != self.rows[:-count]
        return self.where(is_early)

    def crossed(self, row_keys: Keys) -> Tokens:
        """Each token paired with its row's key, such as a word within a category."""
        return Tokens(self.rows, mix(row_keys[self.rows], self.keys))

    def packed(self) -> Keys:
        """Each token's row and key as one number. For chunks of up to 2**20 rows."""
        return (self.rows.astype(np.uint64) << _KEY_BITS) | self.keys

    def distinct(self) -> Tokens:
        """Each row's keys once, in row order."""
        packed = self.packed()
        packed.sort()
        is_new = np.ones(len(packed), dtype=bool)
        is_new[1:] = packed[1:] != packed[:-1]
        packed = packed[is_new]
        return Tokens((packed >> _KEY_BITS).astype(np.int32), packed & _KEY_MASK)

    def counts(self, row_count: int) -> NDArray[np.intp]:
        """How many tokens each row has."""
        return np.bincount(self.rows, minlength=row_count)


def read_text(texts: Iterable[str], reading: pl.Expr) -> pl.Series:
    """Apply an expression built on `TEXT`, with styled and full-width letters made plain first.

    One query does it all, because each costs about as much to start as a form's text takes.
    """
    cells = texts.to_numpy(object, na_value="") if isinstance(texts, pd.Series) else texts
    plain = [unicodedata.normalize("NFKC", text) for text in cells]
    return pl.Series("text", plain, pl.String).to_frame().select_seq(reading).to_series()


def listed_tokens(lists: pl.Series) -> tuple[NDArray[np.int32], NDArray[np.int32], list[str]]:
    """Flatten lists of strings to rows, codes, and the string that each code stands for."""
    nested = lists.to_arrow()
    encoded = nested.flatten().dictionary_encode()
    rows = pc.list_parent_indices(nested).to_numpy().astype(np.int32)
    words = [w if w.isascii() else fold_accents(w) for w in encoded.dictionary.to_pylist()]
    return rows, encoded.indices.to_numpy(), words


def written_pieces(*texts: str) -> list[list[tuple[str, tuple[str, ...]]]]:
    """Each text in pieces that join up to it again, each with the words that it stands for."""
    cutting = pl.col("text").str.extract_all(_AS_WRITTEN)
    cut = read_text(texts, cutting).to_list()
    distinct = list({piece for pieces in cut for piece in pieces})
    found = read_text(distinct, WHOLE_WORDS).to_list()
    words = {p: tuple(map(fold_accents, its)) for p, its in zip(distinct, found, strict=True)}
    return [[(piece, words[piece]) for piece in pieces] for pieces in cut]


def word_tokens(
    texts: pd.Series, lemma_language: str | None = None, reading: pl.Expr = WORDS
) -> Tokens:
    """The words of each text, in order. With a language: lemmas, less its stop words."""
    if texts.array.isna().all():
        return Tokens(np.empty(0, np.int32), np.empty(0, np.uint64))
    rows, codes, words = listed_tokens(read_text(texts, reading))
    tokens = Tokens(rows, text_keys(lemmatise(words, lemma_language))[codes])
    if lemma_language is None:
        return tokens
    dropped = stop_words(lemma_language)
    return tokens.where(np.array([word not in dropped for word in words], dtype=bool)[codes])


def character_tokens(texts: pd.Series) -> Tokens:
    """The letters and digits of each text, with one space for whatever lies between."""
    spaced = read_text(texts, _CHARACTERS).to_list()
    points = np.frombuffer("".join(spaced).encode("utf-32-le"), dtype=np.uint32)
    rows = np.repeat(np.arange(len(spaced), dtype=np.int32), list(map(len, spaced)))
    return Tokens(rows, points.astype(np.uint64))
