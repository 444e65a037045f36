"""Listings as the tokens and keys that the default model's features are made of."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.lemmas import stop_words
from mercari_core.features.plain_words import PlainWords, plain_tokens
from mercari_core.features.tokens import (
    Tokens,
    character_tokens,
    label_keys,
    text_keys,
    word_tokens,
)
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS, spread
from mercari_core.listings import Listings
from mercari_core.pricer.vocabulary import Vocabulary

if TYPE_CHECKING:
    from mercari_core.pricer.quick.crossed import CrossedFeatures

RUN_LENGTH = 4
_STOP_WORDS = Vocabulary.count([word_tokens(pd.Series([" ".join(stop_words("en"))]))], 1, 1)


class ListingTokens:
    """One chunk of listings as tokens and keys.

    The last listings may be copies with other shipping. Given their `origins`, they are not read.
    """

    def __init__(
        self, listings: Listings, features: CrossedFeatures, origins: NDArray | None = None
    ) -> None:
        self.origins = np.arange(len(listings))
        if origins is not None:
            self.origins = np.unique(origins, return_inverse=True)[1]
        self._shipping = label_keys(listings.column("shipping"))
        if (count := self.origins.max(initial=-1) + 1) < len(listings):
            listings = listings.take(slice(count))
        self.shipping = self._shipping[:count]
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

    def with_copies(self) -> ListingTokens:
        """A row for every listing, in the fields that are crossed with shipping."""
        if len(self.origins) == self.row_count:
            return self
        every = copy(self)
        for name in ("brand", "top", "sub", "category", "title_length"):
            setattr(every, name, getattr(self, name)[self.origins])
        rows, places = spread(self.title_words.counts(self.row_count), self.origins)
        every.title_words = Tokens(rows, self.title_words.keys[places])
        every.row_count, every.shipping = len(self.origins), self._shipping
        return every

    def adds_brand(self) -> NDArray[np.bool_]:
        """Whether each listing has a brand of which no word is in its title."""
        is_in_title = self.brand_words.are_among(self.title_words)
        has_brand = self.brand_words.counts(self.row_count) > 0
        return has_brand & (self.brand_words.where(is_in_title).counts(self.row_count) == 0)

    @property
    def content_words(self) -> Tokens:
        """The words worth crossing: "the" and "with" mean the same in every category."""
        return self.words.where(self.is_content_word)
