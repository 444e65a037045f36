"""The thorough model as the market: the command, the button, and the way back."""

from dataclasses import replace

import numpy as np
import pytest
from filelock import FileLock
from streamlit.testing.v1 import AppTest

import mercari_core as mc
from mercari_core.cli import main
from mercari_core.data.reader import read_sales
from mercari_core.markets import from_merrec, thorough_market
from mercari_core.markets import in_use as markets
from mercari_core.markets.from_merrec import merrec_dir, tidy_up
from mercari_core.markets.in_use import market_model, markets_dir, thorough_path, uses_thorough
from mercari_core.markets.thorough_market import discard_half_saved
from mercari_core.pricer.thorough import thorough_training
from mercari_core.pricer.thorough.mixing import Mixing
from mercari_core.pricer.thorough.recipe import RECIPES
from mercari_core.runtime import atomic
from mercari_core.runtime.optional import EXTRA_MODULES
from mercari_core.stats.metrics import residuals
from mercari_core.ui import thorough_panel
from mercari_core.ui.thorough_panel import thorough_job
from tests.merrec_shards import events, shard
from tests.shop import shop, shop_frame


@pytest.fixture
def train(tiny_encoder, shop_model, tmp_path, monkeypatch, capsys):
    """Run `mercari train --thorough`, where a small shop is the sample."""
    monkeypatch.setenv("MERCARI_HOME", str(tmp_path))
    monkeypatch.setenv("MERCARI_ENCODER", tiny_encoder)
    monkeypatch.chdir(tmp_path)
    # These tests are about which model answers, and the blend is tested elsewhere.
    unmixed = Mixing(np.zeros(4), np.zeros((2, 2)), 30, 0.5)
    monkeypatch.setattr(thorough_training, "fit_mixing", lambda *_: unmixed)
    monkeypatch.setitem(RECIPES, "cpu", replace(RECIPES["cpu"], most_tokens=50))
    monkeypatch.setattr(thorough_market, "load_sample", lambda: shop(100))
    for module in (markets, from_merrec):
        monkeypatch.setattr(module, "cached_model", lambda *_, **__: shop_model)
    shop_frame(80, seed=2, scale=3).to_csv("sales.csv", index=False)

    def run(*options):
        status = main(["train", "--thorough", *options])
        return status, capsys.readouterr().err.splitlines()[-1]

    return run


def test_it_becomes_the_market_under_a_sellers_sales_until_undone(train, shop_model, monkeypatch):
    status, said = train()
    assert status == 0 and "now come from the thorough model" in said
    market = market_model()
    assert market.encoder and mc.suggest("boots").estimate == mc.suggest("boots", market).estimate
    assert train("sales.csv", "--with-market", "--out", "mine.mercari")[0] == 0
    mine, later = mc.load_model("mine.mercari"), shop(200, seed=3, scale=3)
    assert mine.market.encoder == market.encoder
    assert abs(residuals(later.frame["price"], mine.predict(later)).mean()) < 0.15
    with monkeypatch.context() as base_install:
        base_install.setitem(EXTRA_MODULES, "deep", ("no_such_module",))
        assert market_model() is shop_model
    thorough_path(None).write_bytes(b"cut")
    with pytest.raises(mc.InputError, match="--thorough --undo"):
        market_model()
    assert train("--undo")[0] == 0 and market_model() is shop_model


def test_a_file_changes_the_market_only_if_it_is_fit_to_be_one(train, shop_model, monkeypatch):
    assert train("sales.csv", "--out", "mine.mercari")[0] == 0
    assert mc.load_model("mine.mercari").encoder
    status, said = train("sales.csv", "--currency", "USD")
    assert status == 2 and "Use --out" in said and market_model() is shop_model
    monkeypatch.setattr(thorough_market, "FEWEST_MARKET_ROWS", 80)
    assert train("sales.csv", "--currency", "GBP")[0] == 2
    assert train("sales.csv", "--currency", "USD")[0] == 0 and len(market_model().sales) == 80


def test_a_failed_or_second_run_changes_nothing(train, shop_model, tmp_path):
    status, said = train("--encoder", str(tmp_path))
    assert status == 2 and "safetensors" in said
    with FileLock(markets_dir() / "thorough.lock"):
        assert "already" in train()[1]
    assert market_model() is shop_model
    assert main(["train", "--encoder", "x", "--out", "m"]) == main(["train"]) == 2


def test_merrec_has_its_own_at_the_level_of_purchases(hub, train):
    hub.shards = [shard(200, seed, scale=3) for seed in range(3)]
    assert from_merrec.adopt_merrec(2).wins and train()[0] == 0
    model, later = market_model(), read_sales(events(500, 9, scale=3, bought=1)).listings
    assert model.encoder and model.sales.name == "MerRec" and not thorough_path(None).exists()
    assert abs(residuals(later.frame["price"], model.predict(later)).mean()) < 0.1
    assert from_merrec.adopt_merrec(3).wins and not uses_thorough()


def page():
    from mercari_core.ui.thorough_panel import announce_thorough, show_thorough_panel

    announce_thorough()
    show_thorough_panel()


def test_the_button_trains_in_the_background_and_can_be_cancelled(train, shop_model, monkeypatch):
    thorough_job.clear()
    app = AppTest.from_function(page, default_timeout=60)
    assert not app.run().subheader, "a hosted app offers no training"
    monkeypatch.setenv("MERCARI_LOCAL", "1")
    app.run().button[0].click().run()
    worker = thorough_job().running
    assert "Training the thorough model" in app.run().sidebar.caption[0].value
    assert market_model() is shop_model
    app.button(key="stop_Training").click().run()
    assert worker.finished.is_set() and not app.error and not uses_thorough()

    train()
    assert "come from the thorough model" in app.run().sidebar.caption[0].value
    app.button[0].click().run()
    assert market_model() is shop_model and not app.sidebar.caption
    app.button[0].click().run()
    assert market_model().encoder
    monkeypatch.setattr(thorough_panel, "can_be_thorough", lambda: False)
    assert not app.run().button and "pip install" in app.main.caption[-1].value


@pytest.mark.parametrize("tidy", [discard_half_saved, tidy_up])
def test_what_a_killed_run_was_saving_is_cleared_away(tidy, store, monkeypatch):
    merrec_dir().mkdir(parents=True, exist_ok=True)
    with atomic.atomic_output(thorough_path(None)) as scratch:
        scratch.touch()
        tidy()
        assert scratch.exists()  # Its writer is alive.
    scratch.touch()
    monkeypatch.setattr(atomic.psutil, "pid_exists", lambda pid: False)
    tidy()
    assert not scratch.exists() and thorough_path(None).exists()
