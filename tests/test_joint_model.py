import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import mercari_core
from mercari_core.analysis.joint_model import NAMED_LABELS, fit_joint_model, joint_terms
from mercari_core.charts.drivers import shares_section, terms_section
from mercari_core.cli import main
from mercari_core.errors import InputError
from tests.findings import view_of

EXTRAS = {"year": "number", "mileage": "number"}


def cars(rows=500, seed=0):
    """Twenty brands and fifteen categories that go together, as do year and mileage."""
    random = np.random.default_rng(seed)
    brand = random.integers(0, 20, rows)
    category = np.where(random.random(rows) < 0.5, brand % 15, random.integers(0, 15, rows))
    year = random.integers(2005, 2021, rows)
    mileage = 9000 * (2021 - year) + random.integers(0, 60_000, rows)
    logs = 8 + 0.1 * brand + 0.05 * category + 0.08 * (year - 2010) - 2e-6 * mileage
    return pd.DataFrame(
        {
            "brand": [f"b{code}" for code in brand],
            "category": [f"c{code}" for code in category],
            "year": year,
            "mileage": mileage,
            "price": np.exp(logs + random.normal(0, 0.05 + 0.01 * brand)).round(),
        }
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_terms_and_own_shares_are_those_of_ols_with_every_dummy(seed):
    frame = cars(seed=seed)
    view = view_of(EXTRAS, **frame)
    model, terms = fit_joint_model(view), joint_terms(view)
    against = terms.groupby("factor")["against"].first()
    parts = {name: f"C({name}, Treatment('{against[name]}'))" for name in ("brand", "category")}
    parts |= {name: name for name in EXTRAS}

    def ols(names):
        return smf.ols(f"np.log(price) ~ {' + '.join(map(parts.get, names))}", frame).fit()

    full = ols(parts)
    errors = np.maximum(full.bse, full.HC1_se)
    assert len(terms) == 2 * NAMED_LABELS + 2
    for row in terms.itertuples():
        name = parts[row.factor] + ("" if row.factor in EXTRAS else f"[T.{row.label}]")
        assert row.slope == pytest.approx(full.params[name], rel=1e-5)
        # Bonferroni's z for one of four columns, and for one of its twelve labels.
        z = 2.5 if row.factor in EXTRAS else 3.28
        assert 1 < (row.high - row.slope) / errors[name] / z < 1.2
    for name in parts:
        lesser = ols([other for other in parts if other != name])
        gain = lesser.ssr - full.ssr - (lesser.df_resid - full.df_resid) * full.mse_resid
        own = gain / (full.centered_tss + full.mse_resid)
        assert model.shares["own"][name] == pytest.approx(own, abs=1e-6)
    assert model.shares["own"].sum() < model.explained < model.shares["alone"].sum()


def test_a_make_is_measured_without_the_model_that_implies_it():
    frame = cars()
    code = frame["brand"].str[1:].astype(int)
    frame["make"] = np.where(code < 10, "Cheap", "Dear")
    view = view_of({"make": "category", **EXTRAS}, **frame)
    assert fit_joint_model(view).finer == {"make": ["brand"]}
    premium = joint_terms(view).set_index("factor").loc["make"]
    assert abs(premium["slope"]) == pytest.approx(1, abs=0.1)


def test_own_shares_that_exceed_the_whole_are_explained():
    year, gap = np.random.default_rng(0).normal(0, [[1], [0.3]], (2, 200))
    view = view_of(EXTRAS, year=year, mileage=year + gap, price=np.exp(3 + gap + year / 50))
    assert "mask each other" in shares_section(view).finding


def test_columns_that_repeat_each_other_get_no_made_up_slope():
    frame = cars().assign(age=lambda frame: 2021 - frame["year"])
    terms = joint_terms(view_of({"age": "number", **EXTRAS}, **frame))
    assert set(terms["factor"]) == {"brand", "category", "mileage"}


def test_gaps_and_slips_in_a_number_leave_its_slope_alone():
    frame = cars(2000).astype({"mileage": float})
    frame.loc[:399, "mileage"], frame.loc[400, "mileage"] = np.nan, 99_999_999
    mileage = joint_terms(view_of(EXTRAS, **frame)).set_index("factor").loc["mileage"]
    assert mileage["slope"] == pytest.approx(-2e-6, rel=0.2)
    assert (mileage["listings"], mileage["step"]) == (1599, 10_000)


def test_a_label_for_nearly_every_row_does_not_use_up_the_data():
    frame = cars(120).assign(variant=[f"v{row}" for row in range(120)])
    terms = joint_terms(view_of({"variant": "category", **EXTRAS}, **frame))
    assert terms.set_index("factor")["slope"]["year"] == pytest.approx(0.08, abs=0.03)


def test_the_findings_give_numbers_in_round_steps():
    view = view_of(EXTRAS, **cars())
    assert "no other column accounts for: brand" in shares_section(view).finding
    table = terms_section(view).table.set_index("Term")["Change (%)"]
    assert table["Mileage: 10,000 more"] == pytest.approx(-2, abs=0.6)
    assert "for year (1 more)" in terms_section(view, "year").finding


def test_the_command_and_the_function_agree(tmp_path, capsys):
    frame = cars().assign(title="car")
    frame.to_csv(file := tmp_path / "cars.csv", index=False)
    assert main(["drivers", str(file), "--json"]) == 0
    printed = pd.DataFrame(json.loads(capsys.readouterr().out)).set_index("term")
    assert printed["low"]["year"] < 100 * np.expm1(0.08) < printed["high"]["year"]
    for data in (file, frame, mercari_core.read(file)):
        returned = mercari_core.drivers(data).set_index("term")
        pd.testing.assert_series_equal(returned["percent"], printed["percent"])
    assert main(["drivers", str(file)]) == 0
    assert "10,000 more" in capsys.readouterr().out


def test_anova_returns_a_row_a_column():
    frame = cars().assign(title="car")
    every = mercari_core.anova(frame)
    assert every["by"].tolist() == ["brand", "category"]
    assert mercari_core.anova(frame, by="Brand")["welch_f"][0] == every["welch_f"][0]


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"price": [5, 5, 5], "brand": list("aab")}, "same price"),
        ({"price": [4, 5, 6]}, "Nothing but the text"),
        ({"price": [4, 5, 6], "brand": list("abc")}, "too few"),
        ({"brand": list("abc")}, "No listing has a price"),
    ],
)
def test_rows_that_tell_nothing_say_why(columns, reason):
    with pytest.raises(InputError, match=reason):
        fit_joint_model(view_of(**columns))


def test_a_share_says_when_the_date_was_held_equal():
    sales = cars()[["brand", "price"]]
    dated = sales.assign(date=pd.date_range("2024-01-01", periods=len(sales)))
    assert "price with the date held equal." in shares_section(view_of(**dated)).finding
    assert "date" not in shares_section(view_of(**sales)).finding
