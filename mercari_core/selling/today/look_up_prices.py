"""Today's price by kriging on looked-up sales, together with the seller's own."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from mercari_core.data.values.conditions import read_condition
from mercari_core.listings import Listings
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.layer.kriging import Z_80, Posterior, Priors, krige, kriging_table
from mercari_core.pricer.model import Appraisal, Expectation, PriceModel
from mercari_core.selling.today import sale_ages
from mercari_core.selling.today.devices import is_device_listing
from mercari_core.selling.today.drift import LogRange, UnagedPrices, drift
from mercari_core.selling.today.look_up_search import Found, LookUpIndex, look_up_index
from mercari_core.selling.today.looked_up import LookUps
from mercari_core.selling.today.model_numbers import is_barcode
from mercari_core.selling.today.sale_ages import DAYS_A_YEAR, OLD_YEARS, model_age, years_ago

# Kriging's priors: one sale's noise, and the level's deviation as a share of the market's.
NOISE, LEVEL_SHARE, BARE_LEVEL_SHARE = 0.19, 0.17, 0.59
# `Priors.tail_odds`: by default; with only bare prices; and where the market has no price or there
# are only one or two bare ones.
TAIL_ODDS, BARE_TAIL_ODDS, HIGH_TAIL_ODDS = 0.2, 0.25, 1.5
# The level's deviation where the market has no price, and where it has one in another currency.
UNKNOWN_LEVEL, FOREIGN_LEVEL = 0.6, 2.0
# The range's half-width in standard deviations, tuned for 80% coverage. It is wider for bare
# prices, which do not show how similar their items were.
TITLED_Z, BARE_Z = 0.9, 1.5
OTHER_TITLE_WIDTH = 0.4  # In log price.
# With few sales the noise prior dominates, however well they agree. So the half-width is scaled by
# this share where their log prices' deviation is under the first figure, fading out by the second.
HANDFUL, AGREEING_SHARE, AGREEING_SPREADS = 5, 0.52, (0.08, 0.25)
# A sale is evidence in full if it is this close to the item and at most this many years old.
FULL_CLOSENESS, FRESH_YEARS = 0.6, 0.5
# The share of the item's words that another item's look-up must contain for its sales to count as
# evidence: not at all at the first figure, and in full at the second.
COVERED = (0.8, 0.95)
# Likewise for the market's price of the item, as a share of its price for those sales.
CHEAPER = (0.5, 0.7)


class LookedUpPrices(NamedTuple):
    """Prices for those `rows` of some listings that have relevant looked-up sales."""

    rows: NDArray[np.intp]
    prices: LogRange
    relevance: Numbers  # The weight of these prices against those without a look-up, 0 to 1.
    support: Numbers  # The number of sales, discounted for distant, old and outlying ones.
    free_share: Numbers  # The share of close sales that shipped free; NaN if none says.
    first_sales: pl.DataFrame  # `key` and `weight` of those behind the first row.


def follow_look_ups(
    model: PriceModel,
    listings: Listings,
    appraisal: Appraisal,
    is_listed: NDArray[np.bool_],
    has_price: NDArray[np.bool_],
    look_ups: LookUps,
    currency: str | None,
) -> LookedUpPrices | None:
    """Price the `is_listed` rows in this currency, if any has looked-up sales like it."""
    if not look_ups or (index := look_up_index(model, look_ups, currency)).sales.is_empty():
        return None
    is_foreign = currency != model.sales.currency
    rows, is_unknown = np.flatnonzero(is_listed), (~has_price | is_foreign)[is_listed]
    searched = index.search(listings.column("title").take(rows), is_unknown)
    if not (is_found := searched.relevance > 0).any():
        return None
    searched = Found._make(part[is_found] for part in searched)
    rows, is_unknown, near = rows[is_found], is_unknown[is_found], searched.near
    is_sale = near >= 0
    used, near[is_sale] = np.unique(near[is_sale], return_inverse=True)
    found, sales = index.sales[used], _sales(index, used)

    prior = model.expect(listings := listings.take(rows), appraisal.take(rows))
    items, relevance = _items(listings, prior, sales, searched, is_unknown)
    sales = sales.drop(columns="is_device")
    is_all_bare = (found["is_bare"].to_numpy()[near] < is_sale).sum(axis=1) == 0
    level = _deviation(model, prior) * np.where(is_all_bare, BARE_LEVEL_SHARE, LEVEL_SHARE)
    level[is_unknown] = FOREIGN_LEVEL if is_foreign else UNKNOWN_LEVEL
    tail_odds = np.where(is_all_bare, BARE_TAIL_ODDS, TAIL_ODDS)
    tail_odds[is_unknown | (is_all_bare & (is_sale.sum(axis=1) < 3))] = HIGH_TAIL_ODDS
    with_own = near
    if prior.own_sales is not None and prior.own_near is not None and not is_foreign:
        with_own = np.hstack([near, np.where(prior.own_near < 0, -1, prior.own_near + len(sales))])
        own = prior.own_sales.assign(age=years_ago(model.sales) * DAYS_A_YEAR)
        sales = pd.concat([sales, own], ignore_index=True)
    # Predict for the time of each item's newest sale. `_prices` ages the range from there.
    ages = np.where(with_own >= 0, sales["age"].to_numpy()[with_own], np.inf)
    items["age"] = ages.min(axis=1)
    priors = Priors(NOISE, level, tail_odds, learns_words=True)
    kriged = krige(items, sales, with_own, priors, model.read_titles)

    prices = _prices(items, sales["price"].to_numpy()[near], kriged, is_all_bare, searched.is_own)
    support, free_share, first_sales = _support(found, near, ages[:, : near.shape[1]], kriged)
    support *= np.where(searched.is_own, 1, np.interp(searched.covered, COVERED, (0, 1)))
    return LookedUpPrices(rows, prices, relevance, support, free_share, first_sales)


def _items(
    listings: Listings,
    prior: Expectation,
    sales: pd.DataFrame,
    found: Found,
    is_unknown: NDArray[np.bool_],
) -> tuple[pd.DataFrame, Numbers]:
    """The items' `kriging_table`, and the relevance of their look-ups."""
    near, is_sale = found.near, found.near >= 0
    # The market cannot tell a phone from its case, and knows no barcodes. Such an item is expected
    # to fetch the mean of its looked-up sales.
    usual = (sales["expected"].to_numpy()[near] * is_sale).sum(axis=1) / is_sale.sum(axis=1)
    is_misread = is_device_listing(prior.market) | (prior.market.match.near.likeness[:, 0] == 0)
    items = kriging_table(listings, np.where(is_misread, usual, prior.log_prices))
    # A barcode has no words, so those of its page's first sale stand in.
    firsts = sales["title"].array.take(near[np.arange(len(near)), is_sale.argmax(axis=1)])
    items["title"] = items["title"].mask(is_barcode(items["title"]), firsts)

    is_same = found.is_own | (found.covered > 0.99) | is_misread
    price_match = np.interp(prior.log_prices - usual, np.log(CHEAPER), (0, 1))
    # A game's title contains its console's, but the console's sales must not price it.
    are_devices = (sales["is_device"].to_numpy()[near] >= is_sale).all(axis=1)
    return items, found.relevance * np.where(is_same, 1, price_match * (~are_devices | is_unknown))


def _prices(
    items: pd.DataFrame,
    sold_at: Numbers,
    kriged: Posterior,
    is_all_bare: NDArray[np.bool_],
    is_own: NDArray[np.bool_],
) -> LogRange:
    """Today's prices and ranges, given the log prices of each item's looked-up sales."""
    count = sold_at.shape[1]
    mean, agreement = _agreement(sold_at, kriged.weights[:, :count])
    half_width = np.where(is_all_bare, BARE_Z, TITLED_Z) * kriged.deviation
    half_width *= 1 - is_own * agreement * (1 - AGREEING_SHARE)
    half_width = np.hypot(
        half_width, drift().widening_after(items["age"].to_numpy() / DAYS_A_YEAR, 0)
    )
    # Bare prices of another title cannot show how it differs from this one.
    half_width = np.hypot(half_width, (is_all_bare & ~is_own) * OTHER_TITLE_WIDTH)
    centre = items["expected"].to_numpy() + kriged.shift
    # Use the plain mean of bare prices typed for this title if they agree and no own sale is close.
    is_alone = ~(kriged.closeness[:, count:] >= FULL_CLOSENESS).any(axis=1)
    as_given = mean + items["condition"].fillna(0).to_numpy()
    centre += (is_all_bare & is_own) * is_alone * np.minimum(2 * agreement, 1) * (as_given - centre)
    return LogRange(centre, half_width, half_width)


def _deviation(model: PriceModel, prior: Expectation) -> Numbers:
    """The standard deviation of the market's error today, in log price."""
    market = model.market or model
    aged = drift().apply(UnagedPrices.of(prior.market, market.sales), model_age(market))
    return np.maximum((aged.below + aged.above) / (2 * Z_80), 0.1)


def _sales(index: LookUpIndex, used: NDArray[np.integer]) -> pd.DataFrame:
    """The `kriging_table` of these looked-up sales."""
    found = index.sales[used]
    steps = [text and _condition_step(text) for text in found["condition"]]
    frame = {"title": found["title"].to_pandas(), "condition": pd.Series(steps, dtype=float)}
    listings = Listings(pd.DataFrame(frame))
    days = pl.lit(sale_ages.today()) - pl.coalesce("date", "found")
    expected, is_device = index.expected(used, listings)
    return kriging_table(listings, expected).assign(
        is_device=is_device,
        form=index.forms[used],
        price=np.log1p(found["price"].to_numpy()),
        age=found.select(days.dt.total_days().clip(0)).to_series().to_numpy(),
        is_looked_up=True,
        is_bare=found["is_bare"].to_numpy(),
    )


_condition_step = cache(read_condition)


def _agreement(prices: Numbers, weights: Numbers) -> tuple[Numbers, Numbers]:
    """Each row's mean log price, and a score from 0 to 1 for being a few prices that agree."""
    count = weights.sum(axis=1)
    mean = (weights * prices).sum(axis=1) / np.maximum(count, 1e-9)
    squares = (weights * (prices - mean[:, None]) ** 2).sum(axis=1)
    agreement = np.interp(np.sqrt(squares / np.maximum(count - 1, 1e-9)), AGREEING_SPREADS, (1, 0))
    return mean, agreement * np.interp(count, (1, 3, HANDFUL, 2 * HANDFUL), (0, 1, 1, 0))


def _support(
    found: pl.DataFrame, near: NDArray[np.integer], ages: Numbers, kriged: Posterior
) -> tuple[Numbers, Numbers, pl.DataFrame]:
    """`support`, `free_share` and `first_sales` of `LookedUpPrices`."""
    closeness, weights = (part[:, : near.shape[1]] for part in kriged[2:])
    freshness = np.interp(ages / DAYS_A_YEAR, (FRESH_YEARS, OLD_YEARS), (1, 0))
    support = weights * freshness * np.minimum(closeness / FULL_CLOSENESS, 1) ** 2
    postage = found["postage"].to_numpy()[near]
    votes = weights * (closeness + 0.01) ** 4 * ~np.isnan(postage)
    with np.errstate(invalid="ignore"):
        free_share = (votes * (postage == 0)).sum(axis=1) / votes.sum(axis=1)
    first = {"key": found["key"][near[0]], "weight": weights[0]}
    return support.sum(axis=1), free_share, pl.DataFrame(first).filter(near[0] >= 0)
