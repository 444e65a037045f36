"""What a comparison advises, where it says that a model errs, and when one has gone stale."""

import json

import numpy as np
import pandas as pd
import pytest

import mercari_core as mc
from mercari_core.charts.leaderboard import ranking
from mercari_core.charts.model_errors import error_by
from mercari_core.charts.model_reasons import dependence
from mercari_core.cli import main
from mercari_core.comparison import run
from mercari_core.comparison.advice import advise
from mercari_core.comparison.comparison_plan import ComparisonPlan, usual_models
from mercari_core.comparison.evaluation import evaluate
from mercari_core.comparison.predictions import Predictions
from mercari_core.comparison.scores import compare
from mercari_core.comparison.staleness import Staleness
from mercari_core.listings import BUNDLE, Listings
from mercari_core.markets import over_market
from tests.shop import shop, shop_frame


def items(rows, **columns):
    logs = np.random.default_rng(0).normal(4, 0.5, rows)
    titles = [f"item {number}" for number in range(rows)]
    return Listings(pd.DataFrame({"title": titles, "price": np.expm1(logs)} | columns))


def missed(sales, misses):
    return np.expm1(sales.learning_target() + misses)


@pytest.mark.parametrize(
    ("rows", "errors", "pick", "said"),
    [
        (300, {"ridge": 0.2, "default": 0.3}, "ridge", "Use “Ridge regression”: its error is 3"),
        (300, {"ridge": 0.2, "default": 0.21}, "default", "Keep “Built-in model”"),
        (300, {"gru": 0.2, "default": 0.3}, "default", "cannot be saved"),
        (300, {"gru": 0.1, "ridge": 0.2, "default": 0.3}, "ridge", "Use “Ridge"),
        (300, {"ridge": 0.2}, "ridge", "compare it with “Built-in model”"),
        (300, {"ridge": 0.49, "default": 0.6}, None, "No model beats one figure"),
        (15, {"ridge": 0.1, "default": 0.3}, None, "too few"),
    ],
)
def test_the_advice_is_to_change_only_for_a_real_gain_that_can_be_had(rows, errors, pick, said):
    sales, random = items(rows), np.random.default_rng(1)
    estimates = {name: missed(sales, random.normal(0, e, rows)) for name, e in errors.items()}
    predictions, constant = Predictions(sales, pd.DataFrame(estimates)), np.full(rows, np.expm1(4))
    advice = advise(predictions, constant, "default", {"ridge", "default"})
    assert advice.pick == pick and said in advice.sentence and ". " not in advice.sentence


def test_a_sellers_comparison_has_their_sales_over_the_market(shop_model, monkeypatch):
    for module in (run, over_market):
        monkeypatch.setattr(module, "market_model", lambda: shop_model)
    own, plan = shop(110, seed=4, scale=2), ComparisonPlan(("mean", "with-market"))
    assert "with-market" in usual_models(own) and compare(own, plan).pick == "with-market"
    assert "learnt from these" in compare(shop(1500).take(range(99)), plan).failures["with-market"]


def test_the_worst_brand_is_found_however_rare_and_luck_is_not_called_a_fault():
    brands = np.repeat([*(f"Brand {n}" for n in range(30)), "Coach", "Tiny"], [40] * 30 + [12, 3])
    sales = items(len(brands), brand=brands)
    noise = pd.DataFrame(np.random.default_rng(1).standard_t(4, (len(brands), 10)) * 0.2)
    columns = noise.apply(lambda misses: missed(sales, misses)).rename(columns=str)
    columns["planted"] = missed(sales, noise[0] + 1.5 * (brands == "Coach"))
    board = evaluate(sales, {}, columns)
    alarms = board.of("slices").query("by == 'brand' and beyond_noise and model != 'planted'")
    assert len(alarms) <= 1
    section = error_by(board, "planted", "brand")
    assert "highest for Coach (1." in section.finding and "That is beyond noise" in section.finding
    bars = section.figure.layout.yaxis.ticktext
    assert (bars[0], bars[-1], len(bars)) == ("Coach", "All others", 13)
    assert len(section.table) == 32 and section.table["Rows"].sum() == len(brands)


def test_no_group_is_called_the_worst_when_the_small_ones_hold_the_misses():
    sales = items(40, brand=["Acme"] * 10 + ["Luxe"] * 10 + [f"Rare {n}" for n in range(20)])
    misses = pd.Series([0.1] * 10 + [0.2] * 10 + [1] * 20)
    board = evaluate(sales, {}, pd.DataFrame({"mine": missed(sales, misses)}))
    assert error_by(board, "mine", "brand").finding.endswith("less error than the 0.716 overall.")


def test_a_models_move_in_price_names_the_values_at_its_ends():
    sales = items(200, condition=[1, 3] * 100, price=[40.0, 20.0] * 100)
    board = compare(sales, ComparisonPlan(("tree",)))
    assert dependence(board, "tree", "condition").finding == "From New to Good: 40 to 20."


def test_a_lone_model_is_no_leader(capsys, tmp_path):
    sales = shop_frame(40).assign(flat=20)
    sales.to_csv(tmp_path / "sales.csv", index=False)
    assert main(["evaluate", str(tmp_path / "sales.csv"), "--column", "flat"]) == 0
    section = ranking(evaluate(mc.read(sales), {}, sales[["flat"]]))
    shown = [capsys.readouterr().out, section.title, section.finding, section.figure.to_json()]
    assert "leader" not in " ".join(shown).lower()


@pytest.mark.parametrize("sales_per_item", [1, 10])
def test_a_fall_is_caught_and_a_small_standing_bias_is_not(sales_per_item):
    random, of_row = np.random.default_rng(0), np.arange(500) // sales_per_item
    sales = items(500, title=[f"item {number}" for number in of_row])

    def alarms(bias):
        draws = (
            random.normal(bias, 0.35, 500)[of_row] + random.normal(0, 0.3, 500) for _ in range(20)
        )
        answers = (pd.DataFrame({"estimate": missed(sales, misses)}) for misses in draws)
        return sum(Staleness.of(sales, each).verdict()["retrain"] for each in answers)

    assert alarms(0.04) <= 2 and alarms(0.28 - 0.04) >= 18


@pytest.mark.parametrize(("bias", "spread", "retrain"), [(0.06, 0.03, False), (0, 0.2, True)])
def test_a_range_that_fails_counts_unless_a_small_bias_is_why(bias, spread, retrain):
    sales, misses = items(300), np.random.default_rng(1).normal(bias, spread, 300)
    reaches = {"estimate": 0, "low": -0.05, "high": 0.05}
    answers = pd.DataFrame({name: missed(sales, misses + by) for name, by in reaches.items()})
    found = Staleness.of(sales, answers)
    assert found.figures()["coverage"] < 0.5 and found.verdict()["retrain"] == retrain


def test_a_fall_in_the_last_month_is_not_lost_among_the_others():
    sales = items(1200, date=pd.date_range("2025-01-01", "2025-12-31", periods=1200))
    misses = np.random.default_rng(1).normal(0.28 * (sales.frame["date"].dt.month == 12), 0.4)
    found = Staleness.of(sales, pd.DataFrame({"estimate": missed(sales, misses)}))
    assert found.verdict()["verdict"].startswith("Retrain: from 2025-12 on, estimates run")


def test_evaluate_ends_in_a_verdict(shop_model, tmp_path, capsys):
    mc.save_model(shop_model, model := tmp_path / "model")
    same = shop_frame(200, seed=5).assign(date=np.repeat(["2025-01-15", "2025-02-15"], 100))
    same.loc[:19, ["title", "brand", "category"]] = "Walnut wardrobe", None, None
    [fresh] = mc.evaluate(same[20:], shop_model).itertuples()
    assert not fresh.retrain and fresh.bias_low < 0 < fresh.bias_high and fresh.coverage > 0.7
    assert mc.evaluate(same, shop_model)["unfamiliar"][0] == pytest.approx(0.1)
    same[20:].assign(price=0.75 * same["price"]).to_csv(file := tmp_path / "new.csv", index=False)
    assert main(["evaluate", str(file), "--model", str(model), "--json"]) == 0
    [row] = json.loads(capsys.readouterr().out)
    assert row["retrain"] is True and row["bias_low"] < 0.27 < row["bias_high"]
    months = [part for part in row["segments"] if part["by"] == "month"]
    assert len(months) == 2 and all(m["bias_low"] > 0.15 and m["coverage"] < 0.6 for m in months)
    assert main(["evaluate", str(file), "--model", str(model)]) == 0
    assert "Retrain: estimates run 3" in capsys.readouterr().out.splitlines()[-1]


def test_bundles_are_no_fall_in_prices_and_do_not_cheapen_a_single_item():
    def with_bundles(seed):
        frame = shop_frame(150, seed).assign(bundle=np.arange(150) % 2)
        frame["price"] *= np.where(frame["bundle"], 0.5, 1)
        return Listings(frame, {BUNDLE: "flag"})

    model, singles = mc.train(with_bundles(1), method="ridge"), shop(150, seed=3)
    assert not mc.evaluate(with_bundles(2), model)["retrain"][0]
    assert abs(np.log(model.predict(singles) / singles.frame["price"]).mean()) < 0.15


def test_things_that_are_bundled_for_being_cheap_keep_their_price():
    frame = shop_frame(150, 1)
    is_cheap = frame["price"] < frame["price"].median()
    model = mc.train(Listings(frame.assign(bundle=is_cheap * 1), {BUNDLE: "flag"}), method="ridge")
    assert np.log(model.predict(frame[is_cheap]) / frame["price"][is_cheap]).mean() < 0.2


def test_errors_are_broken_down_by_any_extra_label():
    sales = items(60).frame.assign(site=["eBay", "Etsy"] * 30)
    sales = sales.assign(mine=np.expm1(np.log1p(sales["price"]) + [0.1, 0.5] * 30))
    found = mc.evaluate(sales, columns="mine", by="site")
    assert dict(zip(found["level"], found["rmsle"].round(2), strict=True)) == {
        "eBay": 0.1,
        "Etsy": 0.5,
    }
