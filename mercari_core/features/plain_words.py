"""Words read so that a plural, an emoji or punctuation makes no difference."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.tokens import Tokens, text_keys
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS, spread

# Saved models hold keys of these stems, so a change to the rules needs a new format version.
# In shorter words a last "s" is seldom a plural: "3ds", "nes", "gps".
_SHORTEST_PLURAL = 4
_E_BEFORE_S = ("che", "she", "sse", "xe", "oe")
_V_FOR_F = ("arve", "elve", "alve", "olve")


@lru_cache(maxsize=30_000)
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

    @classmethod
    def of(cls, texts: pd.Series) -> PlainWords:
        """Read each text."""
        rows, codes, words = WORDS_WITHOUT_SYMBOLS(texts)
        return cls(rows, codes, list(map(stem, words)), words)

    def tokens(self) -> Tokens:
        """Each text's stems, in order."""
        return Tokens(self.rows, text_keys(self.stems)[self.codes])

    def letter_runs(self, length: int) -> Tokens:
        """Every run of `length` characters in each stem, counting a space at either end."""
        spaced = [f" {each} " for each in self.stems]
        points = np.frombuffer("".join(spaced).encode("utf-32-le"), dtype=np.uint32)
        owners = np.repeat(np.arange(len(spaced), dtype=np.int32), list(map(len, spaced)))
        runs = Tokens(owners, points.astype(np.uint64)).ngrams(length)
        uses, places = spread(runs.counts(len(spaced)), self.codes)
        return Tokens(self.rows[uses], runs.keys[places])


def plain_tokens(texts: pd.Series) -> Tokens:
    """The stems of each text's words and numbers, in order."""
    return PlainWords.of(texts).tokens()
