"""An item's price today, the evidence and source behind it, or the reason for giving none."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.listings import Listings
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.model import Appraisal, PriceModel
from mercari_core.selling.today.drift import UnagedPrices, drift
from mercari_core.selling.today.evidence import (
    LEVELS,
    NONE,
    SOME,
    STRONG,
    WEAK,
    Evidence,
    sales_within,
)
from mercari_core.selling.today.look_up_prices import LookedUpPrices, follow_look_ups
from mercari_core.selling.today.looked_up import LookUps
from mercari_core.selling.today.no_price import why_no_price
from mercari_core.selling.today.sale_ages import OLD_YEARS, model_age

# What a price rests on.
OLD_SALES, RECENT_SALES, LOOKED_UP = "old sales", "recent sales", "looked-up prices"

OTHER_CURRENCY = "no looked-up sale in that currency is like it"

RECENT_LIKENESS = 0.45
# A price counts as coming from looked-up sales if their relevance is at least this.
LEADING_RELEVANCE = 0.5
# Each level of evidence about today needs this many close recent or looked-up sales.
NEEDED_SALES = {WEAK: 0.5, SOME: 1.5, STRONG: 2.5}
# Looked-up prices agree if their range's half-width is at most this, in log price.
AGREEING_WIDTH = 0.42


class Today(NamedTuple):
    """For each listing. Where `no_price` says why, the amounts are only the model's guess."""

    amounts: Numbers  # Rows of prices, lows and highs, before any adjustment for shipping.
    evidence: NDArray[np.str_]
    rests_on: NDArray[np.object_]
    no_price: NDArray[np.object_]  # Empty where there is a price.
    looked_up: LookedUpPrices | None


def price_today(
    model: PriceModel,
    listings: Listings,
    appraisal: Appraisal,
    evidence: Evidence,
    look_ups: LookUps,
    currency: str | None,
    is_listed: NDArray[np.bool_],
) -> Today:
    """Age the model's answer, and blend in the prices from looked-up sales in this currency."""
    unaged = UnagedPrices.of(appraisal, model.sales)
    # Do not shrink a layer, which has its own level, or shrink towards a mean of asking prices.
    keeps_centre = model.market is not None or not model.sales.sold
    prices = drift().apply(unaged, model_age(model), keeps_centre=keeps_centre)
    levels, is_recent = aged_evidence(model, appraisal, evidence.levels)
    no_price = why_no_price(model, appraisal, evidence)
    if currency != model.sales.currency:
        no_price[no_price == ""] = OTHER_CURRENCY
    has_price = no_price == ""
    rests_on = np.array([OLD_SALES, RECENT_SALES], object)[is_recent.astype(int)]
    found = follow_look_ups(model, listings, appraisal, is_listed, has_price, look_ups, currency)
    if found:
        rows, leads = found.rows, found.relevance >= LEADING_RELEVANCE
        share = np.where(has_price[rows], found.relevance, leads)
        for part, theirs in zip(prices, found.prices, strict=True):
            part[rows] += share * (theirs - part[rows])
        grades = np.digitize(found.support * found.relevance, list(NEEDED_SALES.values()))
        grades = np.clip(grades, WEAK, np.where(found.prices.above > AGREEING_WIDTH, SOME, STRONG))
        others = np.where(is_recent & has_price, levels, NONE)[rows]
        led = rows[leads]
        levels[led], rests_on[led], no_price[led] = np.maximum(grades, others)[leads], LOOKED_UP, ""
    named = LEVELS[np.where(no_price == "", levels, NONE)]
    return Today(prices.amounts, named, rests_on, no_price, found)


def aged_evidence(
    model: PriceModel, appraisal: Appraisal, levels: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The evidence levels after allowing for age, and whether each rests on recent sales."""
    close = sales_within(model, appraisal, RECENT_LIKENESS, OLD_YEARS)
    is_recent = (close > 0) | (max(map(model_age, model.sources)) < OLD_YEARS)
    from_old = np.where(levels > WEAK, levels - 1, levels)
    from_recent = np.minimum(levels, sum(close >= needed for needed in NEEDED_SALES.values()))
    return np.maximum(from_old, from_recent), is_recent
