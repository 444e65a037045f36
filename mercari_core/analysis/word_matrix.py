"""Which listings use which meaningful words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.analysis.phrases import common_words, runs_of, split_words
from mercari_core.analysis.view import View

# In Japanese, kanji and katakana carry the names of things, and hiragana the grammar between them.
_NO_MEANING = r"^(?:.|[\p{N}\p{M}.]+|\p{Hiragana}+)$"


def _incidence(rows: NDArray, columns: NDArray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


@dataclass(frozen=True)
class WordMatrix:
    """Which listings use which words: 1 where row `i` uses `words[j]`."""

    uses: sparse.csr_array
    words: NDArray[np.object_]

    @classmethod
    def of(cls, view: View, names: Sequence[str]) -> "WordMatrix":
        """The words of these text columns, less common words, bare numbers and signs."""
        joined = pl.concat_str(map(view.text, names), separator=" ", ignore_nulls=True)
        rows, run_codes, runs = runs_of(pl.select(joined).to_series())
        within, codes, words = split_words(runs)
        spelling = _incidence(within, codes, (len(runs), len(words)))
        kept = ~(words.is_in(common_words()) | words.str.contains(_NO_MEANING))
        uses = _incidence(rows, run_codes, (len(view), len(runs))) @ spelling[:, kept.to_numpy()]
        return cls(uses.sign(), words.filter(kept).to_numpy())

    def counts(self, rows: NDArray[np.bool_] | slice = slice(None)) -> pd.Series:
        """How many of these rows use each word that any of them uses, commonest first."""
        counts = pd.Series(self.uses[rows].sum(axis=0).astype(int), index=self.words)
        return counts[counts > 0].sort_values(ascending=False, kind="stable")
