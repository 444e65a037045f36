"""The first screens: a few small charts that each answer a different question."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from html import unescape
from itertools import islice

import numpy as np
import plotly.graph_objects as go

from mercari_core.analysis.summaries import leading_level
from mercari_core.analysis.view import View, column_title
from mercari_core.charts import brands, categories, drivers, price_index, prices, trends, words
from mercari_core.charts.section import Section
from mercari_core.charts.style import label

CARDS, _ROWS = 5, 10
TREND_TITLE = "Price trend"
# The index takes the longest, so the other cards do not wait for it.
TREND_TO_COME = Section(TREND_TITLE, "Comparing like with like…")
_HEIGHT, _LONGEST_NAME, _FEWEST_TO_COUNT = 185, 20, 100
_AXIS_HEIGHT, _ROW_HEIGHT, _WORDS_EACH_WAY = 50, 26, 7


def _compact(figure: go.Figure, height: int) -> None:
    layout = figure.layout
    top = 20 if layout.showlegend is not False or layout.annotations else 0
    layout.height, layout.xaxis.title = height, None
    layout.margin = {"l": 0, "r": 0, "t": top, "b": 0, "pad": 4}


def _card(title: str, section: Section | None) -> Section | None:
    """A section with a chart, less the axis titles that its own title makes plain."""
    if section is None or section.figure is None:
        return None
    layout = section.figure.layout
    _compact(section.figure, _HEIGHT)
    if section.picks:
        layout.yaxis.ticktext = [label(unescape(n), _LONGEST_NAME) for n in layout.yaxis.ticktext]
    elif section.title != price_index.INDEX_TITLE:
        layout.yaxis.title = None
    return replace(section, title=title)


def _by_label(view: View, name: str, noun: str) -> Section | None:
    if not view.varies(name):
        return None
    if not view.has("price"):
        return _card(f"Listings by {noun}", categories.most_listed(view, name, _ROWS))
    return _card(f"Price by {noun}", categories.price_boxes(view, name, _ROWS))


def trend_card(view: View, period: str | None = None) -> Section:
    """The price index or, where the sales allow none, the reason over a chart of their dates."""
    index = price_index.index_section(view, period)
    assert index is not None
    if card := _card(TREND_TITLE, index):
        return card
    dates = _card(TREND_TITLE, trends.listings_by(view))
    return replace(dates or index, finding=index.finding)


def _candidates(view: View) -> Iterator[Section | None]:
    yield _card("Spread of prices", prices.price_distribution(view))
    if view.priced().has("date"):
        yield TREND_TO_COME
    if view.has("category"):
        yield _by_label(view, leading_level(view), "category")
    yield _by_label(view, "condition", "condition")
    yield _card("Leading brands", categories.most_listed(view, "brand", _ROWS))
    # Groups that hold few of the listings say little about the market.
    for name in ["shipping", *view.listings.extras_of("category")]:
        if np.sort(view.groups(name).counts()[1:])[-_ROWS:].sum() > len(view) / 2:
            noun = "who pays shipping" if name == "shipping" else column_title(name).lower()
            yield _by_label(view, name, noun)
    yield _card("Price by title word", words.price_by_word(view, _ROWS))
    if len(view) >= _FEWEST_TO_COUNT:
        yield _card(trends.COUNT_TITLE, trends.listings_by(view))


def at_a_glance(view: View) -> list[Section]:
    """The first CARDS charts that this data allows, with TREND_TO_COME for the `trend_card`."""
    return list(islice(filter(None, _candidates(view)), CARDS))


def driver_cards(view: View) -> list[Section]:
    """The columns' shares, their values' effects, and the brands' premiums or else the words'."""
    with ThreadPoolExecutor(1) as meanwhile:
        by_brand = meanwhile.submit(brands.leading_brands, view)
        built = drivers.shares_section(view), drivers.terms_section(view), by_brand.result()
    cards = list(filter(None, built))
    if view.text_columns() and sum(card.figure is not None for card in cards) < 2:
        by_word = words.words_and_price(view, "", _WORDS_EACH_WAY)
        cards += [by_word] if by_word and by_word.figure else []
    for figure in (card.figure for card in cards if card.figure is not None):
        _compact(figure, _AXIS_HEIGHT + _ROW_HEIGHT * max(len(figure.data[0].x), 3))
    return cards
