"""Everything a seller is told about one listing, from a single pass through the model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.errors import InputError
from mercari_core.listings import BUNDLE, CONDITIONS, Target
from mercari_core.postage import BUYER_PAYS, SELLER_PAYS, takes_postage
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.listing.buying import CHECK, pay_up_to, verdict
from mercari_core.selling.listing.comparables import comparables
from mercari_core.selling.listing.look_up_report import Demand, currency_of, report
from mercari_core.selling.listing.reasons import largest, omissions
from mercari_core.selling.today.current_price import LOOKED_UP
from mercari_core.selling.today.evidence import NONE
from mercari_core.selling.today.listing_fields import as_listings, read_fields
from mercari_core.selling.today.look_up_search import rows_for
from mercari_core.selling.today.looked_up import SoldFor, read_look_up, sold_links
from mercari_core.selling.today.model_numbers import search_words
from mercari_core.selling.today.pricing import list_price, price_as_spelt
from mercari_core.selling.today.spelling import respell
from mercari_core.selling.today.terms import Terms

MIN_CATEGORY_SHARE = 0.06
MAX_CATEGORIES = 4
# Another category is offered only if its price differs from the assumed one's by this factor.
DIFFERENT_PRICES = 1.6
_SHOWN = ("estimate", "list_at", "list_low", "list_high")
_COPIED: tuple[str, ...] = (*_SHOWN, "low", "high", "evidence", "sells_for", "rests_on", "no_price")
_COPIED += ("marketplace", "fee_group", "net")
ASKING_FACTORS = np.geomspace(0.25, 4, 9)

Changes = dict[str, Any]


@dataclass(frozen=True)
class Suggestion:
    """The advice on one listing.

    `estimate`, `low` and `high` are as of the sales learnt from. The other amounts are for today,
    and are None where there is no price, or where the model predicts deals.
    """

    target: Target
    estimate: float
    low: float
    high: float
    evidence: str
    list_at: float | None
    list_low: float | None
    list_high: float | None
    sells_for: float | None  # The list price less the room for offers.
    offer_room: float
    rests_on: str | None
    no_price: str | None  # Why there is none.
    postage: float  # The buyer's shipping cost that was removed from `estimate`.
    seller_pays: bool
    other_shipping_list_at: float | None  # If the other side paid.
    currency: str | None
    estimate_currency: str | None  # Differs only if the looked-up sales are in another currency.
    marketplace: str | None
    fee_group: str | None
    net: float | None  # What the seller keeps of the expected sale.
    profit: float | None
    pay_up_to: float | None
    verdict: str | None
    sold_links: dict[str, str]
    sold_for: list[float]  # The looked-up prices that count.
    looked_up: pd.DataFrame  # Every listing that was read, closest first.
    demand: Demand
    unread: list[str]  # Notes on typed lines that held no usable price.
    brand: str | None
    category: str | None
    assumed: list[str]
    unseen: list[str]
    comparables: pd.DataFrame
    reasons: pd.DataFrame  # `kind`, `label`, `effect` and `compared_with`, largest first.
    conditions: pd.DataFrame  # The answer in each condition.
    categories: pd.DataFrame  # Differently priced categories that the title fits, if any.
    asking_prices: pd.DataFrame  # The chance of a deal at other asking prices.

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return {
            name: _records(value) if isinstance(value, pd.DataFrame) else value
            for name, value in (vars(self) | {"demand": self.demand._asdict()}).items()
        }


def suggest(
    model: PriceModel,
    fields: Mapping[str, Any],
    terms: Terms,
    sold_for: SoldFor = None,
    cost: float | None = None,
) -> Suggestion:
    """Price one listing, given as role or extra to value, and any prices looked up for it."""
    sales, given = model.sales, read_fields(model, fields)
    pasted, unread = read_look_up(str(fields["title"]), sold_for, sales.currency)
    if len(pasted) and sales.target is Target.DEAL:
        raise InputError("This model predicts deals, so sold prices cannot change its answer.")
    if cost is not None and not 0 <= cost < math.inf:
        raise InputError("The cost must be an amount of 0 or more.")
    links = sold_links(search_words(given["title"])) if sales.target is Target.PRICE else {}
    listing, respelt = respell(model, as_listings(model, [given]))
    given |= {role: listing.frame.at[0, role] for role in ("title", "brand") if role in given}
    brand, category, all_votes = model.identify(listing)
    terms = replace(terms, look_ups=terms.look_ups.adding(pasted))
    for_it = rows_for(model, terms.look_ups, given["title"])
    currency = currency_of(for_it, sales.currency)
    is_foreign = currency != sales.currency

    is_slow = any(source.encodes_descriptions for source in model.sources)
    left_out = omissions(given, brand, category, model.extras, is_slow)
    votes = _plausible_categories(all_votes, category) if category and all_votes else {}
    knows_conditions = any("condition" in source.roles for source in model.sources)
    steps = CONDITIONS if knows_conditions else {}
    asking = _asking_prices(model, given, category)
    sides = (BUYER_PAYS, SELLER_PAYS) if takes_postage(sales) and not is_foreign else ()
    variants: dict[str, list[Changes]] = {
        "listing": [{}],
        "reasons": [omission.changes for omission in left_out],
        "conditions": [{"condition": step} for step in steps],
        "categories": [{"category": path} for path in votes],
        "asking": [{"price": price} for price in asking],
        "shipping": [{"shipping": side} for side in sides],
    }
    rows = [given | changes for group in variants.values() for changes in group]
    groups = np.repeat(list(variants), [len(group) for group in variants.values()])
    priced = price_as_spelt(model, as_listings(model, rows), terms, currency, groups != "reasons")
    columns = {name: values.to_numpy() for name, values in priced.table.items()}
    answers = {
        group: {name: columns[name][groups == group] for name in _SHOWN if name in columns}
        for group in variants
    }
    own = _first_row(columns)
    seller_pays = own.get("seller_pays", given.get("shipping") == SELLER_PAYS)
    other_side = answers["shipping"]["list_at"][int(not seller_pays)] if sides else np.nan
    categories = {"category": list(votes), "share": list(votes.values())} | answers["categories"]
    unseen = [term for row, term in priced.evidence.unseen if row == 0]
    list_at, look_ups = own.get("list_at"), terms.look_ups
    found = report(model, given["title"], for_it, look_ups, priced.looked_up, currency, list_at)
    effects = own["estimate"] - answers["reasons"]["estimate"]
    # With no similar sale, the inferred category means nothing.
    is_placed = priced.evidence.levels[0] != NONE
    offers_categories = is_placed and own.get("rests_on") != LOOKED_UP
    postage = 0 if seller_pays else terms.postage
    similar = comparables(model, priced.appraisal, priced.evidence, postage)
    copied: Changes = {name: own.get(name) for name in _COPIED}
    return Suggestion(
        **copied,
        **_buying(own, cost, terms),
        target=sales.target,
        offer_room=own.get("offer_room", terms.offer_room),
        postage=own.get("postage", 0.0),
        seller_pays=seller_pays,
        other_shipping_list_at=None if np.isnan(other_side) else float(other_side),
        currency=currency,
        estimate_currency=sales.currency,
        sold_links=links,
        **found._asdict(),
        unread=unread,
        brand=brand,
        category=category,
        assumed=_assumed(
            model,
            given,
            brand,
            category if is_placed else None,
            respelt,
            knows_conditions,
            seller_pays,
        ),
        unseen=unseen,
        comparables=similar.head(0 if is_foreign else None),
        reasons=largest(left_out, effects, model, priced.appraisal, groups == "reasons"),
        conditions=pd.DataFrame({"condition": list(steps.values())} | answers["conditions"]),
        categories=pd.DataFrame(categories).take(
            _differently_priced(answers["categories"]) if offers_categories else []
        ),
        asking_prices=pd.DataFrame({"price": asking} | answers["asking"]),
    )


def _first_row(columns: Mapping[str, NDArray]) -> Changes:
    """The listing's own answers as plain values, less the empty ones."""
    row = {name: values[:1].tolist()[0] for name, values in columns.items()}
    return {name: value for name, value in row.items() if value != "" and not pd.isna(value)}


def _buying(own: Changes, cost: float | None, terms: Terms) -> Changes:
    advice: Changes = dict.fromkeys(("profit", "pay_up_to", "verdict"))
    if "net" in own:
        advice["pay_up_to"] = pay_up_to(own["net"], own["net_low"], terms.wanted_profit)
    if cost is not None and "net" in own:
        nets = own["net"], own["net_low"], own["net_high"]
        advice["profit"] = round(own["net"] - cost, 2)
        advice["verdict"] = verdict(
            cost, terms.wanted_profit, nets, own["evidence"], own["rests_on"]
        )
    elif cost is not None and "no_price" in own:
        advice["verdict"] = CHECK
    return advice


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    if "date" in table:
        table = table.assign(date=table["date"].dt.strftime("%Y-%m-%d"))
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _plausible_categories(votes: dict[str, float], inferred: str) -> dict[str, float]:
    """The share of similar titles in each likely category, the inferred one first."""
    likely = [inferred, *(path for path, share in votes.items() if share >= MIN_CATEGORY_SHARE)]
    return {path: round(votes.get(path, 0.0), 2) for path in likely[: MAX_CATEGORIES + 1]}


def _differently_priced(answers: Mapping[str, NDArray]) -> list[int]:
    """The assumed category and those priced unlike it, or none if there are no such others."""
    if not len(answers.get("list_at", ())):
        return []
    estimates, has_price = answers["estimate"], ~np.isnan(answers["list_at"])
    differs = abs(np.log1p(estimates) - np.log1p(estimates[0])) >= np.log(DIFFERENT_PRICES)
    others = np.flatnonzero(differs | (has_price != has_price[0])).tolist()
    return [0, *others] if others else []


def _asking_prices(model: PriceModel, given: Changes, category: str | None) -> list[float]:
    """Prices around the one asked, or else around the category's usual one."""
    sales = model.sales
    if sales.target is not Target.DEAL or not sales.has("price"):
        return []
    prices = sales.column("price").dropna()
    alike = prices[sales.column("category") == category]
    usual = (alike if len(alike) else prices).median()
    return np.unique(
        list_price((given.get("price") or usual) * ASKING_FACTORS, model.sales)
    ).tolist()


def _assumed(
    model: PriceModel,
    given: Changes,
    brand: str | None,
    category: str | None,
    respelt: dict[str, str],
    knows_conditions: bool,
    seller_pays: bool,
) -> list[str]:
    notes = [f"Read “{typo}” as “{word}”." for typo, word in respelt.items()]
    if brand and "brand" not in given:
        notes.append(f"Brand {brand}, from the title.")
    if category and category != given.get("category"):
        notes.append(f"Category {category.replace('/', ' › ')}, from similar titles.")
    if knows_conditions and "condition" not in given:
        notes.append("An average condition.")
    if (
        "shipping" not in given
        and takes_postage(model.sales)
        and (seller_pays or model.reads_shipping)
    ):
        notes.append("You pay for shipping." if seller_pays else "The buyer pays for shipping.")
    if model.sales.has(BUNDLE) and not given.get(BUNDLE):
        notes.append("Sold on its own, not in a bundle.")
    return notes
