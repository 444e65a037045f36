"""Mend a misspelt brand, in its own field or in the title."""

import re

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from mercari_core.features.tokens import bare_label
from mercari_core.listings import Listings
from mercari_core.models.default import PriceModel
from mercari_core.selling.evidence import unseen_terms

# Shorter words are too often one letter away from a brand by chance.
MIN_LETTERS = 6
LETTERS_FOR_TWO_SLIPS = 10


def respell(model: PriceModel, listings: Listings) -> tuple[Listings, dict[str, str]]:
    """Replace never-seen words that are a slip away from a brand. Also returns what changed."""
    titles, brands = listings.column("title"), listings.column("brand")
    names = {
        key: name for source in model.sources for key, name in source.memory.brand_names.items()
    }
    typed = {name: bare_label(name) for name in brands.dropna().unique().tolist()}
    matches = _closest([key for key in typed.values() if key not in names], list(names))
    changes = {name: names[matches[key]] for name, key in typed.items() if key in matches}
    if changes:
        brands = brands.map(changes).astype("str").fillna(brands)

    trusted = " ".join(name for source in model.sources for name in source.memory.brands.brands)
    brand_words = sorted(set(re.findall(r"[a-z]{4,}", trusted.lower().replace("'", ""))))
    unseen = unseen_terms(model, titles)[0]
    slips = _closest(unseen["term"].unique().tolist(), brand_words)
    rows = np.unique(unseen["row"][unseen["term"].isin(slips)])
    if len(rows):
        mended = titles.to_numpy(object, copy=True)
        mended[rows] = [
            re.sub(r"[^\W\d_]+", lambda word: slips.get(word[0].lower(), word[0]), title)
            for title in mended[rows]
        ]
        titles = pd.Series(mended, dtype="str")
    return listings.assign(title=titles, brand=brands), changes | slips


def _closest(words: list[str], known: list[str]) -> dict[str, str]:
    found = {}
    for word in words:
        if len(word) >= MIN_LETTERS and word.isalpha():
            slips = 1 + (len(word) >= LETTERS_FOR_TWO_SLIPS)
            if match := extractOne(word, known, scorer=OSA.distance, score_cutoff=slips):
                found[word] = match[0]
    return found
