"""The inventory page's uploaded file and pasted titles, and adding them to the shop."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from mercari_core.data.inventory import Inventory
from mercari_core.data.ledger.reading import Ledger
from mercari_core.data.options import ReadOptions
from mercari_core.errors import InputError
from mercari_core.money import counted
from mercari_core.selling.stock.from_shop import (
    FileInShop,
    has_sales,
    stock_ledger,
    with_file,
    with_shop_details,
)
from mercari_core.shop.history import Shop
from mercari_core.sources import as_inventory
from mercari_core.ui.column_choices import Draft
from mercari_core.ui.memory import room_to_read
from mercari_core.ui.shop.session import current_shop, shop_store
from mercari_core.ui.state import kept, latest
from mercari_core.ui.uploads import forget_inventory, inventory_upload, upload_limits
from mercari_core.ui.widgets import (
    download_button,
    plain,
    showing_errors,
)

EXAMPLE = "title,brand,condition,shipping,price,cost,quantity,listed,watchers\n" + (
    "Nike Air Max 90 size 10,Nike,good,buyer,120,20,1,2026-03-14,5\n"
    "Pyrex mixing bowl set,,like new,buyer,9,4,2,2026-09-30,0\n"
)
MOST_PASTED_CHARACTERS = 1_000_000
FILE, PASTED, SHOP = "This file", "Pasted", "My shop"
TAB, ALL_STOCK, SHOWN_PART = "stock_tab", "All items", "stock_part"
_TITLES, _PASTE, _OWN_PRICES = "_stock_titles", "_stock_paste", "_stock_own_prices"


@dataclass(frozen=True)
class OpenFile:
    """An uploaded file, with what the shop knows of its rows."""

    draft: Draft
    as_read: Inventory
    rows: Inventory
    in_shop: FileInShop

    @property
    def keys(self) -> pd.Series:
        """Each row's key in the shop, where that is known before the file is kept."""
        return self.rows.details["key"]

    @property
    def labels(self) -> pd.Series:
        """A name for each row."""
        places = self.keys.index.to_series().astype("str")
        return f"{self.draft.file_id} {self.draft.options.part} " + places

    def keep(self) -> pd.Series:
        """Add it to the shop, with the prices that the seller has set in it. Returns the keys."""
        if self.in_shop.is_kept:
            return self.keys
        if isinstance(ledger := _ledger(self.draft, self.as_read), str):
            raise InputError(f"Your shop cannot keep this file. {ledger}")
        if not with_file(current_shop(), ledger).is_kept:
            [outcome] = shop_store().add_ledgers([ledger])
            st.toast(plain(outcome.headline), icon=":material/check:")
        keys = with_shop_details(self.as_read, with_file(current_shop(), ledger)).details["key"]
        _save_own_prices(keys.set_axis(self.labels).dropna(), own_prices(self.rows, self.labels))
        return keys


def pasted_titles() -> list[str]:
    """The titles that were pasted and have not been kept or cleared."""
    return kept().get(_TITLES, [])


def pasted_rows(titles: list[str]) -> Inventory:
    """Titles, read as a file of them would be."""
    options = ReadOptions(limits=upload_limits())
    return Inventory.joined(list(as_inventory([{"title": title} for title in titles], options)))


def keep_titles(titles: list[str], currency: str | None) -> list[str]:
    """Move pasted titles into the shop, with any own prices. Returns their keys."""
    more = {"currency": currency} if currency else {}
    once_for = repr((kept().get(_PASTE), titles))  # A double tap calls this twice.
    keys = shop_store().add_stock([{"title": each, **more} for each in titles], once_for=once_for)
    held = kept().get(_OWN_PRICES, {})
    own = pd.Series({title: held[title][0] for title in titles if title in held})
    _save_own_prices(pd.Series(keys, titles), own)
    moved = set(titles)
    kept()[_TITLES] = [title for title in pasted_titles() if title not in moved]
    return keys


def set_own_price(label: str, own: float | None, live: float) -> None:
    """Hold a price for a row that the shop lacks, for as long as its `live` price stays."""
    held = kept().setdefault(_OWN_PRICES, {})
    held.pop(label, None)
    if own is not None:
        held[label] = own, live


def own_prices(rows: Inventory, labels: pd.Series) -> pd.Series:
    """The prices that are held for these rows, by label."""
    if not kept().get(_OWN_PRICES):
        return pd.Series(dtype=float)
    held = pd.DataFrame(kept()[_OWN_PRICES], ["own", "live"], dtype=float).T
    live = rows.listings.column("price").set_axis(labels)
    live = live.reindex(held.index.intersection(labels))
    held = held.loc[live.index]
    return held["own"][held["live"].eq(live) | live.isna()]


def _save_own_prices(keys: pd.Series, own: pd.Series) -> None:
    own = own[own.index.isin(keys.index)]
    shop_store().edit_stock({keys[label]: {"override": own[label]} for label in own.index})
    _forget_own_prices(own.index)


def _forget_own_prices(labels: Iterable[str]) -> None:
    held = kept().get(_OWN_PRICES, {})
    for label in held.keys() & set(labels):
        del held[label]


def upload_or_paste(heading: Any) -> OpenFile | None:
    """Draw the upload box and the paste box, and read any file."""
    draft = inventory_upload("An inventory or active listings report")
    with st.form("paste", clear_on_submit=True, border=False):
        st.text_area(
            "Or paste titles, one a line", key="pasted", max_chars=MOST_PASTED_CHARACTERS, height=90
        )
        st.form_submit_button("Price these", on_click=_take_pasted)
    if draft is None:
        st.caption(
            "Only titles are needed. Price, cost, listed date and watchers make the advice sharper."
        )
        label = "Download an example"
        download_button(label, EXAMPLE, "inventory.csv", mime="text/csv", type="tertiary")
    elif not draft.result:
        heading.button(plain(f"Close {draft.file.name}"), on_click=forget_inventory)
    return _opened(draft, current_shop()) if draft and draft.result else None


def _opened(draft: Draft, shop: Shop) -> OpenFile:
    def remembered() -> OpenFile:
        in_shop = FileInShop(shop)
        # Adding only unsold items to an empty shop would change no advice, so skip the work.
        if has_sales(rows) or any(len(each.stock) + len(each.entries) for each in shop.changes):
            ledger = _ledger(draft, rows)
            in_shop = in_shop if isinstance(ledger, str) else with_file(shop, ledger)
        return OpenFile(draft, rows, with_shop_details(rows, in_shop), in_shop)

    reading = (draft.file_id, draft.options)
    rows = latest("stock file", reading, lambda: Inventory.joined(draft.result or []))
    return latest("stock file in shop", (reading, shop.version), remembered)


def _ledger(draft: Draft, rows: Inventory) -> Ledger | str:
    """What the shop would keep of the file, or why it cannot."""

    def read() -> Ledger | str:
        try:
            with room_to_read(draft.file):
                return stock_ledger(draft.file, draft.options, rows, current_shop())
        except InputError as error:
            return str(error)

    return latest("stock file's ledger", (draft.file_id, draft.options), read)


@showing_errors(as_toast=True)
def _take_pasted() -> None:
    lines = (" ".join(line.split()) for line in st.session_state["pasted"].splitlines())
    if not (titles := list(dict.fromkeys([*pasted_titles(), *filter(None, lines)]))):
        return
    if len(titles) > (most := upload_limits().rows):
        raise InputError(f"Paste at most {most:,} titles.")
    kept()[_TITLES], kept()[_PASTE] = titles, uuid.uuid4().hex
    st.session_state[TAB], st.session_state[SHOWN_PART] = ALL_STOCK, PASTED


def unsaved_names(file: OpenFile | None) -> str:
    """The open file's name and the number of pasted titles, or an empty text."""
    names = [file.draft.file.name] if file else []
    names += [counted(len(pasted_titles()), "pasted title")] if pasted_titles() else []
    return " and ".join(names)


def show_unsaved(file: OpenFile | None, titles: list[str], currency: str | None) -> None:
    """Name the open file and the new `titles`, with the buttons that keep and close them."""
    is_unkept = file is not None and not file.in_shop.is_kept

    @showing_errors(as_toast=True)
    def keep() -> None:
        if file and is_unkept:
            file.keep()
        if titles:
            keep_titles(titles, currency)
            st.toast(f"{counted(len(titles), 'title')} kept.", icon=":material/check:")

    def close() -> None:
        _forget_own_prices([*pasted_titles(), *(file.labels if file else ())])
        kept().pop(_TITLES, None)
        forget_inventory()

    if names := unsaved_names(file):
        st.markdown(f"**{plain(names)}**", width="content")
        if is_unkept or titles:
            st.button("Keep in my shop", icon=":material/storefront:", on_click=keep)
        st.button("Close", icon=":material/close:", on_click=close)
