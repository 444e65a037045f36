"""Overview: the market's size, prices, trends and data quality."""

import streamlit as st

from mercari_core.charts import demand, length_and_tone, prices, quality, trends
from mercari_core.ui.analyse.filters import filtered_view, remembered
from mercari_core.ui.analyse.overlap import show_overlap
from mercari_core.ui.analyse.sections import (
    section_of,
    show_finding,
    show_in_pairs,
    show_section,
    show_tabs,
)
from mercari_core.ui.widgets import page_header

page_header("Overview", "How big the market is, what things cost, and how far to trust the data.")
view = filtered_view()
show_section(section_of(prices.key_figures, view), heading=False)


def show_prices() -> None:
    show_in_pairs(
        section_of(prices.price_distribution, view), section_of(prices.log_price_distribution, view)
    )
    show_finding(prices.price_by_shipping, view)


def show_demand() -> None:
    groupings = demand.demand_groupings(view)
    show_finding(demand.deal_distribution, view)
    show_in_pairs(*(section_of(demand.ads_by, view, name) for name in groupings))


def show_trends() -> None:
    show_in_pairs(
        section_of(trends.price_by_month, view),
        section_of(trends.listings_by, view, "month"),
        section_of(trends.listings_by, view, "week"),
        section_of(trends.listings_by_weekday, view),
        section_of(trends.listings_by, view, "day"),
    )


def show_quality() -> None:
    show_in_pairs(
        section_of(quality.quality_alerts, view), section_of(quality.missing_and_distinct, view)
    )


def show_lengths() -> None:
    show_finding(length_and_tone.correlation_matrix, view)
    show_in_pairs(
        *(section_of(length_and_tone.text_length, view, name) for name in view.text_columns())
    )


def show_listings() -> None:
    search = st.text_input(
        "Search titles and descriptions",
        max_chars=200,
        icon=":material/search:",
        **remembered("listing_search"),
    )
    show_section(section_of(quality.listing_table, view, search.strip()), heading=False)


has_demand = view.has("deal_probability") or demand.demand_groupings(view)
show_tabs(
    "overview",
    {
        "Demand": show_demand if has_demand else None,
        "Prices": show_prices if view.has("price") else None,
        "Over time": show_trends if view.has("date") else None,
        "Data quality": show_quality,
        "Correlations and lengths": show_lengths,
        "Listings": show_listings,
        "Test file": lambda: show_overlap(view),
    },
)
