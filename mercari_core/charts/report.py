"""Every dashboard's findings as one HTML page that needs no network."""

from base64 import b64encode
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from mercari_core.analysis.length_and_tone import main_text
from mercari_core.analysis.summaries import filled_levels, leading_level, usual_minimum_count
from mercari_core.analysis.view import View
from mercari_core.charts import (
    categories,
    demand,
    length_and_tone,
    prices,
    quality,
    tiers,
    trends,
    words,
)
from mercari_core.charts.drivers import report_sections as price_drivers
from mercari_core.charts.section import Section
from mercari_core.data.files.export import csv_bytes
from mercari_core.errors import InputError
from mercari_core.runtime.progress import Progress, silent

SHOWN_ROWS = 25
MAX_RANKED_EXTRAS = 4


def _overview(view: View) -> list[Section | None]:
    return [
        prices.key_figures(view),
        prices.price_distribution(view),
        prices.log_price_distribution(view),
        prices.price_by_shipping(view),
        quality.quality_alerts(view),
        quality.missing_and_distinct(view),
        length_and_tone.correlation_matrix(view),
        *(length_and_tone.text_length(view, name) for name in view.text_columns()),
    ]


def _demand(view: View) -> list[Section | None]:
    groupings = demand.demand_groupings(view)
    return [demand.deal_distribution(view), *(demand.ads_by(view, name) for name in groupings)]


def _over_time(view: View) -> list[Section | None]:
    return [
        trends.price_by_month(view),
        *(trends.listings_by(view, period) for period in ("month", "week", "day")),
        trends.listings_by_weekday(view),
    ]


def _categories_and_brands(view: View) -> list[Section | None]:
    sections = [categories.treemap(view)]
    if view.has("category"):
        sections.append(categories.price_boxes(view, leading_level(view)))
    minimum = usual_minimum_count(len(view))
    extras = view.listings.extras_of("category")[:MAX_RANKED_EXTRAS]
    for name in [*filled_levels(view), "brand", *extras]:
        sections.append(categories.most_listed(view, name))
        sections.append(categories.highest_priced(view, name, minimum))
    brands = tuple(view.groups("brand").commonest(tiers.FIRST_BRANDS))
    return [
        *sections,
        tiers.brands_from_titles(view),
        tiers.listing_tiers(view),
        tiers.brands_by_tier(view),
        *(tiers.tier_against(view, brands, name) for name in tiers.SPLITS),
    ]


def _words(view: View) -> list[Section | None]:
    if not (texts := view.text_columns()):
        return []
    name, labels = words.first_clouds(view)
    clouds = [words.word_clouds(view, texts[0], name, labels, distinctive=False)]
    if len(labels) > 1:
        clouds.append(words.word_clouds(view, main_text(view), name, labels, distinctive=True))
    return [
        *clouds,
        words.words_and_price(view, ""),
        length_and_tone.price_by_length(view),
        length_and_tone.price_by_sentiment(view),
        *(words.tier_wording(view, brand) for brand in view.groups("brand").commonest(1)),
    ]


CHAPTERS = {
    "Overview": _overview,
    "Demand": _demand,
    "Over time": _over_time,
    "Categories and brands": _categories_and_brands,
    "Price drivers": price_drivers,
    "Words": _words,
}


def _scope(view: View) -> dict[str, str]:
    """Which listings and which price the report is about."""
    listings, filters = view.listings, view.filters
    count = f"{len(view):,}" + f" of {len(listings):,}" * (len(view) < len(listings))
    limits = {"Price from": filters.min_price, "Price to": filters.max_price}
    scope = {
        "Listings": count,
        "Period": listings.period or "",
        "Price": view.price_name if view.has("price") else "",
        "Category": "; ".join(filters.categories),
        "Brand": "; ".join(filters.brands),
        "Condition": "; ".join(filters.conditions),
        "Shipping": "; ".join(filters.shipping),
        "Title contains": filters.search,
        **{name: view.money(limit) for name, limit in limits.items() if limit is not None},
    }
    return {name: value for name, value in scope.items() if value}


def _table_html(table: pd.DataFrame) -> Markup:
    counts = dict.fromkeys(table.select_dtypes("integer"), "{:,}".format)
    html = table.head(SHOWN_ROWS).to_html(
        formatters=counts,
        index=False,
        na_rep="",
        border=0,
        escape=True,
        float_format="{:,.10g}".format,
    )
    return Markup(html)


def report_html(view: View, progress: Progress = silent) -> str:
    """The findings for a view, with its charts, their script and its tables inside."""
    if shortfall := view.shortfall():
        raise InputError(shortfall)
    chapters = {}
    for done, (title, build) in enumerate(CHAPTERS.items()):
        progress(done / len(CHAPTERS), title)
        if sections := [section for section in build(view) if section is not None]:
            chapters[title] = sections
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {
        "base64": lambda data: b64encode(data).decode(),
        "csv": csv_bytes,
        "figure_json": go.Figure.to_json,
        "table_html": _table_html,
    }
    return templates.get_template("report.html.jinja").render(
        name=view.listings.name,
        scope=_scope(view),
        chapters=chapters,
        shown_rows=SHOWN_ROWS,
        plotly=Markup(get_plotlyjs()),
    )
