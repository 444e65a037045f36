"""The features of the seller's regression. A column's scale is its prior standard deviation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from mercari_core.features.forms import ITEM, forms_and_counts
from mercari_core.features.tokens import Tokens, character_tokens, label_keys, word_tokens
from mercari_core.listings import BUNDLE, OFFER, SITE, Listings
from mercari_core.pricer.engine import MarketAnswer, Numbers
from mercari_core.pricer.products import ColumnBlock, joined
from mercari_core.pricer.vocabulary import Vocabulary

# Relative to one sale's noise. Tuned on the earlier sales of ten sellers and sites.
BLOCK_SCALES = {
    "words": 0.7,
    "characters": 1.0,
    "pairs": 0.8,
    "description": 0.4,
    "labels": 0.35,
    "form": 1.5,  # Large, so that a lid's low price is attributed to its form and not to its words.
}
NUMBER_SCALE, SITE_SCALE, FLAG_SCALES = 0.3, 0.5, {BUNDLE: 1.5, OFFER: 0.5}


@dataclass
class LayerInputs:
    """The vocabularies of a seller's sales, and the means that centre the other features."""

    vocabularies: dict[str, Vocabulary]
    labels: list[str]
    texts: list[str]
    sites: dict[str, float]  # Each one's share of the sales.
    flags: dict[str, float]  # Likewise.
    numbers: dict[str, list[float]]  # Each one's mean and scale factor.

    @classmethod
    def of(cls, sales: Listings, market: MarketAnswer) -> LayerInputs:
        """Learn from a seller's sales."""
        extras = sales.without(SITE, BUNDLE, OFFER)
        measured = extras.extras_of("number", "flag", "photo")
        numbers = {}
        for name in filter(sales.has, measured):
            values = np.arcsinh(sales.column(name).astype(float))
            if values.std() > 0:
                numbers[name] = [values.mean(), NUMBER_SCALE / values.std() / len(measured) ** 0.25]
        inputs = cls(
            {},
            [
                name
                for name in ("brand", "category", *extras.extras_of("category"))
                if sales.has(name)
            ],
            [name for name in ("description", *extras.extras_of("text")) if sales.has(name)],
            sales.column(SITE).value_counts(normalize=True).sort_index().to_dict(),
            {n: sales.column(n).mean() for n in FLAG_SCALES if sales.has(n)},
            numbers,
        )
        for name, tokens in inputs._tokens(sales, market).items():
            inputs.vocabularies[name] = Vocabulary.count([tokens], len(sales), 1)
        return inputs

    def of_item(self, listings: Listings, market: MarketAnswer) -> sparse.csr_array:
        """TF-IDF of words and labels. Unseen terms count towards each row's norm."""
        blocks: list[ColumnBlock] = []
        for name, tokens in self._tokens(listings, market).items():
            vocabulary = self.vocabularies[name]
            idf = np.append(vocabulary.weights, vocabulary.weights.max(initial=1))
            squares = np.square(idf[vocabulary.columns(tokens.keys)])
            lengths = np.sqrt(np.bincount(tokens.rows, squares, len(listings))).clip(min=1)
            matrix, _ = vocabulary.matrix(tokens, len(listings))
            first = blocks[-1].columns.stop if blocks else 0
            blocks.append(ColumnBlock(first, matrix, (BLOCK_SCALES[name] / lengths).astype("f4")))
        return joined(blocks)

    def of_sale(self, listings: Listings) -> Numbers:
        """Site, flags and numbers, centred. The bundle flag is not, as an item sells singly."""
        columns = self._of_site(listings)
        for name, share in self.flags.items():
            flag = listings.column(name).to_numpy(float) - (0 if name == BUNDLE else share)
            columns.append(np.nan_to_num(flag) * FLAG_SCALES[name])
        for name, (mean, factor) in self.numbers.items():
            values = (np.arcsinh(listings.column(name).to_numpy(float)) - mean) * factor
            columns.append(np.nan_to_num(values).clip(-1, 1))
        return np.column_stack(columns)

    def site_effects(self, listings: Listings, sale_weights: Numbers) -> Numbers:
        """The part of `of_sale` times these weights that comes from the site."""
        columns = self._of_site(listings)
        return sum(map(np.multiply, columns, sale_weights), np.zeros(len(listings)))

    def _of_site(self, listings: Listings) -> list[Numbers]:
        site = listings.column(SITE).astype("str")
        is_known = site.isin(self.sites)
        shares = (np.where(is_known, (site == name) - s, 0) for name, s in self.sites.items())
        return [np.zeros(len(listings)), *(share * SITE_SCALE for share in shares)]

    def _tokens(self, listings: Listings, market: MarketAnswer) -> dict[str, Tokens]:
        titles = listings.column("title")
        words, characters = word_tokens(titles), character_tokens(titles)
        text_words = words.where(np.zeros(len(words.rows), dtype=bool))
        for name in self.texts:
            text_words += word_tokens(listings.column(name).astype("str"))
        keys = [label_keys(market.categories, depth) for depth in (1, None)]
        keys += [label_keys(listings.column(name)) for name in self.labels]
        columns: list[pd.Series] = [market.categories] * 2 + [*map(listings.column, self.labels)]
        is_given = np.column_stack([column.notna() for column in columns]).ravel()
        forms = forms_and_counts(titles)[0]
        blocks = {
            "words": words,
            "characters": characters.ngrams(3) + characters.ngrams(4),
            "pairs": words.ngrams(2),
            "description": text_words,
            "labels": Tokens.of_columns(keys).where(is_given),
            "form": Tokens.of_columns([forms.astype(np.uint64)]).where(forms != ITEM),
        }
        return {name: tokens.distinct() for name, tokens in blocks.items()}
