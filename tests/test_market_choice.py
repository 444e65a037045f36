"""Which market is in use."""

import pytest

import mercari_core
from mercari_core.errors import InputError
from mercari_core.markets import in_use as markets
from mercari_core.markets.in_use import choose_market, market_model, market_path
from mercari_core.pricer.storage import save_model


@pytest.fixture
def kept(tmp_path, monkeypatch, shop_model):
    monkeypatch.setenv("MERCARI_HOME", str(tmp_path))
    monkeypatch.setattr(markets, "cached_model", lambda *_: "the sample's")
    markets.markets_dir().mkdir()
    save_model(shop_model, market_path("shop"))


def test_a_kept_market_prices_only_while_it_is_chosen(kept, shop_model):
    assert market_model() == "the sample's"
    choose_market("shop")
    assert market_model() is market_model()
    title = "Aurelia leather boots"
    assert mercari_core.suggest(title).estimate == mercari_core.suggest(title, shop_model).estimate
    choose_market(None)
    assert market_model() == "the sample's"


def test_a_missing_or_damaged_market_never_turns_into_another(kept):
    with pytest.raises(InputError, match="No market named"):
        choose_market("other")
    choose_market("shop")
    market_path("shop").write_bytes(b"cut")
    with pytest.raises(InputError, match="go back to the sample"):
        market_model()
