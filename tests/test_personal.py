from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mercari_core import load_model, save_model, suggest
from mercari_core.listings import BUNDLE
from mercari_core.pricer.personal import BOTH, MARKET, OWN, choose, fit_candidate
from mercari_core.selling.sentences import range_caveat
from tests.shop import shop


def history(rows, **facts):
    """A seller who gets twice the market's prices, and a third of that in a bundle."""
    sales = shop(rows, seed=5, scale=2, **facts)
    in_bundle = np.arange(rows) % 2
    frame = sales.frame.assign(
        price=sales.frame["price"] / (1 + 2 * in_bundle),
        date=pd.date_range("2025-01-01", periods=rows),
        **{BUNDLE: in_bundle},
    )
    return replace(sales, frame=frame, extras={BUNDLE: "flag"})


def test_both_beats_the_market_alone_on_the_latest_sales(shop_model):
    choice = choose(history(120), shop_model)
    assert list(choice.errors.index) == [MARKET, OWN, BOTH] and "latest 30" in choice.method
    assert choice.errors.at[BOTH, "rmsle"] < 0.6 * choice.errors.at[MARKET, "rmsle"]
    assert choice.errors["single_rmsle"].notna().all()


def test_a_new_item_is_a_single_sale_and_own_comparables_come_first(shop_model, tmp_path):
    save_model(fit_candidate(BOTH, history(120), shop_model), tmp_path / "model")
    model, title = load_model(tmp_path / "model"), "Brightwood red leather boots"
    answer = suggest(title, model, condition=3, shipping="buyer")
    assert answer.list_at == pytest.approx(2 * 40 * np.exp(-0.3) + 2, rel=0.25)
    assert answer.postage == 0 and answer.conditions["list_at"].is_monotonic_decreasing
    assert suggest(title, model, condition=3, bundle=1).estimate < 0.5 * answer.estimate
    own = answer.comparables["own"]
    assert own.iloc[0] and not own.iloc[-1] and own.is_monotonic_decreasing
    assert answer.comparables["bundle"].any()


def test_ten_sales_give_a_wide_range_and_say_why(shop_model):
    sales = history(10)
    assert choose(sales, shop_model).errors["rmsle"].notna().all()
    model = fit_candidate(BOTH, sales, shop_model)
    answer = suggest("Cobalt board game", model)
    assert answer.high > 2.4 * answer.estimate and "too few" in range_caveat(model)


def test_dollars_never_pass_for_yen(shop_model):
    sales = shop(60, seed=5, scale=150, currency="JPY")
    assert MARKET not in choose(sales, shop_model).errors.index
    answer = suggest("Brightwood red leather boots", fit_candidate(BOTH, sales, shop_model))
    assert answer.currency == "JPY" and 2500 < answer.list_at < 8000
    assert answer.comparables["own"].all()


def test_an_item_that_the_seller_has_sold_keeps_their_category(shop_model):
    sales = history(60)
    sales = sales.assign(category="Mine/" + sales.frame["category"])
    model = fit_candidate(BOTH, sales, shop_model)
    sold = sales.frame.iloc[0]
    assert suggest(sold["title"], model).category == sold["category"]
    assert not suggest("boots zzxv qwrtzp", model).category.startswith("Mine/")
