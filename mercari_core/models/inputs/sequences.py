"""What the nets read: coded labels, scaled numbers and rows of word numbers."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.steps.columns import Coded, CodedColumns
from mercari_core.features.steps.step import Needs, Step
from mercari_core.features.steps.tfidf import FieldWords, Words, vocabulary
from mercari_core.features.steps.tree_table import RichColumns
from mercari_core.features.tokens import Tokens
from mercari_core.listings import Listings

PADDING, FIRST_WORD = 0, 2  # Between them is the one number that all unknown words share.
MOST_WORDS = 50_000
LONGEST = {"title": 30, "description": 60, "category": 10, "text": 75}
# Sequences are long enough for this share of the training rows, up to the limits above.
SHARE_UNCUT = 0.95


@dataclass(frozen=True)
class Sequenced(Coded):
    """Coded columns, with each field's words by their place in `vocabulary`, padded at the end."""

    words: dict[str, NDArray[np.int32]]
    vocabulary: pd.Index


class Sequences(Step):
    """Title, description, category, and title running on into description (`text`)."""

    needs: ClassVar[Needs] = (Words, CodedColumns)

    def fit_transform(self, listings: Listings, *inputs: Any) -> Sequenced:
        self.vocabulary = vocabulary(inputs[0].whole, MOST_WORDS)
        self.lengths = {}
        for name, tokens in _fields(inputs[0]).items():
            usual = np.quantile(tokens.counts(len(listings)), SHARE_UNCUT, method="higher")
            self.lengths[name] = int(np.clip(usual, 1, LONGEST[name]))
        return self.transform(listings, *inputs)

    def transform(self, listings: Listings, *inputs: Any) -> Sequenced:
        words = {
            name: self._padded(tokens, len(listings), self.lengths[name])
            for name, tokens in _fields(inputs[0]).items()
        }
        return Sequenced(**vars(inputs[1]), words=words, vocabulary=self.vocabulary)

    def _padded(self, tokens: Tokens, rows: int, length: int) -> NDArray[np.int32]:
        places = pd.Series(tokens.rows).groupby(tokens.rows).cumcount().to_numpy()
        kept = places < length
        padded = np.full((rows, length), PADDING, np.int32)
        numbers = self.vocabulary.get_indexer(tokens.keys[kept]) + FIRST_WORD
        padded[tokens.rows[kept], places[kept]] = numbers
        return padded


def _fields(fields: FieldWords) -> dict[str, Tokens]:
    return {
        "title": fields.title,
        "description": fields.description,
        "category": fields.category,
        "text": fields.title + fields.description,
    }


class CodedRichColumns(CodedColumns):
    """Codes and scaled numbers, with sentiment and brand tier among them."""

    needs = (RichColumns,)


class RichSequences(Sequences):
    """Sequences, with sentiment and brand tier among the columns."""

    needs = (Words, CodedRichColumns)
