"""How the seller sells, shared by both pricing pages."""

import streamlit as st

from mercari_core.listings import OFFER, Target
from mercari_core.money import is_dollars
from mercari_core.postage import DEFAULT_POSTAGE, takes_postage
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.today.looked_up import LookUps
from mercari_core.selling.today.offer_room import usual_room
from mercari_core.selling.today.terms import DEFAULT_PROFIT, Terms
from mercari_core.shop.fees import schedule, usual_marketplace
from mercari_core.shop.history import SHOP_LAYOUT, Shop
from mercari_core.ui.sell.form_state import field_key, kept_in_url
from mercari_core.ui.shop.session import current_shop, shop_store
from mercari_core.ui.state import latest

_CHOSEN_SITE = "_chosen_site"


def terms_inputs(model: PriceModel, shop: Shop | None = None, *, for_buying: bool = False) -> Terms:
    """Draw the inputs that apply to this model."""
    sales, site, profit = model.sales, None, DEFAULT_PROFIT
    if sales.target is not Target.PRICE:
        return Terms()
    shop = shop or current_shop()
    if is_dollars(sales.currency):
        with st.container(horizontal=True):
            usual = (sales.layout == SHOP_LAYOUT and shop.usual_site) or usual_marketplace(sales)
            site = _site(list(shop.marketplaces), usual)
            if for_buying:
                profit = wanted_profit_input(float(shop.settings.get("wanted_profit", profit)))
    postage = _postage() if takes_postage(sales) else DEFAULT_POSTAGE
    advice = "Raises the list price so that an offer this much lower still gets you the estimate."
    if sales.has(OFFER):
        advice += f" {sales.column(OFFER).fillna(0).mean():.0%} of your sales were accepted offers."
    own = usual_room(shop) if sales.layout == SHOP_LAYOUT else None
    if usual_percent := round(100 * own.share) if own else 0:
        advice += (
            f" Your sales typically went for {usual_percent}% under their list price. Until you "
            "move this, that is used only for things like them."
        )
    # As with the site, the key follows what the shop says.
    key = field_key(f"offer_room_{usual_percent}" if usual_percent else "offer_room")
    room = st.slider(
        "Room for offers", 0, 40, usual_percent, 1, "%d%%", key, advice, **kept_in_url()
    )
    own = own if room == usual_percent else None
    look_ups = LookUps(shop.looked_up)
    # The one from the last run has its search index built.
    look_ups = latest("look-ups", hash(look_ups), lambda: look_ups)
    return Terms(postage, 0 if own else room / 100, site, profit, shop.marketplaces, own, look_ups)


def _site(sites: list[str], usual: str) -> str:
    """The site to sell on. One that the seller chose is kept in the address."""
    # The key follows the usual site, which a hosted shop names only once it has arrived.
    key = f"site_{usual}"

    def choose() -> None:
        st.session_state[_CHOSEN_SITE] = st.session_state[key]

    chosen = st.session_state.setdefault(_CHOSEN_SITE, st.query_params.get("site"))
    if chosen in sites and st.query_params.get("site") != chosen:
        st.query_params["site"] = chosen
    # As the default: a value in the session's state is lost if a run comes before the box loads.
    first = next((sites.index(site) for site in (chosen, usual) if site in sites), 0)
    return st.selectbox("Sell on", sites, first, key=key, on_change=choose)


def wanted_profit_input(kept: float) -> float:
    """The box for the profit that a sale should leave, which the shop keeps."""
    key = f"wanted_profit_{kept}"

    def keep() -> None:
        shop_store().change_settings(wanted_profit=st.session_state[key])

    return st.number_input("Profit you want", 0.0, 1e6, kept, 1.0, "%g", key, on_change=keep)


def _postage() -> float:
    key, presets = field_key("postage"), schedule().postage

    def use_preset() -> None:
        st.session_state[key] = presets.get(st.session_state["weight"], DEFAULT_POSTAGE)

    def forget_preset() -> None:
        st.session_state["weight"] = None

    with st.container(horizontal=True, vertical_alignment="bottom"):
        postage = st.number_input(
            "Shipping cost",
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
    return postage
