"""A listing's words, their TF-IDF, and the sparse matrices that linear models and the MLP read."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.steps.columns import FEWEST_ROWS, Coded, CodedColumns
from mercari_core.features.steps.step import Step
from mercari_core.features.tokens import Keys, Tokens, key_index, word_tokens
from mercari_core.listings import Listings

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


@dataclass(eq=False)
class Words(Step):
    """Each field as words, lemmatised where the data asks for that."""

    language: str | None = field(init=False)
    other_texts: list[str] = field(init=False)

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


@dataclass(eq=False)
class Tfidf(Step):
    """Two matrices: title and brand by word, and all text by word and by pair of words."""

    needs = (Words,)
    vocabularies: list[Keys] = field(init=False)
    rarities: list[NDArray[np.float32]] = field(init=False)

    def fit_transform(self, listings: Listings, *inputs: Any) -> list[sparse.csr_matrix]:
        terms = _terms(inputs[0])
        self.vocabularies = [vocabulary(tokens).to_numpy() for tokens in terms]
        counts = self._counts(terms, len(listings))
        rows_with = [block.getnnz(axis=0) for block in counts]
        self.rarities = [
            (np.log((len(listings) + 1) / (rows + 1)) + 1).astype(np.float32) for rows in rows_with
        ]
        return self._weighted(counts)

    def transform(self, listings: Listings, *inputs: Any) -> list[sparse.csr_matrix]:
        return self._weighted(self._counts(_terms(inputs[0]), len(listings)))

    @cached_property
    def _indexes(self) -> list[pd.Index]:
        return [key_index(keys) for keys in self.vocabularies]

    def _counts(self, terms: list[Tokens], rows: int) -> list[sparse.csr_matrix]:
        blocks = []
        for tokens, known in zip(terms, self._indexes, strict=True):
            columns = known.get_indexer(tokens.keys)
            found = columns >= 0
            cells = np.ones(found.sum(), np.float32), (tokens.rows[found], columns[found])
            blocks.append(sparse.csr_matrix(cells, shape=(rows, max(len(known), 1))))
        return blocks

    def _weighted(self, counts: list[sparse.csr_matrix]) -> list[sparse.csr_matrix]:
        """Sublinear counts times rarity, in rows of length 1."""
        for rarity, block in zip(self.rarities, counts, strict=True):
            block.data = (np.log(block.data) + 1) * rarity[block.indices]
            lengths = np.sqrt(np.asarray(block.power(2).sum(axis=1)).ravel())
            block.data /= np.repeat(lengths, np.diff(block.indptr))
        return counts


def _terms(fields: FieldWords) -> list[Tokens]:
    pairs = fields.title.ngrams(2) + fields.description.ngrams(2) + fields.category.ngrams(2)
    return [fields.title + fields.brand, fields.whole + pairs]


@dataclass(eq=False)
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
