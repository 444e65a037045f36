"""The 2023 market in the app, local and hosted."""

import pytest
from streamlit.testing.v1 import AppTest

from mercari_core.markets.in_use import chosen_market, markets_dir
from mercari_core.ui.market_panel import market_job
from tests.merrec_shards import shard


def page():
    from mercari_core.ui.market_panel import announce_market, show_market_panel
    from mercari_core.ui.widgets import stop_on_input_error

    with stop_on_input_error():
        announce_market("other")
        show_market_panel()


@pytest.fixture
def app(hub, monkeypatch):
    hub.shards = [shard(150, seed, scale=4) for seed in range(4)]
    monkeypatch.setenv("MERCARI_LOCAL", "0")
    market_job.clear()
    yield AppTest.from_function(page, default_timeout=60)
    market_job().cancel()
    market_job.clear()


def when_done(app):
    assert market_job().worker.finished.wait(120)
    return app.run()


def test_one_click_there_and_one_back_and_the_hosts_setting(app, market, monkeypatch):
    monkeypatch.setenv("MERCARI_LOCAL", "1")
    assert "CC BY-NC 4.0" in app.run().caption[0].value
    app.button[0].click().run()
    assert len(when_done(app).table[0].value) == 2 and chosen_market() == "merrec"
    assert "non-commercial" in app.sidebar.caption[0].value
    app.button[0].click().run()
    assert chosen_market() is None and not app.sidebar.caption
    assert app.button[0].label == "Price with MerRec"

    market_job.clear()
    monkeypatch.setenv("MERCARI_LOCAL", "0")
    monkeypatch.setenv("MERCARI_MARKET", "merrec")
    monkeypatch.setenv("MERCARI_MERREC_SHARDS", "4")
    assert app.run().sidebar.caption and not app.button and market_job().worker is None
    assert chosen_market() == "merrec"
    monkeypatch.delenv("MERCARI_MARKET")
    assert chosen_market() is None


def test_a_hosted_app_fetches_only_when_its_host_says_so(app, hub, monkeypatch):
    assert not app.run().button and not app.subheader and market_job().worker is None
    monkeypatch.setenv("MERCARI_MARKET", "merrec")
    monkeypatch.setenv("MERCARI_MERREC_SHARDS", "5")
    assert not app.run().button
    assert "could not be made" in when_done(app).error[0].value
    assert "404" in market_job().worker.problem
    assert hub.fetched == [0, 1, 2, 3] and chosen_market() is None


@pytest.mark.parametrize("variable", ["MERCARI_MARKET", "MERCARI_MERREC_SHARDS"])
def test_a_mistyped_setting_is_named(app, monkeypatch, variable):
    monkeypatch.setenv("MERCARI_MARKET", "merrec")
    monkeypatch.setenv(variable, "yes")
    assert variable in app.run().error[0].value.replace("\\", "")


def test_cancelling_leaves_nothing_of_a_shard(app, hub, monkeypatch):
    monkeypatch.setenv("MERCARI_LOCAL", "1")
    hub.may_send.clear()
    app.run().button[0].click().run()
    assert hub.is_asked.wait(60)
    app.button[0].click().run()
    assert not app.error and app.button[0].label.startswith("Get the 2023 market")
    assert {path.name for path in markets_dir().rglob("*")} <= {"merrec", "making.lock"}
