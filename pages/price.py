"""Type one listing and get its price."""

from functools import partial

import streamlit as st

from mercari_core.errors import InputError
from mercari_core.listings import Target
from mercari_core.photos.photo_columns import SUFFIXES
from mercari_core.selling.photo import look_at
from mercari_core.selling.sentences import learnt_from
from mercari_core.ui.sell.active_model import active_model, suggestion_for
from mercari_core.ui.sell.listing_form import ANSWER_FRAGMENT, field_key, listing_form
from mercari_core.ui.sell.selling_terms import terms_inputs
from mercari_core.ui.sell.suggestion_view import show_suggestion
from mercari_core.ui.state import active_listings, is_sample, latest
from mercari_core.ui.widgets import page_header, plain, stop_on_input_error

if active_listings().target is Target.DEAL:
    page_header("Price a listing", "Describe an ad and see its chance of a deal at each price.")
else:
    page_header("Price a listing", "Describe an item and see what to list it at, and why.")
model = active_model()
form_side, answer_side = st.columns([2, 3], gap="large")

with form_side:
    fields = listing_form(model)
    with st.expander("Postage, offers and photo", icon=":material/tune:"):
        terms = terms_inputs(model)
        photo = st.file_uploader(
            "Photo (optional)", list(SUFFIXES), key="photo", max_upload_size=60
        )
        if photo is not None:
            inputs = (photo.file_id, model.sales.key)
            try:
                measures, remarks = latest(
                    "photo", inputs, partial(look_at, model, photo.getvalue())
                )
            except InputError as error:
                st.error(plain(error), icon=":material/error:")
            else:
                fields |= measures
                st.info(plain(" ".join(remarks)), icon=":material/photo_camera:")


@st.fragment(key=ANSWER_FRAGMENT)
def show_answer() -> None:
    latest_fields = fields | {
        name: st.session_state.get(field_key(name), fields[name]) for name in fields
    }
    if latest_fields["title"].strip():
        with stop_on_input_error():
            show_suggestion(model, suggestion_for(model, latest_fields, terms), terms)
    else:
        st.info("Type a title and press Enter to get a price.", icon=":material/edit:")


with answer_side:
    show_answer()
    sharing = " Prices have moved since. To share this answer, copy the page's address."
    st.caption(plain(learnt_from(model) + (sharing if is_sample() else "")))
