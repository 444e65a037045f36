"""The app's pages, and the way back to them from Streamlit's legacy routing."""

import streamlit as st

from mercari_core.runtime.paths import APP_DIR

# A page's URL is its file's name, except for the first, which is at the root.
PAGES = {
    "Sell": [
        ("price", "Price a listing", "sell"),
        ("inventory", "Inventory", "inventory_2"),
        ("shop", "My shop", "storefront"),
        ("data", "Data", "database"),
    ],
    "Analyse": [
        ("overview", "Overview", "dashboard"),
        ("categories", "Categories and brands", "category"),
        ("drivers", "Price drivers", "insights"),
        ("words", "Words", "match_word"),
        ("models", "Models", "leaderboard"),
    ],
}
_ROUTED = "_routed"


def current_page() -> st.Page:
    """Draw the menu and return the page that the visitor asked for."""
    st.session_state[_ROUTED] = True
    return st.navigation(
        {
            section: [
                st.Page(APP_DIR / "pages" / f"{name}.py", title=title, icon=f":material/{icon}:")
                for name, title, icon in pages
            ]
            for section, pages in PAGES.items()
        }
    )


def enter_through_the_app() -> None:
    """Start again from the entry script if this page was run without it.

    Until `st.navigation` has run once, a folder named `pages` makes a cold server do that.
    """
    if st.context.url and not st.session_state.get(_ROUTED):
        current_page()
        st.rerun()
