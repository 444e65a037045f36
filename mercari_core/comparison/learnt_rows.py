"""Find the rows that a saved model learnt from, among the past sales that it keeps."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binom

from mercari_core.listings import Listings
from mercari_core.pricer.model import PriceModel

# A model keeps no description or id, and fills in brands.
_ALSO_COMPARED = ("category", "condition", "shipping", "date")
_BY_CHANCE = 0.001
# Until the sales say otherwise, 2 in 10 that share a title are taken to share all else too.
_PRIOR_COPIES, _PRIOR_SAME_TITLES = 2, 10


def learnt_rows(model: PriceModel, listings: Listings) -> NDArray[np.bool_]:
    """Which rows the model, or the market beneath it, was trained on."""
    return np.any([_among(source.sales, listings) for source in model.sources], axis=0)


def _among(sales: Listings, listings: Listings) -> NDArray[np.bool_]:
    """The rows that equal a sale, unless chance explains them.

    New sales can equal old ones, about as often as old ones with one title equal one another.
    """
    shared = [role for role in _ALSO_COMPARED if sales.has(role) and listings.has(role)]
    learnt, asked = (_fingerprints(rows, shared) for rows in (sales, listings))
    is_copy, shares_title = (asked[part].isin(learnt[part]).to_numpy() for part in ("all", "title"))
    copies, same_titles = (learnt[part].duplicated(keep=False).sum() for part in ("all", "title"))
    usual = (copies + _PRIOR_COPIES) / (same_titles + _PRIOR_SAME_TITLES)
    chance = binom.sf(is_copy.sum() - 1, shares_title.sum(), usual)
    return is_copy & (is_copy.all() or chance < _BY_CHANCE)


def _fingerprints(rows: Listings, roles: list[str]) -> dict[str, pd.Series]:
    columns = {role: rows.column(role) for role in roles}
    columns["title"] = rows.column("title").str.lower()
    columns["target"] = rows.column(rows.target).round(2)
    if "date" in columns:  # Another export of the same sales may leave the time out.
        columns["date"] = columns["date"].dt.normalize()
    parts = {"all": pd.DataFrame(columns), "title": columns["title"]}
    return {name: pd.util.hash_pandas_object(part, index=False) for name, part in parts.items()}
