"""Text as the words that people read, and which texts say a phrase."""

import re
import unicodedata
from collections.abc import Collection

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mercari_core.features.lemmas import stop_words
from mercari_core.features.words import (
    APOSTROPHE,
    TEXT,
    UNSPACED_LETTER,
    WHOLE_WORD,
    Words,
    read_text,
    spread,
)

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
# These choose how an emoji is drawn, and keyboards differ in sending them.
EMOJI_STYLE = "[\ufe0e\ufe0f]"
_PAUSES = ",.;:-–—、。"
_IN_QUOTES = re.compile('^["“](.+)["”]$')
_STYLED_LETTER = r"[[\p{Alphabetic}\p{M}\p{N}™]--[[:ascii:]\p{Variation_Selector}]]"


def common_words() -> list[str]:
    """Stop words."""
    return [*stop_words("en"), *stop_words("ru"), "will"]


def unstyled(text: str) -> str:
    """The text without EMOJI_STYLE."""
    return re.sub(EMOJI_STYLE, "", text)


def runs_of(texts: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.int32], pl.Series]:
    """What stands between spaces, less markup: each run's row and code, and the distinct runs.

    Cleaning each distinct run once is several times faster than cleaning each text.
    """
    bare = texts.str.replace_all(_MARKUP, " ").to_arrow(compat_level=pl.CompatLevel.oldest())
    lists: pa.Array = pc.ascii_split_whitespace(bare)
    encoded = lists.flatten().dictionary_encode()
    distinct = pl.Series(encoded.dictionary, dtype=pl.String)
    return pc.list_parent_indices(lists).to_numpy(), encoded.indices.to_numpy(), distinct


def split_words(
    texts: pl.Series, signs: Collection[str] = ()
) -> tuple[NDArray[np.int32], NDArray[np.int32], pl.Series]:
    """The words of these texts in order, with contractions expanded: rows, codes and words.

    Each of `signs` is a word too.
    """
    expanded = pl.col("text").str.to_lowercase().str.replace_all(f"{APOSTROPHE}|‘", "'")
    for contraction, expansion in _CONTRACTIONS.items():
        expanded = expanded.str.replace_all(contraction, expansion)
    cutting = TEXT.str.extract_all("|".join([WHOLE_WORD, *map(pl.escape_regex, signs)]))
    cut = read_text(texts.to_list(), expanded).to_frame().select(cutting).to_series()
    rows, codes, spellings = Words.of_lists(cut)
    # Spellings that differed only in their accents are now one word.
    merged, words = pd.factorize(np.array(spellings, dtype=object))
    return rows, merged[codes].astype(np.int32), pl.Series(words.tolist(), dtype=pl.String)


def _signs(phrase: str) -> set[str]:
    """What a phrase holds besides words: `%`, `$` or an emoji. A pause between words is none."""
    rest = read_text([phrase], TEXT.str.replace_all(WHOLE_WORD, " ")).item()
    has_words = any(map(str.isalnum, unicodedata.normalize("NFKC", phrase)))
    return set("".join(rest.split())) - set("‘" + _PAUSES * has_words)


def _prefilter(sought: list[str], signs: set[str]) -> str:
    """A quick pattern that every text with these words has, so that only those are cleaned."""
    # A common word may be written as a contraction, and other scripts in half-width letters.
    plain_words = [w for w in sought if w.isascii() and w not in signs and w not in common_words()]
    if not plain_words:
        return "" if set(sought) - signs else f"{pl.escape_regex(sought[0])}|[[:^ascii:]]"
    # In ASCII only an apostrophe can hide a word. Accents and styled letters can hide any.
    longest: str = max(plain_words, key=len)
    spelt = f"(?:{APOSTROPHE}|‘)*".join(map(pl.escape_regex, longest))
    return f"(?i:{spelt})|{_STYLED_LETTER}"


def says(texts: pl.Series, phrase: str) -> NDArray[np.bool_]:
    """Which texts have these words and signs in this order.

    Common words count, so "no box" is not "box", and so do signs: "100%" is not "100".
    """
    phrase = _IN_QUOTES.sub(r"\1", unstyled(phrase).strip())
    signs = _signs(phrase)
    _, codes, words = split_words(pl.Series([phrase]), signs)
    sought, found = words.gather(codes).to_list(), np.zeros(len(texts), dtype=bool)
    if not sought:
        return found
    prefilter = _prefilter(sought, signs)
    candidates = np.flatnonzero(texts.str.contains(prefilter).fill_null(False).to_numpy())
    run_rows, run_codes, runs = runs_of(texts.gather(candidates))
    # One word has no neighbours to check, so the other runs need no cleaning.
    cleaned = np.flatnonzero(runs.str.contains(prefilter if len(sought) == 1 else "").to_numpy())
    within, codes, words = split_words(runs.gather(cleaned), signs)
    uses, places = spread(np.bincount(cleaned[within], minlength=len(runs)), run_codes)
    rows, codes = run_rows[uses], codes[places]
    starts = np.arange(len(codes) - len(sought) + 1)
    for step, word in enumerate(sought):
        is_unspaced = pl.Series([word]).str.contains(UNSPACED_LETTER).item()
        is_it = words.str.contains(word, literal=True) if is_unspaced else words == word
        starts = starts[is_it.to_numpy()[codes[starts + step]]]
    found[candidates[rows[starts][rows[starts] == rows[starts + len(sought) - 1]]]] = True
    return found
