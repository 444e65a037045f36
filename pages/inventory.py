"""Everything unsold, with a price and a next step for each item."""

import streamlit as st

from mercari_core.selling.listing.sentences import learnt_from
from mercari_core.selling.stock.inventory import other_currency
from mercari_core.selling.stock.week import old_reports
from mercari_core.ui.sell.active_model import active_model
from mercari_core.ui.sell.look_up_panel import take_looked_up
from mercari_core.ui.sell.stock_item import show_open_row
from mercari_core.ui.sell.stock_review import show_downloads, show_review
from mercari_core.ui.sell.stock_rows import priced_stock, stock_rows
from mercari_core.ui.sell.stock_settings import batch_inputs
from mercari_core.ui.sell.stock_source import (
    ALL_STOCK,
    FILE,
    TAB,
    show_unsaved,
    unsaved_names,
    upload_or_paste,
)
from mercari_core.ui.sell.stock_table import opened_row, show_chances, show_stock
from mercari_core.ui.sell.stock_week import show_week
from mercari_core.ui.shop.matching_finds import show_proposals
from mercari_core.ui.shop.session import current_shop, show_confirmation
from mercari_core.ui.uploads import ask_after_pricing
from mercari_core.ui.widgets import open_tab, page_header, plain

WEEK, CHANGES, DOWNLOAD = "This week", "Change prices", "Download"

page_header("Inventory", "What to do about everything that has not sold yet.")
show_confirmation()
take_looked_up()
# The results come first on the page, and last in the script.
results, settings, heading = st.container(), st.container(), st.container()
file = upload_or_paste(heading)
shop = file.in_shop.shop if file else current_shop()
with results:
    model = active_model(shop)
    bar = st.container(horizontal=True, vertical_alignment="center")
    rows = stock_rows(file, shop, model.sales.currency)
if rows:
    heading.subheader("Add a file or titles", anchor="add")
    if unsaved := unsaved_names(file):
        # On a phone the results are many screens above the boxes.
        heading.success(f"Priced {plain(unsaved)}. [See the results](#inventory)")
    with bar:
        show_unsaved(file, rows.new_titles, rows.currency)
        st.markdown("[Add a file or titles](#add)", width="content")
    with settings:
        batch = batch_inputs(model, shop)
    with results:
        priced = priced_stock(model, rows, batch)
        sheet, open_at = priced.sheet, opened_row(priced.sheet["label"])
        if FILE in priced.parts:
            ask_after_pricing(priced.parts[FILE].inventory)
        if warning := other_currency(model.sales, rows.listings):
            st.warning(plain(warning), icon=":material/currency_exchange:")
        has_actions = "action" in sheet
        for note in old_reports(sheet, batch.today) if has_actions else ():
            st.info(plain(note))
        if file and file.in_shop.reminder:
            st.info(plain(file.in_shop.reminder))
        names = [WEEK, ALL_STOCK, CHANGES, DOWNLOAD] if has_actions else [ALL_STOCK, DOWNLOAD]
        # Titles alone call for prices, and have no week behind them.
        first = names[0] if sheet["price"].notna().any() else ALL_STOCK
        name, tab = open_tab(names, default=first, key=TAB)
        with tab:
            if name == DOWNLOAD:
                show_downloads(priced)
            elif name == CHANGES:
                show_review(rows, priced, batch.today)
            elif name == WEEK:
                show_proposals(current_shop())
                show_week(rows, sheet, batch.today)
            elif has_actions:
                show_stock(sheet, rows.currency)
            else:
                show_chances(sheet)
            if name in (WEEK, ALL_STOCK):
                st.caption(plain(learnt_from(model)))
        if has_actions and open_at is not None:
            show_open_row(model, rows, open_at, sheet, batch)
