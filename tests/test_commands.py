import json
import subprocess
import sys

import pandas as pd
import pytest

from mercari_core.cli import main
from mercari_core.listings import Listings
from mercari_core.models import methods
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.storage import save_model
from mercari_core.runtime.paths import sample_path
from tests.shop import shop_frame

ANSWERS = ["estimate", "low", "high", "list_at", "evidence"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, shop_model):
    monkeypatch.chdir(tmp_path)
    save_model(shop_model, "model")
    shop_frame(80).to_csv("sales.csv", index=False)
    kaggle = pd.read_parquet(sample_path()).head(40).rename(columns={"train_id": "test_id"})
    kaggle.drop(columns="price").to_csv("test.tsv", sep="\t", index=False)


def test_train_then_predict_keeps_rows_in_order(capsys):
    assert main(["train", "sales.csv", "--out", "own"]) == 0
    assert main(["predict", "test.tsv", "--model", "own", "--out", "out.csv"]) == 0
    given, priced = pd.read_csv("test.tsv", sep="\t"), pd.read_csv("out.csv")
    assert priced["test_id"].equals(given["test_id"]) and priced[ANSWERS[:3]].notna().all().all()
    assert priced["list_at"].isna().equals(priced["evidence"] == "none")
    printed = capsys.readouterr()
    assert printed.out == "" and "Learning prices" in printed.err


@pytest.mark.parametrize(
    "how", [["--model", "model"], ["--method", "ridge", "--train", "sales.csv"]]
)
def test_a_kaggle_submission(how, tmp_path):
    assert main(["predict", "test.tsv", *how, "--kaggle", "--out", "out.csv"]) == 0
    assert (tmp_path / "out.csv").read_text().splitlines()[0] == "test_id,price"
    assert pd.read_csv("out.csv")["price"].gt(0).sum() == 40


def test_a_book_submission_has_only_prices_and_takes_no_dollars():
    books = {"Title": ["A", "B"], "Author": "C", "Edition": "Paperback", "Synopsis": "D"}
    pd.DataFrame(books).to_csv("books.csv", index=False)
    command = ["predict", "books.csv", "--kaggle", "--out", "o.xlsx", "--model"]
    assert main([*command, "model"]) == 2
    assert main(["train", "sales.csv", "--currency", "INR", "--out", "rupees"]) == 0
    assert main([*command, "rupees"]) == 0
    assert pd.read_excel("o.xlsx", engine="calamine").columns.tolist() == ["Price"]


def test_a_cluster_gives_the_same_prices(tmp_path):
    distributed = pytest.importorskip("distributed")
    command = ["predict", "test.tsv", "--model", "model", "--out"]
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert main([*command, "far.csv", "--scheduler", cluster.scheduler_address]) == 0
        assert cluster.scheduler.n_tasks > 0
    assert main([*command, "near.csv"]) == 0
    assert (tmp_path / "far.csv").read_bytes() == (tmp_path / "near.csv").read_bytes()


def test_suggest_prints_json_or_words(capsys):
    command = ["suggest", "--title", "Aurelia boots", "--model", "model", "--condition", "2"]
    assert main([*command, "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert set(ANSWERS) <= set(answer)
    assert main(command) == 0
    assert capsys.readouterr().out.startswith(f"List at ${answer['list_at']:.0f};")
    assert main(["suggest", "--title", "zzxqv", "--model", "model"]) == 0
    assert "$" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.csv --out m", "does not exist"),
        ("train sales.csv --out sales.csv", "also an input"),
        ("train sales.csv --out nowhere/m", "does not exist"),
        ("train test.tsv --out m", "no price"),
        ("predict test.tsv --model sales.csv --out o.csv", "not a model"),
        ("predict sales.csv --model model --out sales.csv", "also an input"),
        ("predict sales.csv --model model --kaggle --out o.csv", "test_id"),
        ("predict test.tsv --method magic --out o.csv", "magic"),
        ("suggest --title hat --condition 7 --model model", "1 to 5"),
        ("suggest", "--title"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_file(arguments, message, capsys, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(arguments.split()) == 2
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("Error: ") and message in last
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_pricing_loads_no_training_or_page_library():
    code = (
        "import sys, mercari_core as m; m.suggest('boots', m.load_model('model'));"
        "print({'numba', 'torch', 'streamlit', 'statsmodels'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("postage", "gap"), [("included", 4.75), ("excluded", 0)])
def test_postage_corrects_what_a_models_prices_hold(postage, gap, capsys):
    options = ["--model", "model", "--postage", postage]
    assert main(["suggest", "--title", "Aurelia boots", "--json", *options]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["estimate"] - answer["list_at"] == pytest.approx(gap, abs=0.5)
    pd.DataFrame({"title": ["Aurelia boots"]}).to_csv("stock.csv", index=False)
    assert main(["predict", "stock.csv", "--out", "o.csv", *options]) == 0
    assert pd.read_csv("o.csv")["list_at"].tolist() == [answer["list_at"]]


def test_a_files_options_are_not_applied_to_the_sample(capsys, monkeypatch):
    fit = methods.fit_method
    monkeypatch.setattr(methods, "fit_method", lambda s, *a, **k: fit(s.take(range(50)), *a, **k))
    pd.DataFrame({"Ding": ["Boots"]}).to_csv("stock.csv", index=False)
    command = "predict stock.csv --method mean --map title=Ding --currency EUR --out o.csv"
    assert main(command.split()) == 0
    assert "the model's prices are in USD" in capsys.readouterr().err


def test_names_of_models_and_marketplaces_take_any_letter_case():
    command = "predict sales.csv --method Default --train sales.csv --currency usd --out"
    assert main([*command.split(), "ebay.csv", "--marketplace", "ebay"]) == 0
    priced = pd.read_csv("ebay.csv")
    assert priced["net"].lt(priced["list_at"] * 0.87).all()


def test_a_model_that_learnt_from_photos_says_when_it_has_none(capsys):
    frame = shop_frame(40).assign(blur=range(40))
    save_model(PriceModel().fit(Listings(frame, extras={"blur": "photo"})), "seeing")
    for model, is_said in (("seeing", True), ("model", False)):
        assert main(["predict", "sales.csv", "--model", model, "--out", "o.csv"]) == 0
        assert ("--photos" in capsys.readouterr().err) == is_said


def test_a_typed_number_is_read_as_in_a_file(capsys):
    frame = shop_frame(40).assign(deal_probability=[0, 0.5] * 20, mileage=range(40))
    frame.to_csv("ads.csv", index=False)
    assert main(["train", "ads.csv", "--currency", "RUB", "--out", "deals"]) == 0

    def suggest(field):
        status = main(["suggest", "--model", "deals", "--title", "Boots", "--field", field])
        return status, *capsys.readouterr()

    assert suggest("price=1500")[0] == 0
    assert suggest("price=1,500") == suggest("price=1 500 руб.") == suggest("price=1500")
    assert suggest("mileage=12,000 km") == suggest("mileage=12000")
    for typed, message in {"1.500": "ambiguous", "$15": "not RUB", "inf": "not a number"}.items():
        assert message in suggest(f"price={typed}")[2]
