"""Mend a misspelt brand, in its own field or in the title."""

import re
from itertools import compress

import numpy as np

from mercari_core.features.slips import meant_words
from mercari_core.features.tokens import bare_label
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS
from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel


def respell(model: PriceModel, listings: Listings) -> tuple[Listings, dict[str, str]]:
    """Replace words that are a slip away from a brand. Also returns what changed.

    Such a word is either one that no sale had, or one that sales of that brand were seen to use.
    """
    titles, brands = listings.column("title"), listings.column("brand")
    names = model.brand_names
    given = {name: bare_label(name) for name in brands.dropna().unique().tolist()}
    matches = meant_words([key for key in given.values() if key not in names], names)
    if changes := {name: names[matches[key]] for name, key in given.items() if key in matches}:
        listings = listings.assign(brand=brands.map(changes).astype("str").fillna(brands))

    found, misspelt = WORDS_WITHOUT_SYMBOLS(titles), model.misspelt_brands
    slips = {word: misspelt[word] for word in found.words if word in misspelt}
    slips |= meant_words(compress(found.words, ~model.has_seen(found.words)), model.brand_words)
    if slips:
        rows = np.unique(found.rows_with(word in slips for word in found.words))
        mended = titles.to_numpy(object, copy=True)
        mended[rows] = [
            re.sub(r"[^\W\d_]+", lambda word: slips.get(word[0].lower(), word[0]), title)
            for title in mended[rows]
        ]
        listings = listings.assign(title=mended)
    return listings, changes | slips
