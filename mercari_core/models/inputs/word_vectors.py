"""Pretrained word vectors from a GloVe or fastText text file."""

import io
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from mercari_core.errors import InputError
from mercari_core.features.lemmas import lemmatise
from mercari_core.features.steps.tfidf import Words
from mercari_core.features.tokens import text_keys
from mercari_core.features.words import fold_accents
from mercari_core.listings import Listings

LINES_AT_ONCE = 20_000
_NOT_VECTORS = (
    "The vectors file is not a word and its numbers on each line; give GloVe's .txt or "
    "fastText's .vec file, unzipped."
)


def read_vectors(source: Path | bytes, listings: Listings) -> pd.DataFrame:
    """The vectors of the words in these listings, indexed by token key.

    Where several spellings share a key the first wins, since these files run from common to rare.
    """
    wanted = set(pd.unique(Words().fit_transform(listings).whole.keys).tolist())
    found: dict[int, list[str]] = {}
    stream = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as lines:
        head = list(islice(lines, 2))
        # fastText's first line is the word count and the width; the second is a vector in both.
        width = len(head[-1].split()) - 1 if head else 0
        batch = head
        while batch:
            words = [fold_accents(line.partition(" ")[0].lower()) for line in batch]
            keys = text_keys(lemmatise(words, listings.lemma_language)).tolist()
            for key, line in zip(keys, batch, strict=True):
                if key in wanted and key not in found and len(cells := line.split()) == width + 1:
                    found[key] = cells[1:]
            batch = list(islice(lines, LINES_AT_ONCE))
    try:
        np.array(head[-1].split()[1:] if width > 0 else "", dtype=np.float32)
        vectors = np.array(list(found.values()), dtype=np.float32)
    except ValueError:
        raise InputError(_NOT_VECTORS) from None
    if not np.isfinite(vectors).all():
        raise InputError(_NOT_VECTORS)
    if not found:
        raise InputError("The vectors file has none of this data's words; check its language.")
    return pd.DataFrame(vectors, index=np.array(list(found), dtype=np.uint64))
