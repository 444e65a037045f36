"""Match finds (items typed into the inventory under a short title) to sales and listings."""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

import polars as pl

from mercari_core.data.ledger.tables import TYPED
from mercari_core.shop.changes import Edits
from mercari_core.shop.history import Shop
from mercari_core.shop.net_amounts import SOLD
from mercari_core.shop.pairing import one_to_one

# A sale's title must hold this share of a find's words, and all that have a digit.
SHARED_WORDS = 0.75
# A find with no purchase date may have been typed in this long after it sold.
DAYS_LATE = 30
LATEST_SALES = 2000


class Proposal(NamedTuple):
    """A sale that may be of a find, or with `is_listing` an unsold listing."""

    sale: str
    item: str
    sale_title: str
    item_title: str
    date: date
    site: str
    price: float | None
    cost: float | None  # The find's.
    currency: str
    is_listing: bool


def proposals(shop: Shop) -> list[Proposal]:
    """The likeliest sale or listing for each unsold find, less the pairs already turned down."""
    finds = shop.unsold.filter(pl.col("source") == TYPED)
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
    )
    fields = ("key", "title", "date", "site", "price", "currency", "sku", "not_items")
    has_a_find = pl.col("twins").list.eval(pl.element().is_in(_keys_of_finds(shop))).list.any()
    listings = shop.unsold.with_columns(date=pl.coalesce("listed", "seen")).filter(
        pl.col("source") != TYPED,
        pl.col("date") >= finds["since"].min(),
        ~pl.col("is_unlisted") & ~has_a_find.fill_null(False),
    )
    titled = [
        (row, _words(row["title"]), rows is listings)
        for rows in (sales, listings)
        for row in rows.tail(LATEST_SALES).select(fields).to_dicts()
    ]
    ranked = []
    for find in finds.select("key", "title", "cost", "currency", "sku", "since").to_dicts():
        ours = _words(find["title"])
        numbers = {word for word in ours if not word.isalpha()}
        for sale, theirs, is_listing in titled:
            if not (shared := len(ours & theirs)):
                continue
            has_sku = find["sku"] is not None and find["sku"] == sale["sku"]
            is_like = shared >= SHARED_WORDS * len(ours) and numbers <= theirs
            is_possible = sale["date"] >= find["since"] and sale["currency"] == find["currency"]
            is_refused = find["key"] in (sale["not_items"] or "")
            if (has_sku or is_like) and is_possible and not is_refused:
                names = sale["key"], find["key"], sale["title"], find["title"]
                facts = sale["date"], sale["site"], sale["price"], find["cost"], find["currency"]
                likeness = not has_sku, -shared / len(ours), -shared
                rank = *likeness, is_listing, find["since"], sale["date"]
                ranked.append((rank, Proposal(*names, *facts, is_listing)))
    return one_to_one(proposal for _, proposal in sorted(ranked, key=lambda pair: pair[0]))


def match_edit(
    other: Mapping[str, Any], find: Mapping[str, Any], *, is_listing: bool, same: bool
) -> Edits:
    """The edit that records whether a sale or a listing is of this find."""
    if not same:
        return {other["key"]: {"not_items": f"{other['not_items'] or ''} {find['key']}".strip()}}
    if is_listing:
        # A listing replaces a find of its title, and inherits its edits: so its price is restated.
        price = {} if find["edited price"] is None else {"price": other["price"]}
        return {find["key"]: {"title": other["title"], **price}}
    has_no_cost = other["cost"] is None and find["cost"] is not None
    cost = {"cost": find["cost"] * other["quantity"]} if has_no_cost else {}
    return {other["key"]: {"item": find["key"], **cost}}


def _keys_of_finds(shop: Shop) -> list[str]:
    """Those of every find, including the ones that a listing has replaced."""
    tables = (change.stock for change in shop.changes if len(change.stock))
    return [key for table in tables if table["source"][0] == TYPED for key in table["key"]]


def _words(title: str) -> set[str]:
    """Normalised words, so that "Levi's 501s" matches "levis 501"."""
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", title.casefold()))
    return {word.removesuffix("s") if len(word) > 3 else word for word in words}
