import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.anova import anova_lm
from streamlit.testing.v1 import AppTest

from mercari_core.analysis.anova import anova, pairwise, rank_factors
from mercari_core.analysis.joint_model import Slopes, joint_terms
from mercari_core.analysis.view import Filters, View
from mercari_core.charts.drivers import terms_section
from mercari_core.charts.effects import condition_section, shipping_section
from mercari_core.charts.factors import first_factor, groups_section, ranking_section
from mercari_core.charts.intervals import with_interval
from mercari_core.charts.pooling import pooled_section
from mercari_core.cli import main
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.runtime.paths import APP_DIR
from tests.findings import every_section, report_sections, view_of
from tests.planted import planted_listings


def uneven_groups(seed):
    random = np.random.default_rng(seed)
    sizes = [1, 3, *random.integers(5, 30, 4)]
    logs = [random.normal(4 + random.random(), random.uniform(0.1, 0.6), size) for size in sizes]
    brands = np.repeat(["a", "b", "f", "c", "d", "e"], sizes)
    return logs, view_of(brand=brands, price=np.expm1(np.concatenate(logs)))


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_anova_equals_statsmodels_and_scipy(seed):
    logs, view = uneven_groups(seed)
    result = anova(view, "brand")
    rows = pd.DataFrame({"y": view.log_price, "brand": view.column("brand")})
    effect, noise = anova_lm(smf.ols("y ~ C(brand)", rows).fit()).itertuples()
    total = effect.sum_sq + noise.sum_sq
    assert (result.f, result.df_between, result.df_within) == pytest.approx(
        (effect.F, effect.df, noise.df)
    )
    assert result.p == pytest.approx(stats.f_oneway(*logs).pvalue, rel=1e-6, abs=0)
    assert result.eta_squared == pytest.approx(effect.sum_sq / total)
    excess = effect.df * (effect.F - 1)
    assert result.omega_squared == pytest.approx(excess / (excess + len(rows)))
    welch = stats.f_oneway(*logs[2:], equal_var=False)
    assert (result.welch.f, result.welch.p) == pytest.approx(tuple(welch))
    assert result.welch_groups_left_out == 2


def test_pairs_are_welch_tests_with_multiplicity_control():
    logs, view = uneven_groups(1)
    by_label = dict(zip("cde", logs[3:], strict=True))
    pairs = pairwise(view, "brand", ["a", *by_label])
    assert len(pairs) == 3
    for pair in pairs.itertuples():
        test = stats.ttest_ind(by_label[pair.first], by_label[pair.second], equal_var=False)
        assert pair.p == pytest.approx(min(3 * test.pvalue, 1))
        assert (pair.low, pair.high) == pytest.approx(test.confidence_interval(1 - 0.05 / 3))


def test_three_prices_that_agree_by_luck_prove_nothing():
    logs = [*np.random.default_rng(0).normal(4, 1, 100), 4.7, 4.71, 4.72]
    view = view_of(brand=["many"] * 100 + ["few"] * 3, price=np.expm1(logs))
    assert pairwise(view, "brand", ["many", "few"])["p"].item() > 0.05


def test_a_constant_group_is_left_out_of_welchs_test():
    view = view_of(brand=np.repeat(list("abc"), 7), price=[0.1] * 7 + list(range(1, 15)))
    assert anova(view, "brand").welch_groups_left_out == 1


@pytest.mark.parametrize(
    ("brands", "prices", "cause"),
    [("aaa", [1, 2, 3], "one group"), ("abc", [1, 2, 3], "single"), ("aab", [7] * 3, "same price")],
)
def test_groups_that_cannot_be_compared_say_why(brands, prices, cause):
    with pytest.raises(InputError, match=cause):
        anova(view_of(brand=list(brands), price=prices), "brand")


def test_the_ranking_is_not_fooled_by_many_groups():
    random = np.random.default_rng(0)
    shipping = random.integers(2, size=1000)
    price = np.expm1(4 + 0.4 * shipping + random.normal(0, 0.4, 1000))
    ranked = rank_factors(
        view_of(brand=random.integers(400, size=1000), shipping=shipping, price=price)
    )
    assert list(ranked) == ["shipping", "brand"]
    assert ranked["brand"].eta_squared > ranked["shipping"].eta_squared


def test_a_step_of_condition_equals_a_regression_with_dummies(small_sample):
    view = View.of(small_sample, Filters(labels=(("category", ("Electronics",)),)))
    rows = view.listings.frame.iloc[view.rows].fillna({"brand": "none"})
    x = pd.get_dummies(rows[["condition", "shipping", "category", "brand"]], dtype=float)
    found = Slopes.of(view, "condition").like_for_like.iloc[0]
    assert found["slope"] == pytest.approx(np.linalg.lstsq(x, np.log(rows["price"]))[0][0])


def test_a_planted_reversal_is_found_and_explained():
    random = np.random.default_rng(0)
    kind = random.integers(3, size=6000)
    condition = random.integers(1, 4, 6000) + 2 * (kind == 1)
    logs = np.array([2.5, 5, 3])[kind] - 0.1 * condition + random.normal(0, 0.1, 6000)
    category = np.array(["Tech/Cases", "Tech/Phones", "Home/Rugs"])[kind]
    view = view_of(category=category, condition=condition, price=np.exp(logs))
    assert condition_section(view).numbers["Like for like, per step"].startswith("−9.")
    for section in (condition_section(view), pooled_section(view)):
        tech = section.table.set_index("Top category").loc["Tech"]
        assert tech["Like for like, log scale"] == pytest.approx(-0.1, abs=0.01)
        assert tech["Raw, log scale"] > 0.3
        assert "1 of 2" in section.finding
        assert "more worn “Phones”" in section.finding


@pytest.mark.parametrize("list_prices", [False, True])
def test_the_shipping_gap_is_in_the_buyers_total_whatever_the_switch(sample, list_prices):
    table = shipping_section(View.of(sample, Filters(list_prices=list_prices))).table
    assert table["Gap in"].tolist() == ["Price", "List price"]
    gaps = table.loc[0, ["Raw, log scale", "Like for like, log scale"]].tolist()
    assert gaps == pytest.approx([-0.375, -0.261], abs=0.001)


def test_free_shipping_has_one_answer(small_sample):
    view = View.of(small_sample)
    term = joint_terms(view, ("shipping",)).iloc[0]
    assert with_interval(term) in terms_section(view).finding
    assert with_interval(term) in shipping_section(view).finding


ROW = st.fixed_dictionaries(
    {
        "price": st.sampled_from([None, 0, 5, 5, 12, 3000]),
        "category": st.sampled_from([None, "A", "A/x", "B/<b>y"]),
        "brand": st.sampled_from([None, "b"]),
        "condition": st.sampled_from([None, 1, 5]),
        "shipping": st.sampled_from([None, 0, 1]),
    }
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.lists(ROW, min_size=2, max_size=14), st.booleans())
def test_any_few_rows_give_findings_or_reasons(rows, includes_postage):
    listings = Listings(pd.DataFrame(rows).assign(title="t"), includes_postage=includes_postage)
    view = View.of(listings)
    built = report_sections(view, ["drivers", "brands"])
    if factor := first_factor(view):
        built += [ranking_section(view), groups_section(view, factor), pooled_section(view)]
    sections = list(every_section(built))
    assert bool(sections) == listings.has("price")
    for section in sections:
        assert "nan" not in section.finding
        if section.figure is not None:
            assert np.isfinite(section.figure.data[0].x).any()
            assert "<b>" not in str(section.figure.to_dict())


FINDINGS = {
    "Other things equal": "The columns explain",
    "Brands": "by category",
    "Then and now": "Like for like",
    "Groups (ANOVA)": "beyond chance",
    "Free shipping": "With free shipping",
    "Condition": "Each step down",
    "Advanced": "goes with",
}


@pytest.mark.parametrize(
    ("lacking", "tabs"),
    [
        ((), list(FINDINGS)),
        (
            ("shipping", "category", "brand", "date"),
            ["Other things equal", "Groups (ANOVA)", "Condition"],
        ),
        (("price",), []),
    ],
)
def test_the_page_shows_the_tabs_that_the_data_allows(monkeypatch, lacking, tabs):
    listings = planted_listings()
    listings = listings.assign(price=listings.frame.eval("price / condition")).without(*lacking)
    monkeypatch.setattr("mercari_core.ui.state.server_listings", lambda: listings)
    page = AppTest.from_file(APP_DIR / "pages/drivers.py", default_timeout=60).run()
    assert not page.exception
    assert [tab.label for tab in page.tabs] == tabs
    for title in tabs:
        page.session_state[f"tab_drivers_{listings.key}"] = title
        assert not page.run().exception
        assert FINDINGS[title] in " ".join(text.value for text in [*page.markdown, *page.caption])


def test_under_a_brand_filter_the_groups_are_those_of_another_column(small_sample):
    view = View.of(small_sample, Filters(labels=(("brand", ("Nike",)),)))
    assert first_factor(view, "brand") not in ("brand", None)
    assert groups_section(view, first_factor(view)).figure is not None


def test_the_command_on_the_sample(capsys, sample):
    assert main(["anova", "--by", "top-category", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert round(result["f"], 1) == 408.3
    assert {"df_between", "df_within", "p", "eta_squared"} < result.keys()
    assert main(["anova", "--by", "category"]) == 0
    assert f"F({sample.frame['category'].nunique()}, " in capsys.readouterr().out


def test_the_command_on_a_small_file(capsys, tmp_path):
    sales = tmp_path / "sales.csv"
    sales.write_text("title,brand,price\nhat,A,5\ncap,A,5\nbag,B,9\n")
    assert main(["anova", str(sales), "--by", "Brand", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["f"], result["p"], result["eta_squared"]) == (None, 0, 1)
    assert main(["anova", str(sales), "--by", "colour"]) == 2
    assert "choose from brand" in capsys.readouterr().err
