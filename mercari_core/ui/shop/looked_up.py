"""Everything that the seller has looked up, by the item that it was for."""

import polars as pl
import streamlit as st

from mercari_core.money import counted
from mercari_core.shop.history import Shop
from mercari_core.shop.look_ups import as_search
from mercari_core.ui.sell.look_up_panel import listings_table
from mercari_core.ui.shop.session import shop_store
from mercari_core.ui.widgets import plain, show_table


def show_looked_up(shop: Shop) -> None:
    """One item's listings at a time, the latest look-up first, with a way to delete them."""
    if shop.looked_up.is_empty():
        st.info("Nothing yet. Paste a page of sold listings under a price, and it is kept here.")
        return
    st.caption("These inform the prices of like things, less as they age. They are not earnings.")
    rows = shop.looked_up.reverse().sort("found", descending=True, maintain_order=True)
    items = {
        f"{part['search'][0]} ({counted(len(part))}, {part['found'][0]:%d %b %Y})": part.reverse()
        for _, part in rows.group_by(as_search(pl.col("search")), maintain_order=True)
    }
    chosen = items[st.selectbox("Looked up for", list(items), key=f"looked_up_{shop.version}")]
    listings = chosen.to_pandas()
    states = listings["state"].str.capitalize().mask(listings["ticked"].eq(False), "Unticked")
    table = listings_table(listings).assign(State=states)
    show_table(table.dropna(axis=1, how="all").fillna(""), "Looked-up listings", key="looked-up")
    if st.button("Delete this look-up", icon=":material/delete:", key=f"forget_{shop.version}"):
        shop_store().edit_looked_up({key: {"removed": True} for key in chosen["key"]})
        st.toast(plain(f"Deleted {counted(len(chosen))} looked up for “{chosen['search'][0]}”."))
        st.rerun()
