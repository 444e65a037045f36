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
from mercari_core.features.words import APOSTROPHE, UNSPACED_LETTER, WHOLE_WORDS, Words, read_text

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
}
# In Japanese, kanji and katakana carry the names of things, and hiragana the grammar between them.
_NO_MEANING = r"^(?:.|[\p{N}\p{M}.]+|\p{Hiragana}+)$"


def _joined_text(view: View, names: Sequence[str]) -> pl.Series:
    joined = pl.concat_str([view.text(name) for name in names], separator=" ", ignore_nulls=True)
    return pl.select(joined).to_series().str.replace_all(_MARKUP, " ")


def _split_words(texts: pl.Series) -> tuple[NDArray[np.int32], NDArray[np.int32], pl.Series]:
    """The words of these texts in order, with contractions expanded: rows, codes and words."""
    expanded = pl.col("text").str.to_lowercase().str.replace_all(f"{APOSTROPHE}|‘", "'")
    for contraction, expansion in _CONTRACTIONS.items():
        expanded = expanded.str.replace_all(contraction, expansion)
    rows, codes, spellings = Words.of_lists(read_text(read_text(texts, expanded), WHOLE_WORDS))
    # Spellings that differed only in their accents are now one word.
    merged, words = pd.factorize(np.array(spellings, dtype=object))
    return rows, merged[codes].astype(np.int32), pl.Series(words.tolist(), dtype=pl.String)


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
        rows, codes, words = _split_words(runs)
        spelling = sparse.csr_array(
            (np.ones(len(rows), np.float32), (rows, codes)), shape=(len(runs), len(words))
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
    _, codes, distinct = _split_words(pl.Series([phrase]))
    sought = distinct.gather(codes)
    found = np.zeros(len(view), dtype=bool)
    if sought.is_empty() or not view.text_columns():
        return found
    candidates = _may_hold(view, sought.to_list())
    texts = _joined_text(view.where(candidates), view.text_columns())
    rows, codes, words = _split_words(texts)
    said = pl.DataFrame({"row": rows, "word": words.gather(codes)})
    spaced = said.group_by("row").agg(word=" " + pl.col("word").str.join(" ") + " ")
    wanted = " ".join(sought)
    if not sought.str.contains(UNSPACED_LETTER).any():
        wanted = f" {wanted} "
    saying = spaced.filter(pl.col("word").str.contains(wanted, literal=True))
    found[np.flatnonzero(candidates)[saying["row"].to_numpy()]] = True
    return found


def _may_hold(view: View, words: list[str]) -> NDArray[np.bool_]:
    """A quick test that passes every row with these words, so that only those are cleaned."""
    # A stop word may be written as a contraction, and other scripts in half-width letters.
    telling = [word for word in words if word.isascii() and word not in _stop_words()]
    if not telling:
        return np.ones(len(view), dtype=bool)
    # In ASCII only an apostrophe can hide a word. Accents and styled letters can hide any.
    longest = max(telling, key=len)
    spelt = f"{APOSTROPHE}*".join(map(pl.escape_regex, longest))
    pattern = f"(?i:{spelt})|[[:^ascii:]]"
    found = [view.text(name).str.contains(pattern) for name in view.text_columns()]
    return np.any([matches.fill_null(False).to_numpy() for matches in found], axis=0)
