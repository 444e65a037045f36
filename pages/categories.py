"""Categories and brands: what the market is made of, and what each part costs."""

import streamlit as st

from mercari_core.analysis.summaries import filled_levels, leading_level, usual_minimum_count
from mercari_core.analysis.view import column_title
from mercari_core.charts import categories, market_map, tiers
from mercari_core.ui.analyse.choices import choose_count, choose_many, choose_one
from mercari_core.ui.analyse.filters import filtered_view
from mercari_core.ui.analyse.sections import (
    result_of,
    show_finding,
    show_in_pairs,
    show_section,
    show_tabs,
)
from mercari_core.ui.widgets import page_header

page_header(
    "Categories and brands",
    "What the market is made of, and what each part costs. Click a part to filter every page.",
)
view = filtered_view()
labels = categories.other_labels(view)


def show_rankings(names: list[str], first: str, key: str) -> str:
    """Rank the values of one of these columns, and return which was chosen."""
    with st.container(horizontal=True):
        name = choose_one("Rank by", names, key, first, column_title) if names[1:] else first
        minimum = usual_minimum_count(view, name)
        if view.has("price"):
            minimum = choose_count("Fewest listings to rank by price", "minimum_count", minimum, 2)
    show_in_pairs(
        result_of(categories.most_listed, view, name),
        result_of(categories.highest_priced, view, name, minimum),
    )
    return name


def show_map() -> None:
    show_section(result_of(market_map.treemap, view), heading=False)


def show_categories() -> None:
    level = show_rankings(filled_levels(view), leading_level(view), "ranked_level")
    show_finding(categories.price_boxes, view, level)


def show_brands() -> None:
    if view.has("brand"):
        show_rankings(["brand"], "brand", "ranked_brand")
    show_finding(tiers.brands_from_titles, view)


def show_tiers() -> None:
    show_in_pairs(result_of(tiers.listing_tiers, view), result_of(tiers.brands_by_tier, view))
    splits = [name for name in tiers.SPLITS if view.has(name)]
    if splits and (known := view.groups("brand").commonest()):
        brands = choose_many(
            "Brands to compare", known, "tier_brands", known[: tiers.FIRST_BRANDS], 6
        )
        show_in_pairs(*(result_of(tiers.tier_against, view, brands, name) for name in splits))


def show_labels() -> None:
    show_finding(categories.price_boxes, view, show_rankings(labels, labels[0], "ranked_label"))


bodies = {
    "Map": show_map if view.has("category") or view.has("title") else None,
    "Categories": show_categories if view.has("category") else None,
    "Brands": show_brands if view.listings.has("brand") else None,
    "Price tiers": show_tiers if view.has("price") else None,
    "Other labels": show_labels if labels else None,
}
if any(bodies.values()):
    show_tabs("categories", bodies)
else:
    st.info("These listings have no categories, brands or prices. Name them on the Data page.")
