"""`mercari download merrec`, against a server on loopback."""

import errno
import io
import os
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from huggingface_hub import file_download

import mercari_core
from mercari_core.cli import main
from mercari_core.data import merrec
from mercari_core.data.merrec import Items, fetch_items, read_items
from mercari_core.data.reader import read_sales
from mercari_core.listings import Listings
from mercari_core.markets import from_merrec
from mercari_core.markets.from_merrec import items_path, kept_verdict
from mercari_core.markets.in_use import chosen_market, market_model, market_path, markets_dir
from mercari_core.markets.validation import judge, quoted_prices, split_items
from mercari_core.pricer import storage
from mercari_core.selling.today.pricing import price_listings
from mercari_core.selling.today.terms import Terms
from mercari_core.stats.metrics import coverage, residuals
from tests.merrec_shards import FIRST_USER, events, shard
from tests.shop import shop


@pytest.fixture
def download(hub, shop_model, monkeypatch, capsys):
    """Run the command, where the shop's model is the sample's and prices have since doubled."""
    hub.shards = [shard(400, seed, scale=2) for seed in range(3)]
    monkeypatch.setattr(from_merrec, "cached_model", lambda progress: shop_model)
    no_waiting = SimpleNamespace(**vars(time) | {"sleep": lambda seconds: None})
    monkeypatch.setattr(file_download, "time", no_waiting)

    def run(*options):
        status = main(["download", "merrec", *map(str, options)])
        return status, *capsys.readouterr()

    return run


def kept_files():
    return sorted(path.name for path in markets_dir().rglob("*") if path.is_file())


def assert_refused(outcome, reason, *kept):
    status, out, err = outcome
    assert (status, out) == (2, "") and reason in err.splitlines()[-1]
    assert chosen_market() is None and set(kept_files()) - {"making.lock"} == set(kept)


def test_a_winner_becomes_the_market_at_the_level_of_purchases(download, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "invented")
    status, out, err = download("--shards", 3)
    assert status == 0 and hub.fetched == [0, 1, 2] and not hub.logins
    for shown in ("CC BY-NC 4.0", "Daptardar", "shard 3 of 3: ", "Prices come from MerRec"):
        assert shown in err
    verdict = kept_verdict()
    assert f"{verdict.new.rmsle:.3f}" in err and f"{verdict.sample.rmsle:.3f}" in err
    assert len(mercari_core.read(out.strip())) == 1200

    model = market_model()
    assert (model.sales.name, model.sales.period, model.sales.currency) == ("MerRec", "2023", "USD")
    assert not model.sales.includes_postage and not model.extras
    later = read_sales(events(1000, 9, scale=2, bought=1)).listings
    said, paid = model.predict_range(later), later.frame["price"]
    # What it learnt from asks half as much again.
    assert abs(residuals(paid, said["estimate"]).mean()) < 0.06
    assert 0.72 < coverage(paid, said["low"], said["high"]) < 0.88

    for path in markets_dir().rglob("*.parquet"):
        text = pd.read_parquet(path).to_csv()
        assert str(FIRST_USER)[:6] not in text and "private-session" not in text


def test_going_back_and_forth_needs_no_network_and_no_training(download, hub):
    download("--shards", 2)
    made = market_path("merrec").stat().st_mtime_ns
    hub.stop()
    assert "Prices come from the sample" in download("--undo")[2] and chosen_market() is None
    assert download("--shards", 2)[0] == 0 and chosen_market() == "merrec"
    assert market_path("merrec").stat().st_mtime_ns == made
    market_path("merrec").write_bytes(b"damaged")
    assert download("--shards", 2)[0] == 0 and market_model().sales.name == "MerRec"


def test_a_loser_changes_nothing(download, monkeypatch, shop_model):
    download("--shards", 3)
    winner, verdict = market_model(), kept_verdict()
    monkeypatch.setattr(from_merrec, "cached_model", lambda progress: winner)
    # With a third of the rows, and against a model that was set on some of its test rows.
    assert "came closer than" not in download("--shards", 1)[2]
    assert market_model() is winner and kept_verdict() == verdict

    download("--undo")
    market_path("merrec").unlink()
    assert download("--shards", 1)[0] == 0
    assert chosen_market() is None and not kept_verdict().wins
    assert not market_path("merrec").exists()


def test_a_cut_connection_is_retried_and_finished_shards_are_kept(download, hub):
    hub.cuts = {0: 1, 1: 100}
    first = "20231001-000000000000.parquet"
    assert_refused(download("--shards", 2), "broke off", first)
    hub.cuts, hub.fetched = {}, []
    assert download("--shards", 2)[0] == 0 and hub.fetched == [1]


def test_no_network(download, hub):
    hub.stop()
    assert_refused(download(), "could not be reached")


@pytest.mark.parametrize("status", [401, 404, 503])
def test_a_refusal(download, hub, status):
    hub.status = status
    assert_refused(download(), f"error {status}")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (shard(50)[:-100], "damaged"),
        (events(50).drop(columns="event_id").to_parquet(), "does not have MerRec's columns"),
        (events(50).drop(columns="price").to_parquet(), "does not have MerRec's columns"),
    ],
    ids=["cut", "no events", "no prices"],
)
def test_something_that_is_no_shard(download, hub, content, reason):
    hub.shards = [content]
    assert_refused(download(), reason)


def test_a_full_disk_is_noticed_before_the_download(download, hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    assert_refused(download(), "the disk is full")
    assert not hub.fetched


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_disk_that_fills_during_the_download(download, monkeypatch):
    class Filling(io.FileIO):
        write = no_space

    real = Path.open

    def open_file(path, *arguments, **options):
        is_shard = path.suffix == ".incomplete"
        return Filling(path, "w") if is_shard else real(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_file)
    assert_refused(download(), "No space left")


def test_a_disk_that_fills_as_the_model_is_saved(download, monkeypatch):
    monkeypatch.setattr(storage, "_write", no_space)
    kept = "20231001-000000000000.parquet", "merrec.parquet"
    assert_refused(download("--shards", 1), "No space left", *kept)


def test_too_few_purchases(download, hub):
    hub.shards = [shard(100)]
    assert "fetch more shards" in download("--shards", 1)[2] and chosen_market() is None


@pytest.mark.parametrize(
    "arguments",
    ["merrec --shards 0", "merrec --file test", "merrec --undo --shards 2", "avito --shards 2"],
)
def test_options_that_do_not_fit(hub, arguments, capsys, monkeypatch):
    monkeypatch.setattr("mercari_core.cli.download.download", pytest.fail)
    assert main(["download", *arguments.split()]) == 2
    assert "--shards" in (err := capsys.readouterr().err) or "--undo" in err


def test_shards_share_items_and_only_the_unsold_are_capped(hub, monkeypatch):
    seen, more = events(300, bought=0), events(300, 1, bought=0)
    bought = seen.head(100).assign(event_id="buy_comp", price=7.0)
    hub.shards = [part.to_parquet() for part in (seen, pd.concat([more, bought]), seen)]
    monkeypatch.setattr(merrec, "MAX_UNSOLD_ITEMS", 250)
    fetch_items(3, items_path())
    asking, purchases = read_items(items_path())
    assert purchases.frame["price"].tolist() == [7] * 100 and purchases.sold
    assert len(asking) == 250 == asking.frame["id"].nunique() and not asking.sold
    assert not asking.frame["id"].isin(purchases.frame["id"]).any()
    assert 100 < (asking.frame["id"].astype(int) >= 10**7).sum() < 200


def test_no_purchase_or_relisting_of_one_is_learnt_from():
    purchases = shop(200).assign(title=[f"item {n}" for n in range(200)])
    relisted, product, other = purchases.take([0, 1]), purchases.take([2] * 5), shop(20, seed=1)
    asking = pd.concat([part.frame for part in (relisted, product, other)])
    rows = split_items(Items(Listings(asking), purchases))
    assert rows.asking.frame["title"].tolist() == ["item 2"] * 5 + other.frame["title"].tolist()
    calibration, test = (set(part.frame["title"]) for part in rows[1:])
    assert len(calibration) == len(test) == 100 and not calibration & test


def test_models_are_scored_on_their_list_prices_and_a_tie_is_no_win(shop_model):
    purchases = shop(200, seed=3)
    listed = price_listings(shop_model, purchases.without("price"), Terms()).table["list_at"]
    assert quoted_prices(shop_model, purchases)["estimate"].equals(listed)
    assert not judge(shop_model, shop_model, split_items(Items(shop(20), purchases)), 1).wins
