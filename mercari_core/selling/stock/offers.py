"""Answer a buyer's offer: accept, counter or decline, with the profit that it leaves."""

import math
from dataclasses import dataclass

import pandas as pd

from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.money import exact_money, is_dollars, price_tag
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.stock.inventory import Batch
from mercari_core.selling.today.pricing import has_recent_evidence, price_listings
from mercari_core.shop.fees import ORDINARY, Marketplace, Tier

ACCEPT, COUNTER, DECLINE = "accept", "counter", "decline"
# An offer under this share of the floor is declined without a counter.
LOWBALL = 0.5
LARGEST_OFFER = 1e9
_NO_FEES = Marketplace([Tier()], on_postage=False)


@dataclass(frozen=True)
class OfferAnswer:
    """`net` is what the offer leaves after fees and shipping, and `profit` that less the cost."""

    answer: str
    counter: float | None
    profit: float | None  # None without a cost.
    net: float
    counter_profit: float | None
    counter_net: float | None
    offer: float
    floor: float
    price: float | None
    cost: float | None
    postage: float  # The shipping that the seller pays.
    marketplace: str | None  # None outside dollars, where no fees are known.
    currency: str | None
    title: str
    reason: str

    @property
    def headline(self) -> str:
        """The answer in two or three words."""
        if self.counter is None:
            return self.answer.capitalize()
        return f"Counter at {price_tag(self.counter, self.currency)}"

    @property
    def what_is_left(self) -> str:
        """A sentence on the proceeds of the offer, and of any counter."""
        is_costed = self.profit is not None
        left = self.profit if is_costed else self.net
        of_counter = self.counter_profit if is_costed else self.counter_net
        taken = [f"{self.marketplace}'s fees"] if self.marketplace else []
        if self.postage:
            taken.append(f"{price_tag(self.postage, self.currency)} for shipping")
        if self.cost is not None:
            taken.append(f"its cost of {price_tag(self.cost, self.currency)}")
        after = f" after {' and '.join(', '.join(taken).rsplit(', ', 1))}" if taken else ""
        told = f"{price_tag(self.offer, self.currency)} {self._leaves(left)}{after}."
        if self.counter is not None:
            told += f" {price_tag(self.counter, self.currency)} {self._leaves(of_counter)}."
        told += "" if self.marketplace else " Fees are known only in dollars."
        return told if is_costed else f"{told} Its cost is not known."

    def _leaves(self, amount: float | None) -> str:
        assert amount is not None
        return f"{'loses' if amount < 0 else 'leaves'} {exact_money(abs(amount), self.currency)}"


def answer_offer(
    model: PriceModel,
    listing: Listings,
    item: pd.Series,
    batch: Batch,
    offer: float,
    marketplace: str | None = None,
) -> OfferAnswer:
    """Answer for one listing and its row of the `stock_sheet`, by default on the row's own site."""
    if not 0.01 <= offer < LARGEST_OFFER:
        raise InputError("An offer must be a positive amount, under a billion.")
    offer, terms = round(offer, 2), batch.terms
    currency = listing.currency or model.sales.currency
    cost, price = listing.column("cost")[0], item["price"]
    priced = price_listings(model, listing, terms).table.iloc[0]
    site, fees, sale = None, _NO_FEES, (0.0, False, ORDINARY)
    if is_dollars(currency):
        site = marketplace or item.get("fees_of") or _own_site(item, model, batch)
        fees = terms.fees[site]
        sale = terms.postage, bool(priced["seller_pays"]), priced.get("fee_group", ORDINARY)
    if pd.isna(item["floor"]):
        raise InputError(
            "It has no price, cost or similar sale to judge an offer by. "
            "Give it a price, or look up what it sold for."
        )
    # The offer may come from a site whose fees the floor did not include.
    least_profit = batch.rules.least_profit if batch.rules else 0
    needed = (cost if cost > 0 else 0) + least_profit
    floor = max(float(item["floor"]), float(fees.safe_from(needed, *sale)))
    is_comparable = "estimate_currency" not in item
    worth = item["list_at"] if is_comparable else math.nan
    is_recent = is_comparable and bool(has_recent_evidence(item.to_frame().T).iloc[0])
    answer, counter, reason = decide(offer, floor, price, worth, is_recent, currency)

    def left(amount: float | None, less: float) -> float | None:
        if amount is None or pd.isna(less):
            return None
        return round(float(fees.net(amount, *sale) - less), 2) + 0.0

    return OfferAnswer(
        answer=answer,
        counter=counter,
        profit=left(offer, cost),
        net=float(fees.net(offer, *sale)),
        counter_profit=left(counter, cost),
        counter_net=left(counter, 0),
        offer=offer,
        floor=floor,
        price=None if pd.isna(price) else float(price),
        cost=None if pd.isna(cost) else float(cost),
        postage=sale[0] * sale[1],
        marketplace=site,
        currency=currency,
        title=item["name"],
        reason=reason,
    )


def _own_site(item: pd.Series, model: PriceModel, batch: Batch) -> str:
    return item["site"] if item["site"] in batch.terms.fees else batch.terms.site_for(model.sales)


def decide(
    offer: float, floor: float, price: float, worth: float, is_recent: bool, currency: str | None
) -> tuple[str, float | None, str]:
    """The answer, any counter and the reason. The `price` and the `worth` may be NaN."""
    lowest = f"your floor of {price_tag(floor, currency)}"
    caveat = " The item has no price yet, so look it up first." if math.isnan(price) else ""
    caveat = "" if is_recent else caveat
    if offer >= floor:
        return ACCEPT, None, f"The offer meets {lowest}.{caveat}"
    if floor > price:
        asked = price_tag(price, currency)
        return DECLINE, None, f"The offer is under {lowest}, and so is your price of {asked}."
    if offer < LOWBALL * floor:
        return DECLINE, None, f"The offer is under half of {lowest}.{caveat}"
    top = worth if math.isnan(price) or (is_recent and worth < price) else price
    # Round up, as some sites take only whole amounts, but stay under the asking price.
    whole = math.ceil(floor if math.isnan(top) else max((offer + top) / 2, floor))
    if whole >= price:
        whole = math.ceil(price) - 1
    return COUNTER, float(max(whole, floor)), f"The offer is under {lowest}.{caveat}"
