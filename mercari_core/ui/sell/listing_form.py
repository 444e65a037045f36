"""The form for one listing. It shows the fields that the active model learnt from."""

from typing import Any

import pandas as pd
import streamlit as st

from mercari_core.data.options import LOCAL
from mercari_core.listings import BUNDLE, CONDITIONS, OFFER, SHIPPING, SITE, Listings, Target
from mercari_core.money import is_dollars
from mercari_core.postage import takes_postage
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.listing.category_names import short_paths
from mercari_core.ui.sell.form_state import field_key, kept_in_url, open_form, open_form_again
from mercari_core.ui.state import active_listings, cached, is_sample, latest
from mercari_core.ui.widgets import plain

EXAMPLE = {"title": "Lululemon Wunder Under leggings, size 6"}
MAX_CHOICES = 5000
DESCRIPTION_CHARACTERS = 5000


def title_form(model: PriceModel) -> dict[str, Any]:
    """Draw the title, the condition and, where fees are known, the tag price.

    `next_item.js` finds the fields by their containers' keys.
    """
    needs_title = open_form(_example(model))
    fields: dict[str, Any] = {}
    with st.container(horizontal=True, wrap=False):
        fields["title"] = st.container(key="item_title").text_input(
            "Title",
            key=field_key("title"),
            max_chars=LOCAL.title_characters,
            placeholder="What are you selling?",
            autocomplete="off",
            **kept_in_url(),
        )
        if needs_title and not fields["title"]:
            open_form_again()
        if model.sales.target is Target.PRICE and is_dollars(model.sales.currency):
            fields["cost"] = st.container(key="item_details_tag", width=96).number_input(
                "Tag price",
                0.0,
                1e7,
                None,
                1.0,
                "%g",
                key=field_key("cost"),
                placeholder="Cost",
                persist_state="session",
            )
    if "condition" in _roles(model):
        fields["condition"] = st.container(key="item_details_condition").pills(
            "Condition",
            list(CONDITIONS.values()),
            wrap=True,
            label_visibility="collapsed",
            key=field_key("condition"),
            **kept_in_url(),
        )
    return fields


def details_form(model: PriceModel) -> dict[str, Any]:
    """Draw the other fields that the model learnt from."""
    with st.container(key="item_details"):
        fields = _item_details(model, roles := _roles(model))
    if "shipping" in roles or takes_postage(model.sales):
        fields["shipping"] = st.pills(
            "Shipping",
            list(SHIPPING.values()),
            wrap=True,
            key=field_key("shipping"),
            **kept_in_url(),
        )
    return fields


def _roles(model: PriceModel) -> set[str]:
    return {role for source in model.sources for role in source.roles}


def _item_details(model: PriceModel, roles: set[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for role, source in {"brand": "the title", "category": "similar titles"}.items():
        if role in roles:
            fields[role] = _searchable(model, role, f"Optional: taken from {source}")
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
    return [
        n for n, kind in model.extras.items() if kind != "photo" and n not in (BUNDLE, OFFER, SITE)
    ]


def _detail(model: PriceModel, name: str) -> Any:
    label, options = _label(name), {"key": field_key(name), **kept_in_url()}
    match model.extras[name]:
        case "category":
            return _searchable(model, name, "Optional")
        case "number":
            return st.number_input(label, value=None, step=1.0, format="%g", **options)
        case "flag":
            return st.pills(
                label, [1, 0], format_func=lambda flag: "Yes" if flag else "No", **options
            )
    return st.text_input(label, max_chars=DESCRIPTION_CHARACTERS, value=None, **options)


def _label(name: str) -> str:
    return plain(name.replace("_", " ").capitalize())


def _searchable(model: PriceModel, name: str, placeholder: str) -> str | None:
    def choices() -> dict[str, str]:
        labels = [label for source in model.sources[::-1] for label in _ranked(source.sales, name)]
        labels = list(dict.fromkeys(labels))[:MAX_CHOICES]
        return short_paths(labels) if name == "category" else {label: label for label in labels}

    key = (model.sales.key, name)
    shown = (
        latest(f"choices of {name}", key, choices)
        if model.market
        else cached(key, choices, queued=False)
    )
    return st.selectbox(
        _label(name),
        shown,
        index=None,
        format_func=lambda label: shown.get(label, label),
        key=field_key(name),
        placeholder=placeholder,
        accept_new_options=True,
        filter_mode="contains",
        **kept_in_url(),
    )


def _ranked(sales: Listings, name: str) -> list[str]:
    """Labels by the money that went through them, which puts phones ahead of their cases."""
    weights = (
        sales.column("price") if sales.target is Target.PRICE else pd.Series(1, sales.frame.index)
    )
    return weights.groupby(sales.column(name)).sum().sort_values(ascending=False).index.tolist()


def _example(model: PriceModel) -> dict[str, Any]:
    if is_sample():
        return EXAMPLE
    listings = active_listings()
    row = listings.frame.iloc[len(listings) // 2].dropna()
    asking = ["price"] if listings.target is Target.DEAL else []
    return row.filter(["title", *asking, *_details(model)]).to_dict()
