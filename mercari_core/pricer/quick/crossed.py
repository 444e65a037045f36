"""The default model's sparse input: words and labels, alone and crossed with one another."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.extras import ExtraFeatures
from mercari_core.features.lemmas import stop_words
from mercari_core.features.plain_words import PlainWords, plain_tokens
from mercari_core.features.tokens import (
    Keys,
    Tokens,
    character_tokens,
    label_keys,
    mix,
    text_keys,
    word_tokens,
)
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS
from mercari_core.listings import Listings
from mercari_core.pricer.vocabulary import Vocabulary, scale_rows, squared_norms
from mercari_core.runtime.threads import in_threads

RUN_LENGTH = 4
NUMBER_BINS = (4, 12)
NUMBERS_WEIGHT = 0.25
# Under this many rows even a rare pair of words is worth a column.
FEW_ROWS = 20_000
# Over this many, rare features would fill the memory and add little.
MANY_ROWS = 300_000
_STOP_WORDS = Vocabulary.count([word_tokens(pd.Series([" ".join(stop_words("en"))]))], 1, 1)


class ListingTokens:
    """One chunk of listings as tokens and keys."""

    def __init__(self, listings: Listings, features: CrossedFeatures) -> None:
        language, category = features.lemma_language, listings.column("category")
        self.row_count = len(listings)
        titles, brand = listings.column("title"), listings.column("brand")
        if features.plain_words:
            plain = PlainWords.of(titles)
            self.title = (
                word_tokens(titles, language, WORDS_WITHOUT_SYMBOLS) if language else plain.tokens()
            )
            self.letter_runs = plain.letter_runs(RUN_LENGTH).distinct()
            self.brand_words = plain_tokens(brand)
        else:
            self.title, self.brand_words = word_tokens(titles, language), word_tokens(brand)
            self.letter_runs = character_tokens(titles).ngrams(RUN_LENGTH).distinct()
        self.description = word_tokens(listings.column("description"), language)
        self.title_words = self.title.distinct()
        # Beside a description, which keeps its plurals, a title's words must match that one's.
        self.running_title = self.title
        if features.plain_words and not language:
            is_described = self.description.counts(self.row_count)[plain.rows] > 0
            keys = np.where(is_described, text_keys(plain.words)[plain.codes], self.title.keys)
            self.running_title = Tokens(plain.rows, keys)
        words = self.running_title + self.description
        for name in features.text_extras:
            words += word_tokens(listings.column(name).astype("str"), language)
        self.words = words.distinct()
        self.is_content_word = _STOP_WORDS.columns(self.words.keys) < 0
        self.category_words = word_tokens(category).distinct()
        self.brand = label_keys(listings.column("brand"))
        self.top, self.sub, self.category = (label_keys(category, depth) for depth in (1, 2, None))
        self.shipping = label_keys(listings.column("shipping"))
        self.title_length = self.title.counts(self.row_count)
        self.description_length = self.description.counts(self.row_count)

        extras = features.extras.columns(listings)
        numbers = np.array([extras[name] for name in features.number_names], np.float32)
        self.numbers = numbers.reshape(len(numbers), self.row_count).T
        labels = [pd.Series(extras[name]) for name in features.extras.categories]
        self.extra_labels = list(map(label_keys, labels))
        self.extra_labels += [
            np.searchsorted(edges, extras[name], "right").astype(np.uint64)
            for name, edges in features.number_bins
        ]
        self.extra_words = Tokens.of_columns([self.top]).where(np.zeros(self.row_count, bool))
        for column in labels:
            self.extra_words += word_tokens(column)

    def adds_brand(self) -> NDArray[np.bool_]:
        """Whether each listing has a brand of which no word is in its title."""
        is_in_title = self.brand_words.are_among(self.title_words)
        has_brand = self.brand_words.counts(self.row_count) > 0
        return has_brand & (self.brand_words.where(is_in_title).counts(self.row_count) == 0)

    @property
    def content_words(self) -> Tokens:
        """The words worth crossing: "the" and "with" mean the same in every category."""
        return self.words.where(self.is_content_word)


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
    "labels": Block(_labels, 0.6),
    "lengths": Block(_lengths, 0.2),
    "category × title": Block(lambda f: f.title_words.crossed(f.category), 0.5, 4),
    "brand × title": Block(lambda f: f.title_words.crossed(f.brand), 0.5, 4),
    "shipping × title": Block(lambda f: f.title_words.crossed(f.shipping), 0.3, 4),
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
    "only shipping × title": Block(lambda f: f.title_words.crossed(f.shipping), 0.5),
    "only shipping and length": Block(
        lambda f: Tokens.of_columns([f.shipping, f.title_length.astype(np.uint64)]), 0.4
    ),
}
# No brand: a seller who types only a title has not said that the item lacks one.
TITLE_AND_CATEGORY_BLOCKS = TITLE_BLOCKS | {
    "only category words": Block(lambda f: f.category_words, 0.45),
    "only categories": Block(_categories, 0.8),
    "only category × title": Block(lambda f: f.title_words.crossed(f.category), 0.65),
    "only subcategory × title": Block(lambda f: f.title_words.crossed(f.sub), 0.6),
}
# Where there are networks on titles, the main ones gain nothing from these.
BLOCKS_BESIDE_TITLE_NETS = {
    name: block
    for name, block in BLOCKS.items()
    if name not in ("title bigrams", "title pairs", "shipping × title")
}
_ALL_BLOCKS = BLOCKS | TITLE_AND_CATEGORY_BLOCKS

LABEL_BLOCKS = ("category words", "labels", "extras", "extras' words", "category × extras")


def _min_count(block: Block, row_count: int) -> int:
    return 2 if row_count <= FEW_ROWS else block.min_count + 2 * (row_count >= MANY_ROWS)


@dataclass
class CrossedFeatures:
    """Each block's vocabulary and scale, and how extra numbers are binned and standardised."""

    extras: ExtraFeatures
    text_extras: list[str]
    lemma_language: str | None
    number_names: list[str]
    number_means: NDArray[np.float32]
    number_scales: NDArray[np.float32]
    number_bins: list[tuple[str, list[float]]]
    vocabularies: dict[str, Vocabulary]
    scales: dict[str, float]
    plain_words: bool = False

    @classmethod
    def for_columns_of(cls, listings: Listings) -> CrossedFeatures:
        """Fit what `ListingTokens` needs. `learn_vocabularies` does the rest."""
        extras = ExtraFeatures().fit(listings)
        numbers = extras.transform(listings).drop(columns=extras.categories)
        measured = numbers.columns.isin(listings.extras_of("photo"))
        binned = numbers.columns[~measured].drop("category_frequency", errors="ignore")
        bins = [(name, _edges(numbers[name], count)) for name in binned for count in NUMBER_BINS]
        # A photo's many measures together weigh as much as a few other numbers.
        weights = np.where(measured, 1 / np.sqrt(max(measured.sum() / 4, 1)), 1) * NUMBERS_WEIGHT
        squashed = pd.DataFrame(np.arcsinh(numbers.to_numpy(np.float64)))
        spread = squashed.std().fillna(0).to_numpy()
        return cls(
            extras,
            listings.extras_of("text"),
            listings.lemma_language,
            list(numbers.columns),
            squashed.mean().fillna(0).to_numpy(np.float32),
            np.divide(weights, spread, out=np.zeros(len(spread)), where=spread > 1e-9).astype("f4"),
            bins,
            {},
            {},
            plain_words=True,
        )

    def without_numbers(self) -> CrossedFeatures:
        """A blank copy that can learn other blocks of the same `ListingTokens`."""
        return replace(self, number_names=[], vocabularies={}, scales={})

    def only(self, blocks: Blocks) -> CrossedFeatures:
        """A copy with just these of the blocks that it has learnt."""
        kept = {name: each for name, each in self.vocabularies.items() if name in blocks}
        return replace(self, vocabularies=kept, scales={name: self.scales[name] for name in kept})

    @property
    def width(self) -> int:
        """How many columns it gives."""
        return len(self.number_names) + sum(map(len, self.vocabularies.values()))

    def learn_vocabularies(self, chunks: list[ListingTokens], blocks: Blocks) -> None:
        """Learn each block's keys, and the scale that gives a typical row the block's weight."""
        row_count = sum(chunk.row_count for chunk in chunks)

        def learn(block: Block) -> tuple[Vocabulary, float]:
            tokens = map(block.tokens, chunks)
            vocabulary = Vocabulary.count(tokens, row_count, _min_count(block, row_count))
            first = vocabulary.matrix(block.tokens(chunks[0]), chunks[0].row_count)
            typical = np.sqrt(squared_norms(first)).mean()
            return vocabulary, float(block.weight / np.sqrt(max(typical, 1)))

        for name, learnt in zip(blocks, in_threads(learn, list(blocks.values())), strict=True):
            if len(learnt[0]):
                self.vocabularies[name], self.scales[name] = learnt

    def is_label(self) -> NDArray[np.bool_]:
        """For each column, whether it is a label or a number rather than free text."""
        kinds = [True, *(name in LABEL_BLOCKS for name in self.vocabularies)]
        return np.repeat(kinds, [len(self.number_names), *map(len, self.vocabularies.values())])

    def transform(self, fields: ListingTokens) -> sparse.csr_array:
        """One row for each listing."""
        blocks = [scale_rows(*each) for each in self.weighted_blocks(fields)]
        numbers = [sparse.csr_array(self.standard_numbers(fields))] if self.number_names else []
        return sparse.hstack(numbers + blocks, format="csr", dtype=np.float32)

    def standard_numbers(self, fields: ListingTokens) -> NDArray[np.float32]:
        """The first columns, one for each of its numbers."""
        if not self.number_names:
            return np.empty((fields.row_count, 0), np.float32)
        standard = (np.arcsinh(fields.numbers) - self.number_means) * self.number_scales
        return np.nan_to_num(standard).clip(-1, 1)

    def weighted_blocks(self, fields: ListingTokens) -> Iterator[tuple[sparse.csr_array, NDArray]]:
        """Each block's weights of keys, and the factor by which each row's are to be scaled."""
        for name, vocabulary in self.vocabularies.items():
            block = vocabulary.matrix(_ALL_BLOCKS[name].tokens(fields), fields.row_count)
            # Halfway to unit length: a long description says more, but not in proportion.
            yield block, self.scales[name] / np.maximum(squared_norms(block), 1) ** 0.25


def _edges(values: pd.Series, count: int) -> list[float]:
    """Bin edges at quantiles. The last is past any number, so that missing has its own bin."""
    quantiles = values.quantile(np.linspace(0, 1, count + 1)[1:]).dropna()
    return [*np.unique(quantiles).tolist(), 1e300]
