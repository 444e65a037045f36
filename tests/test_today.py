"""List prices speak of today, and are left empty where nothing does."""

import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mercari_core import predict, suggest
from mercari_core.cli import main
from mercari_core.listings import CONDITIONS
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.listing import sentences
from mercari_core.selling.listing.category_names import short_paths
from mercari_core.selling.today import sale_ages
from tests.shop import shop

LEGGINGS, BOOTS = "Lululemon wunder under leggings", "Aurelia red leather boots"


def width(answer):
    return answer.list_high / answer.list_low


def test_old_sales_are_never_strong_and_the_range_widens_with_their_age(monkeypatch):
    now = sale_ages.today()
    model = PriceModel().fit(shop(600).assign(date=pd.Timestamp(now)))
    answers = []
    for years in (0, 3, 9):
        monkeypatch.setattr(sale_ages, "today", lambda y=years: now + timedelta(365 * y))
        answers.append(suggest(BOOTS, model, condition=3, description="From shelf 1"))
    assert [answer.evidence for answer in answers] == ["strong", "some", "some"]
    assert [answer.rests_on for answer in answers] == ["recent sales", "old sales", "old sales"]
    assert width(answers[0]) < width(answers[1]) < width(answers[2])
    assert len({answer.estimate for answer in answers}) == 1


def test_the_sample_says_what_it_rests_on_and_is_less_sure_of_a_strange_item(market):
    usual, strange = (
        suggest(title, market) for title in (LEGGINGS, "Vintage carved wooden owl figurine")
    )
    assert usual.evidence == "some" and "2017" in sentences.rests_on(market, usual)
    assert usual.high / usual.low < width(usual) < width(strange)


@pytest.mark.parametrize(
    ("title", "why"),
    [
        ("iPhone 7 32GB unlocked", "date fast"),
        ("iphone 7", "date fast"),
        ("Xbox Series X", "date fast"),
        ("MacBook Pro 13 laptop", "date fast"),
        ("PlayStation 4 console 500GB", "date fast"),
        ("Canon PowerShot digital camera", "date fast"),
        ("iPhone 15 Pro", "never seen"),
        ("Galaxy S23", "never seen"),
        ("PS5", "never seen"),
        ("???", "does not say what it is"),
    ],
)
def test_where_there_is_no_price_there_is_none_anywhere(market, title, why):
    answer = suggest(title, market, cost=5)
    empty = ["list_at", "list_low", "list_high", "net", "profit"]
    plain = json.loads(json.dumps(answer.to_dict(), allow_nan=False))
    assert [plain[name] for name in (*empty, "pay_up_to")] == [None] * 6
    assert answer.evidence == "none" and answer.estimate > 0 and why in answer.no_price
    assert answer.conditions["list_at"].isna().all() and answer.other_shipping_list_at is None
    row = predict([{"title": title, "cost": 5, "price": 900}], market).iloc[0]
    assert row[[*empty, "flag"]].isna().all() and why in row["problem"]
    assert row["estimate"] == pytest.approx(answer.estimate, abs=0.02)


def test_dated_goods_say_what_they_fetched_and_their_cases_keep_a_price(market):
    said = sentences.no_price(market, suggest("iPhone 7 32GB unlocked", market))
    assert "fetched about $" in said and "in 2017" in said
    assert suggest("iPhone 16 case", market).list_at < 25
    assert suggest("Halo 5 xbox one game", market).list_at < 35
    cases = "Electronics/Cell Phones & Accessories/Cases, Covers & Skins"
    assert suggest("iphone 7", market, category=cases).list_at < 40


def test_flags_need_evidence_about_today(market, shop_model):
    assert predict([{"title": LEGGINGS, "price": 900}], market)["flag"].isna().all()
    assert predict([{"title": BOOTS, "price": 900}], shop_model)["flag"][0] == "over-priced"


def test_the_command_takes_sold_prices_and_gives_the_links(market, capsys):
    command = ["suggest", "--title", "iPhone 15 Pro & box"]
    assert main(command) == 0
    assert "ebay.com/sch/i.html?_nkw=iPhone+15+Pro+%26+box&LH_Sold=1" in capsys.readouterr().out
    assert main([*command, "--json", "--sold-for", "600", "--sold-for", "$620"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert 580 <= answer["list_at"] <= 620 and set(answer["sold_links"]) == {
        "eBay",
        "Poshmark",
        "Mercari",
    }


@settings(max_examples=6)
@given(
    title=st.sampled_from(["Pokemon cards lot", "sticker", BOOTS]),
    shipping=st.sampled_from([None, "buyer", "seller"]),
    condition=st.sampled_from([None, *CONDITIONS]),
    terms=st.fixed_dictionaries(
        {
            "postage": st.sampled_from([0, 4.75, 20]),
            "offer_room": st.sampled_from([0, 0.2]),
            "sold_for": st.sampled_from([None, "9 12"]),
        }
    ),
)
@pytest.mark.parametrize("kind", ["market", "shop_model"])
def test_each_what_if_is_what_the_form_then_shows(request, kind, title, shipping, condition, terms):
    model = request.getfixturevalue(kind)
    fields = {"shipping": shipping, "condition": condition, "title": title + " boots", **terms}
    answer = suggest(model=model, **fields)
    other = suggest(
        model=model, **fields | {"shipping": "buyer" if answer.seller_pays else "seller"}
    )
    assert answer.other_shipping_list_at == other.list_at
    if answer.list_at:
        free, paid = (answer, other) if answer.seller_pays else (other, answer)
        assert free.list_at >= paid.list_at >= 3
        assert (
            answer.conditions["list_at"][3]
            == suggest(model=model, **fields | {"condition": 4}).list_at
        )


def test_what_is_kept_comes_from_the_expected_sale(market):
    plain, roomy = (suggest(LEGGINGS, market, offer_room=room) for room in (0, 0.3))
    assert roomy.list_at > roomy.sells_for == plain.list_at > roomy.net == plain.net
    assert "30% of room for offers" in sentences.price_makeup(roomy)[0]


def test_agreement_is_never_claimed_beside_a_dissent(shop_model):
    answer = suggest(BOOTS, shop_model)
    moved = answer.comparables.assign(price=answer.comparables["price"] * 20)
    assert "agree" in sentences.evidence_note(answer)
    assert "agree" not in sentences.evidence_note(replace(answer, comparables=moved))


def test_the_most_to_pay_leaves_the_wanted_profit_after_fees_and_postage(shop_model):
    answer = suggest(BOOTS, shop_model, shipping="seller", marketplace="poshmark", profit=15)
    assert answer.pay_up_to == pytest.approx(0.8 * answer.list_at - 4.75 - 15)
    assert suggest("Cobalt phone case", shop_model, profit=50).pay_up_to == 0


def test_buy_or_pass(shop_model, market):
    most = suggest(BOOTS, shop_model).pay_up_to
    verdicts = [suggest(BOOTS, shop_model, cost=cost).verdict for cost in (5, most + 3, 3 * most)]
    assert verdicts == ["buy", "close call", "pass"]
    open_ = suggest(LEGGINGS, market, cost=suggest(LEGGINGS, market).list_low)
    weak = suggest("Vintage carved wooden owl figurine", market, cost=900)
    assert open_.verdict == weak.verdict == "check sold prices first" and weak.evidence == "weak"
    assert "lose" not in sentences.buying_advice(weak) and np.isclose(weak.profit, weak.net - 900)


def test_short_category_names_start_where_they_differ():
    paths = ["Men/Shoes/Boots", "Kids/Boys/Shoes", "Kids/Girls/Shoes", "Other"]
    assert list(short_paths(paths).values()) == [
        *("Boots (Men)", "Shoes (Kids › Boys)", "Shoes (Kids › Girls)", "Other")
    ]
