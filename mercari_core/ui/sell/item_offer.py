"""An offer on the open item, and its answer."""

import pandas as pd
import streamlit as st

from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.money import is_dollars
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.stock.inventory import Batch
from mercari_core.selling.stock.offers import ACCEPT, COUNTER, DECLINE, answer_offer
from mercari_core.ui.widgets import amount_input, plain

_LOOKS = {
    ACCEPT: ("green", "thumb_up"),
    COUNTER: ("blue", "swap_horiz"),
    DECLINE: ("red", "thumb_down"),
}


def show_offer(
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
        colour, icon = _LOOKS[answer.answer]
        headline = f":{colour}[:material/{icon}: **{plain(answer.headline)}.**]"
        st.markdown(f"{headline} {plain(answer.reason)}")
        st.caption(plain(answer.what_is_left))
