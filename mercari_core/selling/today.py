"""What an item should fetch today, what that rests on, and when there is no saying."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.postage import less_postage
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.model import Appraisal, PriceModel
from mercari_core.selling.drift import LogRange, Then, drift
from mercari_core.selling.evidence import LEVELS, NONE, SOME, STRONG, WEAK, Evidence, sales_within
from mercari_core.selling.looked_up import SoldPrice, follow_looked_up
from mercari_core.selling.no_price import why_no_price
from mercari_core.selling.sale_ages import OLD_YEARS, model_age

# What a price rests on.
OLD_SALES, RECENT_SALES, LOOKED_UP = "old sales", "recent sales", "looked-up prices"

RECENT_LIKENESS = 0.45
# Each level of evidence about today needs this many close recent or looked-up sales.
NEEDED_SALES = {WEAK: 0.5, SOME: 1.5, STRONG: 2.5}
# Looked-up prices agree up to this standard deviation of their logs.
AGREEING_SPREAD = 0.25


class Today(NamedTuple):
    """For each listing. Where `no_price` says why, the amounts are only the model's guess."""

    amounts: Numbers  # Rows of prices, lows and highs, without postage.
    evidence: NDArray[np.str_]
    rests_on: NDArray[np.str_]
    no_price: NDArray[np.str_]  # Empty where there is a price.


def price_today(
    model: PriceModel,
    appraisal: Appraisal,
    evidence: Evidence,
    postage_held: Numbers,
    looked_up: Mapping[int, Sequence[SoldPrice]],
) -> Today:
    """Age the model's answer, take out the postage that it holds, and follow looked-up prices."""
    titles = appraisal.match.listings.column("title")
    then = Then.of(appraisal, model.sales)
    # A layer has its own level, and the usual asking price is no price to be drawn towards.
    keeps_centre = model.market is not None or not model.sales.sold
    aged = drift().apply(then, model_age(model), keeps_centre=keeps_centre)
    amounts = less_postage(aged.amounts, postage_held)
    levels, is_recent = aged_evidence(model, appraisal, evidence.levels)
    no_price = why_no_price(model, appraisal, evidence)
    rests_on = np.where(is_recent, RECENT_SALES, OLD_SALES)
    if any(looked_up.values()):
        prices, followed = follow_looked_up(
            LogRange.of(amounts),
            no_price == "",
            titles.tolist(),
            looked_up,
            drift().looked_up_reach,
        )
        amounts, is_looked_up = prices.amounts, followed.sales > 0
        theirs = sum(followed.sales >= needed for needed in NEEDED_SALES.values())
        disagree = followed.spread > AGREEING_SPREAD
        theirs = np.where(disagree, np.minimum(theirs, SOME), theirs).clip(min=WEAK)
        others = np.where(is_recent & (no_price == ""), levels, NONE)
        levels = np.where(is_looked_up, np.maximum(theirs, others), levels)
        rests_on = np.where(is_looked_up, LOOKED_UP, rests_on)
        no_price = np.where(is_looked_up, "", no_price)
    return Today(amounts, LEVELS[np.where(no_price == "", levels, NONE)], rests_on, no_price)


def aged_evidence(
    model: PriceModel, appraisal: Appraisal, levels: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each level as evidence about today, and whether recent sales are behind it."""
    close = sales_within(model, appraisal, RECENT_LIKENESS, OLD_YEARS)
    is_recent = (close > 0) | (max(map(model_age, model.sources)) < OLD_YEARS)
    from_old = np.where(levels > WEAK, levels - 1, levels)
    from_recent = np.minimum(levels, sum(close >= needed for needed in NEEDED_SALES.values()))
    return np.maximum(from_old, from_recent), is_recent
