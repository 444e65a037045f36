"""Tell a visitor when a reload has taken their own data with it."""

import streamlit as st

from mercari_core.listings import Listings
from mercari_core.shop.history import SHOP_LAYOUT
from mercari_core.ui.state import uploaded_listings
from mercari_core.ui.widgets import plain

# A reload starts a new session, and only the address is left to say what the old one had.
_MARK, _BEGUN = "own_data", "_session_begun"


def say_if_data_was_dropped(listings: Listings) -> None:
    """Mark the address while a visitor is on their own data, and speak up if it outlives that."""
    is_new_session = _BEGUN not in st.session_state
    st.session_state[_BEGUN] = True
    # The notice always has its place, or its going would move and rebuild the whole page.
    place = st.empty()
    if uploaded_listings() is not None and listings.layout != SHOP_LAYOUT:  # A shop comes back.
        if _MARK not in st.query_params:
            st.query_params[_MARK] = "1"
    elif st.query_params.pop(_MARK, None) and is_new_session:
        place.warning(
            plain(
                "Reloading the page closed your own data and its filters, so you are now on "
                f"{listings.name}. Choose yours again on the Data page."
            ),
            icon=":material/refresh:",
        )
