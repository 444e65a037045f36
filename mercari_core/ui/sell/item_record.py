"""What the shop holds of the open item: its details, and marking it listed or sold."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import polars as pl
import streamlit as st

from mercari_core.data.layouts import SITES
from mercari_core.data.ledger.tables import IN_PERSON, OTHER_SITE, TYPED
from mercari_core.money import price_tag
from mercari_core.shop.descriptions import quoted
from mercari_core.shop.odd_dates import FIRST_DAY
from mercari_core.ui.sell.stock_table import open_row
from mercari_core.ui.shop.session import confirm, current_shop, shop_store
from mercari_core.ui.widgets import amount_input, plain, show_error, showing_errors

Record = Mapping[str, Any]
TYPO_RATIO = 5


def show_record(key: str, start_at: float | None) -> None:
    """Forms for the item under this key. What a site's report states is changed on that site."""
    for item in current_shop().items.filter(pl.col("key") == key).to_dicts():
        with st.expander("Edit details", icon=":material/edit:", type="compact"):
            _details(item)
        if item["source"] == TYPED:
            with st.expander("Mark listed", icon=":material/sell:", type="compact"):
                _listed(item, start_at)
        with st.expander("Mark sold", icon=":material/paid:", type="compact"):
            _sold(item, start_at)


def show_removal(key: str) -> None:
    """A button that takes the item out of stock without a sale."""
    if st.button("Take out of my inventory", icon=":material/delete:", type="tertiary"):
        told = "Taken out of your inventory. If it sold, undo this so that its sale gets its cost."
        _save(lambda: shop_store().remove_stock([key]), told)


def _details(item: Record) -> None:
    typed: dict[str, Any] = {}
    with st.form(f"details_{item['key']}", border=False):
        if item["source"] == TYPED:
            typed["title"] = st.text_input("Title", item["title"]).strip()
            typed["sku"] = st.text_input("SKU", item["sku"] or "").strip() or None
        with st.container(horizontal=True):
            typed["cost"] = amount_input("It cost you", item["cost"], f"cost_{item['key']}")
            typed["bought"] = _day("Bought on", item["bought"])
        if st.form_submit_button("Save details", type="primary"):
            changed = {name: value for name, value in typed.items() if value != item[name]}
            title = quoted(typed.get("title") or item["title"])
            _edit(item, changed, f"Saved the details of {title}.")


def _listed(item: Record, start_at: float | None) -> None:
    known = (item["listed_on"] or item["site"]).split(", ")
    known = [site for site in known if site != OTHER_SITE]
    with st.form(f"listed_{item['key']}", border=False):
        sites = st.multiselect("Listed on", list(dict.fromkeys([*known, *SITES])), known)
        with st.container(horizontal=True):
            price = amount_input("Listed at", item["price"] or start_at, f"listed_at_{item['key']}")
            day = _day("Listed since", item["listed"] or date.today())
        if not st.form_submit_button("Mark listed", type="primary"):
            return
        if not (sites and price and day):
            show_error("A listing needs a site, a price and a date.")
            return
        listing = {"site": sites[0], "listed_on": ", ".join(sites), "price": price, "listed": day}
        told = f"Listed on {listing['listed_on']} at {price_tag(price, item['currency'])}."
        _edit(item, listing, told)


def _sold(item: Record, start_at: float | None) -> None:
    own = [] if item["site"] == OTHER_SITE else [item["site"]]
    with st.form(f"sold_{item['key']}", border=False):
        with st.container(horizontal=True):
            price = amount_input("Sold for", item["price"], f"sold_at_{item['key']}") or 0
            site = st.selectbox("Where", list(dict.fromkeys([*own, IN_PERSON, *SITES])))
            day = _day("Sold on", date.today())
        amount, asked = price_tag(price, item["currency"]), item["price"] or start_at or 0
        # A lost decimal point would move the earnings, and the price of everything else.
        is_odd = price and asked and not 1 / TYPO_RATIO < price / asked < TYPO_RATIO
        is_sure = not is_odd or st.checkbox(
            plain(
                f"That is far from {price_tag(asked, item['currency'])}. Tick if {amount} is right."
            )
        )
        if st.form_submit_button("Mark sold", type="primary") and is_sure:
            _save(
                lambda: shop_store().sell_stock(item["key"], price, site=site, date=day),
                f"Added the sale of {quoted(item['title'])} for {amount} to your shop.",
            )


def _day(label: str, known: date | None) -> date | None:
    span = [FIRST_DAY, date.today(), *filter(None, [known])]
    return st.date_input(label, known, min(span), max(span))


def _edit(item: Record, values: Record, told: str) -> None:
    _save(lambda: shop_store().edit_stock({item["key"]: values} if values else {}), told)


def _save(change: Callable[[], object], told: str) -> None:
    with showing_errors():
        change()
        confirm(told)
        open_row(None)  # The item may have left the stock, or joined its listing.
        st.rerun()
