"""Match finds (items typed into the inventory under a short title) to imported sales."""

import re
from datetime import date, timedelta
from typing import NamedTuple

import polars as pl

from mercari_core.data.ledger.tables import TYPED
from mercari_core.shop.history import Shop
from mercari_core.shop.settling import SOLD

# A sale's title must hold this share of a find's words, and all that have a digit.
SHARED_WORDS = 0.75
# A find with no purchase date may have been typed in this long after it sold.
DAYS_LATE = 30
LATEST_SALES = 2000


class Proposal(NamedTuple):
    """A sale that may be of a find."""

    sale: str
    item: str
    sale_title: str
    item_title: str
    date: date
    site: str
    price: float
    cost: float | None  # The find's.
    currency: str


def proposals(shop: Shop) -> list[Proposal]:
    """The likeliest sale for each unsold find, less the pairs that the seller has turned down."""
    finds = shop.items.filter(pl.col("source") == TYPED, pl.col("quantity") > 0)
    if finds.is_empty():
        return []
    since = pl.coalesce("bought", "listed", pl.col("seen") - timedelta(DAYS_LATE))
    finds = finds.with_columns(since=since)
    typed = shop.items.filter(pl.col("source") == TYPED)["key"]
    settled = shop.sold_items.filter(pl.col("item").is_in(typed.implode()))["key"]
    sales = shop.books.filter(
        pl.col("status") == SOLD,
        pl.col("item").is_null(),
        pl.col("date") >= finds["since"].min(),
        ~pl.col("key").is_in(settled.implode()),
    ).tail(LATEST_SALES)
    fields = ("key", "title", "date", "site", "price", "currency", "sku", "not_items")
    titled = [(sale, _words(sale["title"])) for sale in sales.select(fields).to_dicts()]
    ranked = []
    for find in finds.select("key", "title", "cost", "currency", "sku", "since").to_dicts():
        ours = _words(find["title"])
        numbers = {word for word in ours if not word.isalpha()}
        for sale, theirs in titled:
            if not (shared := len(ours & theirs)):
                continue
            has_sku = find["sku"] is not None and find["sku"] == sale["sku"]
            is_like = shared >= SHARED_WORDS * len(ours) and numbers <= theirs
            is_possible = sale["date"] >= find["since"] and sale["currency"] == find["currency"]
            is_refused = find["key"] in (sale["not_items"] or "")
            if (has_sku or is_like) and is_possible and not is_refused:
                names = sale["key"], find["key"], sale["title"], find["title"]
                facts = sale["date"], sale["site"], sale["price"], find["cost"], find["currency"]
                rank = not has_sku, -shared / len(ours), -shared, find["since"], sale["date"]
                ranked.append((rank, Proposal(*names, *facts)))
    chosen, taken = [], set[str]()
    for _, proposal in sorted(ranked, key=lambda pair: pair[0]):
        if taken.isdisjoint(proposal[:2]):
            chosen.append(proposal)
            taken.update(proposal[:2])
    return chosen


def _words(title: str) -> set[str]:
    """Normalised words, so that "Levi's 501s" matches "levis 501"."""
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", title.casefold()))
    return {word.removesuffix("s") if len(word) > 3 else word for word in words}
