"""The shop's part in advice on stock: its items, the seller's own prices, and their pace."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd
import polars as pl

from mercari_core.data.layouts import LAYOUTS
from mercari_core.data.ledger.details import NONE_LEFT
from mercari_core.data.options import ReadOptions
from mercari_core.data.reader import Inventory
from mercari_core.data.values.masking import mask_prices
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.selling.actions import Rules
from mercari_core.selling.inventory import EDITS, details_of
from mercari_core.shop.history import SHOP_LAYOUT, Shop
from mercari_core.shop.speed import days_to_sell, waits
from mercari_core.sources import Data, as_inventory

# Fewer dated sales than this say too little about the seller's pace.
FEWEST_TIMED_SALES = 10
LEAST_PATIENCE = 7
_SHOWN = ("title", "variation", "site", "listing_id", "sku", "listed", "watchers", "quantity")
_COUNT_THEIR_DAYS = [layout.name for layout in LAYOUTS if "days_listed" in layout.columns]


def rows_to_price(
    data: Data | Listings | None, options: ReadOptions, shop: Shop | None
) -> Iterable[Inventory]:
    """The data's rows, with what the shop knows of them; without data, the shop's stock."""
    if data is not None:
        chunks = as_inventory(data, options)
        return chunks if shop is None else (with_shop_edits(chunk, shop) for chunk in chunks)
    if shop is None:
        raise InputError("Name a file to price, or ask for the shop's stock with the option shop.")
    return [shop_inventory(shop, options.currency)]


def stock_currencies(shop: Shop) -> list[str]:
    """The currencies that the shop's stock is priced in, commonest first."""
    return shop.stock["currency"].value_counts().index.tolist()


def stock_version(shop: Shop) -> tuple[str, ...]:
    """Differs whenever the stock may, but for the seller's `EDITS`."""
    return tuple(
        change.id
        for change in shop.changes
        if len(change.entries) + len(change.stock)
        or change.sale_edits
        or change.pairs
        or any(values.keys() - EDITS for values in change.stock_edits.values())
    )


def shop_inventory(shop: Shop, currency: str | None = None) -> Inventory:
    """The shop's stock in one currency, with the sold-out variations of listings that go on."""
    currency = currency or next(iter(stock_currencies(shop)), None)
    if currency not in stock_currencies(shop):
        where = f" in {currency}" if currency else ""
        raise InputError(f"The shop has no stock{where}; add some with `mercari shop add`.")
    items = shop.catalogue[shop.catalogue["currency"] == currency]
    is_left = items["quantity"] > 0
    goes_on = items["variation"].notna() & items["listing_id"].isin(items["listing_id"][is_left])
    items = items[is_left | goes_on].reset_index(drop=True)
    frame = items[["brand", "category", "condition", "shipping", "cost", "quantity"]].assign(
        title=mask_prices(items["title"]), price=items["price"].where(items["price"] > 0)
    )
    listings = Listings(frame, name="My shop", layout=SHOP_LAYOUT, currency=currency, sold=False)
    [inventory] = as_inventory(listings)
    counted = (items["seen"] - items["listed"]).dt.days
    details = items.drop(columns=["price", "cost", "quantity"]).assign(
        live_price=items["price"],
        days_listed=counted.where(items["source"].isin(_COUNT_THEIR_DAYS)),
        sold_so_far=_sold_so_far(shop, items),
        not_stock=pd.Series(NONE_LEFT, items.index).mask(items["quantity"] > 0),
    )
    return replace(inventory, original=items[[*_SHOWN, "price", "cost"]], details=details)


def _sold_so_far(shop: Shop, items: pd.DataFrame) -> pd.Series:
    """As each item's report counted them or, failing that, by the shop's sales of its listing."""
    same = ["site", "listing_id"]
    sold = shop.sales.groupby(same)["quantity"].sum()
    return items["sold_so_far"].fillna(items[same].join(sold, on=same)["quantity"])


def shop_keys(shop: Shop, details: pd.DataFrame) -> pd.Series:
    """For each row of a file, the key of the one item in the shop's stock that it is, if any."""
    ours, theirs = _identities(shop.stock), _identities(details[details["not_stock"].isna()])
    keys = shop.stock["key"].set_axis(ours)[~ours.duplicated(keep=False).to_numpy()]
    return theirs[~theirs.duplicated(keep=False)].map(keys).reindex(details.index)


def _identities(items: pd.DataFrame) -> pd.Series:
    rows = pl.from_pandas(items[["site", "listing_id", "title", "variation"]].astype("str"))
    name = pl.coalesce("listing_id", pl.col("title").str.to_lowercase())
    identity = pl.concat_str("site", name, "variation", separator="\n", ignore_nulls=True)
    return rows.select(identity).to_series().to_pandas().set_axis(items.index)


def with_shop_edits(chunk: Inventory, shop: Shop) -> Inventory:
    """A file's rows, with the prices that the seller set for them in the shop."""
    if shop.stock.empty:
        return chunk
    details = details_of(chunk)
    edits = shop.stock.set_index("key")[list(EDITS)].reindex(shop_keys(shop, details))
    return replace(chunk, details=details.assign(**edits.set_axis(details.index)))


def own_pace(shop: Shop) -> int | None:
    """The days within which half of this seller's things sell, if that is known."""
    waited = waits(shop.sales, shop.stock)
    pace = days_to_sell(waited) if waited["sold"].sum() >= FEWEST_TIMED_SALES else None
    return None if pace is None or pace.is_over else pace.days


def rules_for(shop: Shop | None, **given: Any) -> Rules:
    """The rules as given; failing that as the shop has them, at its own pace; else the usual."""
    chosen = {name: value for name, value in given.items() if value is not None}
    if shop is None:
        return Rules(**chosen)
    kept = {name: shop.settings[name] for name in vars(Rules()) if name in shop.settings}
    if "patience" not in kept | chosen and (pace := own_pace(shop)) is not None:
        kept["patience"] = min(max(pace, LEAST_PATIENCE), 365)
    return Rules(**kept | chosen)
