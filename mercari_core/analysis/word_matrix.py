"""Listing text as readable words: contractions expanded, and markup and stop words dropped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.analysis.view import View
from mercari_core.features.lemmas import stop_words

# `[rm]` stands where Mercari removed a price.
_MARKUP = r"(?i)</?[a-z][^<>]{0,200}>|&#?\w{1,8};|\[rm\]|https?://\S+"
_CONTRACTIONS = {
    r"\bwon'?t\b": "will not",
    r"\b(?:can'?t|cannot)\b": "can not",
    r"\b(do|does|did|is|are|was|were|has|have|had|would|could|should)n'?t\b": "$1 not",
    r"\bi'?m\b": "i am",
    r"\b(it|that|there|here|he|she|what)'s\b": "$1 is",
    r"'re\b": " are",
    r"'ve\b": " have",
    r"'ll\b": " will",
    r"'d\b": " would",
    "'": "",
}
# Japanese has no spaces, but its script changes where a word does: kanji and katakana carry the
# names of things, and hiragana mostly the grammar between them.
_JAPANESE = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
JAPANESE_LETTER = f"[{_JAPANESE}]"
_WORD = (
    r"\p{Han}+|[\p{Katakana}ー]+|\p{Hiragana}+"
    rf"|[\p{{L}}\p{{N}}--{JAPANESE_LETTER}][\p{{L}}\p{{N}}\p{{M}}--{JAPANESE_LETTER}"
    r"--\p{Variation_Selector}]*"
)
_NO_MEANING = r"^(?:.|[\p{N}\p{M}]+|\p{Hiragana}+)$"


def _joined_text(view: View, names: Sequence[str]) -> pl.Series:
    joined = pl.concat_str([view.text(name) for name in names], separator=" ", ignore_nulls=True)
    return pl.select(joined).to_series().str.replace_all(_MARKUP, " ")


def split_words(texts: pl.Series) -> pl.Series:
    """Each text as a list of lower-case words, with contractions expanded."""
    texts = texts.str.normalize("NFKC").str.to_lowercase().str.replace_all("[’‘`]", "'")
    for contraction, expansion in _CONTRACTIONS.items():
        texts = texts.str.replace_all(contraction, expansion)
    return texts.str.extract_all(_WORD)


def _stop_words() -> list[str]:
    return [*stop_words("en"), *stop_words("ru"), "will"]


def _incidence(lists: pa.Array) -> tuple[sparse.csr_array, pl.Series]:
    """Lists of strings as a matrix of lists by distinct strings, and those strings."""
    encoded = lists.flatten().dictionary_encode()
    positions = pc.list_parent_indices(lists).to_numpy(), encoded.indices.to_numpy()
    shape = len(lists), len(encoded.dictionary)
    matrix = sparse.csr_array((np.ones(len(encoded), np.float32), positions), shape=shape)
    return matrix, pl.Series(encoded.dictionary, dtype=pl.String)


@dataclass(frozen=True)
class WordMatrix:
    """Which listings use which words: 1 where row `i` uses `words[j]`."""

    uses: sparse.csr_array
    words: NDArray[np.object_]

    @classmethod
    def of(cls, view: View, names: Sequence[str]) -> "WordMatrix":
        """The meaningful words of these text columns."""
        # Cleaning each distinct run between spaces once is several times faster than each text.
        texts = _joined_text(view, names).to_arrow(compat_level=pl.CompatLevel.oldest())
        run_counts, runs = _incidence(pc.ascii_split_whitespace(texts))
        spelling, words = _incidence(
            split_words(runs).to_arrow(compat_level=pl.CompatLevel.oldest())
        )
        kept = ~(words.is_in(_stop_words()) | words.str.contains(_NO_MEANING))
        uses = (run_counts @ spelling[:, kept.to_numpy()]).sign()
        return cls(uses, words.filter(kept).to_numpy())

    def counts(self, rows: NDArray[np.bool_] | slice = slice(None)) -> pd.Series:
        """How many of these rows use each word that any of them uses, commonest first."""
        counts = pd.Series(self.uses[rows].sum(axis=0).astype(int), index=self.words)
        return counts[counts > 0].sort_values(ascending=False, kind="stable")


def uses_phrase(view: View, phrase: str) -> NDArray[np.bool_]:
    """Which rows say these words in this order. Stop words count: "no box" is not "box"."""
    words = split_words(pl.Series([phrase]))[0].to_list()
    found = np.zeros(len(view), dtype=bool)
    if not words:
        return found
    # Only rows that hold the phrase's longest word are worth cleaning. That shortcut would miss
    # a contracted stop word, and the half-width letters of Japanese.
    telling = [word for word in words if word.isascii() and word not in _stop_words()]
    names = view.text_columns()
    candidates = ~found
    if telling:
        # "levis" is written "Levi's".
        candidates = view.holds(max(telling, key=len).removesuffix("s"), names)
    texts = _joined_text(view.where(candidates), names)
    spaced = " " + split_words(texts).list.join(" ") + " "
    sought = " ".join(words)
    if not pl.Series([sought]).str.contains(JAPANESE_LETTER)[0]:
        sought = f" {sought} "
    found[candidates] = spaced.str.contains(sought, literal=True).to_numpy()
    return found
