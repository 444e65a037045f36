"""The families of features: words and labels, alone and crossed with one another."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mercari_core.features.tokens import (
    Keys,
    Tokens,
    mix,
)
from mercari_core.pricer.quick.listing_tokens import ListingTokens


def _labels(f: ListingTokens) -> Tokens:
    pairs = [(f.brand, f.category), (f.brand, f.sub), (f.brand, f.shipping)]
    pairs += [(f.category, f.shipping), (f.sub, f.shipping)]
    crosses = [mix(*pair) for pair in pairs]
    return Tokens.of_columns([f.brand, f.top, f.sub, f.category, f.shipping, *crosses])


def _categories(f: ListingTokens) -> Tokens:
    crosses = [mix(f.category, f.shipping), mix(f.sub, f.shipping)]
    return Tokens.of_columns([f.top, f.sub, f.category, *crosses])


def _lengths(f: ListingTokens) -> Tokens:
    steps = np.round(2 * np.log1p(f.description_length))
    return Tokens.of_columns([steps.astype(np.uint64), f.title_length.astype(np.uint64)])


def _extra_labels(f: ListingTokens, within: Keys | None = None) -> Tokens:
    if not f.extra_labels:
        return f.extra_words
    labels = Tokens.of_columns(f.extra_labels)
    return labels if within is None else labels.crossed(within)


class Block(NamedTuple):
    """One family of features, its weight against the others, and the uses that a key needs."""

    tokens: Callable[[ListingTokens], Tokens]
    weight: float
    min_count: int = 2
    reads_shipping: bool = False


Blocks = dict[str, Block]

# Condition is absent on purpose: the network applies it last, as steps that only go down.
BLOCKS = {
    "title words": Block(lambda f: (f.title + f.brand_words).distinct(), 0.6),
    "title bigrams": Block(lambda f: f.title.ngrams(2), 0.25, 4),
    "title pairs": Block(lambda f: f.title.pairs(4).distinct(), 0.35, 4),
    "title characters": Block(lambda f: f.letter_runs, 0.5, 6),
    "words": Block(lambda f: f.words, 0.8),
    "bigrams": Block(
        lambda f: (f.running_title.ngrams(2) + f.description.ngrams(2)).distinct(), 0.8, 6
    ),
    "opening words": Block(lambda f: f.description.first(12).distinct(), 0.3),
    "category words": Block(lambda f: f.category_words, 0.35),
    "labels": Block(_labels, 0.6, reads_shipping=True),
    "lengths": Block(_lengths, 0.2),
    "category × title": Block(lambda f: f.title_words.crossed(f.category), 0.5, 4),
    "brand × title": Block(lambda f: f.title_words.crossed(f.brand), 0.5, 4),
    "shipping × title": Block(
        lambda f: f.title_words.crossed(f.shipping), 0.3, 4, reads_shipping=True
    ),
    "top category × words": Block(lambda f: f.content_words.crossed(f.top), 0.4, 6),
    "subcategory × words": Block(lambda f: f.content_words.crossed(f.sub), 0.6, 6),
    "brand × words": Block(lambda f: f.content_words.crossed(f.brand), 0.4, 6),
    "extras": Block(_extra_labels, 0.8),
    "extras' words": Block(lambda f: f.extra_words.distinct(), 0.5),
    "category × extras": Block(lambda f: _extra_labels(f, f.top), 0.5),
}

TITLE_BLOCKS = {
    "only title words": Block(lambda f: f.title_words, 1.1),
    "only title bigrams": Block(lambda f: f.title.ngrams(2), 0.5),
    "only title pairs": Block(lambda f: f.title.pairs(4).distinct(), 0.7),
    "only title characters": Block(lambda f: f.letter_runs, 0.9, 6),
    "only shipping × title": Block(
        lambda f: f.title_words.crossed(f.shipping), 0.5, reads_shipping=True
    ),
    "only shipping and length": Block(
        lambda f: Tokens.of_columns([f.shipping, f.title_length.astype(np.uint64)]),
        0.4,
        reads_shipping=True,
    ),
}
# No brand: a seller who types only a title has not said that the item lacks one.
TITLE_AND_CATEGORY_BLOCKS = TITLE_BLOCKS | {
    "only category words": Block(lambda f: f.category_words, 0.45),
    "only categories": Block(_categories, 0.8, reads_shipping=True),
    "only category × title": Block(lambda f: f.title_words.crossed(f.category), 0.65),
    "only subcategory × title": Block(lambda f: f.title_words.crossed(f.sub), 0.6),
}
# Where there are networks on titles, the main ones gain nothing from these.
BLOCKS_BESIDE_TITLE_NETS = {
    name: block for name, block in BLOCKS.items() if name not in ("title pairs", "shipping × title")
}
ALL_BLOCKS = BLOCKS | TITLE_AND_CATEGORY_BLOCKS

LABEL_BLOCKS = ("category words", "labels", "extras", "extras' words", "category × extras")
