"""Words: what listings say, and how that goes with their price."""

import streamlit as st

from mercari_core.analysis.view import column_title
from mercari_core.charts import length_and_tone, words
from mercari_core.ui.analyse.choices import choose_many, choose_one, remembered
from mercari_core.ui.analyse.filters import category_choices, filtered_view
from mercari_core.ui.analyse.sections import (
    advanced_tab,
    show_finding,
    show_tabs,
)
from mercari_core.ui.widgets import page_header

page_header("Words", "What listings say, and how that goes with their price.")
view = filtered_view()
texts = view.text_columns()
if not texts:
    st.info("These listings have no text. Loosen a filter, or name a title on the Data page.")
    st.stop()


def show_clouds() -> None:
    name, labels = words.first_clouds(view)
    with st.container(horizontal=True):
        text = choose_one("Text", texts, "cloud_text", texts[0], column_title)
        if groupings := words.cloud_groupings(view):
            name = choose_one("One cloud for each", groupings, "cloud_by", name, column_title)
        size = st.segmented_control(
            "Size words by",
            ["Frequency", "Distinctiveness"],
            default="Frequency",
            required=True,
            **remembered("cloud_size"),
        )
    if groupings:
        known = view.groups(name).commonest()
        first = known[: words.MAX_CLOUDS]
        labels = choose_many("Groups", known, f"cloud_groups_{name}", first, words.MAX_CLOUDS)
    show_finding(words.word_clouds, view, text, name, labels, size == "Distinctiveness")


def show_effects() -> None:
    category = ""
    with st.container(horizontal=True):
        if paths := category_choices(view):
            category = choose_one(
                "Within", ["", *paths], "word_category", "", lambda path: path or "Every category"
            )
        phrase = st.text_input(
            "Try a phrase", placeholder="works fine, nwt", max_chars=100, **remembered("phrase")
        ).strip()
    if phrase:
        show_finding(words.phrase_and_price, view, category, phrase)
    show_finding(words.words_and_price, view, category)


def show_length() -> None:
    show_finding(length_and_tone.price_by_length, view)


def show_sentiment() -> None:
    show_finding(length_and_tone.price_by_sentiment, view)


def show_brand_tiers() -> None:
    brands = view.groups("brand").commonest()
    show_finding(words.tier_wording, view, choose_one("Brand to read", brands, "worded", brands[0]))


priced = view.has("price")
show_tabs(
    "words",
    {
        "Word clouds": show_clouds,
        "Words and price": show_effects if priced else None,
        "Advanced": advanced_tab(
            "words",
            {
                "Length": show_length if priced else None,
                "Sentiment": show_sentiment if priced else None,
                "Tier wording": show_brand_tiers if priced and view.has("brand") else None,
            },
        ),
    },
)
