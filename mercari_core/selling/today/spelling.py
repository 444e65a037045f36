"""Correct a misspelt brand, in its own field or in the title."""

import re
from itertools import compress

import numpy as np

from mercari_core.features.tokens import bare_label
from mercari_core.features.typos import meant_words
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS
from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel


def respell(model: PriceModel, listings: Listings) -> tuple[Listings, dict[str, str]]:
    """Replace words that are one typo away from a brand. Also returns the replacements.

    Only words that no sale had, or that are known misspellings of that brand, are replaced.
    """
    titles, brands = listings.column("title"), listings.column("brand")
    names = model.brand_names
    given = {name: bare_label(name) for name in brands.dropna().unique().tolist()}
    matches = meant_words([key for key in given.values() if key not in names], names)
    if changes := {name: names[matches[key]] for name, key in given.items() if key in matches}:
        listings = listings.assign(brand=brands.map(changes).astype("str").fillna(brands))

    found, misspelt = WORDS_WITHOUT_SYMBOLS(titles), model.misspelt_brands
    typos = {word: misspelt[word] for word in misspelt.keys() & found.words}
    typos |= meant_words(compress(found.words, ~model.has_seen(found.words)), model.brand_words)
    if typos:
        rows = np.unique(found.rows_with(word in typos for word in found.words))
        corrected = titles.to_numpy(object, copy=True)
        corrected[rows] = [
            re.sub(r"[^\W\d_]+", lambda word: typos.get(word[0].lower(), word[0]), title)
            for title in corrected[rows]
        ]
        listings = listings.assign(title=corrected)
    return listings, changes | typos
