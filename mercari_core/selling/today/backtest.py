"""Backtest a shop: price each past sale from the sales and look-ups that came before it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from mercari_core.listings import BUNDLE, OFFER, Listings
from mercari_core.pricer.model import PriceModel
from mercari_core.runtime.progress import Progress, silent
from mercari_core.selling.today import sale_ages
from mercari_core.selling.today.looked_up import LookUps
from mercari_core.selling.today.pricing import price_listings
from mercari_core.selling.today.terms import Terms
from mercari_core.shop.history import Shop

FEWEST_BEFORE = 5
# A fit takes about a second, so the model is refitted in rounds. A round prices as many sales as
# came before it, up to SMALL_ROUND; later half as many, up to LARGEST_ROUND.
SMALL_ROUND, LARGEST_ROUND = 40, 400
MOST_LEARNT = MOST_CHECKED = 2000
LOOK_UP_STEPS = 3  # How often within a round new look-ups are added.
_PRICES = {"sells_for": "our_price", "list_low": "low", "list_high": "high"}


class Score(NamedTuple):
    """Errors on the sales that got a price. Each `miss` is a median absolute error."""

    sales: int
    unpriced: int
    miss: float
    miss_share: float
    average_miss: float  # That of using the seller's mean price instead.
    closer: float  # The share of sales on which our price was closer than that average.
    lean: float  # Bias: median(our price / real price) - 1.
    held: float
    above: float  # The share that sold above the range.
    below: float
    typical_range: tuple[float, float]


def backtest(
    shop: Shop,
    market: PriceModel,
    currency: str | None = None,
    between: tuple[date | None, date | None] = (None, None),
    progress: Progress = silent,
) -> pd.DataFrame:
    """`date`, `title` and `price` of dated sales, with `our_price`, `low`, `high` and `average`.

    Those four use only sales and look-ups of earlier days. `average` is the mean of such sales.
    """
    sales = shop.listings(currency)
    sales = sales.take(np.flatnonzero(sales.column("date").notna()))
    days, prices = sales.column("date").dt.normalize(), sales.column("price")
    before = np.searchsorted(days, days)  # How many sold on earlier days.
    is_asked = days.dt.date.between(between[0] or date.min, between[1] or date.max)
    checked = np.flatnonzero((before >= FEWEST_BEFORE) & is_asked)[-MOST_CHECKED:]
    table = pd.DataFrame({"date": days, "title": sales.column("title"), "price": prices})
    table[list(_PRICES.values())] = np.nan
    table["average"] = np.append(0, prices.cumsum())[before] / np.maximum(before, 1)
    for start, end in _rounds(len(sales)):
        rows = checked[(before[checked] >= start) & (before[checked] < end)]
        if not len(rows):
            continue
        progress(np.searchsorted(checked, rows[0]) / len(checked), f"{days[rows[0]]:%B %Y}")
        opening = np.searchsorted(before, start)
        model = _as_of(days[opening], sales.take(np.arange(opening)[-MOST_LEARNT:]), market)
        for part, look_ups in _with_look_ups(rows, before, days, (start, end), shop.looked_up):
            # Whether it went in a bundle or to an offer was not known when it was listed.
            asked = sales.take(part).without("price", "date", BUNDLE, OFFER)
            priced = price_listings(model, asked, Terms(look_ups=look_ups)).table
            table.loc[part, list(_PRICES.values())] = priced[list(_PRICES)].to_numpy()
    return table.loc[checked].reset_index(drop=True)


def _rounds(sales: int) -> Iterator[tuple[int, int]]:
    """Each round's span, counted from the first sale so that new sales change no earlier round."""
    start = FEWEST_BEFORE
    while start < sales:
        end = start + min(max(start // 2, min(start, SMALL_ROUND)), LARGEST_ROUND)
        yield start, end
        start = end


def _as_of(day: pd.Timestamp, earlier: Listings, market: PriceModel) -> PriceModel:
    """The model as of that day. Ages count from today, so the dates are shifted forward to it."""
    dates = earlier.column("date") + (pd.Timestamp(sale_ages.today()) - day)
    return PriceModel(market=market).fit(replace(earlier.assign(date=dates), period=None))


def _with_look_ups(
    rows: NDArray[np.intp],
    before: NDArray[np.intp],
    days: pd.Series,
    span: tuple[int, int],
    looked_up: pl.DataFrame,
) -> Iterator[tuple[NDArray[np.intp], LookUps]]:
    """A round's rows in parts, each with what had been looked up before it began."""
    parts: dict[int, tuple[date, list[int]]] = {}
    for start, end in pairwise(np.linspace(*span, LOOK_UP_STEPS + 1)):
        if len(part := rows[(before[rows] >= start) & (before[rows] < end)]):
            day = days[np.searchsorted(before, start)].date()
            parts.setdefault(int((looked_up["found"] < day).sum()), (day, []))[1].extend(part)
    for day, places in parts.values():
        # A tick has no date, and may have been made with hindsight.
        known = looked_up.filter(pl.col("found") < day).with_columns(
            pl.col("found", "date") + (sale_ages.today() - day), ticked=pl.lit(None, pl.Boolean)
        )
        yield np.array(places), LookUps(known)


def score(table: pd.DataFrame) -> Score | None:
    """How a `backtest` went, or None if no sale got a price."""
    if (rows := table.dropna(subset="our_price")).empty:
        return None
    price, ours = rows["price"], rows["our_price"]
    miss, average_miss = (ours - price).abs(), (rows["average"] - price).abs()
    above, below = (price > rows["high"]).mean(), (price < rows["low"]).mean()
    return Score(
        sales=len(rows),
        unpriced=len(table) - len(rows),
        miss=miss.median(),
        miss_share=(miss / price).median(),
        average_miss=average_miss.median(),
        closer=(miss < average_miss).mean(),
        lean=(ours / price).median() - 1,
        held=1 - above - below,
        above=above,
        below=below,
        typical_range=(rows["low"].median(), rows["high"].median()),
    )
