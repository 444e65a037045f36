"""The form for one listing. It shows the fields that the active model learnt from."""

from typing import Any

import streamlit as st

from mercari_core.data.options import LOCAL
from mercari_core.listings import BUNDLE, CONDITIONS, OFFER, SHIPPING, Target
from mercari_core.pricer.model import PriceModel
from mercari_core.ui.state import active_listings, cached, is_sample
from mercari_core.ui.widgets import plain

EXAMPLE = {
    "title": "Lululemon Wunder Under leggings, size 6",
    "condition": "Like new",
    "description": "Black, full length. Worn twice, no pilling.",
}
_EXAMPLE = "_example"
ANSWER_FRAGMENT = "answer"
MAX_CHOICES = 5000
DESCRIPTION_CHARACTERS = 5000


def field_key(name: str) -> str:
    """A field's widget key: its URL parameter on the sample, and new for any other data."""
    return name if is_sample() else f"{name}_{active_listings().key}"


def kept_in_url() -> dict[str, Any]:
    """Widget options. A link can share only what everyone has, which is the sample."""
    return {"bind": "query-params"} if is_sample() else {"persist_state": "session"}


def listing_form(model: PriceModel) -> dict[str, Any]:
    """Draw the form and return its fields."""
    _open_on_example(model)
    title = st.text_input(
        "Title",
        key=field_key("title"),
        max_chars=LOCAL.title_characters,
        placeholder="What are you selling?",
        on_change=_title_changed,
        **kept_in_url(),
    )
    # On a phone the columns stack, and open fields would push the answer off the screen.
    is_phone = "Mobi" in st.context.headers.get("User-Agent", "")
    with st.expander("Brand, condition and more") if is_phone else st.container():
        return {"title": title} | _other_fields(model)


def _other_fields(model: PriceModel) -> dict[str, Any]:
    roles = {role for source in model.sources for role in source.roles}
    fields: dict[str, Any] = {}
    for role, source in {"brand": "the title", "category": "similar titles"}.items():
        if role in roles:
            fields[role] = _searchable(model, role, f"Optional: taken from {source}")
    for role, label, choices in [
        ("condition", "Condition", CONDITIONS),
        ("shipping", "Shipping", SHIPPING),
    ]:
        if role in roles:
            fields[role] = st.pills(
                label,
                list(choices.values()),
                key=field_key(role),
                **kept_in_url(),
            )
    if model.sales.target is Target.DEAL and "price" in roles:
        unit = f" ({model.sales.currency})" if model.sales.currency else ""
        fields["price"] = st.number_input(
            f"Asking price{unit}",
            0.0,
            value=None,
            step=100.0,
            format="%.0f",
            key=field_key("price"),
            **kept_in_url(),
        )
    if "description" in roles:
        fields["description"] = st.text_area(
            "Description",
            key=field_key("description"),
            max_chars=DESCRIPTION_CHARACTERS,
            placeholder="Optional",
            **kept_in_url(),
        )
    if details := _details(model):
        with st.expander("More details", expanded=len(details) > 2):
            fields |= {name: _detail(model, name) for name in details}
    return fields


def _details(model: PriceModel) -> list[str]:
    return [n for n, kind in model.extras.items() if kind != "photo" and n not in (BUNDLE, OFFER)]


def _detail(model: PriceModel, name: str) -> Any:
    label, options = (
        plain(name.replace("_", " ").capitalize()),
        {"key": field_key(name), **kept_in_url()},
    )
    match model.extras[name]:
        case "category":
            return _searchable(model, name, "Optional")
        case "number":
            return st.number_input(label, value=None, step=1.0, format="%g", **options)
        case "flag":
            return st.pills(
                label, [1, 0], format_func=lambda flag: "Yes" if flag else "No", **options
            )
    return st.text_input(label, max_chars=DESCRIPTION_CHARACTERS, **options)


def _searchable(model: PriceModel, name: str, placeholder: str) -> str | None:
    def commonest_first() -> list[str]:
        counts = (
            source.sales.column(name).dropna().value_counts() for source in model.sources[::-1]
        )
        return list(dict.fromkeys(label for count in counts for label in count.index))[:MAX_CHOICES]

    return st.selectbox(
        plain(name.replace("_", " ").capitalize()),
        cached(("choices", name, model.sales.key), commonest_first, queued=False),
        index=None,
        key=field_key(name),
        placeholder=placeholder,
        accept_new_options=True,
        **kept_in_url(),
    )


def _open_on_example(model: PriceModel) -> None:
    """Fill the form once, unless a link did."""
    opened = f"_opened_{active_listings().key}"
    if st.session_state.get(opened):
        return
    st.session_state[opened] = True
    if is_sample():
        example = {} if "title" in st.query_params else EXAMPLE
    else:
        listings = active_listings()
        row = listings.frame.iloc[len(listings) // 2].dropna()
        asking = ["price"] if listings.target is Target.DEAL else []
        example = row.filter(["title", *asking, *_details(model)]).to_dict()
    st.session_state[_EXAMPLE] = {field_key(name): value for name, value in example.items()}
    st.session_state.update(st.session_state[_EXAMPLE])


def _title_changed() -> None:
    """Redraw only the answer, unless what is left of the example now describes another item."""
    example = st.session_state.pop(_EXAMPLE, {})
    if not example:
        st.rerun(ANSWER_FRAGMENT)
    for key, value in example.items():
        if key != field_key("title") and st.session_state.get(key) == value:
            st.session_state[key] = "" if key == field_key("description") else None
