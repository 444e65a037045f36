"""A seller's own sales, as a layer over the market."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mercari_core import load_model, save_model, suggest
from mercari_core.listings import BUNDLE, CONDITIONS, SITE, Listings
from mercari_core.pricer import cache
from mercari_core.pricer.model import PriceModel
from mercari_core.runtime import paths
from mercari_core.selling.listing.sentences import range_caveat, rests_on
from mercari_core.selling.today.sale_ages import today
from mercari_core.stats import metrics
from tests.shop import shop

JACKET, TUMBLER = "Arc'teryx Beta LT jacket men's medium", "Stanley Quencher tumbler 40 oz"


def days_ago(days):
    return pd.Timestamp(today()) - pd.to_timedelta(days, "D")


def history(rows, **facts):
    """A seller who gets twice the market's prices, and a third of that in a bundle."""
    sales = shop(rows, seed=5, scale=2, **facts)
    in_bundle = np.arange(rows) % 2
    frame = sales.frame.assign(
        price=sales.frame["price"] / (1 + 2 * in_bundle),
        date=days_ago(np.arange(rows)[::-1]),
        **{BUNDLE: in_bundle},
    )
    return replace(sales, frame=frame, extras={BUNDLE: "flag"})


def over(market, sales):
    return PriceModel(market=market).fit(sales)


def sold(title, prices, days):
    return pd.DataFrame({"title": title, "price": prices, "date": days_ago(days)})


@pytest.fixture(scope="module")
def reseller(market, sample):
    """Ordinary sales, three dear jackets last month, and a tumbler that has fallen all year."""
    ordinary = sample.frame.head(300)[["title", "price"]].assign(date=days_ago(np.arange(300)))
    jackets = sold(JACKET, [220, 260, 240], [10, 20, 30])
    tumblers = sold(TUMBLER, np.geomspace(16, 70, 20).round(), np.arange(20) * 18)
    return over(market, Listings(pd.concat([ordinary, jackets, tumblers]), currency="USD"))


def test_close_recent_sales_lead_and_old_ones_fade(reseller):
    jacket, tumbler = (suggest(title, reseller) for title in (JACKET, TUMBLER))
    assert 200 <= jacket.list_at <= 265 and jacket.list_low <= 220 and jacket.list_high >= 260
    assert 14 <= tumbler.list_at <= 22 and tumbler.rests_on == "recent sales"
    assert tumbler.comparables["price"].head(3).tolist() == [16, 17, 19]
    assert "Rests on 3 of your own sales" in rests_on(reseller, jacket)


def test_a_sale_that_shares_only_a_word_neither_leads_nor_is_said_to_set_the_price(market):
    titles = ["Black leggings size small", "Nike black running shorts size large", JACKET]
    model = over(market, Listings(sold(titles, [8.0, 10, 240], [1, 2, 3]), currency="USD"))
    for title in ("Lululemon Wunder Under leggings", "Nike hoodie mens large"):
        answer = suggest(title, model)
        assert not answer.comparables["own"].any()
        assert "rests mainly on the market's sales from 2017" in rests_on(model, answer)


def test_the_range_is_narrow_for_what_i_sell_and_wide_for_a_stranger(reseller):
    known, stranger = (suggest(title, reseller) for title in (TUMBLER, "Yamaha acoustic guitar"))
    assert known.high / known.low < 0.6 * stranger.high / stranger.low


def test_after_one_sale_another_things_range_spans_the_usual_error_of_a_title(market):
    model = over(market, Listings(sold([JACKET], [135.0], [1]), currency="USD"))
    for title in ("Levi's 501 jeans", "Coach leather wallet"):
        answer = suggest(title, model)
        width = np.log1p(answer.list_high) - np.log1p(answer.list_low)
        assert width == pytest.approx(2 * 1.28 * 0.85, rel=0.1)  # 80%, at an RMSLE of 0.85.


def test_it_helps_from_the_first_sale_and_leaves_strangers_to_the_market(market):
    one, three = (
        over(market, Listings(sold(JACKET, [240.0] * count, range(count)), currency="USD"))
        for count in (1, 3)
    )
    estimates = [suggest(JACKET, model).estimate for model in (market, one, three)]
    assert 1.3 * estimates[0] < estimates[1] < estimates[2] <= 245
    mug = "Rae Dunn coffee mug"
    assert suggest(mug, three).estimate == pytest.approx(suggest(mug, market).estimate, rel=0.1)


def test_it_beats_the_market_on_later_sales_and_its_range_holds(shop_model):
    sales = history(600)
    later, actual = sales.take(range(400, 600)), sales.frame["price"][400:]
    estimate, low, high = over(shop_model, sales.take(range(400))).predict_range(later).to_numpy().T
    assert metrics.error(actual, estimate) < 0.5 * metrics.error(actual, shop_model.predict(later))
    assert 0.72 <= metrics.coverage(actual, low, high) <= 0.9


def test_a_new_item_is_a_single_sale_and_own_comparables_come_first(shop_model, tmp_path):
    save_model(over(shop_model, history(120)), tmp_path / "model")
    model, title = load_model(tmp_path / "model"), "Brightwood red leather boots"
    answer = suggest(title, model, condition=3, shipping="buyer")
    assert answer.estimate == pytest.approx(2 * 40 * np.exp(-0.3) + 2, rel=0.25)
    assert answer.conditions["list_at"].is_monotonic_decreasing
    assert suggest(title, model, condition=3, bundle=1).estimate < 0.5 * answer.estimate
    own = answer.comparables["own"]
    assert own.iloc[0] and not own.iloc[-1] and own.is_monotonic_decreasing
    assert answer.comparables["bundle"].any()


def test_each_site_has_its_own_level(shop_model):
    sales = shop(200, seed=5)
    sites = np.where(np.arange(200) % 2, "eBay", "Poshmark")
    frame = sales.frame.assign(price=sales.frame["price"] * np.where(sites == "eBay", 1, 1.5))
    model = over(
        shop_model, replace(sales, frame=frame.assign(site=sites), extras={SITE: "category"})
    )
    on_ebay, on_poshmark = (
        suggest("Aurelia red leather boots", model, marketplace=site)
        for site in ("ebay", "poshmark")
    )
    assert on_poshmark.estimate / on_ebay.estimate == pytest.approx(1.5, rel=0.12)
    assert set(on_ebay.comparables.query("own")["site"]) == {"eBay", "Poshmark"}


def test_what_i_sold_with_free_shipping_is_not_charged_postage_twice(market):
    sales = Listings(sold(TUMBLER, [30.0] * 8, range(8)).assign(shipping=1), currency="USD")
    model = over(market, sales)
    free, unsaid, paid = (suggest(TUMBLER, model, shipping=s) for s in ("seller", None, "buyer"))
    assert free.list_at == unsaid.list_at == pytest.approx(30, abs=1) and unsaid.seller_pays
    assert paid.list_at == pytest.approx(30 - 4.75, abs=1)


def test_a_worse_condition_never_raises_the_estimate(shop_model):
    upside_down = history(80)
    model = over(shop_model, upside_down.assign(price=1000 / upside_down.frame["price"]))
    ranges = [model.predict_range(shop(30).assign(condition=step)) for step in CONDITIONS]
    assert (np.diff(ranges, axis=0) <= 1e-9).all()


def test_the_order_of_the_sales_changes_nothing(shop_model):
    sales = history(90).without("date")
    shuffled = sales.take(np.random.default_rng(0).permutation(90))
    first, second = (over(shop_model, each).predict_range(shop(20)) for each in (sales, shuffled))
    pd.testing.assert_frame_equal(first, second)


def test_ten_sales_say_that_their_range_is_not_measured(shop_model):
    model = over(shop_model, history(10))
    answer = suggest("Cobalt board game", model)
    assert answer.high > 1.4 * answer.estimate and "too few" in range_caveat(model)


def test_dollars_never_pass_for_yen(shop_model):
    model = over(shop_model, shop(60, seed=5, scale=150, currency="JPY"))
    answer = suggest("Brightwood red leather boots", model)
    assert answer.currency == "JPY" and 2500 < answer.list_at < 8000
    assert answer.comparables["own"].all() and suggest("zzxv qwrtzp", model).estimate > 500


def test_an_item_that_the_seller_has_sold_keeps_their_category(shop_model):
    sales = history(60)
    sales = sales.assign(category="Mine/" + sales.frame["category"])
    model, first = over(shop_model, sales), sales.frame.iloc[0]
    assert suggest(first["title"], model).category == first["category"]
    assert not suggest("boots zzxv qwrtzp", model).category.startswith("Mine/")


def test_a_shared_brand_does_not_make_a_dress_a_top(market):
    titles = ["Free People lace top", "Wool socks", "Coffee mug", "Maxi skirt", "Dress shoes"]
    sales = sold(titles, 20.0, range(5)).assign(category=["Women/Tops", *["Other"] * 4])
    model = over(market, Listings(sales, currency="USD"))
    assert "Dresses" in suggest("Free People dress", model).category


@settings(max_examples=6)
@given(price=st.integers(100, 3000), days=st.integers(0, 360), times=st.integers(1, 2))
def test_a_thing_sold_within_the_year_is_priced_near_that_sale(market, sample, price, days, times):
    title = "Bose Wave Music System II midnight blue"
    cheap = sample.frame.head(150)[["title"]].assign(price=9.0, date=days_ago(np.arange(150)))
    parts = sold([f"Bose Wave Music System {part}" for part in ("knob", "grille")], 12.0, [1, 2])
    sales = pd.concat([cheap, parts, sold(title, [float(price)] * times, [days] * times)])
    answer = suggest(title, over(market, Listings(sales, currency="USD")))
    assert answer.list_at == pytest.approx(price, rel=0.25)
    assert answer.list_low <= price <= answer.list_high


def test_a_lid_or_a_lot_is_no_evidence_on_the_bowl_nor_the_bowl_on_them(market):
    bowl = "Pyrex mixing bowl blue"
    others = [f"{bowl} lid only", f"{bowl} lot of 10"]
    of_bowls, of_others = (
        over(market, Listings(sold(titles, prices, range(4)), currency="USD"))
        for titles, prices in [(bowl, [29.0, 30, 31, 30]), (others * 2, [5.0, 280, 6, 290])]
    )
    for title, model in [(bowl, of_others), *((title, of_bowls) for title in others)]:
        answer = suggest(title, model)
        assert not answer.comparables["own"].any() and answer.evidence in ("weak", "none")
    assert suggest(others[0], of_others).list_at < 8 < 200 < suggest(others[1], of_others).list_at


def test_a_dear_sale_is_believed_on_a_site_where_i_sell_cheap_things(market, sample):
    title = "Technics SL-1200 turntable"
    cheap = sample.frame.head(150)[["title"]].assign(price=9.0, date=days_ago(1), site="Depop")
    dear = sold([title, JACKET, "Herman Miller Aeron chair"], [650.0, 240, 500], [30] * 3)
    sales = pd.concat([cheap, dear.assign(site="eBay")])
    model = over(market, Listings(sales, {SITE: "category"}, currency="USD"))
    assert suggest(title, model, marketplace="Depop").list_at == pytest.approx(650, rel=0.15)


def test_a_large_shop_is_fitted_once_until_it_changes_or_is_deleted(
    shop_model, store, tmp_path, monkeypatch
):
    monkeypatch.setattr(paths, "cache_dir", lambda: tmp_path)
    monkeypatch.setattr(cache, "_SALES_WORTH_CACHING", 50)
    sales, new = shop(60, seed=3), shop(10, seed=4)
    first = cache.cached_layer(sales, shop_model).predict(new)
    with monkeypatch.context() as patch:
        patch.delattr(PriceModel, "fit")
        assert cache.cached_layer(sales, shop_model).predict(new).tolist() == first.tolist()
    doubled = cache.cached_layer(sales.assign(price=2 * sales.frame["price"]), shop_model)
    assert (doubled.predict(new) > 1.3 * first).all()
    assert len(list(paths.shop_cache_dir().iterdir())) == 1
    store.delete_everything()
    assert not paths.shop_cache_dir().exists()
