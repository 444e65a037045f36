"""Words, and words followed by a number, that the training listings never used."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.plain_words import stem
from mercari_core.features.tokens import Keys, bare_label, in_sorted, text_keys
from mercari_core.features.typos import meant_words
from mercari_core.features.words import NUMBERED_TEXT, WORDS_WITHOUT_SYMBOLS, Reading, Words

# Of a misspelling's titles, the least share that carry the brand, less those that carry another.
CARRIED_SHARE = 0.2
# The unit is matched so that "iphone 16 gb" is not taken for the model "iphone 16".
NUMBER_AND_UNIT = r"[0-9]+(?: ?(?:gb|gig|gigs|g|tb|oz|ml|mm|pcs)\b|[a-z]+|\b)"
_WORD_AND_NUMBER = Reading(NUMBERED_TEXT.str.extract_all(rf"\b[a-z]+ ?{NUMBER_AND_UNIT}"))
_WITHOUT_UNIT = re.compile(r"(.+?) ?([0-9]+)")
# After these, a number is a size or a count and names no product.
_COUNTING = re.compile(r"(?:size|sz|us|uk|eu|of|lot|bundle|set|pack|x|and|with|for|age) ?[0-9]")


def as_model(found: str) -> str | None:
    """A pair such as "iphone7" as "iphone 7"; None if the number has a unit or is a count."""
    parts = _WITHOUT_UNIT.fullmatch(found)
    return f"{parts[1]} {parts[2]}" if parts and not _COUNTING.match(found) else None


def title_terms(titles: pd.Series) -> Words:
    """Every title's words of three letters or more, and then their word-and-number pairs."""
    rows, codes, words = WORDS_WITHOUT_SYMBOLS(titles).rewritten(
        lambda word: word if len(word) >= 3 and word[:3].isalpha() else None
    )
    pairs = _WORD_AND_NUMBER(titles).rewritten(as_model)
    return Words(
        np.append(rows, pairs.rows), np.append(codes, pairs.codes + len(words)), words + pairs.words
    )


@dataclass
class SeenTerms:
    """The keys of every term in the training titles, and of other known words."""

    keys: Keys
    plain_words: bool = False  # Whether a word's singular and plural are one term.
    misspelt_brands: dict[str, str] = field(default_factory=dict)  # "addidas" for "adidas".

    @classmethod
    def collect(cls, found: Words, brands: pd.Series, brand_words: list[str]) -> SeenTerms:
        """Learn from the training listings' `title_terms` and brands."""
        rows, codes, terms = found
        keys = np.unique(text_keys([*map(stem, terms), ""]))
        return cls(keys, True, _misspelt_brands(rows, codes, terms, brands, brand_words))

    def with_words(self, others: list[Keys]) -> SeenTerms:
        """These terms and those."""
        return replace(self, keys=np.unique(np.concatenate([self.keys, *others])))

    def knows(self, terms: list[str]) -> NDArray[np.bool_]:
        """Whether each term was seen."""
        is_known = self._has(terms)
        if self.plain_words:
            is_known[~is_known] = self._has(list(map(stem, compress(terms, ~is_known))))
        return is_known

    def _has(self, terms: list[str]) -> NDArray[np.bool_]:
        return in_sorted(text_keys(terms), self.keys)


def _misspelt_brands(
    rows: NDArray, codes: NDArray, terms: list[str], brands: pd.Series, brand_words: list[str]
) -> dict[str, str]:
    """The words near a brand's whose titles carry that brand, and hardly ever another."""
    stems = set(map(stem, brand_words))
    meant = meant_words({term for term in terms if stem(term) not in stems}, brand_words)
    is_near = np.array([term in meant for term in terms], dtype=bool)[codes]
    written: Counter[str] = Counter()
    carried: Counter[str] = Counter()
    for code, brand in zip(codes[is_near], brands.array.take(rows[is_near]), strict=True):
        word = terms[code]
        written[word] += 1
        if not pd.isna(brand):
            # "Sperry" is a brand's own spelling, and no typo for "Perry".
            label = bare_label(brand)
            carried[word] += 1 if meant[word] in label and word not in label else -1
    return {w: meant[w] for w in sorted(written) if carried[w] >= CARRIED_SHARE * written[w]}
