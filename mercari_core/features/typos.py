"""Words that are a typo away from another."""

from collections.abc import Iterable

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

# Shorter words are too often one letter away from a brand by chance.
MIN_LETTERS = 6
LETTERS_FOR_TWO_TYPOS = 10
_BLOCK_WORDS = 2000


def meant_words(words: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """The nearest known word to each word that is no more than a typo or two from one."""
    long_enough = [word for word in words if len(word) >= MIN_LETTERS and word.isalpha()]
    choices, found = list(known) if long_enough else [], {}
    for start in range(0, len(long_enough) if choices else 0, _BLOCK_WORDS):
        block = long_enough[start : start + _BLOCK_WORDS]
        distances = cdist(block, choices, scorer=OSA.distance, score_cutoff=2, dtype=np.uint8)
        for word, nearest, typos in zip(block, distances.argmin(1), distances.min(1), strict=True):
            if typos <= 1 + (len(word) >= LETTERS_FOR_TWO_TYPOS):
                found[word] = choices[nearest]
    return found
