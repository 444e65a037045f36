"""Entries of the catalog as models that price, and are saved, like the built-in one."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression

import mercari_core as mc
from mercari_core.cli import main
from mercari_core.errors import InputError
from mercari_core.features.steps.step import Features
from mercari_core.listings import Listings
from mercari_core.markets import over_market, thorough_market
from mercari_core.models import plain_forms
from mercari_core.models.catalog import CATALOG, ENTRIES, build
from mercari_core.models.entry import WHOLE
from mercari_core.pricer.catalog.members import isotonic_decreasing
from mercari_core.stats import metrics
from tests.planted import planted_ads, planted_listings
from tests.shop import shop, shop_frame

STORED = Path(__file__).parent / "stored" / "format-3" / "catalog.zip"
TRAIN, TEST = shop(300), shop(1000, seed=1)
PLANTED = Features(planted_listings(150))


@pytest.fixture(scope="module")
def blend():
    return mc.train(TRAIN, method="ridge, LightGBM")


@pytest.mark.parametrize("name", [e.name for e in ENTRIES if e.plain_form not in (None, WHOLE)])
def test_a_plain_form_answers_as_its_library_does(name):
    if obstacle := CATALOG[name].obstacle():
        pytest.skip(obstacle)
    model, rows = build(name).fit_features(PLANTED), Features(planted_listings(200, seed=1))
    plain = getattr(plain_forms, model.entry.plain_form)(model.learner)
    expected = np.log1p(model.predict_features(rows))
    assert plain.levels(rows, model.steps) == pytest.approx(expected, abs=1e-4)


def test_a_blend_prices_with_a_range_that_holds_also_once_saved(blend, tmp_path):
    mc.save_model(blend, tmp_path / "model")
    again, paid = mc.load_model(tmp_path / "model"), TEST.frame["price"]
    pd.testing.assert_frame_equal(again.predict_range(TEST), blend.predict_range(TEST))
    for rows in (TEST, TEST.without("description", "brand", "category")):
        said = again.predict_range(rows)
        assert metrics.error(paid, said["estimate"]) < 0.26
        assert 0.74 < metrics.coverage(paid, said["low"], said["high"]) < 0.88
    answer = mc.suggest("Aurelia leather boots", again)
    assert answer.list_low < answer.list_at < answer.list_high and len(answer.comparables)
    assert answer.reasons.set_index("label")["effect"]["Aurelia"] > 0


def test_a_worse_condition_never_costs_more_and_none_is_an_average_one(blend):
    rows = TEST.take(range(40))
    said = np.array([blend.predict_range(rows.assign(condition=step)) for step in range(1, 6)])
    assert (np.diff(said, axis=0) <= 1e-9).all()
    unknown = blend.predict(rows.without("condition"))
    assert (said[4, :, 0] < unknown).all() and (unknown < said[0, :, 0]).all()


@given(st.lists(st.tuples(st.floats(-5, 5), st.floats(0.01, 9)), min_size=5, max_size=5))
def test_conditions_are_put_in_order_by_isotonic_regression(points):
    values, weights = np.transpose(points)
    expected = isotonic_regression(values, weights=weights, increasing=False).x
    assert isotonic_decreasing(values[None], weights)[0] == pytest.approx(expected, abs=1e-9)


def test_a_baseline_stays_itself_however_its_labels_are_typed():
    assert np.ptp(mc.train(TRAIN, method="mean").predict(TEST)) == 0
    model = mc.train(TRAIN, method="category-median")
    typed = TEST.assign(category=TEST.frame["category"].str.upper())
    assert model.predict(typed) == pytest.approx(build("category-median").fit(TRAIN).predict(TEST))


def test_a_number_that_is_left_out_counts_as_a_usual_one():
    rows = PLANTED.listings
    model = build("lightgbm").fit_features(PLANTED)
    assert (
        abs(np.log(model.predict(rows.without("weight {kg}")) / model.predict(rows)).mean()) < 0.1
    )


def test_a_probability_is_learnt_too():
    ads = planted_ads(200)
    said = mc.train(ads.take(range(150)), method="ridge").predict_range(ads.take(range(150, 200)))
    actual = ads.frame["deal_probability"][150:]
    assert metrics.error(actual, said["estimate"], ads.target) < 0.5 * actual.std()
    assert said.min().min() >= 0 and said.max().max() <= 1


def test_a_sellers_sales_lie_over_it_or_are_a_member(shop_model, store, monkeypatch, tmp_path):
    for module in (thorough_market, over_market):
        monkeypatch.setattr(module, "market_model", lambda *_: shop_model)
    monkeypatch.setattr(thorough_market, "load_sample", lambda: TRAIN)
    own, later = shop(40, seed=2, scale=3), shop(100, seed=3, scale=3)
    over = mc.train(own, method="ridge", with_market=True)
    assert over.market.method == "Ridge regression"
    for model in (over, mc.train(own, method=["with-market", "mean"])):
        mc.save_model(model, tmp_path / "model")
        said = mc.load_model(tmp_path / "model").predict(later)
        assert metrics.error(later.frame["price"], said) < 0.35


def test_the_commands_and_python_give_one_price(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shop_frame(100).to_csv("sales.csv", index=False)
    shop_frame(30, seed=1).to_csv("new.csv", index=False)
    for line in [
        "train sales.csv --method ridge --out model",
        "predict new.csv --model model --out saved.csv",
        "predict new.csv --method ridge --train sales.csv --out once.csv",
        "evaluate new.csv --model model --json",
    ]:
        assert main(line.split()) == 0
    out, said = capsys.readouterr()
    saved, fitted = pd.read_csv("saved.csv"), mc.PriceRegressor(method="ridge")
    pd.testing.assert_frame_equal(saved, pd.read_csv("once.csv"))
    fitted.fit(shop_frame(100), shop_frame(100)["price"])
    assert fitted.predict(shop_frame(30, seed=1)).tolist() == saved["estimate"].tolist()
    error = metrics.error(saved["price"], saved["estimate"])
    assert json.loads(out)[0]["rmsle"] == pytest.approx(error, abs=1e-4)
    assert "Method: Ridge regression." in said


@pytest.mark.parametrize(
    ("method", "said"),
    [
        ("gru", "gru cannot be saved, as its layers"),
        ("ridge,catboost", "catboost cannot be saved"),
        ("ridge,transformer", "a blend already"),
        ("blend", "at least 10 different"),
        (" ", "Name a model"),
        ({"ridge": {"alpah": 5}}, "ridge cannot take"),
        ("category-median", "needs a category"),
    ],
)
def test_what_cannot_be_used_says_why(method, said):
    with pytest.raises(InputError, match=said):
        mc.train(Listings(TRAIN.frame[["title", "price"]].head(8)), method=method)


def test_a_saved_one_opens_and_prices_without_its_libraries():
    code = (
        "import sys, mercari_core as mc; mc.suggest('boots', mc.load_model(sys.argv[1]));"
        "assert not {'sklearn', 'lightgbm', 'xgboost', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, STORED], check=True)


@pytest.mark.parametrize("method", ["default", "ridge"])
def test_a_bare_title_is_not_priced_like_the_few_oddities_that_lack_an_extra(method):
    frame = shop_frame(200, 1).assign(year=np.arange(200.0) % 20 + 2000)
    spares = [f"spare {number}" for number in range(25)]
    oddities = frame.head(25).assign(title=spares, year=np.nan, price=1)
    model = mc.train(Listings(pd.concat([frame, oddities]), {"year": "number"}), method=method)
    later = shop_frame(100, 2)
    assert np.log(model.predict(later.drop(columns="price")) / later["price"]).mean() > -0.1
