"""When past sales give no price to list at, and why."""

import numpy as np
from numpy.typing import NDArray

from mercari_core.pricer.model import Appraisal, PriceModel
from mercari_core.selling.dating_goods import (
    in_dating_category,
    names_an_accessory,
    names_only_a_device,
)
from mercari_core.selling.evidence import NONE, Evidence, sales_within
from mercari_core.selling.sale_ages import model_age

NO_WORDS = "the title does not say what it is"
NOTHING_ALIKE = "nothing like it in the data"
DATES_FAST = "such goods date fast, and no recent sale is like it"
UNSEEN_MODEL = "the data has never seen this model"

# Goods that date fast need a sale this alike and this young.
DATING_LIKENESS, DATING_YEARS = 0.6, 1.0


def why_no_price(model: PriceModel, appraisal: Appraisal, evidence: Evidence) -> NDArray[np.str_]:
    """Each listing's reason, or an empty text where it has a price."""
    match = (appraisal.market or appraisal).match
    listings, titles = match.listings, match.listings.column("title")
    is_unseen = np.isin(np.arange(len(titles)), list(model.unseen_models(titles)))
    # A case for a new phone is worth what cases are.
    if is_unseen.any():
        is_unseen &= ~names_an_accessory(titles)
    is_given = listings.column("category").notna() & np.isnan(match.category_shares)
    is_dated = in_dating_category(listings.column("category"))
    is_dated |= names_only_a_device(titles) & ~is_given.to_numpy()
    is_dated &= model_age(model.market or model) >= DATING_YEARS
    is_dated &= sales_within(model, appraisal, DATING_LIKENESS, DATING_YEARS) == 0
    is_unlike = evidence.levels == NONE
    checks = [is_unseen, is_unlike & ~evidence.has_words, is_unlike, is_dated]
    return np.select(checks, [UNSEEN_MODEL, NO_WORDS, NOTHING_ALIKE, DATES_FAST], "")
