"""Lines of numbered products, such as iPhones, and which of their numbers past sales had."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mercari_core.features.lemmas import stop_words
from mercari_core.features.words import NUMBERED_TEXT, WORDS_WITHOUT_SYMBOLS, Reading, Words
from mercari_core.pricer.past.seen_terms import NUMBER_AND_UNIT, as_model

# A word names a line if this many titles, and this share of those with it, give it a number.
MIN_NUMBERED, MIN_NUMBERED_SHARE = 10, 0.25
# Among many titles of a line, so rare a number is a typo or a count and no model.
TYPO_SHARE = 0.002
MOST_TITLES = 300_000
# A line is a word, or a word and a letter ("galaxy s").
_MODELS = Reading(NUMBERED_TEXT.str.extract_all(rf"\b[a-z]{{2,}}(?: [a-z])? ?{NUMBER_AND_UNIT}"))


@dataclass(frozen=True)
class ModelLines:
    """How often each line is numbered, and how often with each number."""

    lines: dict[str, int]
    models: dict[str, int]

    @classmethod
    def of(cls, titles: pd.Series) -> ModelLines:
        """Count over the titles of past sales."""
        titles = titles.iloc[:: len(titles) // MOST_TITLES + 1]
        models = _counts(_MODELS(titles).rewritten(as_model))
        words = _counts(WORDS_WITHOUT_SYMBOLS(titles))
        numbered: Counter[str] = Counter()
        for model, count in models.items():
            numbered[_line(model)] += count
        lines = {
            line: count
            for line, count in numbered.items()
            if count >= max(MIN_NUMBERED, MIN_NUMBERED_SHARE * words[line.partition(" ")[0]])
            and line not in stop_words("en")
        }
        return cls(lines, dict(models))

    @staticmethod
    def unseen(titles: pd.Series, sources: Callable[[], list[ModelLines]]) -> dict[int, str]:
        """Each row that names a model of a known line which none of the sources had."""
        rows, codes, terms = _MODELS(titles).rewritten(as_model)
        is_new = np.array([_is_new(term, sources()) for term in terms], dtype=bool)
        found = is_new[codes]
        return {
            row: terms[code] for row, code in zip(rows[found].tolist(), codes[found], strict=True)
        }


def _counts(found: Words) -> Counter[str]:
    _, codes, terms = found
    counts: Counter[str] = Counter()
    for term, count in zip(terms, np.bincount(codes).tolist(), strict=True):
        counts[term] += count
    return counts


def _line(model: str) -> str:
    return model.rpartition(" ")[0]


def _is_new(term: str, sources: list[ModelLines]) -> bool:
    line = _line(term)
    return any(line in each.lines for each in sources) and all(
        each.models.get(term, 0) <= TYPO_SHARE * each.lines.get(line, 0) for each in sources
    )
