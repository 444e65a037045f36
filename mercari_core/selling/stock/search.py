"""Find one item in a shop's inventory by its id or title."""

import polars as pl

from mercari_core.errors import InputError
from mercari_core.money import counted, price_tag
from mercari_core.shop.descriptions import quoted
from mercari_core.shop.history import Shop
from mercari_core.shop.look_ups import as_search

MOST_NAMED = 5
# Rows that agree on these get the same advice, so it does not matter which is meant.
_ALIKE = ("title", "variation", "site", "listed_on", "currency", "price", "cost", "listed")


def find_item(shop: Shop, name: str, site: str | None = None) -> dict:
    """The item with this key, SKU, listing number or title, or else with these words in its title.

    Among several, one that is listed on `site` comes first.
    """
    stock = shop.unsold
    if stock.is_empty():
        raise InputError("The shop has no inventory; add some with `mercari shop add`.")
    typed, wanted = name.strip().lower(), pl.select(as_search(pl.lit(name))).item()
    described = as_search(pl.concat_str("title", "variation", separator=" ", ignore_nulls=True))
    words = described.str.split(" ")
    ways = [
        *(pl.col(field).str.to_lowercase() == typed for field in ("key", "sku", "listing_id")),
        as_search(pl.col("title")) == wanted,
        pl.all_horizontal(words.list.contains(word) for word in wanted.split(" ")),
    ]
    found = next((rows for way in ways if len(rows := stock.filter(way))), None)
    if found is None:
        raise InputError(
            f"Nothing in the shop's inventory has the SKU or the title {quoted(name)}."
        )
    sites = pl.concat_str("site", "listed_on", separator=", ", ignore_nulls=True).str.split(", ")
    if site and len(there := found.filter(sites.list.contains(site))):
        found = there
    found = found.unique(_ALIKE, keep="first", maintain_order=True)
    if len(found) > 1:
        named = "; ".join(map(_named, found.head(MOST_NAMED).to_dicts()))
        raise InputError(
            f"{quoted(name)} fits {counted(len(found), 'item')}. "
            f"Give more of the title, or an id: {named}."
        )
    return found.row(0, named=True)


def _named(item: dict) -> str:
    price = f"at {price_tag(item['price'], item['currency'])}" if item["price"] else None
    parts = [item["key"], "for", quoted(item["title"]), item["variation"], price]
    return " ".join(filter(None, parts))
