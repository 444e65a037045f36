"""Where the Stock page's rows come from, and where the seller's edits to them are kept."""

import json
from collections.abc import Hashable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import pandas as pd
import streamlit as st

from mercari_core.data.layouts import OTHER
from mercari_core.data.reader import Inventory
from mercari_core.data.rows.statuses import SOLD
from mercari_core.errors import InputError
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.inventory import EDITS, Batch, PricedRows, details_of, price_file
from mercari_core.selling.stock import shop_inventory, shop_keys, stock_currencies, stock_version
from mercari_core.selling.stock_sheet import RowEdits, edited_rows, joined, with_rows
from mercari_core.shop.history import SHOP_LAYOUT
from mercari_core.ui.column_choices import Draft
from mercari_core.ui.memory import room_to_price, room_to_read
from mercari_core.ui.shop.session import current_shop, shop_store
from mercari_core.ui.state import kept, latest
from mercari_core.ui.uploads import hold_inventory, inventory_upload
from mercari_core.ui.widgets import plain

EXAMPLE = "title,brand,condition,shipping,price,cost,quantity,listed,watchers\n" + (
    "Nike Air Max 90 size 10,Nike,good,buyer,120,20,1,2026-03-14,5\n"
    "Pyrex mixing bowl set,,like new,buyer,9,4,2,2026-09-30,0\n"
)
MOST_PASTED_CHARACTERS = 1_000_000
_NOTES, _SHOWN = "_stock_notes", "stock_shown"


@dataclass(frozen=True)
class StockRows:
    """The rows on the page. An edit to one that the shop has goes to the shop."""

    identity: Hashable  # The same for as long as each row keeps its place.
    chunks: list[Inventory]
    keys: pd.Series  # Each row's key in the shop's stock, if it has one.

    def notes(self, kind: str) -> dict[Any, Any]:
        """What the visitor has said about these rows, for as long as they keep them."""
        notes = kept().setdefault(_NOTES, {})
        name = (kind, self.chunks[0].listings.layout == SHOP_LAYOUT)
        if name not in notes or notes[name][0] != self.identity:
            notes[name] = self.identity, {}
        return notes[name][1]

    @property
    def edits(self) -> RowEdits:
        """The seller's own prices, by row."""
        stored = current_shop().stock.set_index("key")[list(EDITS)].dropna(how="all")
        keys = self.keys[self.keys.isin(stored.index)]
        in_shop = stored.loc[keys].set_axis(keys.index).to_dict("index")
        return dict(sorted((in_shop | self.notes("edits")).items()))

    def edit(self, row: int, **values: Any) -> None:
        """Set a row's override."""
        if pd.isna(key := self.keys[row]):
            self.notes("edits")[row] = values
        else:
            self.notes("edits").pop(row, None)
            shop_store().edit_stock({key: values})


def priced_stock(model: PriceModel, rows: StockRows, batch: Batch) -> PricedRows:
    """The rows with their advice. After an edit, only edited rows are priced again."""

    def price(chunks: list[Inventory]) -> PricedRows:
        with room_to_price([chunk.listings for chunk in chunks]):
            return joined(list(price_file(model, chunks, batch)))

    inputs = (rows.chunks[0].listings.key, model.sales.key, batch, date.today())
    whole = latest("stock", inputs, lambda: price(rows.chunks))
    if not (edits := rows.edits):
        return whole
    again = latest(
        "stock edits", (inputs, repr(edits)), lambda: price([edited_rows(whole.inventory, edits)])
    )
    return with_rows(whole, list(edits), again)


def choose_rows(above: Any) -> StockRows | None:
    """Draw the ways to bring stock in and, `above`, the choice between it and the shop's."""
    draft, shop = _bring_in(), current_shop()
    currencies = stock_currencies(shop)
    choices = {code: f"My shop, {code}" if currencies[1:] else "My shop" for code in currencies}
    if draft and draft.result:
        choices = {"": "This list"} | choices
    shown = next(iter(choices), None)
    if len(choices) > 1:
        shown = above.segmented_control(
            "Show",
            list(choices),
            default=shown,
            required=True,
            format_func=choices.__getitem__,
            key=f"{_SHOWN}_{draft and draft.file_id}",
            label_visibility="collapsed",
            persist_state="session",
        )
    if draft and draft.result and not shown:
        return _rows_of_file(draft)
    if not shown:
        return None

    def unedited() -> Inventory:
        inventory = shop_inventory(shop, shown)
        return replace(inventory, details=details_of(inventory).assign(**EDITS))

    identity = (stock_version(shop), shown)
    inventory = latest("shop's stock", identity, unedited)
    return StockRows(identity, [inventory], details_of(inventory)["key"])


def _rows_of_file(draft: Draft) -> StockRows:
    chunks, shop = draft.result or [], current_shop()
    keys = latest(
        "stock keys",
        (chunks[0].listings.key, stock_version(shop)),
        lambda: shop_keys(shop, pd.concat(map(details_of, chunks), ignore_index=True)),
    )
    return StockRows((draft.file_id, draft.options.part), chunks, keys)


def _bring_in() -> Draft | None:
    buttons = st.container(horizontal=True, vertical_alignment="center")
    draft = inventory_upload("An inventory or active listings report")
    if draft:
        buttons.markdown(f"**{plain(draft.file.name)}**", width="content")
        if draft.result:
            buttons.button(
                "Keep in my shop", icon=":material/storefront:", on_click=_keep, args=(draft,)
            )
        buttons.button("Close", icon=":material/close:", on_click=hold_inventory, args=(None,))
    with st.form("paste", clear_on_submit=True, border=False):
        st.text_area(
            "Or paste titles, one a line", key="pasted", max_chars=MOST_PASTED_CHARACTERS, height=90
        )
        st.form_submit_button("Price these", on_click=_take_pasted)
    if draft is None:
        st.caption(
            "Only titles are needed. Price, cost, listed date and watchers make the advice sharper."
        )
        st.download_button(
            "Download an example",
            EXAMPLE,
            "inventory.csv",
            "text/csv",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
    return draft


def _take_pasted() -> None:
    lines = st.session_state["pasted"].splitlines()
    if rows := [{"title": line.strip()} for line in lines if line.strip()]:
        hold_inventory(json.dumps(rows).encode(), "Pasted titles")


def _keep(draft: Draft) -> None:
    """Add the file to the shop, with the edits made to it so far."""
    chunks, options = draft.result or [], draft.options
    has_sales = any(details_of(chunk)["not_stock"].eq(SOLD).any() for chunk in chunks)
    if chunks[0].plan.layout is OTHER and not has_sales:
        options = replace(options, prices="asking")
    try:
        with room_to_read(draft.file):
            [outcome] = shop_store().add_files([draft.file], options)
        _move_edits_to_shop(_rows_of_file(draft))
    except InputError as error:
        st.toast(plain(error), icon=":material/error:", duration="long")
    else:
        st.toast(plain(outcome.headline), icon=":material/check:")


def _move_edits_to_shop(rows: StockRows) -> None:
    edits = rows.notes("edits")
    moved = rows.keys[list(edits)].dropna()
    shop_store().edit_stock({key: edits[row] for row, key in moved.items()})
    for row in moved.index:
        del edits[row]
