"""Brands read from titles, for listings that name none."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from mercari_core.features.plain_words import PlainWords, plain_tokens, titles_by_chunk
from mercari_core.features.tokens import Keys, Tokens, key_index, label_keys, word_tokens
from mercari_core.listings import CHUNK_ROWS, Listings
from mercari_core.runtime.threads import in_threads

MAX_WORDS = 4
MIN_TITLES = 3
# "M", "Boots" and "Pink" are brands, but most titles with those words are not of them.
MIN_SHARE = 0.6


def _phrases(words: Tokens) -> list[Tokens]:
    return [words.ngrams(length) for length in range(1, MAX_WORDS + 1)]


@dataclass
class BrandFinder:
    """Knows the brands that training titles usually carry when they contain the name."""

    # Most trusted last, and each with the key of its name as a phrase.
    brands: list[str] = field(default_factory=list)
    keys: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    plain_words: bool = False

    def fit_recover(self, listings: Listings, titles: list[PlainWords] | None = None) -> pd.Series:
        """Keep each brand whose name, in a title, usually means that brand. Then `recover`.

        `titles_by_chunk` may be given if it is at hand.
        """
        titles = titles or titles_by_chunk(listings)
        names = listings.column("brand").value_counts().index.to_series()
        self.plain_words = True
        words = self._words(names)
        lengths = words.counts(len(names))
        whole = [p.where(lengths[p.rows] == n) for n, p in enumerate(_phrases(words), start=1)]
        named = sum(whole[1:], whole[0])
        # Spellings of one name share a key; the commonest comes first and stands for them all.
        order = np.argsort(named.rows)
        keys, first = np.unique(named.keys[order], return_index=True)
        positions = named.rows[order][first]
        names, lengths = names.iloc[positions], lengths[positions]

        index, name_keys = key_index(keys), label_keys(names)

        def find(part: tuple[Listings, PlainWords]) -> tuple[np.ndarray, ...]:
            rows, found = _matches(index, part[1].tokens())
            return rows, found, label_keys(part[0].column("brand"))[rows] == name_keys[found]

        each = list(in_threads(find, list(zip(listings.chunks(), titles, strict=True))))
        _, found, carries = map(np.concatenate, zip(*each, strict=True))
        containing, carrying = (
            np.bincount(a, minlength=len(keys)) for a in (found, found[carries])
        )
        share = carrying / np.maximum(containing, 1)
        ranked = np.lexsort((share, lengths))
        ranked = ranked[((share >= MIN_SHARE) & (carrying >= MIN_TITLES))[ranked]]
        self.brands, self.keys = names.iloc[ranked].tolist(), keys[ranked]
        places = np.full(len(keys), -1)
        places[ranked] = np.arange(len(ranked))
        rows = np.concatenate([part[0] + n * CHUNK_ROWS for n, part in enumerate(each)])
        return self._filled(listings.column("brand"), rows, places[found])

    @cached_property
    def words(self) -> list[str]:
        """The words that make up the trusted brands' names."""
        return sorted(set(re.findall("[a-z]{4,}", " ".join(self.brands).lower().replace("'", ""))))

    def recover(self, listings: Listings) -> pd.Series:
        """The brand column, with gaps filled where the title names a trusted brand."""
        given = listings.column("brand")
        if not given.hasnans:
            return given
        # All of the titles are read, as the next steps can then use the same reading.
        titles = self._words(listings.column("title"))
        return self._filled(
            given, *_matches(self._names, titles.where(given.array.isna()[titles.rows]))
        )

    def _filled(self, given: pd.Series, rows: np.ndarray, named: np.ndarray) -> pd.Series:
        """Fill each gap with the most trusted brand that its row names. Unknown ones are -1."""
        np.maximum.at(best := np.full(len(given), -1), rows, named)
        if best.max(initial=-1) < 0:
            return given
        return given.fillna(pd.Series(self._spellings.take(best, allow_fill=True)))

    @cached_property
    def _names(self) -> pd.Index:
        return key_index(self.keys)

    @cached_property
    def _spellings(self) -> ExtensionArray:
        return pd.array(self.brands, "str")

    def _words(self, texts: pd.Series) -> Tokens:
        return plain_tokens(texts) if self.plain_words else word_tokens(texts)


def _matches(names: pd.Index, titles: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Each row whose title contains one of the names, and that name's position."""
    first, *longer = _phrases(titles)
    phrases = sum(longer, first)
    found = names.get_indexer(pd.Index(phrases.keys))
    return phrases.rows[found >= 0], found[found >= 0]
