"""What surrounds every page: the owner's gate, the shop, the sidebar and the memory budget."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from mercari_core.listings import Listings
from mercari_core.shop.history import SHOP_LAYOUT
from mercari_core.shop.store import UnavailableError
from mercari_core.ui.analyse.address import keep_filters_in_address
from mercari_core.ui.analyse.comparison_state import follow_runs
from mercari_core.ui.market_panel import announce_market
from mercari_core.ui.memory import within_budget
from mercari_core.ui.owner.gate import admit
from mercari_core.ui.owner.phone import offer_phone
from mercari_core.ui.shop.session import current_shop, shop_session
from mercari_core.ui.state import active_listings, is_sample, uploaded_listings
from mercari_core.ui.thorough_panel import announce_thorough
from mercari_core.ui.widgets import plain, stop_on_input_error

# A reload starts a new session, and only the address is left to say what the old one had.
_MARK, _DROPPED_ON = "using", "_data_dropped_on"
_OWN_DATA = "own-data"
_SCRIPT = "".join(
    (Path(__file__).parent / name).read_text(encoding="utf-8")
    for name in ("analyse/address.js", "analyse/touch.js", "decimal_comma.js")
)


def run_page(page: st.Page) -> None:
    """Draw the page with all that."""
    with stop_on_input_error():
        admit()
        offer_phone()
    with stop_on_input_error(), shop_session(is_needed=page.url_path in ("inventory", "shop")):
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
        st.sidebar.html(f"<script>{_SCRIPT}</script>", unsafe_allow_javascript=True)
        keep_filters_in_address(listings)
        within_budget(page.run)


def say_what_a_reload_dropped(listings: Listings) -> None:
    """Mark the address while the session holds an upload, and speak if only the mark remains."""
    is_marked, is_own = st.query_params.get(_MARK) == _OWN_DATA, uploaded_listings() is not None
    # The notice always has its place, or its going would move and rebuild the whole page.
    place = st.empty()
    # It stays until the visitor moves on, as scripts in the browser rerun a page that has loaded.
    page = str(st.context.url)
    dropped_on = st.session_state.get(_DROPPED_ON, page if is_marked else None)
    is_dropped = dropped_on == page and not is_own
    st.session_state[_DROPPED_ON] = page if is_dropped else None
    if is_dropped:
        notice = (
            "Reloading the page closed your own data and its filters, so you are now on "
            f"{listings.name}. Choose yours again on the Data page."
        )
        place.warning(plain(notice), icon=":material/refresh:")
    is_at_stake = is_own and listings.layout != SHOP_LAYOUT  # A shop comes back.
    if is_at_stake and not is_marked:
        st.query_params[_MARK] = _OWN_DATA
    elif is_marked and not is_at_stake:
        del st.query_params[_MARK]
