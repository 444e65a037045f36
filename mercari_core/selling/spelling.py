"""Mend a misspelt brand, in its own field or in the title."""

import re
from collections.abc import Iterable

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from mercari_core.features.tokens import bare_label
from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel

# Shorter words are too often one letter away from a brand by chance.
MIN_LETTERS = 6
LETTERS_FOR_TWO_SLIPS = 10


def respell(model: PriceModel, listings: Listings) -> tuple[Listings, dict[str, str]]:
    """Replace never-seen words that are a slip away from a brand. Also returns what changed."""
    titles, brands = listings.column("title"), listings.column("brand")
    names = model.brand_names
    given = {name: bare_label(name) for name in brands.dropna().unique().tolist()}
    matches = _closest([key for key in given.values() if key not in names], names)
    if changes := {name: names[matches[key]] for name, key in given.items() if key in matches}:
        listings = listings.assign(brand=brands.map(changes).astype("str").fillna(brands))

    unseen = model.unseen_terms(titles)[0]
    if slips := _closest({term for _, term in unseen}, model.brand_words):
        rows = sorted({row for row, term in unseen if term in slips})
        mended = titles.to_numpy(object, copy=True)
        mended[rows] = [
            re.sub(r"[^\W\d_]+", lambda word: slips.get(word[0].lower(), word[0]), title)
            for title in mended[rows]
        ]
        listings = listings.assign(title=mended)
    return listings, changes | slips


def _closest(words: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    long_enough = [word for word in words if len(word) >= MIN_LETTERS and word.isalpha()]
    choices, found = list(known) if long_enough else [], {}
    for word in long_enough:
        slips = 1 + (len(word) >= LETTERS_FOR_TWO_SLIPS)
        if match := extractOne(word, choices, scorer=OSA.distance, score_cutoff=slips):
            found[word] = match[0]
    return found
