"""The price from which a sale loses nothing, on every site that the item is listed on."""

import numpy as np
import pandas as pd

from mercari_core.selling.today.terms import Terms


def covering_price(
    cost: pd.Series, table: pd.DataFrame, listed_on: pd.Series, terms: Terms, least_profit: float
) -> pd.Series:
    """What leaves each row's cost and the least profit, given `price_listings`' table."""
    needed = cost.fillna(0).clip(lower=0) + least_profit
    if "marketplace" not in table:
        return needed
    prices = needed.to_numpy(float, copy=True)
    sales = table[["marketplace", "seller_pays", "fee_group"]].assign(on=listed_on.fillna(""))
    for (own, seller_pays, group, others), rows in sales.groupby(list(sales)).indices.items():
        sites = [terms.fees[name] for name in {own, *others.split(", ")} if name in terms.fees]
        amounts, places = np.unique(prices[rows], return_inverse=True)
        sale = amounts, terms.postage, seller_pays, group
        prices[rows] = np.max([site.safe_from(*sale) for site in sites], axis=0)[places]
    return pd.Series(prices, needed.index)
