"""Words: what listings say, and how that goes with their price."""

import streamlit as st

from mercari_core.analysis.summaries import category_paths
from mercari_core.analysis.view import column_title
from mercari_core.charts import clouds, length_and_tone, words
from mercari_core.ui.analyse.choices import choose_many, choose_one, choose_switch, choose_text
from mercari_core.ui.analyse.filters import filtered_view
from mercari_core.ui.analyse.sections import (
    advanced_tab,
    result_of,
    show_finding,
    show_section,
    show_tabs,
)
from mercari_core.ui.widgets import page_header

page_header(
    "Words",
    "What listings say, and how that goes with their price. Click a word to filter every page.",
)
view = filtered_view()
texts = view.text_columns()
if not texts:
    st.info("These listings have no text. Loosen a filter, or name a title on the Data page.")
    st.stop()


def show_clouds() -> None:
    name, labels = clouds.first_grouping(view), tuple[str, ...]()
    # The clouds come first on a phone too, so their choices are folded away.
    with st.popover("Choose the text and the groups", icon=":material/tune:", size="medium"):
        text = choose_one("Text", texts, "cloud_text", texts[0], column_title)
        sizes = [clouds.FREQUENT, clouds.DISTINCTIVE]
        size = choose_switch("Size words by", sizes, "cloud_size", sizes[0])
        if groupings := clouds.cloud_groupings(view):
            name = choose_one("One cloud for each", groupings, "cloud_by", name, column_title)
            known, usual = clouds.cloud_groups(view, name)
            labels = choose_many("Groups", known, f"cloud_groups_{name}", usual, clouds.MAX_CLOUDS)
    section = result_of(clouds.word_clouds, view, text, name, labels, size == clouds.DISTINCTIVE)
    show_section(section, heading=False)


def show_effects() -> None:
    category = ""
    with st.container(horizontal=True):
        if paths := category_paths(view):
            category = choose_one(
                "Within", ["", *paths], "word_category", "", lambda path: path or "Every category"
            )
        phrase = choose_text("Try a phrase", "phrase", "works fine, nwt, 100%")
    if phrase:
        show_finding(words.phrase_and_price, view, category, phrase)
    show_finding(words.words_and_price, view, category)


def show_brand_tiers() -> None:
    brands = view.groups("brand").commonest()
    show_finding(words.tier_wording, view, choose_one("Brand to read", brands, "worded", brands[0]))


priced = view.has("price")
advanced = {
    "Length": lambda: show_finding(length_and_tone.price_by_length, view),
    "Sentiment": lambda: show_finding(length_and_tone.price_by_sentiment, view),
    "Tier wording": show_brand_tiers if view.has("brand") else None,
}
show_tabs(
    "words",
    {
        "Word clouds": show_clouds,
        "Words and price": show_effects if priced else None,
        "Advanced": advanced_tab("words", advanced) if priced else None,
    },
)
