"""Tell a visitor when a reload has taken their own data or their filters with it."""

import streamlit as st

from mercari_core.listings import Listings
from mercari_core.shop.history import SHOP_LAYOUT
from mercari_core.ui.analyse.filters import address_has_filters, is_filtered
from mercari_core.ui.state import uploaded_listings
from mercari_core.ui.widgets import plain

# A reload starts a new session, and only the address is left to say what the old one had.
_MARK, _BEGUN = "using", "_session_begun"
_OWN_DATA, _FILTERS = "own-data", "filters"


def say_what_a_reload_dropped(listings: Listings) -> None:
    """Mark the address while the session holds more than it does, and speak if the mark remains."""
    marked = st.query_params.get(_MARK)
    # The notice always has its place, or its going would move and rebuild the whole page.
    place = st.empty()
    if _BEGUN not in st.session_state and (notice := _notice(marked, listings)):
        place.warning(plain(notice), icon=":material/refresh:")
    st.session_state[_BEGUN] = True
    if (mark := _at_stake(listings)) == marked:
        return
    if mark is None:
        del st.query_params[_MARK]
    else:
        st.query_params[_MARK] = mark


def _at_stake(listings: Listings) -> str | None:
    if uploaded_listings() is not None and listings.layout != SHOP_LAYOUT:  # A shop comes back.
        return _OWN_DATA
    # Only a page that draws the filters has them in its address.
    return _FILTERS if is_filtered() and not address_has_filters() else None


def _notice(marked: str | None, listings: Listings) -> str | None:
    if marked == _OWN_DATA and uploaded_listings() is None:
        return (
            "Reloading the page closed your own data and its filters, so you are now on "
            f"{listings.name}. Choose yours again on the Data page."
        )
    if marked == _FILTERS and not address_has_filters():
        return "Reloading the page cleared the filters of the Analyse pages."
    return None
