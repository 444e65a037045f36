"""The dialog for one inventory item: its advice, offers, edits and evidence."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.money import is_dollars, price_tag
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.listing import sentences
from mercari_core.selling.stock.inventory import Batch
from mercari_core.selling.stock.offers import ACCEPT, COUNTER, DECLINE, answer_offer
from mercari_core.selling.today.listing_fields import FIELDS
from mercari_core.ui.sell.active_model import suggestion_for
from mercari_core.ui.sell.item_record import show_record, show_removal
from mercari_core.ui.sell.look_up_panel import show_look_up, take_looked_up
from mercari_core.ui.sell.stock_rows import StockRows
from mercari_core.ui.sell.stock_table import action_badge, open_row
from mercari_core.ui.sell.suggestion_view import show_detail
from mercari_core.ui.shop.matching_finds import show_proposals
from mercari_core.ui.shop.session import current_shop
from mercari_core.ui.widgets import amount_input, plain, show_metric, showing_errors

_OFFER_LOOKS = {
    ACCEPT: ("green", "thumb_up"),
    COUNTER: ("blue", "swap_horiz"),
    DECLINE: ("red", "thumb_down"),
}


def show_open_row(
    model: PriceModel, rows: StockRows, row: int, sheet: pd.DataFrame, batch: Batch
) -> None:
    """The dialog for one row of the sheet."""
    listing = batch.fill(rows.listings.take([row]))
    _dialog(model, rows, listing, sheet.loc[row], batch, current_shop().version)


@st.dialog("This item", width="medium", on_dismiss=lambda: open_row(None))
def _dialog(
    model: PriceModel,
    rows: StockRows,
    listing: Listings,
    item: pd.Series,
    batch: Batch,
    shop_version: str,
) -> None:
    take_looked_up()
    currency, row = listing.currency or model.sales.currency, int(str(item.name))
    st.markdown(f"**{plain(item['name'])}**")
    st.markdown(f"{action_badge(item, currency)} {plain(item['reason'])}")
    if item["is_unread"]:
        return
    amounts = {"Now": item["price"], "Your floor": item["floor"]}
    amounts["Cost"] = listing.column("cost")[0]
    with st.container(horizontal=True, gap="medium"):
        for label, amount in pd.Series(amounts).dropna().items():
            meaning = "The lowest offer to take." if label == "Your floor" else None
            show_metric(str(label), price_tag(amount, currency), meaning)
    if pd.notna(key := rows.keys[row]):
        _show_past_prices(key, currency)
        show_proposals(current_shop(), key, then=lambda: open_row(None))
    _show_offer(model, listing, item, batch, item["label"])
    with st.container(gap="xsmall"):
        with st.expander("Set your own price", icon=":material/price_change:", type="compact"):
            _edit(rows, row, item)
        if pd.notna(key):
            show_record(key, None if pd.isna(item["new_price"]) else item["new_price"])
    evidence = st.container()
    if pd.notna(key):
        show_removal(key)
    # The dialog reruns alone, and its advice was computed outside it. A rerun drops a button's
    # click, so it comes after the buttons.
    if current_shop().version != shop_version:
        st.rerun()
    if "estimate_currency" not in item:
        with evidence:
            _show_evidence(model, listing, item, batch)


def _show_past_prices(key: str, currency: str | None) -> None:
    if len(steps := current_shop().price_history(key)) > 1:
        told = (f"{price_tag(price, currency)} ({day:%b} {day.day})" for day, price in steps)
        st.caption(plain(f"Its prices so far: {' → '.join(told)}"))


def _edit(rows: StockRows, row: int, item: pd.Series) -> None:
    place = item["label"]
    own = None if pd.isna(item["override"]) else float(item["override"])
    with st.form(f"edit_{place}", border=False):
        own = amount_input("Your own price", own, f"override_{place}", 0.01)
        if st.form_submit_button("Save", type="primary"):
            with showing_errors():
                rows.edit(row, override=own)
                st.rerun()


def _show_evidence(model: PriceModel, listing: Listings, item: pd.Series, batch: Batch) -> None:
    extras = [name for name, kind in model.extras.items() if kind != "photo"]
    fields: dict[Any, Any] = listing.frame.filter([*FIELDS, *extras]).iloc[0].dropna().to_dict()
    terms = replace(batch.terms, marketplace=item.get("fees_of", batch.terms.marketplace))
    try:
        answer = suggestion_for(model, fields, terms)
    except InputError as error:
        st.caption(plain(error))
        return
    if answer.evidence == "none":
        st.caption(plain(sentences.no_price(model, answer)))
    else:
        basis = (
            f"Likely range {sentences.likely_range(answer)}. {sentences.rests_on(model, answer)}"
        )
        st.caption(plain(f"{basis} Evidence: {answer.evidence}."))
    show_look_up(item["title"], answer, model.sales.currency, f"sold_for_{item['label']}")
    cost = listing.column("cost")[0]
    show_detail(model, answer, terms, None if pd.isna(cost) else cost)


def _show_offer(
    model: PriceModel, listing: Listings, item: pd.Series, batch: Batch, place: str
) -> None:
    """The amount, the site, and what to answer. `place` keeps each item's boxes its own."""
    site, sites = None, list(batch.terms.fees)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, wrap=False):
            offer = amount_input(
                "A buyer offers", None, f"offer_{place}", 0.01, placeholder="Amount"
            )
            if is_dollars(listing.currency or model.sales.currency):
                own = item.get("fees_of", item["site"])
                first = sites.index(own) if own in sites else 0
                site = st.selectbox("On", sites, first, key=f"offer_site_{place}")
        if offer is None:
            return
        try:
            answer = answer_offer(model, listing, item, batch, offer, site)
        except InputError as error:
            st.info(plain(error))
            return
        colour, icon = _OFFER_LOOKS[answer.answer]
        headline = f":{colour}[:material/{icon}: **{plain(answer.headline)}.**]"
        st.markdown(f"{headline} {plain(answer.reason)}")
        st.caption(plain(answer.what_is_left))
