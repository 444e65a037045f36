import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import escape

from mercari_core.analysis.view import Filters, View
from mercari_core.charts.chapters import CHAPTERS, Choices
from mercari_core.charts.effects import shipping_section
from mercari_core.charts.quality import listing_table
from mercari_core.charts.report import report_html, scope
from mercari_core.cli import main
from mercari_core.listings import Listings
from tests.findings import every_section, report_sections, view_of
from tests.planted import planted_listings

HOSTILE = '</script><img src=x onerror="document.title=1">'
VALUES = {
    "title": ["red hat", "the", "Платье", "花柄", "", HOSTILE, None],
    "description": ["lovely and warm", "[rm]", None],
    "brand": ["Nike", "Zara", None],
    "category": ["A", "A/B", "A/B/C/D", "E/B", None],
    "condition": [1, 3, None],
    "shipping": [0, 1, None],
    "price": [0, 0.5, 10, 10, 25, 1e9, None],
    "deal_probability": [0, 1, None],
    "date": [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-03-01"), None],
    "user": ["a", "b", None],
    "year": [2001, 2002, 1e12, -0.001, None],
    "region": ["Татарстан", "North", None],
}


@st.composite
def awkward_listings(draw):
    """Any set of columns, each of them constant, patchy or empty as often as not."""
    rows = draw(st.sampled_from([2, 3, 12, 40]))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    columns = {}
    for name, values in VALUES.items():
        if name == "title" or random.random() < 0.75:
            pool = random.permutation(np.array(values, dtype=object))[: random.integers(1, 6)]
            columns[name] = random.choice(pool, rows).tolist()
    extras = {
        name: kind for name, kind in [("region", "category"), ("year", "number")] if name in columns
    }
    return Listings(pd.DataFrame(columns), extras, currency=draw(st.sampled_from(["JPY", None])))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=15)
@given(awkward_listings())
def test_no_data_gives_an_error_an_empty_chart_or_a_nan(listings):
    view = View.of(listings)
    for section in every_section([*report_sections(view), listing_table(view, "")]):
        assert not {"nan", "nat"} & set(re.findall("[a-z]+", section.finding.lower()))
        assert section.table is None or len(section.table)
        if section.figure is not None:
            drawn = section.figure.data[-1].to_plotly_json()
            assert any(len(drawn.get(part, ())) for part in ("x", "z", "values", "median")), (
                section.title
            )


@pytest.fixture(scope="module")
def hostile_report(small_sample):
    frame = small_sample.frame.head(400)
    listings = Listings(
        frame.assign(
            brand=frame["brand"].fillna(HOSTILE),
            category=frame["category"].str.replace("Women", "<b>=SUM(A1)"),
        ),
        name=HOSTILE,
        currency="GBP",
    )
    return report_html(View.of(listings, Filters(ranges=(("price", None, 90),))), CHAPTERS)


def test_the_report_says_what_it_covers_and_keeps_text_as_text(hostile_report):
    assert "of 400" in hostile_report
    assert "£90" in hostile_report
    assert "<img src=x" not in hostile_report
    for chapter in ["Prices", "Categories and brands", "Price drivers", "Words"]:
        assert f">{chapter}</h2>" in hostile_report
    assert ">Demand</h2>" not in hostile_report


@pytest.mark.browser
def test_the_report_draws_without_a_network(hostile_report, browser, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(hostile_report, encoding="utf-8")
    with browser.new_context(offline=True) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri())
        page.get_by_text("Prices as they are").first.click()
        page.locator("details[open] .js-plotly-plot").wait_for()
        assert page.locator(".js-plotly-plot").count() > 15
        assert page.locator(".ytick", has_text="<b>=SUM(A1)").count()
        assert page.title() == f"Market report: {HOSTILE}"
        assert not errors


def test_the_report_opens_with_five_findings_and_holds_the_chosen_sections():
    view = View.of(planted_listings())
    report = report_html(view)
    summary = re.search('<ol class="headlines">(.*?)</ol>', report, re.S)
    assert re.findall("<strong>(.*?)</strong>", summary[1])[:3] == [
        "Price", "Prices, like for like", "What drives price",
    ]  # fmt: skip
    assert summary[1].count("<li>") == 5
    assert summary.start() < report.index("<section")
    assert "skewness" not in report[: report.index("</main>")]

    chapters = re.findall(r'<h2 id="chapter-\d+">(.*?)</h2>', report_html(view, ["quality"]))
    assert chapters == ["Data quality"]


def test_the_report_has_the_analysts_words_as_text_and_each_caveat_by_its_finding():
    view = View.of(planted_listings())
    report = report_html(view, ["drivers"], Choices(question="Is <b> up?", conclusion=HOSTILE))
    assert "<h1>Is &lt;b&gt; up?</h1>" in report and "<img src=x" not in report
    summary = re.search('<ol class="headlines">(.*?)</ol>', report, re.S)
    assert report.index("&lt;img src=x") < summary.start()
    shipping = shipping_section(view)
    assert f'{escape(shipping.finding)}<p class="note">{escape(shipping.note)}' in summary[1]


def test_the_command_takes_sections_and_a_recorded_comparison(tmp_path, capsys):
    sales, board, out = (str(tmp_path / name) for name in ("s.csv", "b.json", "r.html"))
    planted_listings(120).frame.to_csv(sales, index=False)
    assert main(["compare", sales, "--models", "ridge", "--record", board]) == 0
    assert main(["report", sales, "--out", out, "--sections", "Models", "--comparison", board]) == 0
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert ">Models</h2>" in report and ">Prices</h2>" not in report
    assert "on 24 test rows" in report and "Main findings" in report

    planted_listings(100).frame.to_csv(sales, index=False)
    assert main(["report", sales, "--out", out, "--sections", "Models", "--comparison", board]) == 0
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "from other data" in report and "Main findings" not in report

    for wrong, reason in [("--sections", "some of prices"), ("--comparison", "not written by")]:
        assert main(["report", sales, "--out", out, wrong, sales]) == 2
        assert reason in capsys.readouterr().err


def test_the_command_writes_a_report_and_never_over_its_input(tmp_path, capsys):
    sales, out = tmp_path / "sales.csv", tmp_path / "report.html"
    text = "title,sold price,date\nRed hat,€10,2024-01-15\nBlue hat,€30,2024-02-15\n"
    sales.write_text(text, encoding="utf-8")
    assert main(["report", str(sales), "--out", str(out)]) == 0
    assert "The highest is €30" in out.read_text(encoding="utf-8")

    assert main(["report", str(sales), "--out", str(sales)]) == 2
    assert "also an input" in capsys.readouterr().err
    assert sales.read_text(encoding="utf-8") == text


def test_one_row_leaves_no_file(tmp_path, capsys):
    sales = tmp_path / "sales.csv"
    sales.write_text("title,price\nRed hat,10\n")
    assert main(["report", str(sales), "--out", str(tmp_path / "report.html")]) == 2
    assert "too few listings" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [sales]


def test_the_period_is_that_of_the_filtered_listings():
    view = view_of(date=pd.to_datetime(["2019-02-26", "2020-01-05", "2020-01-28", None]))
    assert scope(view.where(view.rows > 0))["Period"] == "from 2020-01-05 to 2020-01-28"


def test_listings_show_the_price_before_a_title_that_may_fill_the_screen():
    table = listing_table(view_of(price=[5, 6], brand="Acme"), "").table
    assert table.iloc[0].tolist() == [5, "thing", "Acme"]


def test_a_comparison_is_recorded_though_its_output_is_cut_short(tmp_path, monkeypatch):
    def closed(*_, **__):
        raise OSError("The output is closed.")

    planted_listings(120).frame.to_csv(sales := tmp_path / "s.csv", index=False)
    monkeypatch.setattr("mercari_core.cli.compare.print_scores", closed)
    assert main(["compare", str(sales), "--models=mean", f"--record={tmp_path / 'b.json'}"]) == 2
    assert (tmp_path / "b.json").exists()
