"""The reasons for giving no list price."""

import numpy as np
from numpy.typing import NDArray

from mercari_core.features.forms import names_an_accessory
from mercari_core.pricer.model import Appraisal, PriceModel
from mercari_core.selling.today.evidence import NONE, Evidence, sales_within
from mercari_core.selling.today.model_numbers import is_barcode
from mercari_core.selling.today.sale_ages import model_age

NO_WORDS = "the title does not say what it is"
NOTHING_ALIKE = "nothing like it in the data"
OUTDATED_DEVICE = "such goods date fast, and no recent sale is like it"
UNSEEN_MODEL = "the data has never seen this model"
BARCODE = "the data has never seen this ISBN or barcode"

# A device gets a price only from a sale this similar and at most this many years old.
DEVICE_LIKENESS, DEVICE_YEARS = 0.6, 1.0


def why_no_price(model: PriceModel, appraisal: Appraisal, evidence: Evidence) -> NDArray:
    """Each listing's reason, or an empty text where it has a price."""
    titles = appraisal.match.listings.column("title")
    is_unseen = np.isin(np.arange(len(titles)), list(model.unseen_models(titles)))
    # A case for an unseen phone is priced like other cases.
    if is_unseen.any():
        is_unseen[is_unseen] = ~names_an_accessory(titles[is_unseen])
    is_outdated = evidence.is_device & (model_age(model.market or model) >= DEVICE_YEARS)
    is_outdated &= sales_within(model, appraisal, DEVICE_LIKENESS, DEVICE_YEARS) == 0
    is_unlike, is_unknown = evidence.levels == NONE, evidence.is_unknown_model
    is_code = is_unknown.copy()
    if is_unknown.any():
        is_code[is_unknown] = is_barcode(titles[is_unknown])
    checks = {
        BARCODE: is_code,
        UNSEEN_MODEL: is_unseen | (is_unknown & evidence.has_words),
        NO_WORDS: is_unlike & ~evidence.has_words,
        NOTHING_ALIKE: is_unlike,
        OUTDATED_DEVICE: is_outdated,
    }
    return np.array([*checks, ""], object)[np.select(list(checks.values()), range(len(checks)), -1)]
