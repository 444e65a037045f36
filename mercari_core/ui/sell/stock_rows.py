"""The inventory page's table: a file's rows, pasted titles and the shop's other items."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from mercari_core.data.inventory import Inventory
from mercari_core.errors import InputError
from mercari_core.listings import CHUNK_ROWS, Listings
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.stock.from_shop import shop_inventory, stock_currencies
from mercari_core.selling.stock.inventory import Batch, PricedRows, price_file
from mercari_core.selling.stock.sheet import joined, priced_again, stock_sheet
from mercari_core.shop.history import Shop
from mercari_core.ui.memory import room_to_price
from mercari_core.ui.sell.stock_source import (
    FILE,
    PASTED,
    SHOP,
    OpenFile,
    keep_titles,
    own_prices,
    pasted_rows,
    pasted_titles,
    set_own_price,
)
from mercari_core.ui.shop.session import current_shop, shop_store
from mercari_core.ui.state import latest
from mercari_core.ui.widgets import switch


class Part(NamedTuple):
    """The rows from one source."""

    name: str
    origin: Hashable  # While this is unchanged, only changed rows are priced again.
    rows: Inventory
    labels: pd.Series  # Each row's place in a file, its pasted title or its key in the shop.


@dataclass(frozen=True)
class StockRows:
    """The rows on the page. An edit to one that the shop has goes to the shop."""

    parts: list[Part]
    file: OpenFile | None
    currency: str | None
    places: pd.DataFrame  # Each row's `part`, `label`, `price` and `key` in the shop, if any.

    @property
    def keys(self) -> pd.Series:
        """Each row's key, if the shop has its item at that price."""
        return self.places["key"]

    @property
    def listings(self) -> Listings:
        """Every row as a listing."""
        frames = [part.rows.listings.frame for part in self.parts]
        return replace(self.parts[0].rows.listings, frame=pd.concat(frames, ignore_index=True))

    @property
    def new_titles(self) -> list[str]:
        """The pasted titles that were in neither the file nor the shop."""
        return self.places["label"][self.places["part"] == PASTED].tolist()

    def edit(self, row: int, override: float | None) -> None:
        """Set the seller's own price for a row, or with None take it away."""
        place = self.places.loc[row]
        set_own_price(place["label"], override if pd.isna(place["key"]) else None, place["price"])
        if pd.notna(place["key"]):
            shop_store().edit_stock({place["key"]: {"override": override}})

    def record(self, edits: Mapping[int, Mapping[str, Any]]) -> None:
        """Save edits to some rows in the shop, first adding any rows that it lacks."""
        places = self.places.loc[list(edits)]
        keys = places["label"].copy()
        if self.file and (is_filed := places["part"] == FILE).any():
            keys[is_filed] = self.file.keep()  # A file's rows come first, so the places agree.
        if (is_pasted := places["part"] == PASTED).any():
            keys[is_pasted] = keep_titles(keys[is_pasted].tolist(), self.currency)
        if not keys.isin(current_shop().catalogue["key"]).all():
            raise InputError("Your shop does not have that item, so nothing was saved.")
        shop_store().edit_stock({keys[row]: values for row, values in edits.items()})


def stock_rows(file: OpenFile | None, shop: Shop, usual: str | None) -> StockRows | None:
    """The rows in one currency, with a choice of several. Pasted titles are in the `usual`."""
    of_file = (file.rows.listings.currency if file else None) or usual
    codes = [*([of_file] if file else []), *([usual] if pasted_titles() else [])]
    if not (codes := list(dict.fromkeys([*codes, *stock_currencies(shop)]))):
        return None
    currency = _chosen_currency(codes)
    parts = []
    if file and currency == of_file:
        reading = (file.draft.file_id, file.draft.options)
        parts.append(Part(FILE, reading, file.rows, file.labels))
    others = shop.stock[~shop.stock["key"].isin(file.keys)] if file else shop.stock
    if others["currency"].eq(currency).any():
        parts.append(_rest_of_shop(shop, currency, file))
    if currency == usual:
        parts += _new_titles(parts)
    if not parts:
        return None
    parts = list(map(_with_own_prices, parts))
    places = pd.concat(map(_places, parts), ignore_index=True)
    return StockRows(parts, file, currency, places)


def _chosen_currency(codes: list[str | None]) -> str | None:
    if len(codes) == 1:
        return codes[0]
    return switch(
        "Currency",
        codes,
        format_func=lambda code: code or "No currency",
        key=f"stock_currency_{codes}",
        persist_state="session",
    )


def _rest_of_shop(shop: Shop, currency: str | None, file: OpenFile | None) -> Part:
    rest = partial(shop_inventory, shop, currency, file.keys if file else ())

    beside = file and (file.draft.file_id, file.draft.options)
    rows = latest("shop's stock", (shop.version, currency, beside), rest)
    imports = tuple(change.id for change in shop.changes if len(change.stock) > 1)
    return Part(SHOP, (imports, currency, beside), rows, rows.details["key"])


def _new_titles(others: list[Part]) -> list[Part]:
    if not pasted_titles():
        return []
    known = {title for part in others for title in part.rows.details["title"].str.lower()}
    if not (titles := [title for title in pasted_titles() if title.lower() not in known]):
        return []
    rows = latest("pasted titles", tuple(titles), lambda: pasted_rows(titles))
    return [Part(PASTED, tuple(titles), rows, pd.Series(titles, dtype="str"))]


def _with_own_prices(part: Part) -> Part:
    if (own := own_prices(part.rows, part.labels)).empty:
        return part
    override = part.labels.map(own).fillna(part.rows.details["override"])
    details = part.rows.details.assign(override=override)
    return part._replace(rows=replace(part.rows, details=details))


def _places(part: Part) -> pd.DataFrame:
    price, items = part.rows.listings.column("price"), current_shop().catalogue.set_index("key")
    # If the shop has another price, an override saved there would lapse when the file is added.
    keys = part.rows.details["key"]
    in_shop = items["price"].reindex(keys).to_numpy()
    is_held = keys.isin(items.index) & (price.eq(in_shop) | price.isna())
    return pd.DataFrame(
        {"part": part.name, "label": part.labels, "price": price, "key": keys.where(is_held)}
    )


class PricedStock(NamedTuple):
    """The rows with their advice."""

    parts: dict[str, PricedRows]
    sheet: pd.DataFrame  # A `stock_sheet` of them all, with each row's `part` and `label`.


def priced_stock(model: PriceModel, rows: StockRows, batch: Batch) -> PricedStock:
    """Price each part, or after an edit the rows that it changed."""
    parts = {part.name: _priced(model, part, batch) for part in rows.parts}
    sheet = pd.concat(map(stock_sheet, parts.values()), ignore_index=True)
    return PricedStock(parts, sheet.assign(part=rows.places["part"], label=rows.places["label"]))


def _priced(model: PriceModel, part: Part, batch: Batch) -> PricedRows:
    def price(rows: Inventory) -> PricedRows:
        with room_to_price([rows.listings]):
            return joined(list(price_file(model, [rows], batch, part_rows=CHUNK_ROWS)))

    inputs = (part.origin, model.sales.key, batch)
    version = (current_shop().version, own_prices(part.rows, part.labels).to_dict())
    priced_version, first = latest(
        f"{part.name} priced", inputs, lambda: (version, price(part.rows))
    )
    if priced_version == version:
        return first
    return latest(
        f"{part.name} edited",
        (inputs, repr(version)),
        lambda: priced_again(first, part.rows, price),
    )
