"""Views to analyse, and the sections that come of them."""

import pandas as pd

from mercari_core.analysis.view import View
from mercari_core.listings import Listings


def view_of(extras=None, **columns):
    return View.of(Listings(pd.DataFrame({"title": "thing", **columns}), extras or {}))


def every_section(sections):
    for section in filter(None, sections):
        yield section
        yield from every_section(section.detail)
