"""The market at a glance: a few small charts that each answer a different question."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from mercari_core.analysis.summaries import leading_level
from mercari_core.analysis.view import View, column_title
from mercari_core.charts import categories, price_index, prices, trends, words
from mercari_core.charts.section import Section

CARDS, _ROWS = 5, 10


def _card(title: str, section: Section | None) -> Section | None:
    """A section with a chart, less the axis titles that its own title makes plain."""
    if section is None or section.figure is None:
        return None
    layout = section.figure.layout
    layout.xaxis.title = layout.yaxis.title = None
    has_top = layout.showlegend is not False or layout.annotations
    layout.margin = {"l": 0, "r": 0, "t": 20 if has_top else 0, "b": 0, "pad": 4}
    return replace(section, title=title)


def _by_label(view: View, name: str, noun: str) -> Section | None:
    if len(view.groups(name).commonest(2)) < 2:
        return None
    if not view.has("price"):
        return _card(f"Listings by {noun}", categories.most_listed(view, name, _ROWS))
    return _card(f"Price by {noun}", categories.price_boxes(view, name, _ROWS))


def _candidates(view: View, period: str | None) -> Iterator[Section | None]:
    yield _card("Spread of prices", prices.price_distribution(view))
    trend = _card("Price trend", price_index.index_section(view, period))
    yield trend or _card(trends.COUNT_TITLE, trends.listings_by(view))
    if view.has("category"):
        yield _by_label(view, leading_level(view), "category")
    yield _by_label(view, "condition", "condition")
    yield _card("Leading brands", categories.most_listed(view, "brand", _ROWS))
    # A column that few listings fill says little about the market.
    for name in ["shipping", *view.listings.extras_of("category")]:
        if view.filled(name).mean() > 0.5:
            noun = "who pays shipping" if name == "shipping" else column_title(name).lower()
            yield _by_label(view, name, noun)
    yield _card("Price by word in the title", words.price_by_word(view, _ROWS))
    if trend:
        yield _card(trends.COUNT_TITLE, trends.listings_by(view))


def at_a_glance(view: View, period: str | None = None) -> list[Section]:
    """The first CARDS charts that this data allows."""
    return list(islice(filter(None, _candidates(view, period)), CARDS))
