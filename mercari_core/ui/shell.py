"""What surrounds every page: the owner's gate, the shop, the sidebar and the memory budget."""

from contextlib import suppress

import streamlit as st

from mercari_core.shop.store import UnavailableError
from mercari_core.ui.analyse.address import keep_filters_in_address
from mercari_core.ui.analyse.comparison_state import follow_runs
from mercari_core.ui.market_panel import announce_market
from mercari_core.ui.memory import within_budget
from mercari_core.ui.owner.gate import admit
from mercari_core.ui.owner.phone import offer_phone
from mercari_core.ui.reload_notice import say_what_a_reload_dropped
from mercari_core.ui.shop.session import current_shop, keeping_the_shop
from mercari_core.ui.state import active_listings, is_sample
from mercari_core.ui.thorough_panel import announce_thorough
from mercari_core.ui.widgets import plain, stop_on_input_error


def run_page(page: st.Page) -> None:
    """Draw the page with all that."""
    with stop_on_input_error():
        admit()
        offer_phone()
    with stop_on_input_error(), keeping_the_shop(is_needed=page.url_path in ("inventory", "shop")):
        with st.spinner("Reading the sales…"):
            listings = active_listings()
        st.sidebar.caption(plain(f"Data: {listings.name}, {len(listings):,} listings"))
        with suppress(UnavailableError):  # The top of the page says so.
            if is_sample() and current_shop().currencies:
                st.sidebar.caption("Suggested prices follow My shop.")
        announce_market(listings.layout)
        announce_thorough()
        follow_runs()
        say_what_a_reload_dropped(listings)
        keep_filters_in_address(listings)
        within_budget(page.run)
