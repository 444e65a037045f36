"""The seller's postage and room for offers, shared by both pricing pages."""

import streamlit as st

from mercari_core.listings import OFFER, Target
from mercari_core.postage import DEFAULT_POSTAGE, takes_postage
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.pricing import Terms
from mercari_core.shop.fees import schedule
from mercari_core.ui.sell.listing_form import field_key, kept_in_url


def terms_inputs(model: PriceModel) -> Terms:
    """Draw the inputs that apply to this model."""
    postage, room = DEFAULT_POSTAGE, 0
    if takes_postage(model.sales):
        key, presets = field_key("postage"), schedule().postage

        def use_preset() -> None:
            st.session_state[key] = presets.get(st.session_state["weight"], DEFAULT_POSTAGE)

        def forget_preset() -> None:
            st.session_state["weight"] = None

        with st.container(horizontal=True, vertical_alignment="bottom"):
            postage = st.number_input(
                "Postage",
                0.0,
                500.0,
                DEFAULT_POSTAGE,
                0.25,
                key=key,
                on_change=forget_preset,
                width=140,
                **kept_in_url(),
            )
            st.pills("Or by weight, up to", list(presets), key="weight", on_change=use_preset)
    if model.sales.target is Target.PRICE:
        advice = (
            "Raises the list price so that an offer this much lower still gets you the estimate."
        )
        if model.sales.has(OFFER):
            offers = model.sales.column(OFFER).fillna(0).mean()
            advice += f" {offers:.0%} of your sales were accepted offers."
        room = st.slider(
            "Room for offers",
            0,
            40,
            0,
            5,
            "%d%%",
            key=field_key("offer_room"),
            help=advice,
            **kept_in_url(),
        )
    return Terms(postage, room / 100)
