"""Mend a misspelt brand, in its own field or in the title."""

import re

import numpy as np

from mercari_core.features.slips import meant_words
from mercari_core.features.tokens import WORDS, bare_label, listed_tokens, read_text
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

    unseen, misspelt = model.unseen_terms(titles)[0], model.misspelt_brands
    slips = meant_words({term for _, term in unseen}, model.brand_words)
    found = [(row, term) for row, term in unseen if term in slips]
    if misspelt:
        places, codes, words = listed_tokens(read_text(titles, WORDS))
        is_slip = np.array([word in misspelt for word in words], dtype=bool)[codes]
        found += zip(places[is_slip].tolist(), (words[c] for c in codes[is_slip]), strict=True)
    if slips := {term: slips.get(term) or misspelt[term] for _, term in found}:
        rows = sorted({row for row, _ in found})
        mended = titles.to_numpy(object, copy=True)
        mended[rows] = [
            re.sub(r"[^\W\d_]+", lambda word: slips.get(word[0].lower(), word[0]), title)
            for title in mended[rows]
        ]
        listings = listings.assign(title=mended)
    return listings, changes | slips
