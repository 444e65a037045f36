"""Words, and words followed by a number, that the training listings never used."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from mercari_core.features.tokens import TEXT, WORDS, Keys, listed_tokens, read_text, text_keys
from mercari_core.listings import Listings

# The unit is matched so that "iphone 16 gb" is not taken for the model "iphone 16".
_WORD_AND_NUMBER = r"\b[a-z]+ ?[0-9]+(?: ?(?:gb|gig|gigs|g|tb|oz|ml|mm|pcs)\b|[a-z]+|\b)"
_WITHOUT_UNIT = r"^[a-z]+ ?[0-9]+$"
# After these, a number is a size or a count and names no product.
_COUNTING = r"^(?:size|sz|us|uk|eu|of|lot|bundle|set|pack|x|and|with|for|age) ?[0-9]"
_TERM = pl.element()
_TERMS = WORDS.list.filter(_TERM.str.contains(r"^\p{L}{3}")).list.concat(
    TEXT.str.extract_all(_WORD_AND_NUMBER)
    .list.filter(_TERM.str.contains(_WITHOUT_UNIT) & ~_TERM.str.contains(_COUNTING))
    .list.eval(_TERM.str.replace(r" ?([0-9]+)", " $1"))
)


def title_terms(titles: pd.Series) -> tuple[NDArray[np.int32], NDArray[np.int32], list[str]]:
    """Words of three letters or more and word-and-number pairs, as `listed_tokens` gives them."""
    return listed_tokens(read_text(titles, _TERMS))


@dataclass
class SeenTerms:
    """The keys of every term in the training titles, and of other known words."""

    keys: Keys

    @classmethod
    def collect(cls, listings: Listings, other_words: list[Keys]) -> SeenTerms:
        """Learn from training titles."""
        terms = title_terms(listings.column("title"))[2]
        return cls(np.unique(np.concatenate([text_keys(terms), *other_words, text_keys([""])])))

    def knows(self, terms: list[str]) -> NDArray[np.bool_]:
        """Whether each term was seen."""
        keys = text_keys(terms)
        return self.keys[np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)] == keys
