"""Sales and listings that may be of a find, for the seller to confirm."""

from collections.abc import Callable

import streamlit as st

from mercari_core.money import counted, price_tag
from mercari_core.shop.descriptions import quoted
from mercari_core.shop.finds import Proposal, proposals
from mercari_core.shop.history import Shop
from mercari_core.ui.shop.session import confirm, shop_store
from mercari_core.ui.state import latest
from mercari_core.ui.widgets import plain

MOST_SHOWN = 3


def show_proposals(
    shop: Shop, item: str | None = None, then: Callable[[], None] = lambda: None
) -> None:
    """All of them, a few at a time, or only this item's. `then` is called after an answer."""
    found = latest("proposed matches", shop.version, lambda: proposals(shop))
    if not (found := [each for each in found if item in (None, each.item)]):
        return
    with st.container(border=True):
        has_listing = any(each.is_listing for each in found[:MOST_SHOWN])
        question = "Is this your find?" if has_listing else "Did this find sell?"
        st.markdown(f":orange[:material/link:] **{question}**")
        for each in found[:MOST_SHOWN]:
            cost = "" if each.cost is None else f", cost {price_tag(each.cost, each.currency)}"
            price = "" if each.price is None else f"{price_tag(each.price, each.currency)} "
            sale = f"{price}on {each.site}, {each.date:%b %d, %Y}"
            state = "Listed" if each.is_listing else "Sold"
            st.markdown(
                f"{plain(f'In inventory: {quoted(each.item_title)}{cost}')}  \n"
                f"{plain(f'{state}: “{each.sale_title}”, {sale}')}"
            )
            with st.container(horizontal=True):
                for label, same in (("Same item", True), ("Not the same", False)):
                    if st.button(label, f"match_{item}_{each.sale}_{each.item}_{same}"):
                        _answer(each, same)
                        then()
                        st.rerun()
        if rest := len(found[MOST_SHOWN:]):
            st.caption(f"{counted(rest, 'more find')} may have sold or been listed.")


def _answer(proposal: Proposal, same: bool) -> None:
    shop_store().match_find(proposal.sale, proposal.item, same=same)
    told = "is out of your inventory, and tied to that sale"
    if proposal.is_listing:
        told = "is now that listing"
    told = told if same else "stays in your inventory"
    confirm(f"{quoted(proposal.item_title)} {told}.")
