import json
from dataclasses import replace

import numpy as np
import pytest

from mercari_core.charts.leaderboard import ranking
from mercari_core.charts.model_errors import error_by, residuals, ways_to_slice
from mercari_core.charts.phrasing import percent_change
from mercari_core.cli import main
from mercari_core.comparison.comparison_plan import ComparisonPlan, model_names
from mercari_core.comparison.leaderboard import Leaderboard, recorded_leaderboard
from mercari_core.comparison.run import Comparison, Watcher
from mercari_core.comparison.scores import compare
from mercari_core.errors import InputError
from mercari_core.listings import BUNDLE
from mercari_core.models.catalog import CATALOG, build
from mercari_core.runtime.optional import EXTRA_MODULES
from tests.planted import planted_listings

LISTINGS = planted_listings()


def errors(board):
    return board.scores.set_index("model")[board.target.metric]


def with_extra(name, kind, values):
    frame = LISTINGS.frame.assign(**{name: values})
    return replace(LISTINGS, frame=frame, extras={**LISTINGS.extras, name: kind})


@pytest.fixture
def sales_file(tmp_path):
    path = tmp_path / "sales.csv"
    LISTINGS.frame[["title", "brand", "category", "price"]].round(2).to_csv(path, index=False)
    return str(path)


def test_a_comparison_ranks_explains_and_survives_being_saved():
    shares = []
    plan = ComparisonPlan(("mean", "category-median", "ridge", "blend"), learning_curve=True)
    board = compare(LISTINGS, plan, Watcher(lambda share, step: shares.append(share)))
    board = Leaderboard.from_json(board.to_json())
    scores = board.scores.set_index("model")
    assert scores.index[-2:].tolist() == ["category-median", "mean"]
    assert scores["beyond_noise"].tolist()[::3] == [False, True]
    assert ((scores["low"] < scores["rmsle"]) & (scores["rmsle"] < scores["high"])).all()
    weights = board.of("weights").set_index("member")["weight"]
    assert weights.sum() == pytest.approx(1, abs=1e-4) and weights["ridge"] > 0.8
    rises = board.of("importance", "ridge").set_index("field")["rise"]
    assert rises["weight {kg}"] > 0.1 > rises["shipping"]
    moves = board.of("dependence", "ridge").set_index("field")
    slope = np.polyfit(*moves.loc["weight {kg}"].to_numpy().T, 1)[0]
    assert slope == pytest.approx(0.3, abs=0.06) and np.ptp(moves["level"]["shipping"]) < 0.05
    curve = board.of("curve", "ridge")
    assert curve["rows"].tolist() == [40, 80, 160, 320]
    assert curve["error"].iloc[0] > curve["error"].iloc[-1] == scores["rmsle"]["ridge"]
    assert board.of("density", "ridge")["rows"].sum() == board.test_rows == 80
    assert shares == sorted(shares) and shares[-1] > 0.9


def test_test_rows_reach_neither_the_search_nor_the_blend_nor_any_model():
    plan = ComparisonPlan(("ridge", "tree", "blend"), tune=1)
    honest = Comparison(LISTINGS, plan).run().folds[0]
    prices = LISTINGS.frame["price"].copy()
    prices[honest.split.test] = 9999
    spoilt = Comparison(LISTINGS.assign(price=prices), plan).run().folds[0]
    assert len(honest.searched) == 4
    assert (spoilt.searched, spoilt.weights) == (honest.searched, honest.weights)
    for name in plan.models:
        assert spoilt.trials[name].estimates == pytest.approx(honest.trials[name].estimates)


def test_the_blend_of_a_comparison_is_the_catalogs_blend():
    run = Comparison(LISTINGS, ComparisonPlan(("ridge", "tree", "blend"))).run()
    train, test = map(LISTINGS.take, run.splits[0])
    alone = build("blend", members=("ridge", "tree")).fit(train)
    assert run.folds[0].weights == pytest.approx(alone.learner.weights.to_dict())
    assert run.folds[0].trials["blend"].estimates == pytest.approx(alone.predict(test))


def test_a_grid_search_tries_every_setting_and_uses_the_best(monkeypatch):
    stump = replace(CATALOG["tree"], settings={"max_depth": 1}, space={"max_depth": [1, 2, 6]})
    monkeypatch.setitem(CATALOG, "tree", stump)
    board = compare(LISTINGS, ComparisonPlan(("tree",), grid=True))
    trials = board.of("searches", "tree")
    assert trials["settings"].tolist() == ["own settings", "max_depth=2", "max_depth=6"]
    assert trials["chosen"].tolist() == [False, False, True]
    assert board.members_of("tree") == {"tree": {"max_depth": 6}}
    assert (
        errors(board)["tree"] < 0.7 * errors(compare(LISTINGS, ComparisonPlan(("tree",))))["tree"]
    )


def test_one_failure_loses_no_other_result(monkeypatch):
    monkeypatch.setitem(CATALOG, "tree", replace(CATALOG["tree"], settings={"max_depth": -1}))
    monkeypatch.setitem(EXTRA_MODULES, "deep", ("no_such_module",))
    plan = ComparisonPlan(
        ("tree", "gru", "category-median", "mean", "ridge", "blend"), split="k-fold", folds=2
    )
    board = compare(LISTINGS.without("category"), plan)
    assert set(errors(board).index) == {"mean", "ridge", "blend"}
    assert board.test_rows == len(LISTINGS)
    assert "max_depth" in board.failures["tree"]
    assert "pip install" in board.failures["gru"]
    assert board.failures["category-median"] == "needs a category column"
    with pytest.raises(InputError, match="No model gave a result"):
        compare(LISTINGS, ComparisonPlan(("tree",)))


def test_all_models_are_those_that_apply_to_the_data(monkeypatch):
    def left_out(listings):
        return set(CATALOG) - set(model_names("all", listings))

    monkeypatch.setitem(EXTRA_MODULES, "deep", ("no_such_module",))  # It is told how to install.
    assert left_out(replace(LISTINGS, layout="other")) == set()
    assert left_out(replace(LISTINGS, layout="other").without("category")) == {"category-median"}
    assert left_out(replace(LISTINGS, layout="kaggle-mercari")) == {"with-market"}


def test_photos_are_credited_with_what_they_add():
    listings = with_extra("photo_blur", "photo", LISTINGS.frame["weight {kg}"]).without(
        "weight {kg}"
    )
    gains = compare(listings, ComparisonPlan(("mean", "ridge"), photo_gain=True)).of("photos")
    assert gains.set_index("model")["beyond_noise"].to_dict() == {"ridge": True, "mean": False}
    assert gains["with_photos"][0] < 0.7 * gains["text_only"][0]


def test_flags_known_only_after_a_sale_are_withheld_and_that_is_said():
    listings = with_extra(BUNDLE, "flag", LISTINGS.frame["price"] < 20)
    board = compare(listings, ComparisonPlan(("mean",), split="by-date"))
    assert BUNDLE not in set(board.of("importance")["field"])
    assert "not known when listing" in board.notes[0]


@pytest.mark.parametrize(
    ("listings", "split", "test_rows"),
    [
        (LISTINGS, "by-date", 80),
        (LISTINGS.take(range(50)), "by-date", 20),
        (LISTINGS.take(range(10)), "5-fold", 10),
        (LISTINGS.without("date"), "holdout", 80),
        (LISTINGS.assign(date=LISTINGS.frame["date"].head(9)), "holdout", 80),
        (LISTINGS.without("date").take(range(60)), "5-fold", 60),
    ],
)
def test_the_usual_split_is_by_date_and_never_leaves_a_handful_of_rows(listings, split, test_rows):
    board = compare(listings, ComparisonPlan(("mean",)))
    assert (board.split, board.test_rows) == (split, test_rows)
    if split == "by-date":
        latest = listings.frame["date"].tail(test_rows)
        assert board.predictions.row_by_row()["date"].tolist() == latest.tolist()


def test_no_headline_rests_on_a_few_rows():
    two = compare(LISTINGS.take(range(10)), ComparisonPlan(("mean", "ridge"), split="holdout"))
    assert not ranking(two).numbers and ranking(two).finding.startswith("2 test rows cannot")
    # The two latest rows lack a brand, are badly missed, and have a month to themselves.
    rows = LISTINGS.take(range(368))
    is_odd = rows.frame.index >= 366
    odd = rows.assign(
        brand=rows.frame["brand"].mask(is_odd), price=rows.frame["price"] * 99**is_odd
    )
    board = compare(odd, ComparisonPlan(("mean",)))
    assert board.of("slices").nlargest(1, "error")["rows"].item() == 2
    for way in ways_to_slice(board):
        assert "on 2 rows" not in error_by(board, "mean", way).finding


def test_books_get_the_contests_score():
    row = compare(replace(LISTINGS, layout="books"), ComparisonPlan(("mean",))).rows_for_programs()[
        0
    ]
    assert row["contest_score"] == pytest.approx(1 - row["rmsle"] / np.log(10), abs=1e-4)


def test_the_recorded_leaderboard_is_whole_and_holds_no_listing(sample):
    board = recorded_leaderboard(sample)
    found = errors(board)
    assert set(found.index) == set(CATALOG) - {"with-market"} and board.rows == 20_000
    assert not board.failures
    assert (found.drop("mean") < 0.97 * found["mean"]).all()
    assert found.drop(["blend", "transformer"]).idxmin() == "default"
    assert found["transformer"] <= found["default"]
    assert board.command.startswith("mercari compare") and "cores" in board.hardware
    assert list(board.of("misses")) == ["model", "key", "estimate"]
    assert board.of("misses")["key"].isin(sample.frame["id"]).all()
    assert not {"title", "price"} & {name for table in board.tables.values() for name in table}
    assert recorded_leaderboard(LISTINGS) is None


def test_the_average_miss_is_exact_and_a_record_without_it_still_opens():
    board = compare(LISTINGS, ComparisonPlan(("ridge",), split="holdout"))
    run = Comparison(LISTINGS, ComparisonPlan(("ridge",), split="holdout")).run()
    actual = LISTINGS.take(run.splits[0].test).learning_target()
    misses = np.log1p(run.folds[0].trials["ridge"].estimates) - actual
    assert percent_change(misses.mean(), 1) in residuals(board, "ridge").finding
    board.tables["residuals"].pop("sum")
    assert "%" in residuals(board, "ridge").finding


def test_the_command_prints_a_table_or_json(sales_file, capsys):
    assert main(["compare", sales_file, "--models", "Mean, ridge"]) == 0
    out, said = capsys.readouterr()
    table, reasons, advice = out.split("\n\n")
    assert [line.split()[0] for line in table.splitlines()] == ["Model", "ridge", "mean"]
    assert "Shuffling the category hurts most" in reasons
    assert advice.startswith("“Ridge regression” has") and "--method ridge" in said
    assert (
        main(["compare", sales_file, "--models=ridge,mean", "--folds=2", "--tune=1", "--json"]) == 0
    )
    ridge, mean = json.loads(capsys.readouterr().out)
    assert ridge["model"] == "ridge" and ridge["rmsle"] < mean["rmsle"]
    assert len(ridge["searches"]) == 4
    assert max(ridge["importance"], key=lambda row: row["rise"])["field"] == "category"


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--models=nope", "no model called"),
        ("--models=,", "at least one model"),
        ("--rows=3", "at least 10 listings"),
        ("--folds=999", "fewer folds"),
        ("--split=by-date", "dates"),
        ("--split=standard", "Kaggle"),
        ("--split=holdout --folds=3", "does not go with"),
        ("--photo-gain", "no photos"),
    ],
)
def test_a_mistake_gets_one_line(sales_file, capsys, flags, said):
    assert main(["compare", sales_file, *flags.split()]) == 2
    assert said in capsys.readouterr().err.splitlines()[-1]


def test_a_dask_cluster_gives_the_same_results(sales_file, capsys):
    distributed = pytest.importorskip("distributed")
    flags = [
        "compare",
        sales_file,
        "--models=ridge,mean,blend",
        "--split=holdout",
        "--tune=1",
        "--json",
    ]

    def results(*more):
        assert main([*flags, *more]) == 0
        rows = json.loads(capsys.readouterr().out)
        return {row["model"]: (row["rmsle"], row.get("searches")) for row in rows}

    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        assert results("--scheduler", cluster.scheduler_address) == results()
        assert cluster.scheduler.n_tasks >= 16
