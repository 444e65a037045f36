"""Today's price from looked-up sales and a seller's own together, by the layer's one rule."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from mercari_core.data.values.conditions import read_condition
from mercari_core.listings import Listings
from mercari_core.postage import reference_shipping
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.layer.kriging import REACH, Kriged, Priors, described, krige
from mercari_core.pricer.model import Expectation, PriceModel
from mercari_core.selling.today import sale_ages
from mercari_core.selling.today.dating_goods import is_dating_device
from mercari_core.selling.today.drift import LogRange, Then, drift
from mercari_core.selling.today.look_up_search import Found, LookUpIndex, look_up_index
from mercari_core.selling.today.looked_up import LookUps
from mercari_core.selling.today.model_numbers import is_barcode
from mercari_core.selling.today.sale_ages import DAYS_A_YEAR, OLD_YEARS, model_age, years_ago

# Kriging's priors: one sale's noise, and the level's deviation as a share of the market's.
NOISE, LEVEL_SHARE, BARE_LEVEL_SHARE = 0.19, 0.17, 0.59
# The odds that the market is far off about the item: as a rule, given bare prices, and where it has
# no price or one or two bare ones are given to say so.
SURPRISE, BARE_SURPRISE, LIKELY_SURPRISE = 0.2, 0.25, 1.5
# The level's deviation where the market has no price, and where it has one in another currency.
UNKNOWN_LEVEL, FOREIGN_LEVEL = 0.6, 2.0
# How many deviations the range reaches, so that it holds 8 in 10. Bare prices hide how alike their
# items were.
TITLED_REACH, BARE_REACH = 0.9, 1.5
OTHER_TITLE_REACH = 0.4  # In log price.
# The noise's prior outweighs a handful of sales, however well they agree. So their range is cut to
# this share where their log prices' deviation is under the first figure, and not from the second.
HANDFUL, AGREEING_SHARE, AGREEING_SPREADS = 5, 0.52, (0.08, 0.25)
# A sale is evidence in full if it is this close to the item and at most this many years old.
FULL_CLOSENESS, FRESH_YEARS = 0.6, 0.5
# Words that another item's look-up never mentions may make this a different thing. It is sure to be
# the same if a sale has the second share of its words, and weakly known at the first.
COVERED = (0.8, 0.95)
# Such an item that the market prices at the first share of those sales is a cheaper thing.
CHEAPER = (0.5, 0.7)


class LookedUpPrices(NamedTuple):
    """For the `rows` of some listings on which looked-up sales bear."""

    rows: NDArray[np.intp]
    prices: LogRange
    relevance: Numbers  # How far these prices replace the ones without a look-up, from 0 to 1.
    support: Numbers  # The number of sales, less for far, old and stray ones.
    free_share: Numbers  # Of the close sales, that shipped free. NaN if none of them says.
    first_sales: pl.DataFrame  # `key` and `weight` of those behind the first row.


def follow_look_ups(
    model: PriceModel,
    listings: Listings,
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
    found, sales = index.sales[used], _sales(model, index, used)

    prior = _expect(model, listings := listings.take(rows))
    items, relevance = _items(listings, prior, sales, searched, is_unknown)
    sales = sales.drop(columns="is_device")
    is_all_bare = (found["is_bare"].to_numpy()[near] < is_sale).sum(axis=1) == 0
    level = _deviation(model, prior) * np.where(is_all_bare, BARE_LEVEL_SHARE, LEVEL_SHARE)
    level[is_unknown] = FOREIGN_LEVEL if is_foreign else UNKNOWN_LEVEL
    surprise = np.where(is_all_bare, BARE_SURPRISE, SURPRISE)
    surprise[is_unknown | (is_all_bare & (is_sale.sum(axis=1) < 3))] = LIKELY_SURPRISE
    with_own = near
    if prior.own_sales is not None and prior.own_near is not None and not is_foreign:
        with_own = np.hstack([near, np.where(prior.own_near < 0, -1, prior.own_near + len(sales))])
        own = prior.own_sales.assign(age=years_ago(model.sales) * DAYS_A_YEAR)
        sales = pd.concat([sales, own], ignore_index=True)
    # Kriging speaks of the time of each item's newest sale, and the range widens from then on.
    ages = np.where(with_own >= 0, sales["age"].to_numpy()[with_own], np.inf)
    items["age"] = ages.min(axis=1)
    priors = Priors(NOISE, level, surprise, learns_words=True)
    kriged = krige(items, sales, with_own, priors, model.read_titles)

    prices = _prices(items, sales["price"].to_numpy()[near], kriged, is_all_bare, searched.is_own)
    support, free_share, first_sales = _account(found, near, ages[:, : near.shape[1]], kriged)
    support *= np.where(searched.is_own, 1, np.interp(searched.covered, COVERED, (0, 1)))
    return LookedUpPrices(rows, prices, relevance, support, free_share, first_sales)


def _items(
    listings: Listings,
    prior: Expectation,
    sales: pd.DataFrame,
    found: Found,
    is_unknown: NDArray[np.bool_],
) -> tuple[pd.DataFrame, Numbers]:
    """The listings as kriging reads them, and their look-ups' relevance given the market's view."""
    near, is_sale = found.near, found.near >= 0
    # Where the market takes a phone for a case, or a barcode for nothing, it cannot say how the
    # item differs from its page.
    usual = (sales["expected"].to_numpy()[near] * is_sale).sum(axis=1) / is_sale.sum(axis=1)
    is_misplaced = is_dating_device(prior.market) | (prior.market.match.near.likeness[:, 0] == 0)
    items = described(listings, np.where(is_misplaced, usual, prior.log_prices))
    # A barcode has no words, so those of its page's first sale stand in.
    firsts = sales["title"].array.take(near[np.arange(len(near)), is_sale.argmax(axis=1)])
    items["title"] = items["title"].mask(is_barcode(items["title"]), firsts)

    is_same = found.is_own | (found.covered > 0.99) | is_misplaced
    is_as_dear = np.interp(prior.log_prices - usual, np.log(CHEAPER), (0, 1))
    # A game for a console names the console, and is none.
    are_devices = (sales["is_device"].to_numpy()[near] >= is_sale).all(axis=1)
    return items, found.relevance * np.where(is_same, 1, is_as_dear * (~are_devices | is_unknown))


def _prices(
    items: pd.DataFrame,
    sold_at: Numbers,
    kriged: Kriged,
    is_all_bare: NDArray[np.bool_],
    is_own: NDArray[np.bool_],
) -> LogRange:
    """Today's prices and ranges, given the log prices of each item's looked-up sales."""
    count = sold_at.shape[1]
    mean, agreement = _agreement(sold_at, kriged.weights[:, :count])
    reach = np.where(is_all_bare, BARE_REACH, TITLED_REACH) * kriged.deviation
    reach *= 1 - is_own * agreement * (1 - AGREEING_SHARE)
    reach = np.hypot(reach, drift().widening_after(items["age"].to_numpy() / DAYS_A_YEAR, 0))
    # Bare prices of another title cannot show how it differs from this one.
    reach = np.hypot(reach, (is_all_bare & ~is_own) * OTHER_TITLE_REACH)
    centre = items["expected"].to_numpy() + kriged.shift
    # Agreeing prices given for the very item are taken at their word, unless own sales speak too.
    is_alone = ~(kriged.closeness[:, count:] >= FULL_CLOSENESS).any(axis=1)
    as_given = mean + items["condition"].fillna(0).to_numpy()
    centre += (is_all_bare & is_own) * is_alone * np.minimum(2 * agreement, 1) * (as_given - centre)
    return LogRange(centre, reach, reach)


def _expect(model: PriceModel, listings: Listings) -> Expectation:
    shipping = reference_shipping((model.market or model).sales)
    return model.expect(listings.assign(shipping=shipping))


def _deviation(model: PriceModel, prior: Expectation) -> Numbers:
    """How far off the market's estimates are today, in log price."""
    market = model.market or model
    aged = drift().apply(Then.of(prior.market, market.sales), model_age(market))
    return np.maximum((aged.below + aged.above) / (2 * REACH), 0.1)


def _sales(model: PriceModel, index: LookUpIndex, used: NDArray[np.integer]) -> pd.DataFrame:
    """These sales as kriging reads them."""
    found = index.sales[used]
    steps = [text and _condition_step(text) for text in found["condition"]]
    frame = {"title": found["title"].to_pandas(), "condition": pd.Series(steps, dtype=float)}
    listings = Listings(pd.DataFrame(frame))
    days = pl.lit(sale_ages.today()) - pl.coalesce("date", "found")
    prior = _expect(model, listings)
    return described(listings, prior.log_prices).assign(
        is_device=is_dating_device(prior.market),
        form=index.forms[used],
        price=np.log1p(found["price"].to_numpy()),
        age=found.select(days.dt.total_days().clip(0)).to_series().to_numpy(),
        is_looked_up=True,
        is_bare=found["is_bare"].to_numpy(),
    )


_condition_step = cache(read_condition)


def _agreement(prices: Numbers, weights: Numbers) -> tuple[Numbers, Numbers]:
    """Each row's mean log price, and how far they are a handful that agree, from 0 to 1."""
    count = weights.sum(axis=1)
    mean = (weights * prices).sum(axis=1) / np.maximum(count, 1e-9)
    squares = (weights * (prices - mean[:, None]) ** 2).sum(axis=1)
    agreement = np.interp(np.sqrt(squares / np.maximum(count - 1, 1e-9)), AGREEING_SPREADS, (1, 0))
    return mean, agreement * np.interp(count, (1, 3, HANDFUL, 2 * HANDFUL), (0, 1, 1, 0))


def _account(
    found: pl.DataFrame, near: NDArray[np.integer], ages: Numbers, kriged: Kriged
) -> tuple[Numbers, Numbers, pl.DataFrame]:
    """The last three fields of `LookedUpPrices`."""
    closeness, weights = (part[:, : near.shape[1]] for part in kriged[2:])
    freshness = np.interp(ages / DAYS_A_YEAR, (FRESH_YEARS, OLD_YEARS), (1, 0))
    support = weights * freshness * np.minimum(closeness / FULL_CLOSENESS, 1) ** 2
    postage = found["postage"].to_numpy()[near]
    say = weights * (closeness + 0.01) ** 4 * ~np.isnan(postage)
    with np.errstate(invalid="ignore"):
        free_share = (say * (postage == 0)).sum(axis=1) / say.sum(axis=1)
    first = {"key": found["key"][near[0]], "weight": weights[0]}
    return support.sum(axis=1), free_share, pl.DataFrame(first).filter(near[0] >= 0)
