"""How much the past sales say about each listing: strong, some, weak or none."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.data.values.masking import MASK
from mercari_core.features.lemmas import stop_words
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS
from mercari_core.listings import BUNDLE, OFFER, Target
from mercari_core.pricer.model import Appraisal, PriceModel, Unseen
from mercari_core.selling.sale_ages import years_ago

LEVELS = np.array(["none", "weak", "some", "strong"])
NONE, WEAK, SOME, STRONG = range(4)

# Each level needs this many past titles that are at least this alike.
NEEDS = {WEAK: (1, 0.25), SOME: (3, 0.45), STRONG: (5, 0.6)}
# A range wider than this, top over bottom, means that the similar sales disagree.
WIDEST = {SOME: 6.0, STRONG: 3.2}
# With a title this alike, a listing needs no word that names a thing.
SAME_THING = 0.7
# What people write around a price, and the mask that stands for it.
_ABOUT_PRICE = f"{MASK.strip('[]')} price firm obo each free ship shipped shipping".split()
_SAY_NOTHING = {*stop_words("en"), *_ABOUT_PRICE}


class Evidence(NamedTuple):
    """Each listing's level, and each row and term that the sales never saw."""

    levels: NDArray[np.intp]  # Places in `LEVELS`.
    unseen: Unseen
    has_words: NDArray[np.bool_]  # False for a title that is only a price, numbers or symbols.


def weigh_evidence(model: PriceModel, appraisal: Appraisal) -> Evidence:
    """Grade each listing by its similar sales, their agreement and its unknown words."""
    listings = appraisal.match.listings
    titles = listings.column("title")
    matches = [part.match for part in (appraisal, appraisal.market) if part]
    likeness = np.hstack([match.near.likeness for match in matches])
    levels = np.full(len(titles), NONE)
    for level, (count, alike) in NEEDS.items():
        levels[(likeness >= alike).sum(axis=1) >= count] = level
    if model.sales.target is Target.PRICE:
        width = (appraisal.high + 1) / (appraisal.low + 1)
        for level, widest in WIDEST.items():
            levels[(levels >= level) & (width > widest)] = level - 1

    unseen, known = model.unseen_terms(titles)
    unknown = np.bincount(np.array([row for row, _ in unseen], int), minlength=len(titles))
    levels = np.where(levels > WEAK, np.maximum(levels - unknown, WEAK), levels)
    # The market knows better than a seller's few sales which words name things.
    has_kind = matches[-1].names_a_thing | (likeness.max(axis=1) >= SAME_THING)
    if len(matches) > 1:
        has_kind |= matches[0].is_close
    found = WORDS_WITHOUT_SYMBOLS(titles)
    telling = found.rows_with(w[0].isalpha() and w not in _SAY_NOTHING for w in found.words)
    has_words = np.bincount(telling, minlength=len(titles)) > 0
    levels[~has_words | (unknown > 2 * known) | ~has_kind] = NONE
    # A book's title is often unique, while its author and binding still say something.
    facts = [
        name for name in model.extras if name in listings.frame and name not in (BUNDLE, OFFER)
    ]
    has_facts = sum(listings.column(name).notna().to_numpy(int) for name in facts) >= 2
    return Evidence(np.maximum(levels, has_facts * WEAK), unseen, has_words)


def sales_within(
    model: PriceModel, appraisal: Appraisal, likeness: float, years: float
) -> NDArray[np.intp]:
    """How many sales, own or the market's, are at least so alike and at most so old."""
    near = appraisal.match.near
    is_counted = (near.likeness >= likeness) & (years_ago(model.sales, near.positions) < years)
    counts = is_counted.sum(axis=1)
    if model.market and appraisal.market:
        return counts + sales_within(model.market, appraisal.market, likeness, years)
    return counts
