"""Which brands or kinds to source more of, and which to stop buying."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mercari_core.money import is_dollars
from mercari_core.shop.days_to_sell import days_to_sell
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.labels import UNKNOWN

MIN_SALES = 5
# Nobody restocks faster than this, however fast a thing sells.
MIN_DAYS_HELD = 7
# Stop buying a group that earns under this share of the target, with this confidence.
TOO_LITTLE, CONFIDENCE = 0.5, 0.9
# A group does not sell if this many items are this old, and this many for each one sold.
MIN_STUCK, STUCK_DAYS, STUCK_PER_SALE = 5, 180, 3
LOSES, EARNS_LITTLE, DOES_NOT_SELL = "Loses money", "Earns too little", "Does not sell"


class Sourcing(NamedTuple):
    """Each table has a row for a group. Profits are of the `sales` whose cost is known.

    For a group that does not sell, `sales` counts them all.
    """

    more: pd.DataFrame  # Best first.
    stop: pd.DataFrame  # Worst first, each with `why`.
    between: pd.DataFrame  # Under the target, but not significantly under half of it.
    uncosted: list[str]  # Groups with enough sales but too few costs.
    bar: float  # The target profit per sale.


def sourcing(earnings: Earnings, group: str, wanted_profit: float) -> Sourcing:
    """Judge each "brand" or "kind" against the wanted profit, which is in dollars.

    In another currency the target is the shop's mean profit per sale.
    """
    earnings = earnings if "kind" in earnings.books else earnings.labelled()
    sold = earnings.rows[earnings.rows["sales"]]
    costed = sold[sold["cost"].notna()]
    usual = max(round(float(costed["profit"].mean()), 2), 0) if len(costed) else 0
    bar = wanted_profit if is_dollars(earnings.currency) else usual
    profits = costed.groupby(group)["profit"].agg(profit_each="mean", sales="count", error="sem")
    table = profits[profits["sales"] >= MIN_SALES].join(_stuck(earnings, group), how="outer")
    table = table.drop(index=UNKNOWN, errors="ignore").rename_axis(group)
    table["sales"] = profits["sales"].reindex(table.index, fill_value=0)
    table["profit_each"] = table["profit_each"].round(2)
    table = table.join(_speed(earnings, group, table.index))
    table["profit_a_month"] = (table["profit_each"] * 30 / table.pop("held")).round(2)

    upper_bound = table["profit_each"] + stdtrit(table["sales"] - 1, CONFIDENCE) * table.pop(
        "error"
    )
    is_short = upper_bound < TOO_LITTLE * bar
    faults = [table["stuck"].notna(), is_short & (table["profit_each"] < 0), is_short]
    table["why"] = np.select(faults, [DOES_NOT_SELL, LOSES, EARNS_LITTLE], "")
    table["sales"] = table.pop("all_sales").fillna(table["sales"]).astype(int)
    table = table.sort_values(["profit_a_month", "profit_each"], ascending=False).reset_index()
    is_stop, is_enough = table["why"] != "", table["profit_each"] >= bar
    figures = [group, "profit_each", "profit_a_month", "days_to_sell", "sales"]
    stop = table[is_stop].sort_values(["stuck", "profit_each"], ascending=[False, True])
    counts = sold[group].value_counts().drop([UNKNOWN, *table[group]], errors="ignore")
    return Sourcing(
        table.loc[is_enough & ~is_stop, figures],
        stop[[group, "why", "profit_each", "sales", "stuck"]],
        table.loc[~is_enough & ~is_stop, figures],
        counts.index[counts >= MIN_SALES].tolist(),
        bar,
    )


def _speed(earnings: Earnings, group: str, names: pd.Index) -> pd.DataFrame:
    """Each group's days `held` per sale (the shop's, if it has no dates) and days to sell."""
    waits = earnings.trusted_waits
    waited = waits[waits[group].isin(names)].groupby(group)
    medians = {name: days_to_sell(part) for name, part in waited[["days", "sold"]]}
    sold, all_sold = waited["sold"].sum(), waits["sold"].sum()
    held = (waited["days"].sum() / sold.where(sold > 0)).reindex(names)
    held = held.fillna(waits["days"].sum() / all_sold if all_sold else np.nan)
    told = [str(medians.get(name) or "") for name in names]
    return pd.DataFrame({"held": held.clip(MIN_DAYS_HELD), "days_to_sell": told}, names)


def _stuck(earnings: Earnings, group: str) -> pd.DataFrame:
    """The counts of old unsold items and of sales, in groups where the first is far higher."""
    sales, stock = earnings.books[earnings.books["sales"]], earnings.stock
    # Without a site's sales, all of its items would seem not to sell.
    is_known = stock["site"].isin(sales["site"])
    is_old = (stock["seen"] - stock["listed"]).dt.days >= STUCK_DAYS
    # A listing's variations count as one item, which has sold if any of them has.
    listing = (stock["site"] + stock["listing_id"]).fillna(stock["key"])
    has_sold = listing.isin(listing[stock["sold_so_far"] > 0])
    stuck = stock.loc[is_known & is_old & ~has_sold & ~listing.duplicated(), group].value_counts()
    sold = sales[group].value_counts().reindex(stuck.index, fill_value=0)
    is_stuck = (stuck >= MIN_STUCK) & (stuck >= STUCK_PER_SALE * sold)
    return pd.DataFrame({"stuck": stuck, "all_sales": sold})[is_stuck]
