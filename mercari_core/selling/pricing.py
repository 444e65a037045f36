"""From an estimate to a price to list at. The form, files and Python all come through here."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mercari_core.errors import InputError
from mercari_core.listings import Listings, Target
from mercari_core.postage import (
    DEFAULT_POSTAGE,
    MINIMUM_LIST_PRICE,
    buyer_pays_unless_said,
    less_postage,
    postage_in_price,
    takes_postage,
)
from mercari_core.pricer.model import Appraisal, PriceModel, Unseen
from mercari_core.selling.evidence import weigh_evidence
from mercari_core.selling.spelling import respell


@dataclass(frozen=True)
class Terms:
    """How the seller sells."""

    postage: float = DEFAULT_POSTAGE
    offer_room: float = 0.0  # The share that buyers are expected to knock off the list price.

    def __post_init__(self) -> None:
        if not 0 <= self.postage < math.inf:
            raise InputError("Postage must be an amount of 0 or more.")
        if not 0 <= self.offer_room <= 0.5:
            raise InputError("The room for offers must be from 0 to 50%.")


class Priced(NamedTuple):
    """Prices for one chunk of listings, and what lies behind them."""

    table: pd.DataFrame
    appraisal: Appraisal
    unseen: Unseen


def price_listings(model: PriceModel, listings: Listings, terms: Terms) -> Priced:
    """`estimate`, `low` and `high` on the data's own scale, and `evidence`.

    For prices the table adds `postage` (the part of the estimate that is postage), `list_low`
    and `list_high` (without it), and `list_at` (with room for offers).
    """
    sales, listings = model.sales, respell(model, listings)[0]
    if sales.includes_postage:
        listings = buyer_pays_unless_said(listings)
    appraisal = model.appraise(listings)
    evidence = weigh_evidence(model, appraisal)
    digits = 2 if sales.target is Target.PRICE else 4
    estimate, low, high = np.round([appraisal.estimate, appraisal.low, appraisal.high], digits)
    columns = {"estimate": estimate, "low": low, "high": high, "evidence": evidence.levels}
    if sales.target is Target.PRICE:
        postage = postage_in_price(sales, terms.postage, of=listings)
        columns |= {
            "postage": postage,
            "list_at": list_price(less_postage(estimate, postage) / (1 - terms.offer_room), sales),
            "list_low": list_price(less_postage(low, postage), sales),
            "list_high": list_price(less_postage(high, postage), sales),
        }
    return Priced(pd.DataFrame(columns), appraisal, evidence.unseen)


def list_price(amounts: ArrayLike, sales: Listings) -> NDArray[np.float64]:
    """Amounts as people list them: whole, to three figures, and not under the site's minimum."""
    floor = MINIMUM_LIST_PRICE if takes_postage(sales) else 1
    exact = np.maximum(np.asarray(amounts, dtype=np.float64), floor)
    step = 10 ** np.maximum(np.floor(np.log10(exact)) - 2, 0)
    return np.floor(exact / step + 0.5) * step
