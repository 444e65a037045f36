from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mercari_core.data.sample import standard_split
from mercari_core.errors import InputError
from mercari_core.features.tokens import word_tokens
from mercari_core.features.words import WORDS, read_text
from mercari_core.listings import CONDITIONS, Listings, Target
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.past.title_search import TitleIndex
from mercari_core.pricer.quick import net_fitting
from mercari_core.pricer.quick.sparse_net_training import sparse_sums, train_net
from mercari_core.stats import metrics
from tests.shop import shop


def titled(*titles, **columns):
    return Listings(pd.DataFrame({"title": titles, **columns}))


def test_it_meets_its_error_and_coverage_on_the_standard_split(sample):
    train, test = standard_split(sample)
    model, actual = PriceModel().fit(train), test.frame["price"]
    estimate, low, high = model.predict_range(test.without("price")).to_numpy().T
    assert metrics.error(actual, estimate) <= 0.453
    assert 0.78 <= metrics.coverage(actual, low, high) <= 0.82
    assert metrics.interval_score(actual, low, high) <= 1.56
    for groups in (test.category_path(1), pd.qcut(estimate, 5)):
        covered = actual.between(low, high).groupby(groups).agg(["mean", "size"])
        assert covered.query("size >= 500")["mean"].between(0.74, 0.86).all()
    bare = model.predict_range(test.without("description", "brand", "category"))
    assert metrics.error(actual, bare["estimate"]) <= 0.513
    assert 0.76 <= metrics.coverage(actual, bare["low"], bare["high"]) <= 0.84


def test_it_finds_planted_prices(shop_model):
    new = shop(500, seed=1)
    estimate, low, high = shop_model.predict_range(new).to_numpy().T
    assert metrics.error(new.frame["price"], estimate) < 0.2
    assert 0.72 < metrics.coverage(new.frame["price"], low, high) < 0.88


def test_a_bundle_of_cheap_things_does_not_raise_their_price_when_sold_singly():
    random = np.random.default_rng(0)
    is_cheap = random.random(400) < 0.5
    frame = pd.DataFrame(
        {
            "title": [f"{'socks' if cheap else 'coat'} {n}" for n, cheap in enumerate(is_cheap)],
            "price": np.where(is_cheap, 5, 50) * random.lognormal(0, 0.1, 400),
            "bundle": is_cheap & (random.random(400) < 0.6),
        }
    )
    model = PriceModel().fit(Listings(frame, {"bundle": "flag"}))
    assert model.predict(titled("socks", "coat")) == pytest.approx([5, 50], rel=0.2)


def test_training_is_seeded_and_leaves_its_input_alone():
    sales = shop(200)
    before = sales.frame.copy()
    first, again, other = (PriceModel(seed).fit(sales).predict(sales) for seed in (0, 0, 1))
    assert (first == again).all() and (first != other).any()
    pd.testing.assert_frame_equal(sales.frame, before)


def test_an_answer_depends_on_neither_the_price_nor_the_other_rows(shop_model):
    new = shop(60, seed=2)
    together = shop_model.predict(new)
    assert (shop_model.predict(new.assign(price=999.0)) == together).all()
    assert shop_model.predict(new.take(range(59, -1, -1)))[::-1] == pytest.approx(
        together, rel=1e-4
    )
    assert shop_model.predict(new.take([7]))[0] == pytest.approx(together[7], rel=1e-4)


def test_a_worse_condition_never_raises_the_estimate(market, sample):
    rows = sample.take(range(1500))
    ranges = [market.predict_range(rows.assign(condition=step)) for step in CONDITIONS]
    assert (np.diff(ranges, axis=0) <= 0).all()


@given(st.text(max_size=40), st.none() | st.text(max_size=40))
def test_any_text_gets_an_ordered_range(shop_model, title, other):
    listing = titled(title, description=[other], brand=[other], category=[other])
    estimate, low, high = shop_model.predict_range(listing).iloc[0]
    assert 0 <= low <= estimate <= high < 10_000


@pytest.mark.parametrize(
    ("title", "brand"),
    [
        ("nike running shorts", "Nike"),
        ("pink boots size M", None),
        ("MICHAEL KORS bag", "Michael Kors"),
    ],
)
def test_a_brand_is_recovered_only_where_titles_usually_carry_it(market, title, brand):
    recovered = market.identify(titled(title)).brand
    assert recovered == brand


def test_a_category_is_inferred_and_part_of_one_steers_the_guess(shop_model):
    listings = titled("red leather boots", "phone", "phone", category=[None, "Cases", "handsets"])
    leaves = shop_model.appraise(listings).match.listings.frame["category"].str.split("/").str[-1]
    assert leaves.tolist() == ["Boots", "Cases", "Handsets"]


def test_words_are_read_the_same_however_they_are_typed():
    assert read_text(pd.Series(["Levi's 64GB <b>7.5</b>"]), WORDS.expression).to_list() == [
        ["levis", "64", "gb", "7.5"]
    ]
    plain, styled = (word_tokens(pd.Series([text])).keys for text in ("pokemon 2", "ＰＯＫÉMON ２"))
    assert (plain == styled).all()


@pytest.mark.parametrize("rows", [5, 10, 29])
def test_with_few_rows_the_range_stays_wide(rows):
    model = PriceModel().fit(shop(rows).without("description", "brand", "category"))
    ranges = np.log1p(model.predict_range(shop(20, seed=3)))
    assert not model.is_calibrated
    assert ((ranges["high"] - ranges["estimate"]) > 0.9).all()


def test_too_few_rows_or_no_price_is_a_clear_error():
    with pytest.raises(InputError, match="at least 5 different"):
        PriceModel().fit(shop(1).take([0] * 50))
    with pytest.raises(InputError, match="no price"):
        PriceModel().fit(shop(50).without("price"))


def test_equal_prices_are_learnt_as_they_are():
    model = PriceModel().fit(shop(40).assign(price=15.0))
    assert model.predict(shop(5, seed=1)) == pytest.approx(15, abs=0.05)


def test_a_probability_stays_within_0_and_1():
    ads = shop(300)
    ads = replace(ads.assign(deal_probability=(ads.frame["price"] < 15) * 1.0), target=Target.DEAL)
    ranges = PriceModel().fit(ads).predict_range(ads)
    assert ranges.min().min() >= 0 and ranges.max().max() <= 1
    assert ranges["estimate"].corr(ads.frame["deal_probability"]) > 0.8


@pytest.mark.parametrize("limits", [(20_000, 300_000), (50, 300_000), (50, 100)])
def test_every_row_is_fitted_by_some_network_and_measured_by_one_that_was_not(limits, monkeypatch):
    for name, rows in zip(("FEW_ROWS", "MANY_ROWS"), limits, strict=True):
        monkeypatch.setattr(f"mercari_core.pricer.quick.training_rows.{name}", rows)
    fitted, measured = defaultdict(list), []

    def spy_on_training(data, epochs, *rest):
        weights, head = train_net(data, epochs, *rest)
        fitted[data.matrix.shape].append((weights, set(np.concatenate(epochs))))
        return weights, head

    def spy_on_measuring(matrix, rows, weights):
        measured.append((weights, set(rows)))
        return sparse_sums(matrix, rows, weights)

    monkeypatch.setattr(net_fitting, "train_net", spy_on_training)
    monkeypatch.setattr(net_fitting, "sparse_sums", spy_on_measuring)
    PriceModel().fit(shop(150))
    assert len(fitted) == (1 if limits[0] > 150 else 3)
    for nets in fitted.values():
        assert set(range(150)) <= set().union(*(rows for _, rows in nets))
        left_out = [(rows, out) for net, rows in nets for its, out in measured if its is net]
        assert any(out for _, out in left_out) and not any(rows & out for rows, out in left_out)


def test_short_lists_of_titles_do_not_understate_a_likeness(small_sample, monkeypatch):
    monkeypatch.setattr("mercari_core.pricer.past.title_search.TITLES_A_WORD", (5, 5))
    index = TitleIndex.build(small_sample)
    near = index.search(index.read(small_sample))
    is_itself = near.positions == np.arange(len(small_sample))[:, None]
    assert is_itself.any(axis=1).mean() > 0.9
    assert near.likeness[is_itself] == pytest.approx(1, abs=1e-5)
