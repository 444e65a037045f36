"""Listings as the title index reads them, once for every search that they need."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.features.plain_words import PlainWords, plain_tokens
from mercari_core.features.tokens import Tokens, word_tokens
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS
from mercari_core.listings import Listings

# Phones carry the brand Apple and their cases do not. At full strength, a brand that the title
# does not repeat would make "iPhone 7" less like a phone of that very title than like a case.
BRAND_STRENGTH = 0.5
# A word with its number, such as "ps 4", repeats what the two words say apart.
NUMBERED_STRENGTH = 0.4


class Query(NamedTuple):
    """Each listing's distinct words, and how much each counts in it."""

    words: Tokens
    strengths: NDArray[np.float32]
    row_count: int

    @classmethod
    def of(cls, listings: Listings, plain: PlainWords | None = None) -> Query:
        """The stems of title and brand, and each word that a number follows with that number."""
        plain = plain or PlainWords.of(listings.column("title"))
        title = plain.tokens()
        is_number = np.strings.isdigit(plain.initials)[plain.codes]
        is_numbered = (is_number[1:] & ~is_number[:-1])[title.rows[1:] == title.rows[:-1]]
        parts = [title, plain_tokens(listings.column("brand")), title.ngrams(2).where(is_numbered)]
        strengths = np.repeat([1, BRAND_STRENGTH, NUMBERED_STRENGTH], [len(p.keys) for p in parts])
        words = parts[0] + parts[1] + parts[2]
        firsts = np.unique(words.packed(), return_index=True)[1]
        kept = Tokens(words.rows[firsts], words.keys[firsts])
        return cls(kept, strengths[firsts].astype(np.float32), len(listings))

    @classmethod
    def as_written(cls, listings: Listings) -> Query:
        """The words of title and brand, as models of format 1 know them."""
        title, brand = (
            word_tokens(listings.column(role), None, WORDS_WITHOUT_SYMBOLS)
            for role in ("title", "brand")
        )
        words = (title + brand).distinct()
        count = len(words.keys)
        return cls(words, np.ones(count, np.float32), len(listings))

    def take(self, rows: NDArray[np.intp]) -> Query:
        """The listings at these positions."""
        numbers = np.full(self.row_count, -1, dtype=np.int32)
        numbers[rows] = np.arange(len(rows))
        words = Tokens(numbers[self.words.rows], self.words.keys)
        kept = words.rows >= 0
        return Query(words.where(kept), self.strengths[kept], len(rows))
