"""What each chapter of the report holds, from the pages' own builders and defaults."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from mercari_core.analysis.summaries import category_paths, filled_levels, leading_level
from mercari_core.analysis.view import View
from mercari_core.charts import (
    brands,
    categories,
    clouds,
    demand,
    drivers,
    effects,
    factors,
    length_and_tone,
    market_map,
    periods,
    pooling,
    price_index,
    prices,
    quality,
    tiers,
    trends,
    words,
)
from mercari_core.charts.choices import one_of, some_of
from mercari_core.charts.section import Section

if TYPE_CHECKING:
    from mercari_core.comparison.leaderboard import Leaderboard

_MAX_RANKED_EXTRAS = 4
# The order in which findings claim a place in the summary.
_PRICE, _DEALS, _TREND, _SHARES, _EFFECTS, _BRANDS, _MODEL, _PRICIEST, _LARGEST, _OTHER = range(10)


@dataclass(frozen=True)
class Choices:
    """What the analyst has set on the pages. What is unset takes the pages' default."""

    widgets: Mapping[str, Any] = field(default_factory=dict)  # By the name that a page gives each.
    comparison: Leaderboard | None = None
    question: str = ""
    conclusion: str = ""

    def __getitem__(self, name: str) -> Any:
        return self.widgets.get(name)


@dataclass(frozen=True)
class Chapter:
    """A part of the report that can be chosen."""

    title: str
    build: Callable[[View, Choices], list[Section | None]]
    applies: Callable[[View, Choices], object] = lambda view, choices: True
    by_default: bool = True
    chosen_by: tuple[str, ...] = ()  # Setting a widget whose name starts so adds it to a report.


def _headline(rank: int, section: Section | None) -> Section | None:
    """Offer a section to the summary, unless it only says why there is nothing to show."""
    if section is None or (section.figure is None and not section.clouds):
        return section
    return replace(section, headline_rank=rank)


def _prices(view: View, _: Choices) -> list[Section | None]:
    boxes = (categories.price_boxes(view, n) for n in ("condition", "shipping") if view.varies(n))
    return [_headline(_PRICE, prices.price_distribution(view)), *boxes]


def _demand(view: View, _: Choices) -> list[Section | None]:
    groupings = demand.demand_groupings(view)
    return [
        _headline(_DEALS, demand.deal_distribution(view)),
        *(_headline(_OTHER, demand.ads_by(view, name)) for name in groupings),
    ]


def _trends(view: View, chosen: Choices) -> list[Section | None]:
    return [
        _headline(_TREND, price_index.index_section(view, chosen["period"])),
        price_index.category_section(view, chosen["period"]),
        trends.listings_by(view, chosen["counted_by"]),
    ]


def _periods(view: View, chosen: Choices) -> list[Section | None]:
    dates = chosen["before"], chosen["after"]
    return [
        _headline(_TREND if any(dates) else _OTHER, periods.change_section(view, *dates)),
        periods.where_section(view, *dates, chosen["split_by"]),
    ]


def _brands(view: View, chosen: Choices) -> list[Section | None]:
    search = chosen["brand_search"] or ""
    return [
        _headline(_BRANDS, brands.leading_brands(view)),
        brands.one_brand(view, search),
        brands.brand_table(view, search) if search else None,
    ]


def _drivers(view: View, chosen: Choices) -> list[Section | None]:
    return [
        _headline(_SHARES, drivers.shares_section(view)),
        _headline(_EFFECTS, drivers.terms_section(view)),
        drivers.terms_section(view, chosen["driver"]) if chosen["driver"] else None,
        _headline(_OTHER, effects.shipping_section(view)) if view.varies("shipping") else None,
        _headline(_OTHER, effects.condition_section(view)) if view.varies("condition") else None,
    ]


def _rankings(view: View, name: str, chosen: Choices) -> list[Section | None]:
    if not view.varies(name):
        return []
    return [
        _headline(_LARGEST, categories.most_listed(view, name)),
        _headline(_PRICIEST, categories.highest_priced(view, name, chosen["minimum_count"])),
    ]


def _categories(view: View, chosen: Choices) -> list[Section | None]:
    sections = [market_map.treemap(view)]
    if view.has("category"):
        level = one_of(filled_levels(view), chosen["ranked_level"], leading_level(view))
        sections += [*_rankings(view, level, chosen), categories.price_boxes(view, level)]
    sections += _rankings(view, "brand", chosen)
    others = categories.other_labels(view)
    if others and (chosen["ranked_label"] or not any(sections[1:])):
        name = one_of(others, chosen["ranked_label"], others[0])
        sections += [*_rankings(view, name, chosen), categories.price_boxes(view, name)]
    return sections


def _models(view: View, chosen: Choices) -> list[Section | None]:
    from mercari_core.charts.leaderboard import ranking
    from mercari_core.comparison.score_table import measured_on, score_table

    if (board := chosen.comparison) is None:
        return []
    section = ranking(board)
    is_filtered = len(view) < len(view.listings)
    scope = " The filters do not apply to it." if is_filtered else ""
    note = " ".join([section.note, measured_on(board), *board.notes]) + scope
    section = replace(section, table=score_table(board.in_readable_names()), note=note)
    if not board.is_about(view.listings):
        other = (
            f"These scores are from other data, {board.data}, and say nothing of these listings."
        )
        return [replace(section, finding=f"{other} {section.finding}")]
    return [_headline(_OTHER if is_filtered else _MODEL, section)]


def _words(view: View, chosen: Choices) -> list[Section | None]:
    text = one_of(view.text_columns(), chosen["cloud_text"], view.text_columns()[0])
    name = one_of(clouds.cloud_groupings(view), chosen["cloud_by"], clouds.first_grouping(view))
    known, usual = clouds.cloud_groups(view, name)
    labels = some_of(known, chosen[f"cloud_groups_{name}"], usual)
    category = one_of(category_paths(view), chosen["word_category"], "")
    return [
        _headline(_OTHER, words.words_and_price(view, category)),
        words.phrase_and_price(view, category, chosen["phrase"]) if chosen["phrase"] else None,
        clouds.word_clouds(
            view, text, name, tuple(labels), chosen["cloud_size"] == clouds.DISTINCTIVE
        ),
    ]


def _quality(view: View, _: Choices) -> list[Section | None]:
    return [quality.quality_alerts(view), quality.missing_and_distinct(view)]


def _groups(view: View, chosen: Choices) -> list[Section | None]:
    sections: list[Section | None] = []
    if factor := factors.first_factor(view, chosen["factor"]):
        known, last = factors.commonest_groups(view, factor), chosen[f"anova_groups_{factor}"]
        compared = factors.groups_section(view, factor, tuple(some_of(known, last, [])))
        sections += [_headline(_OTHER, compared), factors.ranking_section(view)]
    for name in view.listings.extras_of("category")[:_MAX_RANKED_EXTRAS]:
        sections += _rankings(view, name, chosen)
    known = view.groups("brand").commonest()
    compared_brands = tuple(some_of(known, chosen["tier_brands"], known[: tiers.FIRST_BRANDS]))
    return [
        *sections,
        tiers.brands_from_titles(view),
        tiers.listing_tiers(view),
        tiers.brands_by_tier(view),
        *(tiers.tier_against(view, compared_brands, name) for name in tiers.SPLITS),
    ]


def _advanced(view: View, chosen: Choices) -> list[Section | None]:
    texts = view.text_columns()
    sections = [
        prices.log_price_distribution(view),
        prices.price_by_shipping(view),
        *prices.probability_plots(view),
        length_and_tone.correlation_matrix(view),
        *(length_and_tone.text_length(view, name) for name in texts),
        pooling.pooled_section(view) if view.has("price") else None,
    ]
    if texts:
        sections += [
            length_and_tone.price_by_length(view),
            length_and_tone.price_by_sentiment(view),
        ]
        if brands := view.groups("brand").commonest():
            sections.append(words.tier_wording(view, one_of(brands, chosen["worded"], brands[0])))
    return sections


def _is_priced(view: View, _: Choices) -> bool:
    return view.has("price")


def _is_labelled(view: View, _: Choices) -> bool:
    return any(map(view.has, ["category", "brand", *categories.other_labels(view)]))


CHAPTERS = {
    "prices": Chapter("Prices", _prices, _is_priced),
    "demand": Chapter(
        "Demand",
        _demand,
        lambda view, _: demand.demand_groupings(view) or view.has("deal_probability"),
    ),
    "trends": Chapter("Over time", _trends, lambda view, _: view.has("date")),
    "periods": Chapter("Then and now", _periods, lambda view, _: view.priced().has("date")),
    "drivers": Chapter("Price drivers", _drivers, _is_priced),
    "brands": Chapter("Brand premiums", _brands, lambda view, _: view.priced().has("brand")),
    "categories": Chapter("Categories and brands", _categories, _is_labelled),
    "models": Chapter("Models", _models, lambda _, chosen: chosen.comparison),
    "words": Chapter(
        "Words",
        _words,
        lambda view, _: view.text_columns(),
        by_default=False,
        chosen_by=("cloud_", "word_category", "phrase"),
    ),
    "quality": Chapter("Data quality", _quality, by_default=False),
    "groups": Chapter(
        "Groups and tiers",
        _groups,
        by_default=False,
        chosen_by=("factor", "anova_groups", "tier_brands"),
    ),
    "advanced": Chapter("Advanced", _advanced, by_default=False, chosen_by=("worded",)),
}


def available_chapters(view: View, choices: Choices) -> dict[str, Chapter]:
    """The CHAPTERS that this data has something for."""
    return {name: each for name, each in CHAPTERS.items() if each.applies(view, choices)}


def default_chapters(view: View, choices: Choices) -> list[str]:
    """What a report holds unless its sections are chosen."""
    available = available_chapters(view, choices)
    touched = [name for name, value in choices.widgets.items() if value != ""]
    usual = [
        name
        for name, chapter in available.items()
        if chapter.by_default or any(widget.startswith(chapter.chosen_by) for widget in touched)
    ]
    return usual or [name for name in ("words", "quality") if name in available]
