"""Whole columns of text as integer keys, for n-grams and crosses."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.lemmas import lemmatise, stop_words
from mercari_core.features.words import CHARACTERS, WORDS, Reading, fold_accents, read_text

Keys = NDArray[np.uint64]

# Saved models hold keys, so a change to how they are made needs a new format version.
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_ODD = np.uint64(0x9E3779B97F4A7C15)
_ROW_BITS = np.uint64(20)
# Keys leave room for a row number beside them, so that one sort orders both.
KEY_BITS = np.uint64(64) - _ROW_BITS
_KEY_MASK = (np.uint64(1) << KEY_BITS) - np.uint64(1)


def mix(first: Keys, second: Keys) -> Keys:
    """One key for an ordered pair of keys."""
    return ((first * _ODD ^ second) * _ODD) >> _ROW_BITS


def text_keys(texts: list[str]) -> Keys:
    """A key for each string that is the same on every machine and library version."""
    sums = np.fromiter(map(zlib.crc32, map(str.encode, texts)), np.uint64, len(texts))
    return mix(sums, np.ones_like(sums))


def in_sorted(keys: Keys, ordered: Keys) -> NDArray[np.bool_]:
    """Whether each key is one of those in `ordered`, which `np.isin` would sort again."""
    if not len(ordered):
        return np.full(len(keys), False)
    return ordered.take(ordered.searchsorted(keys), mode="clip") == keys


def key_index(keys: Keys) -> pd.Index:
    """A hash table of distinct keys, which threads can share."""
    index = pd.Index(keys, copy=False)
    # The first look-up builds the table, which must not happen in two threads at once.
    index.get_indexer(pd.Index(keys[:1]))
    return index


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
        places = np.flatnonzero(mask)  # Twice as fast as indexing both by an irregular mask.
        return Tokens(self.rows.take(places), self.keys.take(places))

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
        return (self.rows.astype(np.uint64) << KEY_BITS) | self.keys

    def distinct(self) -> Tokens:
        """Each row's keys once, in row order."""
        packed = self.packed()
        packed.sort()
        is_new = np.ones(len(packed), dtype=bool)
        is_new[1:] = packed[1:] != packed[:-1]
        packed = packed.compress(is_new)
        return Tokens((packed >> KEY_BITS).astype(np.int32), packed & _KEY_MASK)

    def are_among(self, others: Tokens) -> NDArray[np.bool_]:
        """Whether each token's row has its key in `others` too."""
        return in_sorted(self.packed(), np.sort(others.packed()))

    def counts(self, row_count: int) -> NDArray[np.intp]:
        """How many tokens each row has."""
        return np.bincount(self.rows, minlength=row_count)


def word_tokens(
    texts: pd.Series, lemma_language: str | None = None, reading: Reading = WORDS
) -> Tokens:
    """The words of each text, in order. With a language: lemmas, less its stop words."""
    rows, codes, words = reading(texts)
    tokens = Tokens(rows, text_keys(lemmatise(words, lemma_language))[codes])
    if lemma_language is None:
        return tokens
    dropped = stop_words(lemma_language)
    return tokens.where(np.array([word not in dropped for word in words], dtype=bool)[codes])


def character_tokens(texts: pd.Series) -> Tokens:
    """The letters and digits of each text, with one space for whatever lies between."""
    spaced = read_text(texts, CHARACTERS).to_list()
    points = np.frombuffer("".join(spaced).encode("utf-32-le"), dtype=np.uint32)
    rows = np.repeat(np.arange(len(spaced), dtype=np.int32), list(map(len, spaced)))
    return Tokens(rows, points.astype(np.uint64))
