"""Type one listing and get its price."""

from functools import partial

import streamlit as st

from mercari_core.listings import Target
from mercari_core.photos.measures import SUFFIXES
from mercari_core.selling.listing.sentences import learnt_from
from mercari_core.selling.today.photo import look_at
from mercari_core.ui.sell.active_model import active_model, learn_if_queued, suggestion_for
from mercari_core.ui.sell.answer_card import show_card
from mercari_core.ui.sell.form_state import field_key, offer_earlier_details, remember
from mercari_core.ui.sell.listing_form import details_form, title_form
from mercari_core.ui.sell.look_up_panel import show_look_up, take_looked_up
from mercari_core.ui.sell.next_item import follow_the_form, report_the_answer
from mercari_core.ui.sell.selling_terms import terms_inputs
from mercari_core.ui.sell.shared_link import hold_price_in_address, say_what_the_link_lacks
from mercari_core.ui.sell.suggestion_view import show_categories, show_detail
from mercari_core.ui.state import active_listings, is_sample, latest
from mercari_core.ui.widgets import (
    page_header,
    plain,
    showing_errors,
)

if active_listings().target is Target.DEAL:
    page_header("Price a listing", "Describe an ad and see its chance of a deal at each price.")
else:
    page_header("Price a listing", "See what to list it at today, and the most to pay for it.")
take_looked_up()
model = active_model(may_wait=False)
item = title_form(model)
follow_the_form(item)
# On a phone the columns stack, which puts the answer straight under the title.
answer_side, details_side = st.columns([2, 1], gap="medium")
measures: dict[str, float] = {}

with details_side:
    item |= details_form(model)
    with st.expander("Fees, shipping, offers and photo", icon=":material/tune:"):
        terms = terms_inputs(model, for_buying=True)
        photo = st.file_uploader(
            "Photo (optional)", list(SUFFIXES), key="photo", max_upload_size=60
        )
        if photo is not None:
            inputs = (photo.file_id, model.sales.key)
            with showing_errors():
                measure = partial(look_at, model, photo.getvalue())
                measures, remarks = latest("photo", inputs, measure)
                st.info(plain(" ".join(remarks)), icon=":material/photo_camera:")


def show_answer() -> str:
    """Draw the answer, and return the price that the address should name."""
    if not item["title"].strip():
        st.info("Type a title and press Enter to get a price.", icon=":material/edit:")
        return ""
    answer, address_price = None, ""
    # One place for whatever comes first, so that the box under it is never rebuilt while in use.
    with st.container():
        with showing_errors():
            answer = suggestion_for(model, item | measures, terms)
            address_price = say_what_the_link_lacks(item, answer, model.market is not None)
            show_card(model, item, answer, terms)
            show_categories(item["title"], answer)
        offer_earlier_details(item)
    if model.sales.target is Target.PRICE:
        show_look_up(item["title"], answer, model.sales.currency, field_key("sold_for"))
    if answer:
        show_detail(model, answer, terms, item.get("cost"))
    return address_price


remember(item)
with answer_side:
    with st.container(key="answer"):
        address_price = show_answer()
    sharing = " To share this listing, copy the page's address." if is_sample() else ""
    st.caption(plain(learnt_from(model) + sharing))
hold_price_in_address()
report_the_answer(item, address_price)
learn_if_queued()
