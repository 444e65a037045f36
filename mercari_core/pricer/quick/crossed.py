"""The default model's sparse input: each block's vocabulary, weights and scale."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.extras import ExtraFeatures
from mercari_core.listings import Listings
from mercari_core.pricer.products import ColumnBlock
from mercari_core.pricer.quick.blocks import ALL_BLOCKS, LABEL_BLOCKS, Block, Blocks
from mercari_core.pricer.quick.listing_tokens import ListingTokens
from mercari_core.pricer.vocabulary import Vocabulary
from mercari_core.runtime.threads import in_threads

NUMBER_BINS = (4, 12)
NUMBERS_WEIGHT = 0.25
# Under this many rows even a rare pair of words is worth a column.
FEW_ROWS = 20_000
# Over this many, rare features would fill the memory and add little.
MANY_ROWS = 300_000


class NetInput(NamedTuple):
    """Listings as blocks of columns. Copies that differ only in shipping share most of them."""

    shared: list[ColumnBlock]
    origins: NDArray[np.intp]  # Each listing's row in those.
    own: list[ColumnBlock]  # With a row for each listing.

    def within(self, width: int) -> NetInput:
        """The blocks among the first so many columns."""
        shared, own = ([b for b in each if b.first < width] for each in (self.shared, self.own))
        return NetInput(shared, self.origins, own)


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
            typical = vocabulary.matrix(block.tokens(chunks[0]), chunks[0].row_count)[1].mean()
            return vocabulary, float(block.weight / np.sqrt(max(typical, 1)))

        for name, learnt in zip(blocks, in_threads(learn, list(blocks.values())), strict=True):
            if len(learnt[0]):
                self.vocabularies[name], self.scales[name] = learnt

    def is_label(self) -> NDArray[np.bool_]:
        """For each column, whether it is a label or a number rather than free text."""
        kinds = [True, *(name in LABEL_BLOCKS for name in self.vocabularies)]
        return np.repeat(kinds, [len(self.number_names), *map(len, self.vocabularies.values())])

    def transform(self, fields: ListingTokens) -> NetInput:
        """One row for each listing."""
        numbers = sparse.csr_array(self.standard_numbers(fields))
        first = ColumnBlock(0, numbers, np.ones(fields.row_count, np.float32))
        inputs = NetInput([first], fields.origins, [])
        for name, block in self.weighted_blocks(fields):
            (inputs.own if ALL_BLOCKS[name].reads_shipping else inputs.shared).append(block)
        return inputs

    def standard_numbers(self, fields: ListingTokens) -> NDArray[np.float32]:
        """The first columns, one for each of its numbers."""
        if not self.number_names:
            return np.empty((fields.row_count, 0), np.float32)
        standard = (np.arcsinh(fields.numbers) - self.number_means) * self.number_scales
        return np.nan_to_num(standard).clip(-1, 1)

    def weighted_blocks(self, fields: ListingTokens) -> Iterator[tuple[str, ColumnBlock]]:
        """Each block's name, and its columns."""
        first = len(self.number_names)
        for name, vocabulary in self.vocabularies.items():
            block = ALL_BLOCKS[name]
            read = fields.with_copies() if block.reads_shipping else fields
            matrix, norms = vocabulary.matrix(block.tokens(read), read.row_count)
            # Halfway to unit length: a long description says more, but not in proportion.
            factors = self.scales[name] / np.sqrt(np.maximum(norms, 1))
            yield name, ColumnBlock(first, matrix, factors.astype(np.float32))
            first += len(vocabulary)


def _edges(values: pd.Series, count: int) -> list[float]:
    """Bin edges at quantiles. The last is past any number, so that missing has its own bin."""
    quantiles = values.quantile(np.linspace(0, 1, count + 1)[1:]).dropna()
    return [*np.unique(quantiles).tolist(), 1e300]
