"""The app's entry point: navigation and the name of the active data set."""

import streamlit as st

from mercari_core.paths import ASSETS_DIR
from mercari_core.ui.state import active_listings
from mercari_core.ui.widgets import plain, stop_on_input_error

# Each URL differs from its file's name, or a cold deep link would skip this script.
PAGES = {
    "Sell": [
        ("price_listing", "Price a listing", "sell", "price"),
        ("price_file", "Price a file", "inventory_2", "inventory"),
        ("data_source", "Data", "database", "data"),
    ],
    "Analyse": [
        ("market_overview", "Overview", "dashboard", "overview"),
        ("categories_brands", "Categories and brands", "category", "categories"),
        ("price_drivers", "Price drivers", "insights", "drivers"),
        ("listing_words", "Words", "match_word", "words"),
        ("model_comparison", "Models", "leaderboard", "models"),
    ],
}

st.set_page_config(page_icon=str(ASSETS_DIR / "icon.svg"), layout="wide")
st.logo(str(ASSETS_DIR / "logo.svg"), icon_image=str(ASSETS_DIR / "icon.svg"), size="large")
page = st.navigation(
    {
        section: [
            st.Page(f"pages/{script}.py", title=title, icon=f":material/{icon}:", url_path=url)
            for script, title, icon, url in pages
        ]
        for section, pages in PAGES.items()
    }
)
with stop_on_input_error():
    listings = active_listings()
    st.sidebar.caption(plain(f"Data: {listings.name}, {len(listings):,} listings"))
    page.run()
