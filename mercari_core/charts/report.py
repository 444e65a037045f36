"""The dashboards' findings, the main ones first, as one HTML page that needs no network."""

from base64 import b64encode
from collections.abc import Collection, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from mercari_core.analysis.view import View, column_title
from mercari_core.charts.chapters import Choices, available_chapters, default_chapters
from mercari_core.charts.prices import key_figures
from mercari_core.charts.section import Section
from mercari_core.data.files.export import csv_bytes
from mercari_core.errors import InputError
from mercari_core.runtime.progress import Progress, silent

SHOWN_ROWS = 25
HEADLINES = 5
_AS_THE_PAGES_OPEN = Choices()


def _span(ends: list[Any], form: str) -> str:
    pairs = zip(("from", "to"), ends, strict=False)
    return " ".join(f"{word} {end:{form}}" for word, end in pairs if end is not None)


def scope(view: View) -> dict[str, str]:
    """Which listings and which price a report is about."""
    listings, filters = view.listings, view.filters
    ranges: dict[str, list[Any]] = {name: ends for name, *ends in filters.ranges}
    prices = zip(("Price from", "Price to"), ranges.pop("price", []), strict=False)
    dates, period = view.column("date"), listings.period or ""
    if view.has("date"):
        period = _span([dates.min(), dates.max()], "%Y-%m-%d")
    facts = {
        "Filtered to": f"{len(view):,} of {len(listings):,}" if len(view) < len(listings) else "",
        "Period": _span(ranges.pop("date", []), "") or period,
        "Price": view.price_name if view.has("price") else "",
        **{column_title(name): "; ".join(labels) for name, labels in filters.labels},
        **{f"{column_title(name)} contains": words for name, words in filters.texts},
        **{name: view.money(limit) for name, limit in prices if limit is not None},
        **{column_title(name): _span(ends, ".10g") for name, ends in ranges.items()},
        **{
            f"{column_title(name or 'text')} says": "; ".join(word for _, word in said)
            for name, said in groupby(filters.words, itemgetter(0))
        },
    }
    return {name: value for name, value in facts.items() if value}


def headlines(chapters: Mapping[str, list[Section]]) -> list[Section]:
    """The findings that matter most, among those that the report holds."""
    offered = {
        section.title: section
        for sections in chapters.values()
        for section in sections
        if section.headline_rank is not None
    }
    return sorted(offered.values(), key=lambda section: section.headline_rank or 0)[:HEADLINES]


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


def report_html(
    view: View,
    names: Collection[str] | None = None,
    choices: Choices = _AS_THE_PAGES_OPEN,
    progress: Progress = silent,
) -> str:
    """These CHAPTERS or the usual ones, with the charts, their script and the tables inside."""
    if shortfall := view.shortfall():
        raise InputError(shortfall)
    names = default_chapters(view, choices) if names is None else names
    wanted = [each for name, each in available_chapters(view, choices).items() if name in names]
    if not wanted:
        raise InputError(f"This data has nothing for the sections {', '.join(names)}.")
    chapters: dict[str, list[Section]] = {}
    for done, chapter in enumerate(wanted):
        progress(done / len(wanted), chapter.title)
        # Two chapters can ask for the same section.
        given = {section.title for sections in chapters.values() for section in sections}
        built = filter(None, chapter.build(view, choices))
        if sections := [section for section in built if section.title not in given]:
            chapters[chapter.title] = sections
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
        question=choices.question.strip(),
        conclusion=choices.conclusion.strip(),
        scope=scope(view),
        key_figures=key_figures(view),
        headlines=headlines(chapters),
        chapters=chapters,
        shown_rows=SHOWN_ROWS,
        plotly=Markup(get_plotlyjs()),
    )
