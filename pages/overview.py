"""Overview: the market's size, prices, trends and data quality."""

import streamlit as st

from mercari_core.analysis.trends import PERIODS, suited_period
from mercari_core.charts import demand, length_and_tone, price_index, prices, quality, trends
from mercari_core.charts.overview import TREND_TO_COME, at_a_glance, trend_card
from mercari_core.ui.analyse.choices import choices, choose_switch, remembered
from mercari_core.ui.analyse.filters import filtered_view
from mercari_core.ui.analyse.overlap import show_overlap
from mercari_core.ui.analyse.sections import (
    advanced_tab,
    card_places,
    header_with_room,
    result_of,
    show_card,
    show_finding,
    show_in_pairs,
    show_numbers,
    show_section,
    show_tabs,
)
from mercari_core.ui.widgets import plain

figures_place = header_with_room("Overview", "Click a category, brand or word to filter.")
view = filtered_view()
figures = result_of(prices.key_figures, view)
with figures_place:
    show_numbers(figures.numbers)


def show_glance() -> None:
    cards = result_of(at_a_glance, view)
    places = card_places(len(cards))
    if figures.finding:
        st.caption(plain(figures.finding))
    for card, place in sorted(zip(cards, places, strict=True), key=lambda c: c[0] is TREND_TO_COME):
        with place:
            if card is TREND_TO_COME:
                with st.spinner(card.finding):
                    card = result_of(trend_card, view, choices().get("period"))
            show_card(card)


def show_shape() -> None:
    plots = result_of(prices.probability_plots, view)
    histograms = (prices.log_price_distribution, prices.price_by_shipping)
    show_in_pairs(*(result_of(build, view) for build in histograms), *plots)


def show_demand() -> None:
    groupings = demand.demand_groupings(view)
    show_finding(demand.deal_distribution, view)
    show_in_pairs(*(result_of(demand.ads_by, view, name) for name in groupings))


def show_index() -> None:
    period = choices().get("period")
    index = price_index.index_or_none(view, period)
    st.subheader(price_index.INDEX_TITLE, anchor=False)
    shown = index.period if index else suited_period(view)
    choose_switch("Index by", list(PERIODS), "period", shown)
    show_section(result_of(price_index.index_section, view, period), heading=False)
    show_finding(price_index.category_section, view, period)


def show_trends() -> None:
    if view.priced().has("date"):
        show_index()
    st.subheader(trends.COUNT_TITLE, anchor=False)
    period = choose_switch("Count by", trends.COUNTED_BY, "counted_by", suited_period(view))
    show_section(result_of(trends.listings_by, view, period), heading=False)


def show_quality() -> None:
    show_in_pairs(
        result_of(quality.quality_alerts, view), result_of(quality.missing_and_distinct, view)
    )


def show_lengths() -> None:
    show_finding(length_and_tone.correlation_matrix, view)
    show_in_pairs(
        *(result_of(length_and_tone.text_length, view, name) for name in view.text_columns())
    )


def show_listings() -> None:
    search = st.text_input(
        "Search titles and descriptions",
        max_chars=200,
        icon=":material/search:",
        **remembered("listing_search"),
    )
    show_section(result_of(quality.listing_table, view, search.strip()), heading=False)


has_demand = view.has("deal_probability") or demand.demand_groupings(view)
show_tabs(
    "overview",
    {
        "At a glance": show_glance,
        "Demand": show_demand if has_demand else None,
        "Over time": show_trends if view.has("date") else None,
        "Data quality": show_quality,
        "Listings": show_listings,
        "Advanced": advanced_tab(
            "overview",
            {
                "Shape of prices": show_shape if view.has("price") else None,
                "Correlations and lengths": show_lengths,
                "Test file": lambda: show_overlap(view),
            },
        ),
    },
)
