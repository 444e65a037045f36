"""Every sale from every site in one lasting history, and what was earned."""

import streamlit as st

from mercari_core.ui.shop.backtest import show_how_prices_did
from mercari_core.ui.shop.duplicates import show_doubts
from mercari_core.ui.shop.earnings import choose_earnings, show_breakdown, show_totals
from mercari_core.ui.shop.importing import show_uploader, type_a_sale
from mercari_core.ui.shop.looked_up import show_looked_up
from mercari_core.ui.shop.matching_finds import show_proposals
from mercari_core.ui.shop.sales_table import show_sales
from mercari_core.ui.shop.session import current_shop, show_confirmation
from mercari_core.ui.shop.sourcing import show_sourcing
from mercari_core.ui.shop.undo_and_backup import (
    show_restore,
    show_undo_and_backup,
    where_it_is_kept,
)
from mercari_core.ui.state import activate
from mercari_core.ui.widgets import page_header, plain

page_header("My shop", "Every sale from every site, and what you earned.")
shop = current_shop()
show_uploader()
show_confirmation()

if not shop.log:
    st.markdown(
        "Start with your sales reports, several at once if you like. You will see what you "
        "earned, and prices will follow your own sales. Reports that overlap add nothing twice."
    )
    st.caption(plain(where_it_is_kept()))
    if st.button("Type in a sale", icon=":material/add:"):
        type_a_sale()
    with st.expander("Have a backup?", type="compact"):
        show_restore()
else:
    show_doubts(shop)
    show_proposals(shop)
    earnings = choose_earnings(shop)
    show_totals(earnings)
    with st.container(horizontal=True):
        if st.button("Type in a sale", icon=":material/add:"):
            type_a_sale()
        if earnings.currency in shop.currencies and st.button(
            "Analyse", icon=":material/insights:"
        ):
            activate(shop.listings(earnings.currency))
            st.switch_page("pages/overview.py")
    views = {
        "Earnings": show_breakdown,
        "Source more of": show_sourcing,
        "How our prices did": show_how_prices_did,
        "Sales": show_sales,
    }
    *tabs, looked_up, last = st.tabs(
        [*views, "Looked up", "Undo and backup"], key="shop_tab", on_change="rerun"
    )
    for tab, show in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                if earnings.rows.empty and (show is not show_sales or shop.books.is_empty()):
                    st.info("There are no sales in these dates. Add a sales report above.")
                else:
                    show(shop, earnings)
    if looked_up.open:
        with looked_up:
            show_looked_up(shop)
    if last.open:
        with last:
            show_undo_and_backup(shop)
