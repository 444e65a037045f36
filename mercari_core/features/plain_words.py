"""Words read so that a plural, an emoji or punctuation makes no difference."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.tokens import Keys, Tokens, text_keys
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS, remembered, spread
from mercari_core.listings import Listings
from mercari_core.runtime.threads import in_threads

# Saved models hold keys of these stems, so a change to the rules needs a new format version.
# In shorter words a last "s" is seldom a plural: "3ds", "nes", "gps".
_SHORTEST_PLURAL = 4
_E_BEFORE_S = ("che", "she", "sse", "xe", "oe")
_V_FOR_F = ("arve", "elve", "alve", "olve")


def stem(word: str) -> str:
    """One spelling, not always a word, for an English noun's singular and plural."""
    if len(word) < _SHORTEST_PLURAL or word[-1] not in "se":
        return word
    if word[-1] == "s" and word[-2] != "s":
        word = word[:-1]
    if len(word) < _SHORTEST_PLURAL or word[-1] != "e":
        return word
    if word.endswith("ie"):
        return word[:-2] + "y"
    if word.endswith(_V_FOR_F):
        return word[:-2] + "f"
    if word.endswith("knive"):
        return word[:-2] + "fe"
    return word[:-1] if word.endswith(_E_BEFORE_S) else word


class PlainWords(NamedTuple):
    """The stems of many texts, flattened: `stems[codes[i]]` belongs to row `rows[i]`."""

    rows: NDArray[np.int32]
    codes: NDArray[np.int32]
    stems: list[str]
    words: list[str]  # What each stem was made from.
    keys: Keys  # Of the stems.
    initials: NDArray[np.str_]  # Their first characters.

    @classmethod
    def of(cls, texts: pd.Series) -> PlainWords:
        """Read each text."""
        return remembered(_read, texts)

    def tokens(self) -> Tokens:
        """Each text's stems, in order."""
        return Tokens(self.rows, self.keys[self.codes])

    def letter_runs(self, length: int) -> Tokens:
        """Every run of `length` characters in each stem, counting a space at either end."""
        spaced = f" {'  '.join(self.stems)} " if self.stems else ""
        points = np.frombuffer(spaced.encode("utf-32-le"), dtype=np.uint32)
        owners = (np.cumsum(points == ord(" "), dtype=np.int32) - 1) // 2
        runs = Tokens(owners, points.astype(np.uint64)).ngrams(length)
        uses, places = spread(runs.counts(len(self.stems)), self.codes)
        return Tokens(self.rows[uses], runs.keys[places])


def _read(texts: pd.Series) -> PlainWords:
    rows, codes, words = WORDS_WITHOUT_SYMBOLS(texts)
    stems = list(map(stem, words))
    return PlainWords(rows, codes, stems, words, text_keys(stems), np.array(stems, "U1"))


def titles_by_chunk(listings: Listings) -> list[PlainWords]:
    """The titles of each of the listings' chunks, for all that is to be learnt from them."""
    return list(in_threads(lambda chunk: PlainWords.of(chunk.column("title")), listings.chunks()))


def plain_tokens(texts: pd.Series) -> Tokens:
    """The stems of each text's words and numbers, in order."""
    return PlainWords.of(texts).tokens()
