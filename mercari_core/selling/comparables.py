"""The past listings most like this one, priced on the same footing as the suggestion."""

import numpy as np
import pandas as pd

from mercari_core.listings import BUNDLE, CONDITIONS, SHIPPING, Target, less_postage
from mercari_core.models.default import Appraisal, PriceModel

MIN_LIKENESS = 0.2
# A seller's own sale goes ahead of the market's only if it is about as relevant as this.
MIN_OWN_LIKENESS = 0.3


def comparables(
    model: PriceModel, appraisal: Appraisal, postage: float, seller_pays: bool
) -> pd.DataFrame:
    """Those of the first appraised listing: the seller's own, then the market's.

    `price` leaves postage out, unless the seller pays it and the suggestion therefore holds it.
    """
    if model.market is None or appraisal.market is None:
        return _similar(model, appraisal, 0 if seller_pays else postage, MIN_LIKENESS)
    if model.market.sales.currency != model.sales.currency:
        return _similar(model, appraisal, 0 if seller_pays else postage, MIN_LIKENESS).assign(
            own=True
        )
    own = _similar(model, appraisal, 0 if seller_pays else postage, MIN_OWN_LIKENESS)
    market = _similar(model.market, appraisal.market, 0 if seller_pays else postage, MIN_LIKENESS)
    return pd.concat([own.assign(own=True), market.assign(own=False)], ignore_index=True)


def _similar(model: PriceModel, appraisal: Appraisal, postage: float, least: float) -> pd.DataFrame:
    positions, likeness = appraisal.near.positions[0], appraisal.near.likeness[0]
    sales = model.sales.take(positions[likeness >= least])
    table = {
        name: sales.column(name) for name in ("title", sales.target.value, "brand", "category")
    }
    if sales.target is Target.PRICE and sales.includes_postage:
        table["buyer_paid"] = table["price"]
        table["price"] = pd.Series(less_postage(table["price"], postage))
    table |= {
        "condition": sales.column("condition").map(CONDITIONS),
        "shipping": sales.column("shipping").map(SHIPPING),
        "bundle": sales.column(BUNDLE) == 1,
        "date": sales.column("date"),
        "likeness": pd.Series(likeness[likeness >= least].astype(np.float64).round(2)),
    }
    return pd.DataFrame(table)
