from datetime import date

import numpy as np
import pandas as pd
import pytest

from mercari_core.analysis.periods import (
    INFERRED,
    Span,
    compare_spans,
    contributions,
    default_spans,
    splits,
)
from mercari_core.analysis.price_index import fit_index
from mercari_core.charts.chapters import CHAPTERS, Choices
from mercari_core.charts.periods import change_section, where_section
from tests.findings import view_of

YEARS = Span(date(2024, 1, 1), date(2024, 12, 31)), Span(date(2025, 1, 1), date(2025, 12, 31))
KINDS = np.array(["nike running shoes", "red lipstick", "nintendo switch game"])


def sales(rows=730, days=731, **columns):
    """In the second year games fall by 40% and nothing else moves, while dear shoes sell more."""
    random = np.random.default_rng(0)
    day = np.linspace(0, days - 1, rows).round()
    kind = np.where(random.random(rows) < 0.3 * (day > 365), 0, random.integers(3, size=rows))
    logs = np.array([4, 2, 3])[kind] + np.log(0.6) * (kind == 2) * (day > 365)
    return view_of(
        {"weight": "number"},
        title=[f"{name} {n}" for n, name in enumerate(KINDS[kind])],
        price=np.exp(logs + random.normal(0, 0.2, rows)),
        date=pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
        weight=random.integers(1, 9, rows),
        **columns,
    )


def test_the_inferred_category_that_fell_leads_and_the_parts_add_up():
    view = sales()
    assert splits(view)[0] == INFERRED
    whole, table = compare_spans(view, *YEARS).change, contributions(view, *YEARS, INFERRED)
    assert whole.high < 0 < whole.total
    assert table.index[table["clear"]].tolist() == [table.index[0]] == ["Electronics"]
    assert table["low"].iloc[0] < np.log(0.6) < table["high"].iloc[0]
    points = where_section(view).table["Contribution (points)"]
    assert points.sum() == pytest.approx(100 * np.expm1(whole.slope), abs=0.2)


def test_a_number_splits_into_bands():
    bands = contributions(sales(), *YEARS, "weight").index
    assert "Weight 1" in "".join(bands)
    assert len(bands) == 4


def test_two_months_get_the_answer_that_the_index_gives():
    view = sales()
    months = Span(date(2024, 2, 1), date(2024, 2, 29)), Span(date(2025, 6, 1), date(2025, 6, 30))
    found, index = compare_spans(view, *months).change, fit_index(view).change(1, 17)
    assert (found.slope, found.low) == pytest.approx((index.slope, index.low))


@pytest.mark.parametrize(
    ("days", "before", "after"),
    [
        (731, "Jan–Dec 2024", "Jan–Dec 2025"),
        (547, "Jan–Jun 2024", "Jan–Jun 2025"),
        (366, "Jan–Jun 2024", "Jul–Dec 2024"),
        (20, "Jan 1–Jan 10, 2024", "Jan 11–Jan 20, 2024"),
    ],
)
def test_the_default_is_a_year_against_the_last_or_else_two_halves(days, before, after):
    assert tuple(map(str, default_spans(sales(days=days)))) == (before, after)


def test_ranges_that_cannot_be_compared_say_why():
    assert change_section(sales(30)).finding.startswith("Too few sales to tell")
    view, year = sales(), (date(2024, 1, 1), date(2024, 12, 31))
    assert "overlap" in change_section(view, year, (date(2024, 6, 1), date(2025, 6, 1))).finding
    assert "Jan 5, 2025 has 1" in change_section(view, year, (date(2025, 1, 5),) * 2).finding


def test_the_report_follows_the_chosen_ranges_and_column():
    chosen = Choices({"before": (date(2024, 3, 1), date(2024, 8, 31)), "split_by": "weight"})
    change, where = CHAPTERS["periods"].build(sales(), chosen)
    assert "from Mar–Aug 2024 to Jan–Dec 2025" in change.finding
    assert where.table.columns[0] == "Weight"


def test_a_change_that_could_be_chance_is_hollow_and_every_part_is_in_the_table():
    view, halves = sales(), [(date(2024, m, 1), date(2024, m + 5, 30)) for m in (1, 7)]
    assert change_section(view, *halves).figure.data[0].marker.symbol[1] == "circle-open"
    section = change_section(view)
    assert section.figure.data[0].marker.symbol[1] == "circle"
    raw, price, mix = 1 + section.table["Change (%)"] / 100
    assert price < 1 < raw == pytest.approx(price * mix, abs=0.002)
