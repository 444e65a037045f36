"""Everything a seller is told about one listing, from a single pass through the model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import BUNDLE, CONDITIONS, Target
from mercari_core.postage import takes_postage
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.comparables import comparables
from mercari_core.selling.listing_fields import as_listings, read_fields
from mercari_core.selling.pricing import Terms, list_price, price_listings
from mercari_core.selling.reasons import largest, omissions
from mercari_core.selling.spelling import respell

MIN_CATEGORY_SHARE = 0.06
MAX_CATEGORIES = 4
# Another category is offered only if its price differs from the assumed one's by this factor.
DIFFERENT_PRICES = 1.6
_SHOWN = ("estimate", "list_at", "list_low", "list_high")
ASKING_FACTORS = np.geomspace(0.25, 4, 9)

Changes = dict[str, Any]


@dataclass(frozen=True)
class Suggestion:
    """The advice on one listing. The list prices are None where the model predicts deals."""

    estimate: float
    low: float
    high: float
    evidence: str
    list_at: float | None
    list_low: float | None
    list_high: float | None
    postage: float  # The part of `estimate` that is the buyer's postage.
    seller_pays: bool
    other_shipping_list_at: float | None  # If the other side paid, for the same buyer's total.
    currency: str | None
    brand: str | None
    category: str | None
    assumed: list[str]
    unseen: list[str]
    comparables: pd.DataFrame
    reasons: pd.DataFrame  # `kind`, `label` and `effect` on the estimate, largest first.
    conditions: pd.DataFrame  # The answer in each condition.
    categories: pd.DataFrame  # Differently priced categories that the title fits, if any.
    asking_prices: pd.DataFrame  # The chance of a deal at other asking prices.

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return {
            name: _records(value) if isinstance(value, pd.DataFrame) else value
            for name, value in vars(self).items()
        }


def suggest(model: PriceModel, fields: Mapping[str, Any], terms: Terms) -> Suggestion:
    """Price one listing, given as role or extra to value."""
    given = read_fields(model, fields)
    listing, respelt = respell(model, as_listings(model, [given]))
    given |= {role: listing.frame.at[0, role] for role in ("title", "brand") if role in given}
    brand, category, all_votes = model.identify(listing)

    left_out = omissions(given, brand, category, model.extras)
    votes = _plausible_categories(all_votes, category) if category and all_votes else {}
    knows_conditions = any("condition" in source.roles for source in model.sources)
    steps = CONDITIONS if knows_conditions else {}
    asking = _asking_prices(model, given, category)
    variants: dict[str, list[Changes]] = {
        "listing": [{}],
        "reasons": [omission.changes for omission in left_out],
        "conditions": [{"condition": step} for step in steps],
        "categories": [{"category": path} for path in votes],
        "asking": [{"price": price} for price in asking],
    }
    rows = [given | changes for group in variants.values() for changes in group]
    priced = price_listings(model, as_listings(model, rows), terms)
    groups = np.repeat(list(variants), [len(group) for group in variants.values()])
    columns = {name: values.to_numpy() for name, values in priced.table.items()}
    answers = {
        group: {name: columns[name][groups == group] for name in _SHOWN if name in columns}
        for group in variants
    }

    own = {name: values[:1].tolist()[0] for name, values in columns.items()}
    seller_pays = given.get("shipping") == 1
    categories = {"category": list(votes), "share": list(votes.values())} | answers["categories"]
    return Suggestion(
        estimate=own["estimate"],
        low=own["low"],
        high=own["high"],
        evidence=own["evidence"],
        list_at=own.get("list_at"),
        list_low=own.get("list_low"),
        list_high=own.get("list_high"),
        postage=own.get("postage", 0.0),
        seller_pays=seller_pays,
        other_shipping_list_at=_other_shipping(model, own, seller_pays, terms),
        currency=model.sales.currency,
        brand=brand,
        category=category,
        assumed=_assumed(model, given, brand, category, respelt, knows_conditions),
        unseen=[term for row, term in priced.unseen if row == 0],
        comparables=comparables(model, priced.appraisal, terms.postage, seller_pays),
        reasons=largest(left_out, own["estimate"] - answers["reasons"]["estimate"]),
        conditions=pd.DataFrame({"condition": list(steps.values())} | answers["conditions"]),
        categories=pd.DataFrame(categories).take(
            _differently_priced(answers["categories"].get("list_at"))
        ),
        asking_prices=pd.DataFrame({"price": asking} | answers["asking"]),
    )


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    if "date" in table:
        table = table.assign(date=table["date"].dt.strftime("%Y-%m-%d"))
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _plausible_categories(votes: dict[str, float], inferred: str) -> dict[str, float]:
    """The share of similar titles in each likely category, the inferred one first."""
    likely = [inferred, *(path for path, share in votes.items() if share >= MIN_CATEGORY_SHARE)]
    return {path: round(votes.get(path, 0.0), 2) for path in likely[: MAX_CATEGORIES + 1]}


def _differently_priced(prices: NDArray | None) -> list[int]:
    """The assumed category and those priced unlike it, or none if there are no such others."""
    if prices is None or not len(prices):
        return []
    others = np.flatnonzero(abs(np.log(prices / prices[0])) >= np.log(DIFFERENT_PRICES)).tolist()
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


def _other_shipping(
    model: PriceModel, own: Changes, seller_pays: bool, terms: Terms
) -> float | None:
    if "list_at" not in own or not takes_postage(model.sales):
        return None
    return float(
        list_price(own["list_at"] + (-terms.postage if seller_pays else terms.postage), model.sales)
    )


def _assumed(
    model: PriceModel,
    given: Changes,
    brand: str | None,
    category: str | None,
    respelt: dict[str, str],
    knows_conditions: bool,
) -> list[str]:
    notes = [f"Read “{slip}” as “{word}”." for slip, word in respelt.items()]
    if brand and "brand" not in given:
        notes.append(f"Brand {brand}, from the title.")
    if category and category != given.get("category"):
        notes.append(f"Category {category.replace('/', ' › ')}, from similar titles.")
    if knows_conditions and "condition" not in given:
        notes.append("An average condition.")
    if "shipping" not in given and model.sales.includes_postage:
        notes.append("The buyer pays for shipping.")
    if model.sales.has(BUNDLE) and not given.get(BUNDLE):
        notes.append("Sold on its own, not in a bundle.")
    return notes
