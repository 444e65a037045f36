"""Views to analyse, and the sections that come of them."""

import pandas as pd

from mercari_core.analysis.view import View
from mercari_core.charts.chapters import Choices, available_chapters
from mercari_core.listings import Listings


def view_of(extras=None, **columns):
    return View.of(Listings(pd.DataFrame({"title": "thing", **columns}), extras or {}))


def report_sections(view, names=None):
    chapters = available_chapters(view, Choices())
    wanted = [chapter for name, chapter in chapters.items() if names is None or name in names]
    return [section for chapter in wanted for section in chapter.build(view, Choices())]


def every_section(sections):
    for section in filter(None, sections):
        yield section
        yield from every_section(section.detail)
