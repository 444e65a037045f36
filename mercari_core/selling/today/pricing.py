"""From listings to list prices. The form, files, commands and Python all price through here."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mercari_core.listings import SITE, Listings, Target
from mercari_core.money import is_dollars
from mercari_core.postage import (
    MINIMUM_LIST_PRICE,
    buyer_pays_unless_said,
    free_shipping_share,
    less_postage,
    reference_shipping,
    seller_pays,
    takes_postage,
)
from mercari_core.pricer.engine import Numbers
from mercari_core.pricer.model import Appraisal, PriceModel
from mercari_core.selling.today.current_price import (
    LOOKED_UP,
    OLD_SALES,
    Today,
    aged_evidence,
    price_today,
)
from mercari_core.selling.today.drift import drift
from mercari_core.selling.today.evidence import LEVELS, SOME, Evidence, weigh_evidence
from mercari_core.selling.today.look_up_prices import LookedUpPrices
from mercari_core.selling.today.sale_ages import model_age
from mercari_core.selling.today.spelling import respell
from mercari_core.selling.today.terms import Terms
from mercari_core.shop.fees import fee_groups


class Priced(NamedTuple):
    """Prices for one chunk of listings, and the intermediate results."""

    table: pd.DataFrame
    appraisal: Appraisal
    evidence: Evidence
    looked_up: LookedUpPrices | None = None


def price_listings(model: PriceModel, listings: Listings, terms: Terms) -> Priced:
    """`price_as_spelt`, after correcting misspelt brands."""
    return price_as_spelt(model, respell(model, listings)[0], terms, model.sales.currency)


def estimate_listings(model: PriceModel, listings: Listings, terms: Terms) -> pd.DataFrame:
    """Only the `estimate`, `low` and `high` of `price_listings`, which is quicker."""
    listings = _with_defaults(model, respell(model, listings)[0], terms)
    return pd.DataFrame(_estimates(model, np.array(model.appraise(listings)[:3])))


def price_as_spelt(
    model: PriceModel,
    listings: Listings,
    terms: Terms,
    currency: str | None,
    is_listed: NDArray[np.bool_] | bool = True,
) -> Priced:
    """`estimate`, `low` and `high` on the scale of the model's sales, and `evidence` about today.

    For prices the table adds, all as of today and empty where `no_price` says why:
    `sells_for` (the expected sale), `list_low` and `list_high` (its range), and `list_at` (with
    `offer_room`). It also says what they `rest_on`, whether the `seller_pays` for shipping and
    what `postage` was taken out. In dollars it has the `marketplace`, the `fee_group`, and what
    the seller keeps of the expected sale and of each end: `net`, `net_low` and `net_high`.

    In another `currency` than the model's, only looked-up sales give those prices.
    Rows that are not `is_listed` are wanted only for their estimates.
    """
    is_stated = listings.column("shipping").notna().to_numpy()
    sales, listings = model.sales, _with_defaults(model, listings, terms)
    if sales.target is Target.DEAL:
        appraisal = model.appraise(listings)
        evidence = weigh_evidence(model, appraisal)
        levels = LEVELS[aged_evidence(model, appraisal, evidence.levels)[0]]
        table = _estimates(model, np.array(appraisal[:3])) | {"evidence": levels}
        return Priced(pd.DataFrame(table), appraisal, evidence)

    appraisal, estimates = _appraise(model, listings, is_listed)
    evidence = weigh_evidence(model, appraisal)
    is_listed = np.broadcast_to(is_listed, len(listings))
    today = price_today(model, listings, appraisal, evidence, terms.look_ups, currency, is_listed)
    if is_foreign := currency != sales.currency:
        sales = replace(sales, currency=currency, includes_postage=False)
    included, ships_free = _postage(model, listings, is_stated, appraisal, today)
    included, added = np.array([included, ships_free]) * terms.postage * takes_postage(sales)
    # Shipping that is both removed and added back cancels before the minimum price is applied.
    both = np.minimum(included, added)
    amounts = np.maximum(less_postage(today.amounts, included - both), _least_price(sales))
    amounts += added - both
    room = np.full(len(listings), terms.offer_room)
    if terms.usual_room and not is_foreign:
        room = terms.usual_room.for_items(amounts[0], appraisal, model.sales)
    amounts[:, today.no_price != ""] = np.nan
    sells_for, low, high = list_price(amounts, sales)
    table = _estimates(model, estimates) | {
        "list_at": list_price(amounts[0] / (1 - room), sales),
        "offer_room": room,
        "list_low": low,
        "list_high": high,
        "evidence": today.evidence,
        "sells_for": sells_for,
        "rests_on": today.rests_on,
        "no_price": today.no_price,
        "seller_pays": ships_free,
        "postage": np.where(ships_free, 0, included).round(2),
    }
    if is_dollars(sales.currency):
        codes, named = listings.column(SITE).array.factorize()
        usual = terms.site_for(sales)
        names = [*(name if name in terms.fees else usual for name in named), usual]
        sites = np.array(names, object)[codes]
        groups = fee_groups((appraisal.market or appraisal).match.listings.column("category"))
        nets = np.empty_like(amounts)
        for name in set(sites):
            on_site = terms.fees[name].net(
                [sells_for, low, high], terms.postage, ships_free, groups
            )
            nets[:, sites == name] = on_site[:, sites == name]
        table |= {"marketplace": sites, "fee_group": groups}
        table |= dict(zip(("net", "net_low", "net_high"), nets, strict=True))
    return Priced(pd.DataFrame(table), appraisal, evidence, today.looked_up)


def has_recent_evidence(table: pd.DataFrame) -> pd.Series:
    """Which priced rows have enough recent evidence to judge their current price."""
    return table["evidence"].isin(LEVELS[SOME:]) & (table["rests_on"] != OLD_SALES)


def list_price(amounts: ArrayLike, sales: Listings) -> NDArray[np.float64]:
    """Amounts as people list them: whole, to three figures, and not under the site's minimum."""
    exact = np.maximum(np.asarray(amounts, dtype=np.float64), _least_price(sales))
    step = 10 ** np.maximum(np.floor(np.log10(exact)) - 2, 0)
    return np.floor(exact / step + 0.5) * step


def _least_price(sales: Listings) -> float:
    return MINIMUM_LIST_PRICE if takes_postage(sales) else 1


def _estimates(model: PriceModel, rows: Numbers) -> dict[str, ArrayLike]:
    rounded = rows.round(4 if model.sales.target is Target.DEAL else 2)
    return dict(zip(("estimate", "low", "high"), rounded, strict=True))


def _with_defaults(model: PriceModel, listings: Listings, terms: Terms) -> Listings:
    """The listings, with defaults for a missing shipping payer or site."""
    if model.sales.includes_postage:
        listings = buyer_pays_unless_said(listings)
    return listings if model.sales.target is Target.DEAL else _on_usual_site(model, listings, terms)


def _on_usual_site(model: PriceModel, listings: Listings, terms: Terms) -> Listings:
    """Fill in the site whose fees are charged, if the model has a price level for each site."""
    if SITE not in model.extras or terms.marketplace is None:
        return listings
    sites = listings.column(SITE).astype("str").fillna(terms.marketplace)
    return listings.with_extra(SITE, "category", sites)


def _appraise(
    model: PriceModel, listings: Listings, is_listed: NDArray[np.bool_] | bool
) -> tuple[Appraisal, Numbers]:
    """The appraisal behind the list prices, and the estimates for the listings as given.

    Free shipping goes with small, cheap items, so the model's shipping effect is not causal. List
    prices therefore start from a fixed shipping payer, whichever the listing states.
    """
    shipping, reference = listings.column("shipping").to_numpy(), reference_shipping(model.sales)
    differs = ~np.isnan(shipping) & (shipping != reference) & model.reads_shipping & is_listed
    if not differs.any():
        appraisal = model.appraise(listings)
        return appraisal, np.array(appraisal[:3])
    again = np.flatnonzero(differs)
    ways = np.append(np.where(differs, reference, shipping), shipping[again])
    both = model.appraise_shipped(listings, again, ways)
    estimates, as_given = np.hsplit(np.array(both[:3]), [len(listings)])
    estimates[:, again] = as_given
    return both.take(slice(len(listings))), estimates


def _postage(
    model: PriceModel,
    listings: Listings,
    is_stated: NDArray[np.bool_],
    appraisal: Appraisal,
    today: Today,
) -> tuple[Numbers, NDArray[np.bool_]]:
    """The share of a shipping label included in each price, and whether the seller pays for it."""
    sales = model.sales
    if sales.includes_postage:
        # Item prices have since risen to about the old totals, so less is removed as sales age.
        included = np.full(len(listings), 1 - drift().share(model_age(model)))
        free = np.zeros(len(listings))
    else:
        near = appraisal.match.near
        free = free_shipping_share(sales, near.positions, near.likeness)
        included = np.where(model.reads_shipping, reference_shipping(sales), free)
    is_as_shipped = ~is_stated & (not sales.includes_postage)
    if found := today.looked_up:
        leads = today.rests_on[found.rows] == LOOKED_UP
        rows = found.rows[leads]
        included[rows] = free[rows] = np.nan_to_num(found.free_share[leads])
        is_as_shipped[rows] = ~is_stated[rows]
    # A listing that names no payer ships as similar sales did, and needs no adjustment.
    ships_free = np.where(is_stated, seller_pays(listings), free > 0.5)
    return np.where(is_as_shipped, ships_free, included), ships_free
