"""Each priced row's floor and next action."""

from datetime import date
from itertools import repeat

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from mercari_core.data.ledger.tables import ACTION_DATES
from mercari_core.listings import Listings
from mercari_core.postage import item_prices
from mercari_core.selling.stock.actions import REST_DAYS, STALE, Advice, Item, Rules, next_step
from mercari_core.selling.today.pricing import has_recent_evidence
from mercari_core.selling.today.terms import Terms

# Without recent sales, a new listing's floor is this share of its price less the room for offers.
OFFER_SHARE = 0.8


def stock_advice(
    listings: Listings,
    details: pd.DataFrame,
    table: pd.DataFrame,
    terms: Terms,
    rules: Rules,
    currency: str | None,
    today: date,
) -> pd.DataFrame:
    """`action`, `new_price`, `reason`, `floor` and `days_listed`, given `price_listings`' table."""
    price = listings.column("price")
    is_recent = has_recent_evidence(table) & table["list_at"].notna()
    # A file's prices may include shipping, and the table's never do.
    shipping = (price - item_prices(listings, price, terms.postage)).fillna(0)
    scale = _variation_scale(price, details, table)
    room = table["offer_room"]
    asks = [table[end] / (1 - room) for end in ("list_low", "list_high")]
    ask = (table["list_at"] * scale).round().clip(lower=1) + shipping
    # Rounding must not put the price to ask outside its own range.
    ask_low, ask_high = (end * scale + shipping for end in asks)
    ask_low, ask_high = ask_low.clip(upper=ask), ask_high.clip(lower=ask)

    days_since = {name: _days_since(details[name], today) for name in ("listed", *ACTION_DATES)}
    days = pd.DataFrame(days_since, details.index)
    age = np.fmin(details["days_listed"].fillna(days.pop("listed")), days["relisted"])
    days_per_sale = age / (details["sold_so_far"].fillna(0) + 1)
    was_relisted = days["relisted"].notna()
    # The floor starts from the opening price, or each markdown would lower it again.
    opening = np.fmax(details["opening_price"], price).where(price.notna())
    asking, base = (details["override"].fillna(usual) for usual in (price, opening))
    value_floor = np.fmin(table["list_low"] * scale + shipping, base).where(
        is_recent | base.isna(), base * (1 - room) * OFFER_SHARE
    )
    is_slow, is_stale = (days_per_sale >= times * rules.patience for times in (1, STALE))
    markdowns = (is_slow.astype(int) + is_stale).mask(was_relisted, 2)
    value_floor = np.floor((value_floor * (1 - rules.markdown) ** markdowns).round(6))
    value_floor = value_floor.clip(upper=asking)
    cost, listed_on = listings.column("cost"), details["listed_on"]
    break_even = covering_price(cost, table, listed_on, terms, rules.least_profit) + shipping
    floor = np.fmax(value_floor, break_even).round(2)
    floor = floor.mask(value_floor.isna() & cost.isna())

    since_action = days.min(axis=1)
    last_action = days.fillna(np.inf).idxmin(axis=1).where(since_action.notna(), "")
    columns = [
        *(price, opening, details["override"], break_even, floor, age, days_per_sale),
        *(details[name] for name in ("sold_so_far", "watchers", "auction", "is_unlisted")),
        *(is_recent, scale != 1, table["list_low"], table["list_high"], ask_low, ask_high, ask),
        *(room > 0, last_action, since_action),
        *(days["offered"], days["put_off"] < REST_DAYS, was_relisted),
        *(days["checked"] <= days["repriced"].fillna(np.inf), details["price_unreadable"]),
    ]
    # Rows that have no price or history yet are mostly alike, and each kind is advised once.
    facts = pl.DataFrame({str(place): pa.array(cells) for place, cells in enumerate(columns)})
    _, firsts, kinds = np.unique(facts.hash_rows(), return_index=True, return_inverse=True)
    items = map(Item, *(column.take(firsts).tolist() for column in columns), repeat(currency))
    steps = pd.DataFrame([next_step(item, rules) for item in items], columns=Advice._fields)
    steps = steps.astype({"action": "str", "reason": "str", "new_price": float})
    steps = steps.take(kinds).reset_index(drop=True)
    return steps[["action", "new_price", "reason"]].assign(floor=floor, days_listed=age)


def _days_since(days: pd.Series, today: date) -> NDArray[np.float64]:
    passed = np.datetime64(today) - days.to_numpy("datetime64[us]")
    return np.floor(passed / np.timedelta64(1, "D")).clip(min=0)


def _variation_scale(price: pd.Series, details: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    """Each variation's price / the title's list price, clipped to the variations' span.

    Variations share a title, so a ten-pack would otherwise be dropped to the price of one.
    """
    fitting = table["list_at"].clip(details["min_price"], details["max_price"])
    return (price / fitting).where(details["min_price"] < details["max_price"]).fillna(1)


def covering_price(
    cost: pd.Series, table: pd.DataFrame, listed_on: pd.Series, terms: Terms, least_profit: float
) -> pd.Series:
    """The least price that leaves each row's cost and the least profit, on each of its sites."""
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
