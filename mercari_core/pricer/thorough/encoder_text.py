"""What the encoder reads of a listing, and the facts that bypass it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.features.tokens import bare_label
from mercari_core.listings import CONDITIONS, Listings
from mercari_core.pricer.past.past_sales import ANY_CATEGORY

if TYPE_CHECKING:
    from tokenizers import Tokenizer

FACTS = len(CONDITIONS)  # Who pays for shipping, and each step down in condition.
# More than any text needs to fill its tokens, so that a long one is not tokenised to its end.
_CHARACTERS_A_TOKEN = 12
_TEXTS_AT_ONCE = 10_000


class TokenRows(NamedTuple):
    """Each text's token numbers, padded on the right."""

    ids: NDArray[np.int32]
    lengths: NDArray[np.intp]

    def batches(self, rows: NDArray[np.intp], size: int) -> list[NDArray[np.intp]]:
        """These rows in groups of like length, which need next to no padding."""
        ordered = rows[np.argsort(self.lengths[rows], kind="stable")]
        return [ordered[start : start + size] for start in range(0, len(rows), size)]


def is_described(listings: Listings) -> NDArray[np.bool_]:
    """Whether each listing has a description."""
    return listings.column("description").fillna("").str.strip().ne("").to_numpy()


def texts_of(listings: Listings, reads_details: bool) -> NDArray[np.object_]:
    """The title or, with details, `title | brand | category | description`.

    A brand that the title names is not repeated. A listing without a description gets no category:
    it is then often a guess, and a wrong one would hide what the encoder knows of the title.
    """
    text = listings.column("title").fillna("")
    if reads_details:
        brand, category = listings.column("brand"), listings.column("category")
        pairs = zip(brand.fillna(""), text, strict=True)
        brand = brand.where([bare_label(name) not in bare_label(title) for name, title in pairs])
        category = category.where(is_described(listings) & (category != ANY_CATEGORY))
        for part in (brand, category, listings.column("description")):
            text = text + (" | " + part).fillna("")
    return text.to_numpy(dtype=object)


def facts_of(listings: Listings) -> NDArray[np.float32]:
    """FACTS columns of 0 and 1, and NaN where a listing does not say."""
    condition = listings.column("condition").to_numpy()[:, None]
    steps = np.where(np.isnan(condition), np.nan, condition > np.arange(1, FACTS))
    return np.column_stack([listings.column("shipping"), steps]).astype(np.float32)


def open_tokeniser(stored: str) -> Tokenizer:
    """The tokeniser that this JSON describes."""
    from tokenizers import Tokenizer

    tokeniser = Tokenizer.from_str(stored)
    tokeniser.no_padding()
    tokeniser.encode_special_tokens = True  # A typed "[SEP]" is only text.
    return tokeniser


def tokenise(tokeniser: Tokenizer, texts: NDArray[np.object_], longest: int) -> TokenRows:
    """Every text gets from one token to `longest`."""
    tokeniser.enable_truncation(longest)
    ids, lengths = np.zeros((len(texts), longest), np.int32), np.ones(len(texts), np.intp)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        cut = [
            " ".join(text.split())[: longest * _CHARACTERS_A_TOKEN]
            for text in texts[start : start + _TEXTS_AT_ONCE]
        ]
        for row, encoding in enumerate(tokeniser.encode_batch_fast(cut), start):
            ids[row, : len(encoding)], lengths[row] = encoding.ids, max(len(encoding), 1)
    return TokenRows(ids, lengths)
