"""What the shop adds to advice on an inventory: its items, their history and days to sell."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

import pandas as pd
import polars as pl

from mercari_core.data.inventory import SHOP_DETAILS, Inventory
from mercari_core.data.layouts import LAYOUTS, OTHER
from mercari_core.data.layouts.layout import SIZE_AND_COLOUR
from mercari_core.data.ledger.reading import Ledger, read_ledger
from mercari_core.data.options import ReadOptions
from mercari_core.data.rows.details import NONE_LEFT
from mercari_core.data.rows.statuses import SOLD
from mercari_core.data.values.masking import mask_prices
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.money import counted
from mercari_core.selling.stock.actions import REST_DAYS, Rules
from mercari_core.shop.days_to_sell import days_to_sell, waits
from mercari_core.shop.history import SHOP_LAYOUT, Shop
from mercari_core.shop.item_keys import is_stored, keyed
from mercari_core.shop.store import as_if_added
from mercari_core.sources import Data, as_inventory, as_source

# The fewest dated sales from which to estimate the seller's days to sell.
FEWEST_TIMED_SALES = 10
LEAST_PATIENCE = 7
# A longer file is not an inventory, and is priced chunk by chunk without matching to the shop.
MOST_CHUNKS_OF_STOCK = 10
TAKEN_OUT = "sold or taken out of your shop"
_SHOWN = ("title", "variation", "site", "listing_id", "sku", "listed", "watchers", "quantity")
_FILLED_FROM_SHOP = ("listed", "listed_on", "sold_so_far")
_COUNT_THEIR_DAYS = [layout.name for layout in LAYOUTS if "days_listed" in layout.columns]


class FileInShop(NamedTuple):
    """The shop as it would be if a file were added to it."""

    shop: Shop
    items: pl.DataFrame | None = None  # The file's, with their keys, if the shop can take it.
    is_kept: bool = False
    repriced: int = 0  # The items whose price the file would change.

    @property
    def reminder(self) -> str | None:
        """A reminder to add the file, since the wait after a price change starts only then."""
        if not self.repriced:
            return None
        return (
            f"This file changes {counted(self.repriced, 'price')}. Add it to your shop, or the "
            f"{REST_DAYS} days' wait after a change never starts."
        )


def rows_to_price(
    data: Data | Listings | None, options: ReadOptions, shop: Shop | None
) -> tuple[Iterable[Inventory], Shop | None]:
    """The data's rows, or else the shop's inventory, and the shop to price them with.

    An inventory file counts as part of that shop, so adding it later changes no advice.
    """
    if data is None:
        if shop is None:
            raise InputError(
                "Name a file to price, or ask for the shop's inventory with the option shop."
            )
        return [shop_inventory(shop, options.currency)], shop
    chunks = iter(as_inventory(data, options))
    if shop is None:
        return chunks, None
    first, in_shop = list(islice(chunks, MOST_CHUNKS_OF_STOCK)), FileInShop(shop)
    if len(first) < MOST_CHUNKS_OF_STOCK and not isinstance(data, Listings):
        first = [Inventory.joined(first)]
        with suppress(InputError):
            in_shop = with_file(shop, stock_ledger(data, options, first[0], shop))
    return (with_shop_details(chunk, in_shop) for chunk in chain(first, chunks)), in_shop.shop


def stock_ledger(data: Data, options: ReadOptions, rows: Inventory, shop: Shop) -> Ledger:
    """The ledger that the shop would import from a file that was read as these `rows`."""
    if rows.plan.layout is OTHER and not has_sales(rows):
        options = replace(options, prices="asking")
    return read_ledger(as_source(data), options, shop.currencies)


def has_sales(rows: Inventory) -> bool:
    """Whether some of these rows have sold."""
    return bool(rows.details["not_stock"].eq(SOLD).any())


def with_file(shop: Shop, ledger: Ledger) -> FileInShop:
    """The shop with a file of stock in it. Nothing is stored."""
    if ledger.stock.is_empty():
        return FileInShop(shop, is_kept=is_stored(keyed(ledger, shop), shop))
    after, items = as_if_added(shop, ledger)
    both = shop.items.select("key", was="price").join(after.items.select("key", "price"), on="key")
    return FileInShop(after, items, after is shop, int((both["was"] != both["price"]).sum()))


def with_shop_details(chunk: Inventory, in_shop: FileInShop) -> Inventory:
    """A file's rows, each with its `key` in the shop and with what the shop knows of it."""
    shop, details, listings = in_shop.shop, chunk.details, chunk.listings
    if shop.items.is_empty() and in_shop.items is None:
        return chunk
    is_item = details["not_stock"].fillna(NONE_LEFT).eq(NONE_LEFT) & chunk.problems.isna()
    keys = _shop_keys(details[is_item], in_shop).reindex(details.index)
    items = shop.catalogue.assign(sold_so_far=_sold_so_far(shop, shop.catalogue))
    for name, field in {"is_corrected": "price", "is_renamed": "title"}.items():
        items[name] = shop.items[f"edited {field}"].is_not_null().to_numpy()
    known = items.set_index("key").reindex(keys).set_axis(details.index)

    # If the file is already in the shop, the shop's values are the newer ones.
    since = known if in_shop.is_kept else known.iloc[:0].reindex(known.index)
    corrected = since["price"].where(since["is_corrected"].eq(True))
    price = corrected.fillna(listings.column("price"))
    renamed = since["title"].where(since["is_renamed"].eq(True))
    figures = {"price": price, "cost": known["cost"].fillna(listings.column("cost"))}
    figures["title"] = mask_prices(renamed).fillna(listings.column("title"))
    if "quantity" in listings.frame:
        figures["quantity"] = since["quantity"].fillna(listings.column("quantity"))
    listings = listings.assign(**{name: new for name, new in figures.items() if new.count()})
    if shop.currencies:
        # The shop stores none of these fields, so drop them to price the item as the shop would.
        unstored = listings.frame.filter(["description", *SIZE_AND_COLOUR])
        listings = listings.assign(**{name: unstored[name].where(keys.isna()) for name in unstored})
    has_moved = price.notna() & price.ne(known["price"])
    is_gone = keys.notna() & ~(known["quantity"] > 0) & in_shop.is_kept
    remembered = known[list(SHOP_DETAILS)].assign(
        key=keys.where(known["title"].notna()),
        override=known["override"].mask(has_moved),
        is_unlisted=since["is_unlisted"].eq(True),
        title=renamed.fillna(details["title"]),
        sku=since["sku"].fillna(details["sku"]),
        live_price=corrected.fillna(details["live_price"]),
        not_stock=details["not_stock"].mask(details["not_stock"].isna() & is_gone, TAKEN_OUT),
        **{name: known[name].fillna(details[name]) for name in _FILLED_FROM_SHOP},
    )
    notes = [*chunk.notes, *filter(None, [in_shop.reminder])]
    return replace(chunk, listings=listings, details=details.assign(**remembered), notes=notes)


def _shop_keys(details: pd.DataFrame, in_shop: FileInShop) -> pd.Series:
    """The shop's key for each row. Cross-listed copies of an item share one key."""
    items = in_shop.shop.items
    listed = items if in_shop.items is None else in_shop.items
    twins = items.select("key", "twins").explode("twins").drop_nulls()
    keys = listed["key"].replace(twins["twins"], twins["key"]).to_pandas()
    rows = pl.from_pandas(details[["site", "listing_id", "title", "variation"]].astype("str"))
    return keys.set_axis(_identities(listed)).reindex(_identities(rows)).set_axis(details.index)


def _identities(items: pl.DataFrame) -> list[str]:
    name = pl.coalesce("listing_id", pl.col("title").str.head(200).str.to_lowercase())
    identity = pl.concat_str("site", name, "variation", separator="\n", ignore_nulls=True)
    numbered = pl.format("{}\n{}", "identity", pl.int_range(pl.len()).over("identity"))
    return items.select(identity=identity).select(numbered).to_series().to_list()


def stock_currencies(shop: Shop) -> list[str]:
    """The currencies that the shop's inventory is priced in, commonest first."""
    return shop.stock["currency"].value_counts().index.tolist()


def shop_inventory(shop: Shop, currency: str | None = None, besides: Iterable = ()) -> Inventory:
    """The shop's inventory in one currency, with the sold-out variations of live listings.

    The items whose keys are in `besides` are left out.
    """
    currency = currency or next(iter(stock_currencies(shop)), None)
    if currency not in stock_currencies(shop):
        where = f" in {currency}" if currency else ""
        raise InputError(f"The shop has no inventory{where}; add a report of your listings to it.")
    items = shop.catalogue
    items = items[(items["currency"] == currency) & ~items["key"].isin(besides)]
    is_left = items["quantity"] > 0
    is_live = items["variation"].notna() & items["listing_id"].isin(items["listing_id"][is_left])
    items = items[is_left | is_live].reset_index(drop=True)
    frame = items[["brand", "category", "condition", "shipping", "cost", "quantity"]].assign(
        title=mask_prices(items["title"]), price=items["price"].where(items["price"] > 0)
    )
    listings = Listings(frame, name="My shop", layout=SHOP_LAYOUT, currency=currency, sold=False)
    [inventory] = as_inventory(listings)
    days = (items["seen"] - items["listed"]).dt.days
    details = items.drop(columns=["price", "cost", "quantity", "looked_up"]).assign(
        live_price=items["price"],
        days_listed=days.where(items["source"].isin(_COUNT_THEIR_DAYS)),
        sold_so_far=_sold_so_far(shop, items),
        not_stock=pd.Series(NONE_LEFT, items.index).mask(items["quantity"] > 0),
    )
    return replace(inventory, original=items[[*_SHOWN, "price", "cost"]], details=details)


def _sold_so_far(shop: Shop, items: pd.DataFrame) -> pd.Series:
    """Units sold, from each item's report or else from the shop's sales of its listing."""
    same = ["site", "listing_id"]
    sold = shop.sales.groupby(same)["quantity"].sum()
    return items["sold_so_far"].fillna(items[same].join(sold, on=same)["quantity"])


def median_days_to_sell(shop: Shop) -> int | None:
    """The seller's median days to sell, if it is known."""
    if len(shop.sales) < FEWEST_TIMED_SALES:
        return None
    waited = waits(shop.sales, shop.stock).query("not is_reset")
    pace = days_to_sell(waited) if waited["sold"].sum() >= FEWEST_TIMED_SALES else None
    return None if pace is None or pace.is_over else pace.days


def rules_for(shop: Shop | None, **given: Any) -> Rules:
    """Each rule as given, else from the shop's settings or days to sell, else the default."""
    chosen = {name: value for name, value in given.items() if value is not None}
    if shop is None:
        return Rules(**chosen)
    kept = {name: shop.settings[name] for name in vars(Rules()) if name in shop.settings}
    if "patience" not in kept | chosen and (pace := median_days_to_sell(shop)) is not None:
        kept["patience"] = min(max(pace, LEAST_PATIENCE), 365)
    return Rules(**kept | chosen)
