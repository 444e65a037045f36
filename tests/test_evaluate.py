import json

import numpy as np
import pandas as pd
import pytest

import mercari_core as mc
from mercari_core.charts.head_to_head import head_to_head
from mercari_core.cli import main
from mercari_core.comparison.evaluation import evaluate
from mercari_core.comparison.learnt_rows import learnt_rows
from mercari_core.stats.metrics import error
from tests.shop import shop, shop_frame


def guessed(rows=600):
    """`close` beats `rough` but for March, and `twin` is `close` made a little worse."""
    sales, random = shop_frame(rows, seed=5), np.random.default_rng(0)
    sales["date"] = pd.date_range("2025-01-01", "2025-03-31", periods=rows).normalize()
    miss = random.normal(0, 0.1, rows) * np.where(sales["date"].dt.month == 3, 4, 1)
    misses = {"close": miss, "twin": 1.02 * miss, "rough": random.normal(0, 0.3, rows)}
    logs = np.log1p(sales["price"])
    return sales.assign(**{name: np.expm1(logs + m).round(2) for name, m in misses.items()})


SALES = guessed()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, shop_model):
    monkeypatch.chdir(tmp_path)
    SALES.to_csv("sales.csv", index=False)
    mc.save_model(shop_model, "shop.mercari")

    def command(flags):
        return main(["evaluate", *flags.split()]), *capsys.readouterr()

    return command


def test_models_and_columns_are_scored_as_predict_would_have_it(run, shop_model):
    flags = "--model shop.mercari --column close --column Rough --predictions rows.csv --json"
    status, out, said = run(f"sales.csv {flags}")
    rows = {row["model"]: row for row in json.loads(out)}
    estimates = SALES.assign(**{"shop.mercari": mc.predict(SALES, shop_model)["estimate"]})
    assert status == 0 and list(rows) == ["shop.mercari", "close", "rough"]
    saved = pd.read_csv("rows.csv")
    for name, row in rows.items():
        assert row["rmsle"] == pytest.approx(error(SALES["price"], estimates[name]), abs=1e-5)
        assert row["low"] < row["rmsle"] < row["high"]
        assert {pair["versus"] for pair in row["pairs"]} == set(rows) - {name}
        assert saved[name].tolist() == estimates[name].tolist()
    march = SALES[SALES["date"].dt.month == 3]
    [found] = [part for part in rows["close"]["segments"] if part["level"] == "2025-03"]
    assert found["rmsle"] == pytest.approx(error(march["price"], march["close"]), abs=1e-5)
    assert (rows["shop.mercari"]["training_rows"], rows["shop.mercari"]["learnt_rows"]) == (1500, 0)
    assert "held-out error" in said and "Warning" not in said


def test_any_pair_is_judged_on_the_same_resamples_overall_and_by_month(run):
    twin = mc.evaluate(SALES, columns=["close", "twin", "rough"], against="twin").set_index("model")
    assert twin["low"]["twin"] < twin["rmsle"]["close"] < twin["high"]["twin"]
    assert twin["beyond_noise"]["close"] and twin["gap_high"]["close"] < 0
    board = evaluate(mc.read(SALES), {}, SALES[["close", "rough"]])
    finding = head_to_head(board, "close", "rough", "month").finding
    assert finding.startswith("close is better than rough")
    assert finding.endswith("better for 2025-01 and 2025-02, and worse for 2025-03.")
    out = run("sales.csv --column close --column rough")[1]
    assert "Every pair" in out and "RMSLE by category" in out and "2025-03" in out


def test_predictions_stay_with_their_rows_and_are_never_taken_for_the_price():
    typed = pd.DataFrame(
        {
            "Sold price estimate": ["$10", "$1,200.00", "$7", "n/a", "-3", "$45"],
            "Price": ["$10", "$1,200.00", "", "$5", "$9", "$40"],
        }
    )
    for frame in (typed, typed.assign(title=list("abcdef"))):
        rows = mc.evaluate(frame, columns="Sold price estimate", predictions=True)
        scored = rows[["price", "Sold price estimate"]].to_numpy().tolist()
        assert scored == [[10, 10], [1200, 1200], [9, 0], [40, 45]]
        assert "no number in 1 of" in rows.attrs["notes"][0]


def test_predictions_stay_with_their_rows_across_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "sales.xlsx") as book:
        for sheet, prices in {"May": [None, 20, 30], "June": [40, None, 60]}.items():
            rows = pd.DataFrame({"title": ["lamp", "mug", "hat"], "price": prices})
            rows.assign(mine=rows["price"].fillna(0) + 1).to_excel(
                book, sheet_name=sheet, index=False
            )
    rows = mc.evaluate(tmp_path / "sales.xlsx", columns="mine", predictions=True)
    assert (rows["mine"] - rows["price"]).tolist() == [1, 1, 1, 1]


def test_rows_that_a_model_learnt_from_are_found_and_look_alikes_are_not(shop_model):
    mixed = pd.concat([shop_frame(1500).head(30), shop_frame(200, seed=8)])
    with pytest.warns(UserWarning, match="learnt from 30 of these 230 rows.*other 200"):
        mc.evaluate(mixed, shop_model)

    def alike(seed):
        return shop(300, seed).without("condition").assign(price=20.0)

    model = mc.train(alike(1))
    assert alike(2).frame["title"].isin(alike(1).frame["title"]).any()
    assert not learnt_rows(model, alike(2)).any() and learnt_rows(model, alike(1)).all()


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--column nope", "no column 'nope'"),
        ("--column brand", "check 'brand'"),
        ("--column price", "Besides price"),
        ("--column close --map price=close", "cannot be both"),
        ("--column close --against rough", "was not scored"),
        ("--column close --predictions sales.csv", "sales.csv"),
        ("--model sales.csv", "not a model"),
        ("--model shop.mercari --currency EUR", "prices in USD"),
    ],
)
def test_a_mistake_gets_one_line(run, flags, said):
    status, out, errors = run(f"sales.csv {flags}")
    assert status == 2 and not out and said in errors.splitlines()[-1]


def test_a_notebook_gets_frames_from_a_comparison():
    table = mc.compare(SALES, ["mean", "category-median"], against="mean")
    assert table["model"].tolist() == ["category-median", "mean"] and table["gap"][0] < -0.3
    rows = mc.compare(mc.read(SALES), "mean,category-median", predictions=True)
    assert rows["date"].min() > SALES["date"].quantile(0.75)
    assert error(rows["price"], rows["mean"]) == pytest.approx(table["rmsle"][1], abs=1e-3)
