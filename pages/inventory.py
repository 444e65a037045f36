"""Everything unsold, with a price and a next step for each item."""

import streamlit as st

from mercari_core.data.files.export import csv_bytes
from mercari_core.selling.inventory import other_currency
from mercari_core.selling.sentences import learnt_from, range_caveat
from mercari_core.selling.stock_sheet import stock_sheet
from mercari_core.ui.downloads import excel_download
from mercari_core.ui.sell.active_model import active_model
from mercari_core.ui.sell.stock_item import show_open_row
from mercari_core.ui.sell.stock_review import show_review
from mercari_core.ui.sell.stock_settings import batch_inputs
from mercari_core.ui.sell.stock_source import choose_rows, priced_stock
from mercari_core.ui.sell.stock_table import show_chances, show_stock
from mercari_core.ui.uploads import ask_after_pricing
from mercari_core.ui.widgets import page_header, plain

page_header("Stock", "What to do about everything that has not sold yet.")
model = active_model()
# The results come first on the page, and last in the script.
choice, results, settings = st.container(), st.container(), st.container()
if rows := choose_rows(choice):
    with settings:
        batch = batch_inputs(model)
    with results:
        priced = priced_stock(model, rows, batch)
        inventory, sheet = priced.inventory, stock_sheet(priced)
        currency = inventory.listings.currency or model.sales.currency
        ask_after_pricing(inventory)
        if warning := other_currency(model.sales, inventory.listings):
            st.warning(plain(warning), icon=":material/currency_exchange:")
        names = ["Advice", *(["Change prices"] if "action" in sheet else []), "Download"]
        advice, *review, download = st.tabs(names, key="stock_tab", on_change="rerun")
        if advice.open:
            with advice:
                if review:
                    show_stock(sheet, currency)
                    show_open_row(model, rows, inventory.listings, sheet, batch)
                else:
                    show_chances(sheet)
                st.caption(plain(f"{learnt_from(model)} {range_caveat(model) or ''}"))
        elif download.open:
            download.caption("Every row and column as it came, with the advice on the right.")
            with download.container(horizontal=True):
                table = priced.table
                st.download_button(
                    "Download CSV",
                    lambda: csv_bytes(table),
                    "priced.csv",
                    on_click="ignore",
                    type="primary",
                    icon=":material/download:",
                )
                excel_download([table], "priced.xlsx")
        else:
            with review[0]:
                show_review(rows, inventory, sheet, currency)
