"""Days to sell, by survival analysis, with unsold items as censored observations."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from mercari_core.data.ledger.tables import TYPED
from mercari_core.shop.sources import SITE_REPORTS

# A larger share of a site's sales on their first day means that relisting reset their dates.
DOUBTFUL_SAME_DAY = 0.25


class DaysToSell(NamedTuple):
    """The day by which half of the items have sold."""

    days: int
    is_over: bool  # Fewer than half have sold, so `days` is a lower bound.

    def __str__(self) -> str:
        return f"over {self.days:,}" if self.is_over else f"{self.days:,}"


def waits(sales: pd.DataFrame, stock: pd.DataFrame) -> pd.DataFrame:
    """The sales and unsold items that have a listed date, with their `days` and whether `sold`.

    An unsold item is censored at the last day in its own file or its site's reports. `is_reset`
    marks a sale whose listed date was probably reset by a relisting.
    """
    sold = sales.assign(days=(sales["date"] - sales["listed"]).dt.days, sold=True)
    sold = sold[sold["days"] >= 0]
    at_once = sold["days"] == 0
    sold["is_reset"] = at_once & (
        at_once.groupby(sold["site"]).transform("mean") > DOUBTFUL_SAME_DAY
    )
    # Unsold items from a site whose sales have no listed dates would bias the estimate upwards.
    undated = set(sales["site"]) - set(sold["site"][~sold["is_reset"]])
    stock = stock[~stock["site"].isin(undated)]
    # Only a full report shows that an item was still unsold on a given day.
    reported = sales[sales["source"].isin(SITE_REPORTS)]
    last_sales = (
        rows.groupby(by)["date"].max().reindex(stock[by]).set_axis(stock.index)
        for rows, by in ((reported, "site"), (sales, "source"))
    )
    until = pd.concat([stock["seen"], *last_sales], axis=1).max(axis=1).astype(stock["seen"].dtype)
    until = until.mask(stock["source"] == TYPED, pd.Timestamp(date.today()))
    unsold = stock.assign(days=(until - stock["listed"]).dt.days, sold=False, is_reset=False)
    return pd.concat([sold, unsold[unsold["days"] >= 0]], ignore_index=True)


def days_to_sell(waited: pd.DataFrame) -> DaysToSell | None:
    """The Kaplan-Meier median of some `waits`, or None if none of them sold."""
    days, is_sold = waited["days"].to_numpy(), waited["sold"].to_numpy(bool)
    if not is_sold.any():
        return None
    sale_days, sold = np.unique(days[is_sold], return_counts=True)
    waiting = len(days) - np.searchsorted(np.sort(days), sale_days)
    halved = np.flatnonzero(np.cumprod(1 - sold / waiting) <= 0.5 + 1e-9)
    if len(halved):
        return DaysToSell(int(sale_days[halved[0]]), False)
    return DaysToSell(int(days.max()), True)
