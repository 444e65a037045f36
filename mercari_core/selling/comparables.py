"""The past listings most like this one, priced on the same footing as the suggestion."""

from typing import Any

import numpy as np
import pandas as pd

from mercari_core.listings import BUNDLE, CONDITIONS, ROLES, SHIPPING, SITE, Target
from mercari_core.postage import less_postage
from mercari_core.pricer.model import Appraisal, PriceModel
from mercari_core.selling.drift import drift
from mercari_core.selling.sale_ages import model_age, years_ago

MIN_LIKENESS = 0.2
# A seller's own sale goes ahead of the market's only if it is this alike, and has this share of
# the likeness of the market's closest. Otherwise shorts would lead the comparables of a hoodie.
MIN_OWN_LIKENESS, MIN_OWN_SHARE = 0.3, 0.6
# What is left of the likeness in another category, so that a phone is not shown beside its cases.
ELSEWHERE = 0.7


def comparables(model: PriceModel, appraisal: Appraisal, postage: float) -> pd.DataFrame:
    """Those of the first appraised listing: the seller's own, then the market's.

    `price` leaves out as much of this postage as the suggestion does.
    """
    if model.market is None or appraisal.market is None:
        return _similar(model, appraisal, postage, MIN_LIKENESS)
    if model.market.sales.currency != model.sales.currency:
        return _similar(model, appraisal, postage, MIN_LIKENESS).assign(own=True)
    closest = appraisal.market.match.near.likeness[0].max()
    own = _similar(model, appraisal, postage, max(MIN_OWN_LIKENESS, MIN_OWN_SHARE * closest))
    market = _similar(model.market, appraisal.market, postage, MIN_LIKENESS)
    return pd.concat([own.assign(own=True), market.assign(own=False)], ignore_index=True)


def _similar(model: PriceModel, appraisal: Appraisal, postage: float, least: float) -> pd.DataFrame:
    near, sales = appraisal.match.near, model.sales
    kept = np.flatnonzero(near.likeness[0] >= least)
    in_category = appraisal.match.in_category[0, kept]
    likeness = near.likeness[0, kept] * np.where(in_category | ~in_category.any(), 1, ELSEWHERE)
    ages = years_ago(sales, near.positions[0, kept])
    order = np.lexsort((ages, -likeness.round(2)))
    positions = near.positions[0, kept[order]]

    def recalled(name: str) -> Any:
        if name in sales.frame:
            return sales.column(name).array.take(positions)
        return pd.array([None] * len(positions), ROLES.get(name, "float32"))

    table = {name: recalled(name) for name in ("title", sales.target.value, "brand", "category")}
    if sales.target is Target.PRICE and sales.includes_postage:
        postage *= 1 - drift().share(model_age(model))
        table |= {"buyer_paid": table["price"], "price": less_postage(table["price"], postage)}
    for role, wordings in {"condition": CONDITIONS, "shipping": SHIPPING}.items():
        table[role] = pd.array([wordings.get(code) for code in recalled(role)], "str")
    table |= {"bundle": np.asarray(recalled(BUNDLE)) == 1, "date": recalled("date")}
    table["site"] = recalled(SITE) if SITE in sales.frame else pd.array([None] * len(kept), "str")
    return pd.DataFrame(table | {"likeness": likeness[order].round(2)})
