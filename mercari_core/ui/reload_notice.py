"""Tell a visitor when a reload has taken their own data with it."""

import streamlit as st

from mercari_core.listings import Listings
from mercari_core.shop.history import SHOP_LAYOUT
from mercari_core.ui.state import uploaded_listings
from mercari_core.ui.widgets import plain

# A reload starts a new session, and only the address is left to say what the old one had.
_MARK, _BEGUN = "using", "_session_begun"
_OWN_DATA = "own-data"


def say_what_a_reload_dropped(listings: Listings) -> None:
    """Mark the address while the session holds an upload, and speak if only the mark remains."""
    is_marked, is_own = st.query_params.get(_MARK) == _OWN_DATA, uploaded_listings() is not None
    # The notice always has its place, or its going would move and rebuild the whole page.
    place = st.empty()
    if _BEGUN not in st.session_state and is_marked and not is_own:
        notice = (
            "Reloading the page closed your own data and its filters, so you are now on "
            f"{listings.name}. Choose yours again on the Data page."
        )
        place.warning(plain(notice), icon=":material/refresh:")
    st.session_state[_BEGUN] = True
    is_at_stake = is_own and listings.layout != SHOP_LAYOUT  # A shop comes back.
    if is_at_stake and not is_marked:
        st.query_params[_MARK] = _OWN_DATA
    elif is_marked and not is_at_stake:
        del st.query_params[_MARK]
