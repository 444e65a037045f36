"""How much the past sales say about each listing: strong, some, weak or none."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.data.values.masking import MASK
from mercari_core.features.lemmas import stop_words
from mercari_core.features.words import WORDS_WITHOUT_SYMBOLS
from mercari_core.listings import BUNDLE, OFFER, Target
from mercari_core.pricer.model import Appraisal, PriceModel, Unseen
from mercari_core.selling.today.devices import is_device_listing
from mercari_core.selling.today.model_numbers import depends_on_unknown_number
from mercari_core.selling.today.sale_ages import OLD_YEARS, years_ago

LEVELS = np.array(["none", "weak", "some", "strong"])
NONE, WEAK, SOME, STRONG = range(4)

# Each level needs this many past titles that are at least this alike.
NEEDS = {WEAK: (1, 0.25), SOME: (3, 0.45), STRONG: (5, 0.6)}
# A range wider than this, top over bottom, means that the similar sales disagree.
WIDEST = {SOME: 6.0, STRONG: 3.2}
# An item is of the seller's kind if one of their sales is close, or this many are this similar.
OWN_KIND = (3, 0.3)
# What people write around a price, and the mask that stands for it.
_ABOUT_PRICE = f"{MASK.strip('[]')} price firm obo each free ship shipped shipping".split()
_UNINFORMATIVE = {*stop_words("en"), *_ABOUT_PRICE}


class Evidence(NamedTuple):
    """Each listing's level, and each row and term that the sales never saw."""

    levels: NDArray[np.intp]  # Places in `LEVELS`.
    unseen: Unseen
    has_words: NDArray[np.bool_]  # False for a title that is only a price, numbers or symbols.
    is_markets_kind: NDArray[np.bool_]  # Whether the market sold things of its kind.
    is_unknown_model: NDArray[np.bool_]  # Whether it depends on an unseen model number.
    is_device: NDArray[np.bool_]  # Whether it is a phone, computer, console or camera.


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
    is_markets_kind = model.kinds.has(matches[-1]) if model.kinds else np.full(len(titles), True)
    has_kind = is_markets_kind | _is_sellers_kind(appraisal)
    found = WORDS_WITHOUT_SYMBOLS(titles)
    informative = found.rows_with(w[0].isalpha() and w not in _UNINFORMATIVE for w in found.words)
    has_words = np.bincount(informative, minlength=len(titles)) > 0
    levels[~has_words | (unknown > 2 * known) | ~has_kind] = NONE
    # A book's title is often unique, while its author and binding still say something.
    facts = [
        name for name in model.extras if name in listings.frame and name not in (BUNDLE, OFFER)
    ]
    has_facts = sum(listings.column(name).notna().to_numpy(int) for name in facts) >= 2
    levels = np.maximum(levels, has_facts * WEAK)
    is_unknown_model = np.full(len(titles), False)
    if model.sales.target is Target.PRICE:
        has_recent_like = sales_within(model, appraisal, NEEDS[WEAK][1], OLD_YEARS) > 0
        is_unknown_model = depends_on_unknown_number(
            model, appraisal, levels == NONE, has_recent_like, unseen
        )
        is_unknown_model &= np.logical_not(has_facts)
    levels[is_unknown_model] = NONE
    is_markets_kind |= has_facts
    return Evidence(
        levels, unseen, has_words, is_markets_kind, is_unknown_model, is_device_listing(appraisal)
    )


def _is_sellers_kind(appraisal: Appraisal) -> NDArray[np.bool_] | bool:
    """Whether the sales of a seller's layer over the market are of each listing's kind."""
    if appraisal.market is None:
        return False
    count, alike = OWN_KIND
    return appraisal.match.is_close | (appraisal.match.near.likeness[:, count - 1] >= alike)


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
