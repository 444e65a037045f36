"""An invented seller's true books, and what a shop should make of what it has been told."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

EARNINGS, LISTINGS = "ebay-order-earnings", "ebay-listings-sales"
# When several records hold one sale, the first of these counts, after the site's own report.
LESSER = [EARNINGS, "ebay-orders", "vendoo", LISTINGS, "typed"]
NUMBERED = ("ebay", EARNINGS, "ebay-orders")
EDITED_BY_HAND = ("sheet", "vendoo")


@dataclass(frozen=True)
class Sale:
    """In a record, `fee` and `cost` are None where it does not state them."""

    id: int
    site: str
    order: int
    title: str
    day: date
    price: float
    fee: float | None
    cost: float | None
    refund: float = 0
    cancelled: bool = False


@dataclass(frozen=True)
class Charge:
    """A row of its own in eBay's report, which belongs to a whole order."""

    kind: str
    order: int
    day: date
    amount: float


@dataclass(frozen=True)
class Record:
    """One thing that the shop was told: a file, a typed sale or a corrected cost."""

    source: str
    sales: tuple[Sale, ...] = ()
    charges: tuple[Charge, ...] = ()
    costs: tuple[tuple[int, float], ...] = ()


def true_totals(records):
    """Of records that count, oldest first. `net` leaves out fees that none of them states."""
    charges = {charge for record in records for charge in record.charges}
    costs = dict(cost for record in records for cost in record.costs)
    totals = Counter(items=0, gross=0, cost=0, net=-sum(charge.amount for charge in charges))
    told = _latest_word(records)
    paid = Counter()
    for views in told.values():
        if sale := next((views[source] for source in NUMBERED if source in views), None):
            paid[sale.order] += sale.price
    given_back = {c.order for c in charges if c.kind == "Refund" and c.amount == paid[c.order]}
    for id, views in told.items():
        best_first = sorted(views, key=lambda name: LESSER.index(name) if name in LESSER else -1)
        sales = [views[source] for source in best_first if source != LISTINGS] or [views[LISTINGS]]
        if (sale := sales[0]).cancelled:
            continue
        totals["net"] += sale.price - sale.refund - _first_stated(each.fee for each in sales)
        # A refund whose sale is in no report with order numbers counts by itself.
        is_tied = any(source in views for source in NUMBERED)
        if sale.refund < sale.price and not (is_tied and sale.order in given_back):
            cost = costs.get(id, _first_stated(each.cost for each in sales))
            totals.update(items=1, gross=sale.price, cost=cost)
    return {name: round(total, 2) for name, total in totals.items()}


def _latest_word(records):
    told = {}
    for record in records:
        for sale in record.sales:
            views = told.setdefault(sale.id, {})
            known = views.get(record.source, sale)
            is_stale = (sale.cancelled, sale.refund) < (known.cancelled, known.refund)
            if record.source in EDITED_BY_HAND or not is_stale:
                views[record.source] = sale
    return told


def _first_stated(amounts):
    return next((amount for amount in amounts if amount is not None), 0)
