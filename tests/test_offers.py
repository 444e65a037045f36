"""Floors on every site, and the answer to an offer."""

import json
import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mercari_core import predict
from mercari_core.cli import main
from mercari_core.markets import in_use
from mercari_core.selling.stock.offers import decide
from mercari_core.shop.fees import schedule
from tests.exports import VENDOO, export
from tests.stock_files import BOOTS, ago

SITES = schedule().marketplaces


def listed(title, sku, price, cost, sites="eBay", days=5):
    return f'{title},,{sku},,{price},Active,{ago(days)},,"{sites}",,,{cost},,,1,'


@given(st.integers(0, 900_000), st.sampled_from(list(schedule().fee_groups)))
@example(1202, "ordinary")
def test_no_price_from_the_safe_one_up_loses_money(cents, group):
    sale = 4.75, False, group
    for site in SITES.values():
        safe = site.safe_from(cents / 100, *sale)
        assert (site.net(safe + np.arange(300) / 100, *sale) >= cents / 100).all()
        assert safe == 0 or site.net(round(safe - 0.01, 2), *sale) < cents / 100


def test_a_cross_listed_floor_holds_on_its_dearest_site(store, shop_model):
    rows = [listed(BOOTS, "a", 5, 3, "depop"), listed(BOOTS, "b", 5, 3, "depop, poshmark,grailed")]
    store.add_files([export(VENDOO, *rows)])
    from_file = predict(export(VENDOO, *rows), shop_model)
    from_shop = predict(model=shop_model, shop=True)
    assert from_file["floor"].tolist() == from_shop["floor"].tolist() == [5, 5.95]


@pytest.fixture
def offer(store, shop_model, monkeypatch, capsys):
    monkeypatch.setattr(in_use, "cached_model", lambda *_, **__: shop_model)
    rows = [
        listed("Qwrtzp zzxv", "A-1", 50, 10, "ebay, poshmark"),
        listed("Qwrtzp vvkk", "B-2", 50, 38, "depop"),
        listed("Qwrtzp kkxx", "C-3", 50, "", "mercari"),
    ]
    store.add_files([export(VENDOO, *rows)])

    def ask(*words):
        status, (out, error) = main(["offer", *words, "--json"]), capsys.readouterr()
        return error if status else json.loads(out)

    return ask


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["a-1", "40", "--marketplace", "poshmark"], ("accept", None, 22)),
        (["qwrtzp ZZXV", "$40"], ("accept", None, 23.51)),
        (["zzxv", "35", "--marketplace", "Poshmark"], ("counter", 43, 18)),
        (["A-1", "19", "--marketplace", "Poshmark"], ("decline", None, 5.2)),
        (["B-2", "45"], ("accept", None, 4.91)),
        (["B-2", "45", "--marketplace", "Poshmark"], ("counter", 48, -2)),
        (["C-3", "45"], ("accept", None, None)),
    ],
)
def test_an_offer_is_answered_with_what_it_leaves(offer, words, expected):
    answer = offer(*words)
    assert (answer["answer"], answer["counter"], answer["profit"]) == expected


def test_an_offer_that_cannot_be_answered_says_why(offer, store):
    assert "fits 3 items" in offer("qwrtzp", "20")
    assert "Nothing in the shop's inventory" in offer("teapot", "20")
    assert "EUR" in offer("A-1", "€20")
    assert all("must be a positive amount" in offer("A-1", amount) for amount in ("0", "-3"))
    assert "No fees are known for 'Grailed'" in offer("A-1", "20", "--marketplace", "Grailed")
    store.add_stock([{"title": "Xxkq"}])
    assert "no price, cost or similar sale" in offer("xxkq", "20")


CENTS = st.integers(1, 9000).map(lambda cents: cents / 100)


@given(CENTS, CENTS, CENTS | st.just(math.nan), CENTS | st.just(math.nan), st.booleans())
def test_nothing_under_the_floor_is_taken_or_asked(amount, floor, price, worth, is_recent):
    answer, counter, _ = decide(amount, floor, price, worth, is_recent, "USD")
    assert (answer == "accept") == (amount >= floor)
    assert (answer == "counter") == (counter is not None)
    assert counter is None or (amount < floor <= counter and not counter > price)
