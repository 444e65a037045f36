"""Pick the data that every page works on: the sample, or a file of one's own."""

import pandas as pd
import streamlit as st

from mercari_core.data.layouts import LAYOUTS
from mercari_core.data.reader import Reading, by_reason
from mercari_core.listings import Listings, Target
from mercari_core.money import money
from mercari_core.ui.analyse.comparison_state import forget_runs
from mercari_core.ui.market_panel import show_market_panel
from mercari_core.ui.state import (
    activate,
    active_listings,
    is_hosted,
    server_listings,
    uploaded_listings,
)
from mercari_core.ui.thorough_panel import show_thorough_panel
from mercari_core.ui.uploads import (
    keep_file_of,
    offer_correction,
    sales_upload,
    upload_box,
)
from mercari_core.ui.widgets import (
    page_header,
    plain,
    reset_widgets,
    resettable_key,
    show_table,
    stop_on_input_error,
)


def switch_to(listings: Listings | None) -> None:
    # Imported here, as it brings the charts with it and this page draws none.
    from mercari_core.ui.analyse.overlap import forget_test_file

    forget_runs()
    forget_test_file()
    keep_file_of(listings)
    activate(listings)
    reset_widgets("sales")
    st.rerun()


def show_active(listings: Listings) -> None:
    with st.container(border=True):
        st.subheader(plain(f"In use: {listings.name}"), anchor=False)
        with st.container(horizontal=True):
            st.metric("Sales" if listings.sold else "Listings", f"{len(listings):,}")
            if listings.has("price"):
                median = money(listings.frame["price"].median(), listings.currency, cents=True)
                st.metric("Median price", plain(median))
            if listings.target is Target.DEAL:
                st.metric("Mean chance of a deal", f"{listings.frame[Target.DEAL].mean():.0%}")
            st.metric("Currency", listings.currency or "Not named")
            st.metric("Period", listings.period or "Not known")
        if listings.skipped:
            st.caption(plain(f"Rows skipped ({by_reason(listings.skipped)})."))
        if uploaded_listings() is not None:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.page_link("pages/price.py", icon=":material/sell:")
                st.page_link("pages/overview.py", icon=":material/dashboard:")
                offer_correction(listings)
                back = plain(f"Forget this file and go back to {server_listings().name}")
                if st.button(back, icon=":material/undo:"):
                    switch_to(None)


def show_account(reading: Reading) -> None:
    with st.container(horizontal=True):
        st.metric("Rows read", f"{reading.rows_read:,}", border=True)
        st.metric("Kept", f"{len(reading.listings):,}", border=True)
        st.metric("Skipped", f"{len(reading.skipped):,}", border=True)
    if not reading.skipped.empty:
        with st.expander(plain(f"Skipped rows ({by_reason(reading.listings.skipped)})")):
            show_table(reading.skipped, "The skipped rows", key="skipped_rows")


@stop_on_input_error()
def offer_to_use(listings: Listings) -> None:
    if not listings.has(listings.target):
        st.info(
            f"There is no {listings.target.replace('_', ' ')} to learn from. Choose its column "
            "below or, if this is a file to price, take it to this page:"
        )
        st.page_link("pages/inventory.py", icon=":material/inventory_2:")
        return
    photos = None
    if listings.has("photo"):
        about = "A zip of the photos that the file names. Models then learn from them too."
        key = f"photos_of_{resettable_key('sales')}"
        photos = upload_box("Photos (optional)", key, type="zip", help=about)
    embed = photos is not None and offer_embedding()
    if st.button("Use this data", type="primary", icon=":material/check:"):
        switch_to(listings if photos is None else with_photos(listings, photos.getvalue(), embed))


def offer_embedding() -> bool:
    from mercari_core.photos.embedding import can_embed

    label = "Also learn what each photo shows, with a pretrained network (much slower)"
    return not is_hosted() and can_embed() and st.checkbox(label)


def with_photos(listings: Listings, archive: bytes, embed: bool) -> Listings:
    from mercari_core.photos.photo_columns import with_photo_features

    bar = st.progress(0.0, "Reading the photos")

    return with_photo_features(listings, archive, bar.progress, embed)


def show_sources() -> None:
    with st.expander("Where to get a file"):
        sources = {layout.label: layout.source for layout in LAYOUTS}
        sources["Photos"] = (
            "Avito's train_jpg.zip on Kaggle, or any zip of photos whose names are in a column"
        )
        sources["Your own spreadsheet"] = "Any table with a column of titles and one of prices"
        table = pd.DataFrame({"File": list(sources), "Where it comes from": list(sources.values())})
        st.table(table, hide_index=True)
        st.caption(
            "Kaggle's and MachineHack's files need a login and come with terms of use. A file too "
            "large to upload can be opened as the app starts: see `mercari app`'s help."
        )


page_header("Data", "Choose what the other pages work on: the sample, or a file of your own.")
show_active(active_listings())

st.subheader("Bring your own", anchor=False)
st.caption(
    "Exports from Mercari, Poshmark, eBay, Etsy, Depop, Vendoo, Whatnot, Amazon, Facebook and "
    "Shopify are recognised, and so are most spreadsheets. Your file stays with this browser tab "
    "and is never saved on the server. Buyers' names, addresses and contact details are never "
    "shown or learnt."
)
st.page_link(
    "pages/shop.py", label="Your own sales? My shop keeps them", icon=":material/storefront:"
)
if reading := sales_upload(resettable_key("sales"), offer_to_use):
    show_account(reading)
show_sources()
show_market_panel()
show_thorough_panel()
