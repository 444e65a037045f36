"""A listing's words, their TF-IDF, and the sparse matrices that linear models and the MLP read."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from mercari_core.features.tokens import Tokens, word_tokens
from mercari_core.listings import Listings
from mercari_core.models.inputs.columns import FEWEST_ROWS, Coded, CodedColumns
from mercari_core.models.inputs.steps import Step

MOST_TERMS = 100_000
# Beside TF-IDF rows of length 1, these keep labels and numbers from crowding out the words.
LABEL_WEIGHT, NUMBER_WEIGHT = 0.5, 0.2


@dataclass(frozen=True)
class FieldWords:
    """The words of each field. The description runs on into the data's other text columns."""

    title: Tokens
    brand: Tokens
    description: Tokens
    category: Tokens

    @property
    def whole(self) -> Tokens:
        """Every field's words."""
        return self.title + self.brand + self.description + self.category


class Words(Step):
    """Each field as words, lemmatised where the data asks for that."""

    def fit_transform(self, listings: Listings, *inputs: Any) -> FieldWords:
        self.language = listings.lemma_language
        # An author is words as well as a label, so that a co-author or a surname is known too.
        self.other_texts = [
            name for name, kind in listings.extras.items() if kind == "text" or name == "author"
        ]
        return self.transform(listings)

    def transform(self, listings: Listings, *inputs: Any) -> FieldWords:
        description = listings.column("description").fillna("")
        for name in self.other_texts:
            description = description + " " + listings.column(name).astype("str").fillna("")
        category = listings.column("category").str.replace("/", " ")
        texts = listings.column("title"), listings.column("brand"), description, category
        return FieldWords(*(word_tokens(text, self.language) for text in texts))


def vocabulary(tokens: Tokens, most: int = MOST_TERMS) -> pd.Index:
    """The commonest keys among those that occur more than once."""
    counts = pd.Series(tokens.keys).value_counts()
    return counts.index[counts >= FEWEST_ROWS][:most]


class Tfidf(Step):
    """Two matrices: title and brand by word, and all text by word and by pair of words."""

    needs = (Words,)

    def fit_transform(self, listings: Listings, *inputs: Any) -> list[sparse.csr_matrix]:
        terms = _terms(inputs[0])
        self.vocabularies = [vocabulary(tokens) for tokens in terms]
        counts = self._counts(terms, len(listings))
        self.weights = [TfidfTransformer(sublinear_tf=True).fit(block) for block in counts]
        return self._weighted(counts)

    def transform(self, listings: Listings, *inputs: Any) -> list[sparse.csr_matrix]:
        return self._weighted(self._counts(_terms(inputs[0]), len(listings)))

    def _counts(self, terms: list[Tokens], rows: int) -> list[sparse.csr_matrix]:
        blocks = []
        for tokens, known in zip(terms, self.vocabularies, strict=True):
            columns = known.get_indexer(tokens.keys)
            found = columns >= 0
            cells = np.ones(found.sum(), np.float32), (tokens.rows[found], columns[found])
            blocks.append(sparse.csr_matrix(cells, shape=(rows, max(len(known), 1))))
        return blocks

    def _weighted(self, counts: list[sparse.csr_matrix]) -> list[sparse.csr_matrix]:
        return [idf.transform(block) for idf, block in zip(self.weights, counts, strict=True)]


def _terms(fields: FieldWords) -> list[Tokens]:
    pairs = fields.title.ngrams(2) + fields.description.ngrams(2) + fields.category.ngrams(2)
    return [fields.title + fields.brand, fields.whole + pairs]


class LinearMatrix(Step):
    """TF-IDF, one-hot labels and scaled numbers, side by side."""

    needs = (Tfidf, CodedColumns)
    left_out: ClassVar[tuple[str, ...]] = ()

    def transform(self, listings: Listings, *inputs: Any) -> sparse.csr_matrix:
        blocks: list[sparse.csr_matrix] = inputs[0]
        coded: Coded = inputs[1]
        one_hot = [
            sparse.identity(coded.levels[name], np.float32, "csr")[codes] * LABEL_WEIGHT
            for name, codes in coded.codes.items()
            if name not in self.left_out
        ]
        # Together the numbers weigh no more than ten would: a photo can bring hundreds.
        weight = NUMBER_WEIGHT * min(1, (10 / coded.numbers.shape[1]) ** 0.5)
        numbers = sparse.csr_matrix(coded.numbers * weight)
        return sparse.hstack([*blocks, *one_hot, numbers], format="csr", dtype=np.float32)


class MlpMatrix(LinearMatrix):
    """The same, with brand and category read only as words."""

    left_out = ("brand", "top category", "subcategory", "category")
