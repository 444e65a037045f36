import json
from datetime import date

import numpy as np
import pandas as pd
import pytest

import mercari_core
from mercari_core.analysis.price_index import fit_index
from mercari_core.analysis.trends import suited_period
from mercari_core.analysis.view import Filters, View
from mercari_core.charts.periods import change_section
from mercari_core.charts.price_index import category_section, index_section
from mercari_core.cli import main
from tests.findings import view_of

FALL = 0.8


def drifting_sales(rows=900, seed=1, fall=FALL):
    """Six months in which every price falls, while dear goods, named only in titles, take over."""
    random = np.random.default_rng(seed)
    month = random.integers(0, 6, rows)
    is_dear = random.random(rows) < 0.1 + 0.16 * month
    kind = random.choice(["Phones", "Tablets"], rows)
    logs = 2 + 1.5 * is_dear + 0.4 * (kind == "Tablets") + np.log(fall) * month / 5
    fillers = random.integers(0, 150, rows)
    return pd.DataFrame(
        {
            "title": [f"zed {11 + 2 * d} lot{n}" for d, n in zip(is_dear, fillers, strict=True)],
            "category": kind,
            "price": np.exp(logs + random.normal(0, 0.15, rows)).round(2),
            "date": [pd.Timestamp(2024, 1 + m, random.integers(1, 29)) for m in month],
        }
    )


def test_a_planted_fall_is_found_while_the_mix_drifts_towards_dear_goods():
    table = mercari_core.price_index(drifting_sales())
    assert table["period"].tolist() == [f"2024-0{month}" for month in range(1, 7)]
    assert table.loc[0, ["index", "low", "high"]].tolist() == [100, 100, 100]
    last = table.iloc[-1]
    assert 73 < last["low"] < 100 * FALL < last["high"] < 87
    assert last["median"] > 2.5 * table["median"][0]


def test_intervals_hold_the_truth_about_as_often_as_they_claim():
    changes = [
        fit_index(view_of(**drifting_sales(240, seed, fall=1))).change(1, 4) for seed in range(20)
    ]
    assert sum(change.low < 0 < change.high for change in changes) >= 18
    spread = np.std([change.slope for change in changes])
    assert np.mean([change.high - change.slope for change in changes]) < 4 * spread


def test_periods_with_no_goods_in_common_claim_no_change():
    sales = drifting_sales(fall=1)
    month, is_dear = sales["date"].dt.month, sales["title"].str.contains("zed 13")
    apart = sales[((month == 1) & ~is_dear) | ((month == 6) & is_dear)].reset_index(drop=True)
    change = fit_index(view_of(**apart)).change(0, 1)
    assert change.low < 0 < change.high


def test_columns_that_repeat_the_date_do_not_hide_a_change():
    sales = drifting_sales()
    sales["date"] -= pd.DateOffset(months=3)
    parts = {"year": sales["date"].dt.year, "sale_month": sales["date"].dt.month_name()}
    view = view_of({"year": "number", "sale_month": "category"}, **sales, **parts)
    assert fit_index(view).change(0, 5) == fit_index(view_of(**sales)).change(0, 5)


@pytest.mark.parametrize("kind", ["number", "category"])
def test_the_dates_own_numbers_are_known_under_any_name(kind):
    sales = drifting_sales()
    sales["date"] -= pd.DateOffset(months=3)
    parts = pd.DataFrame({"jahr": sales["date"].dt.year, "monat": sales["date"].dt.month})
    parts = parts.astype(float if kind == "number" else str)
    view = view_of(dict.fromkeys(parts, kind), **sales, **parts)
    assert fit_index(view).change(0, 5) == fit_index(view_of(**sales)).change(0, 5)


def test_the_year_that_goods_were_made_is_held_equal():
    sales = drifting_sales()
    age = np.random.default_rng(0).integers(0, 4, len(sales)) + 6 - sales["date"].dt.month
    sales = sales.assign(year=2020 - age, price=sales["price"] * 0.9**age)
    change = fit_index(view_of({"year": "number"}, **sales)).change(0, 5)
    assert np.exp(change.slope) == pytest.approx(FALL, abs=0.04)


def test_a_price_filter_shrinks_a_change_and_both_findings_warn_of_it():
    whole = view_of(**drifting_sales(fall=0.6))
    narrow = View.of(whole.listings, Filters(ranges=(("price", 6, 8),)))
    assert np.exp(fit_index(narrow).change(0, 2).slope) > 0.9 > 0.6 ** (2 / 5)
    unset = View.of(whole.listings, Filters(ranges=(("price", None, None),)))
    for build in (index_section, change_section):
        assert "price filter" in build(narrow).finding
        assert "price filter" not in build(unset).finding


def test_a_verdict_that_differs_from_the_trends_names_the_trends_months():
    weeks = [(date(2024, 3, first), date(2024, 3, first + 13)) for first in (1, 15)]
    finding = change_section(view_of(**drifting_sales()), *weeks).finding
    assert finding.endswith("verdict differs, as it is from January 2024 to June 2024.")


def test_part_of_a_quarter_is_not_passed_off_as_the_whole():
    sales = drifting_sales()
    assert "part of a" not in index_section(view_of(**sales), "quarter").finding
    to_april = view_of(**sales[sales["date"] < "2024-05-01"].reset_index(drop=True))
    assert "January 2024 to April 2024, so" in index_section(to_april, "quarter").finding
    assert "part of a" not in index_section(to_april, "month").finding


def test_thin_periods_give_their_counts_and_are_hollow_for_each_category():
    sales = drifting_sales(fall=0.3).assign(month=lambda sales: sales["date"].dt.month)
    june = sales[sales["month"] == 6].groupby("category").head(6)
    sales = pd.concat([sales[sales["month"] == 1], june], ignore_index=True).drop(columns="month")
    view = view_of(**sales)
    assert f"That sets 12 listings against {len(sales) - 12}." in index_section(view).finding
    assert list(category_section(view).figure.data[0].marker.symbol) == ["circle", "circle-open"]


def test_two_periods_split_into_price_and_mix(tmp_path, capsys):
    sales = drifting_sales()
    sales.to_csv(file := tmp_path / "sales.csv", index=False)
    assert main(["index", str(file), "--compare", "2024-01", "2024-06", "--json"]) == 0
    split = json.loads(capsys.readouterr().out)
    means = np.log(sales["price"]).groupby(sales["date"].dt.month).mean()
    assert 1 + split["total"] / 100 == pytest.approx(np.exp(means[6] - means[1]))
    assert (100 + split["price"]) * (100 + split["mix"]) == pytest.approx(
        100 * (100 + split["total"])
    )
    assert split["low"] < -20 < split["high"] < 0 < split["mix"]

    assert main(["index", str(file), "--compare", "2024-01", "June"]) == 2
    assert "from 2024-01 to 2024-06" in capsys.readouterr().err
    assert main(["index", str(file), "--by-category", "--json"]) == 0
    rows = pd.DataFrame(json.loads(capsys.readouterr().out))
    ends = rows.groupby("category")["index"].last().to_dict()
    assert ends == pytest.approx({"Phones": 80, "Tablets": 80}, abs=8)


@pytest.mark.parametrize(
    ("days", "rows", "period"),
    [(12, 200, "day"), (45, 200, "week"), (70, 2000, "month"), (900, 60, "quarter")],
)
def test_the_period_suits_the_dates_despite_a_mistyped_year(days, rows, period):
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows) * days // rows, "D")
    assert suited_period(view_of(date=[*dates, pd.Timestamp("2004-01-01")])) == period


def test_stray_sales_are_neither_the_base_nor_the_headline():
    strays = drifting_sales(4).assign(
        date=pd.to_datetime(["2023-12-30", "2023-12-31", "2024-07-01", "2024-07-02"]), price=900
    )
    view = view_of(**pd.concat([drifting_sales(), strays], ignore_index=True))
    section = index_section(view)
    assert "prices fell from January 2024 to June 2024" in section.finding
    assert "leaves out 4 listings" in section.note
    assert "prices fell" in category_section(view).finding


def test_without_dates_or_enough_of_them_the_command_says_so(tmp_path, capsys):
    for sales, reason in [
        (drifting_sales(30).drop(columns="date"), "needs dates"),
        (drifting_sales(8), "needs two months"),
    ]:
        sales.to_csv(file := tmp_path / "sales.csv", index=False)
        assert main(["index", str(file)]) == 2
        assert reason in capsys.readouterr().err


def test_a_date_that_holds_most_of_a_month_is_left_out_and_not_headlined():
    export = drifting_sales(700, seed=2).assign(price=lambda sales: 3 * sales["price"])
    for day, finding in [("2024-06-15", "too doubtful"), ("2024-03-15", "prices fell")]:
        sales = pd.concat([drifting_sales(), export.assign(date=pd.Timestamp(day))])
        view = view_of(**sales.reset_index(drop=True))
        assert finding in index_section(view).finding
        assert "listings all dated 15 " in index_section(view).finding
        assert fit_index(view).table()["index"].max() < 105


def test_a_file_that_gives_only_the_month_has_no_spikes():
    sales = drifting_sales(3000).query("date < '2024-02' and index < 200 or date >= '2024-06'")
    months = sales["date"].dt.to_period("M").dt.start_time
    assert fit_index(view_of(**sales.assign(date=months).reset_index(drop=True))).spikes.empty


def test_a_rise_that_a_few_wild_prices_make_is_not_reported():
    sales = drifting_sales(fall=1).assign(date=drifting_sales(seed=5)["date"])
    sales.loc[sales.index[sales["date"] >= "2024-06"][::7], "price"] *= 30
    assert fit_index(view := view_of(**sales)).change(0, 5).low > 0
    assert "No reliable change" in index_section(view).finding


def test_a_few_sales_are_too_few_to_tell():
    assert "Too few sales" in index_section(view_of(**drifting_sales(60, fall=1))).finding


def test_the_interval_allows_for_quality_that_titles_only_hint_at():
    random = np.random.default_rng(0)
    month = np.repeat(range(4), 300)
    stated, hidden = random.normal(0.25 * month, 0.6, (2, 1200))
    logs = 3 + stated + hidden + random.normal(0, 0.35, 1200)
    titles = [f"grade{round(2 * grade)} lot{n}" for n, grade in enumerate(stated + 5)]
    dates = pd.to_datetime({"year": 2024, "month": month + 1, "day": 1})
    change = fit_index(view_of(title=titles, price=np.exp(logs), date=dates)).change(0, 3)
    assert change.slope > 0.5
    assert change.low < 0


def test_one_dear_month_puts_the_index_on_a_log_scale():
    sales = drifting_sales()
    assert index_section(view_of(**sales)).figure.layout.yaxis.type is None
    sales.loc[sales["date"].dt.month == 3, "price"] *= 40
    axis = index_section(view_of(**sales)).figure.layout.yaxis
    assert axis.type == "log" and axis.range[0] < 2 < np.log10(4000) < axis.range[1]
