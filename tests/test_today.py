"""List prices speak of today, and are left empty where nothing does."""

import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mercari_core import InputError, predict, suggest
from mercari_core.cli import main
from mercari_core.listings import CONDITIONS
from mercari_core.pricer.model import PriceModel
from mercari_core.selling import sale_ages, sentences
from mercari_core.selling.category_names import short_paths
from mercari_core.selling.looked_up import SoldPrice, prices_of_the_item, read_sold_prices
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


@pytest.mark.parametrize("title", [LEGGINGS, "iPhone 15 Pro", "iPhone 7 32GB unlocked"])
@pytest.mark.parametrize("level", [8, 400])
def test_three_agreeing_prices_lead_and_a_stray_among_them_does_not(market, title, level):
    agreeing = [0.95 * level, level, 1.05 * level]
    answer, with_stray = (suggest(title, market, sold_for=agreeing + x) for x in ([], [12 * level]))
    assert answer.list_at == pytest.approx(level, rel=0.2) and answer.evidence == "strong"
    assert answer.list_low <= level <= answer.list_high and answer.rests_on == "looked-up prices"
    assert with_stray.list_at == pytest.approx(answer.list_at, rel=0.13)
    assert answer.estimate == suggest(title, market).estimate


def test_one_stray_price_does_not_lead_and_scattered_ones_leave_a_wide_range(market):
    before = suggest(LEGGINGS, market)
    stray = suggest(LEGGINGS, market, sold_for=20 * before.list_at)
    assert before.list_at < stray.list_at < 1.8 * before.list_at and stray.evidence == "weak"
    close, scattered = (suggest(LEGGINGS, market, sold_for=p) for p in ("38 40 42", "15 40 95"))
    assert width(close) < width(before) and width(close) < width(scattered)
    assert scattered.evidence != "strong"


def test_a_pasted_line_about_something_else_counts_for_little(market):
    pasted = "Lululemon Wunder Under leggings 6 $40\nPhone charger cable $90"
    titled, bare = (suggest(LEGGINGS, market, sold_for=given) for given in (pasted, [40, 90]))
    assert titled.list_at < 0.92 * bare.list_at
    assert prices_of_the_item(LEGGINGS, read_sold_prices(pasted, "USD")) == [40]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("45, 50 and $48.50", [(45,), (50,), (48.5,)]),
        ("45,50,48\n1,200", [(45,), (50,), (48,), (1200,)]),
        ("Air Max 90 45\nAir Max 95\t52.5", [(45, "Air Max 90"), (52.5, "Air Max 95")]),
        ("iPhone 13, $410\n$395 iPhone 13 mini", [(410, "iPhone 13"), (395, "iPhone 13 mini")]),
        (
            "Sold Dec 3, 2026\nWool pea coat navy size 12\nPre-Owned\nUS $45.00\n+$5.99 shipping",
            [(45, "Wool pea coat navy size 12")],
        ),
        ("Coat MSRP $200 $45", [(45, "Coat")]),
        ("Hoodie size XL $45\nBag LV $400", [(45, "Hoodie size XL"), (400, "Bag LV")]),
        ("Wool coat\n$45\n10/03/2026\n99.5%\n2026-10-04", [(45, "Wool coat")]),
        ("$395 Off-White hoodie\n$20 off", [(395, "Off-White hoodie")]),
        ("20/25/30\n9.25/10", [(20,), (25,), (30,), (9.25,), (10,)]),
        ("95,100,110", [(95,), (100,), (110,)]),
        (" \n", []),
    ],
)
def test_sold_prices_are_read_as_people_paste_them(text, expected):
    assert read_sold_prices(text, "USD") == tuple(SoldPrice(*sold) for sold in expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("lots", "No sold price"),
        ("45,50", "one price or two"),
        ("£45", "not USD"),
        ("-5", "more than 0"),
        ([float("nan")], "more than 0"),
        ([5] * 101, "at most 100"),
    ],
)
def test_sold_prices_that_cannot_be_read_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        read_sold_prices(given, "USD")


def test_the_command_takes_sold_prices_and_gives_the_links(market, capsys):
    command = ["suggest", "--title", "iPhone 15 Pro & box"]
    assert main(command) == 0
    assert "ebay.com/sch/i.html?_nkw=iPhone+15+Pro+%26+box&LH_Sold=1" in capsys.readouterr().out
    assert main([*command, "--json", "--sold-for", "600", "--sold-for", "$620"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert 600 <= answer["list_at"] <= 620 and set(answer["sold_links"]) == {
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
    open_ = suggest(LEGGINGS, market, cost=suggest(LEGGINGS, market).pay_up_to)
    weak = suggest("Vintage carved wooden owl figurine", market, cost=900)
    assert open_.verdict == weak.verdict == "check sold prices first" and weak.evidence == "weak"
    assert "lose" not in sentences.buying_advice(weak) and np.isclose(weak.profit, weak.net - 900)


def test_short_category_names_start_where_they_differ():
    paths = ["Men/Shoes/Boots", "Kids/Boys/Shoes", "Kids/Girls/Shoes", "Other"]
    assert list(short_paths(paths).values()) == [
        *("Boots (Men)", "Shoes (Kids › Boys)", "Shoes (Kids › Girls)", "Other")
    ]
