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
from mercari_core.ui.widgets import open_tab, page_header, plain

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
    of_earnings = {
        "Earnings": show_breakdown,
        "Source more of": show_sourcing,
        "How our prices did": show_how_prices_did,
        "Sales": show_sales,
    }
    of_shop = {"Looked up": show_looked_up, "Undo and backup": show_undo_and_backup}
    name, tab = open_tab([*of_earnings, *of_shop], key="shop_tab")
    with tab:
        if name in of_shop:
            of_shop[name](shop)
        elif earnings.rows.empty and (name != "Sales" or shop.books.is_empty()):
            when = "yet" if shop.books.is_empty() else "in these dates"
            st.info(f"There are no sales {when}. Add a sales report above.")
        else:
            of_earnings[name](shop, earnings)
