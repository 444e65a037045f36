"""How much the past sales say about each listing: strong, some, weak or none."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.features.novelty import title_terms
from mercari_core.listings import BUNDLE, OFFER, Target
from mercari_core.models.default import Appraisal, PriceModel

LEVELS = np.array(["none", "weak", "some", "strong"])
NONE, WEAK, SOME, STRONG = range(4)

# Each level needs this many past titles that are at least this alike.
NEEDS = {WEAK: (1, 0.25), SOME: (3, 0.45), STRONG: (5, 0.6)}
# A range wider than this, top over bottom, means that the similar sales disagree.
WIDEST = {SOME: 6.0, STRONG: 3.2}


class Evidence(NamedTuple):
    """Each listing's level, and the `row` and `term` of everything the sales have never seen."""

    levels: NDArray[np.str_]
    unseen: pd.DataFrame


def unseen_terms(model: PriceModel, titles: pd.Series) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """The terms that neither the model nor its market knows, and each title's count of known ones."""
    rows, codes, terms = title_terms(titles)
    is_seen = np.any([source.seen.knows(terms) for source in model.sources], axis=0)[codes]
    unseen = pd.DataFrame({"row": rows[~is_seen], "term": np.array(terms, object)[codes[~is_seen]]})
    return unseen.drop_duplicates(), np.bincount(rows[is_seen], minlength=len(titles))


def weigh_evidence(model: PriceModel, appraisal: Appraisal) -> Evidence:
    """Grade each listing by its similar sales, their agreement and its unknown words."""
    listings, titles = appraisal.listings, appraisal.listings.column("title")
    likeness = np.hstack([part.near.likeness for part in (appraisal, appraisal.market) if part])
    levels = np.full(len(titles), NONE)
    for level, (count, alike) in NEEDS.items():
        levels[(likeness >= alike).sum(axis=1) >= count] = level
    if model.sales.target is Target.PRICE:
        width = (appraisal.high + 1) / (appraisal.low + 1)
        for level, widest in WIDEST.items():
            levels[(levels >= level) & (width > widest)] = level - 1

    unseen, known = unseen_terms(model, titles)
    unknown = np.bincount(unseen["row"], minlength=len(titles))
    levels = np.where(levels > WEAK, np.maximum(levels - unknown, WEAK), levels)
    says_nothing = (unknown > 2 * known) | ~titles.str.contains(r"\p{L}").to_numpy(bool)
    levels[says_nothing] = NONE
    # A book's title is often unique, while its author and binding still say something.
    facts = [
        name for name in model.extras if name in listings.frame and name not in (BUNDLE, OFFER)
    ]
    has_facts = listings.frame[facts].notna().sum(axis=1).to_numpy() >= 2
    return Evidence(LEVELS[np.maximum(levels, has_facts * WEAK)], unseen)
