"""How much the past sales say about each listing: strong, some, weak or none."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mercari_core.features.lemmas import stop_words
from mercari_core.features.tokens import WORDS, read_text
from mercari_core.listings import BUNDLE, OFFER, Target
from mercari_core.pricer.model import Appraisal, PriceModel, Unseen

LEVELS = np.array(["none", "weak", "some", "strong"])
NONE, WEAK, SOME, STRONG = range(4)

# Each level needs this many past titles that are at least this alike.
NEEDS = {WEAK: (1, 0.25), SOME: (3, 0.45), STRONG: (5, 0.6)}
# A range wider than this, top over bottom, means that the similar sales disagree.
WIDEST = {SOME: 6.0, STRONG: 3.2}
_WORD = pl.element()
_NAMES_A_THING = WORDS.list.eval(
    _WORD.str.contains(r"\p{L}") & ~_WORD.is_in(sorted(stop_words("en")))
).list.any()


class Evidence(NamedTuple):
    """Each listing's level, and each row and term that the sales have never seen."""

    levels: NDArray[np.str_]
    unseen: Unseen


def weigh_evidence(model: PriceModel, appraisal: Appraisal) -> Evidence:
    """Grade each listing by its similar sales, their agreement and its unknown words."""
    listings = appraisal.match.listings
    titles = listings.column("title")
    parts = filter(None, (appraisal, appraisal.market))
    likeness = np.hstack([part.match.near.likeness for part in parts])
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
    levels[(unknown > 2 * known) | ~read_text(titles, _NAMES_A_THING).to_numpy()] = NONE
    # A book's title is often unique, while its author and binding still say something.
    facts = [
        name for name in model.extras if name in listings.frame and name not in (BUNDLE, OFFER)
    ]
    has_facts = sum(listings.column(name).notna().to_numpy(int) for name in facts) >= 2
    return Evidence(LEVELS[np.maximum(levels, has_facts * WEAK)], unseen)
