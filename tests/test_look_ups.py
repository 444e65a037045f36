"""Looked-up sales price the item, are believed, and are kept."""

import io
import json
from datetime import timedelta

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from mercari_core import InputError, predict, suggest
from mercari_core.cli import main
from mercari_core.features.forms import FORMS, forms_and_counts
from mercari_core.pasted.listing import BEST_OFFER, UNSOLD
from mercari_core.selling.listing import look_up_sentences, sentences
from mercari_core.selling.today.looked_up import read_look_up
from mercari_core.selling.today.sale_ages import today
from tests.pasted_pages import ebay_page

LEGGINGS, PHONE = "Lululemon wunder under leggings", "iPhone 15 Pro 256GB"
OLD_OR_UNKNOWN = [LEGGINGS, PHONE, "lego 75192", "pokemon emerald gba", "Wool pea coat", "mug"]
few = settings(max_examples=8, phases=[Phase.generate])


def width(answer):
    return answer.list_high / answer.list_low


def sale(title, price, days=3, condition="Pre-Owned", *state):
    return (title, price, today() - timedelta(days), condition, *state)


def phones(*prices):
    colours = ["Blue", "Black", "White", "Natural"]
    return [
        (f"Apple {PHONE} {c} Unlocked", price) for c, price in zip(colours, prices, strict=False)
    ]


def keep(store, title, given):
    store.keep_looked_up(read_look_up(title, given, "USD").rows)


@few
@given(title=st.sampled_from(OLD_OR_UNKNOWN), price=st.integers(60, 3000), count=st.integers(1, 3))
def test_a_price_given_for_the_very_item_leads_old_or_weak_evidence(market, title, price, count):
    answer = suggest(title, market, sold_for=[price, 1.05 * price, 0.95 * price][:count])
    assert answer.list_at == pytest.approx(price, rel=[0.27, 0.12, 0.07][count - 1])
    assert answer.list_low <= price <= answer.list_high and answer.rests_on == "looked-up prices"
    assert answer.estimate == suggest(title, market).estimate


@few
@given(title=st.sampled_from(OLD_OR_UNKNOWN), level=st.integers(40, 900))
def test_agreeing_prices_give_a_narrow_range_that_a_stray_hardly_moves(market, title, level):
    agreeing = [0.945 * level, level, 1.055 * level]
    answer = suggest(title, market, sold_for=agreeing, cost=1.25 * level)
    assert width(answer) < 1.75 and (answer.evidence, answer.verdict) == ("strong", "pass")
    with_stray = suggest(title, market, sold_for=[*agreeing, 12 * level])
    assert with_stray.list_at == pytest.approx(answer.list_at, rel=0.1)
    assert with_stray.looked_up["bears"].sum() == 3
    scattered = suggest(title, market, sold_for=[0.4 * level, level, 2.4 * level])
    assert width(scattered) > 4 and scattered.evidence != "strong"


OTHER_FORMS = {
    "Silicone case for {}": "a case",
    "{} Case MagSafe clear": "a case",
    "{} lid": "a lid",
    "{} owner's manual": "a manual",
    "{} EMPTY BOX no phone": "an empty box",
    "{} (box only)": "an empty box",
    "Lot of 5 {}": "a lot",
    "{} cracked screen, for parts": "for parts",
    "{} screen protector 3 pack": "an accessory",
    "Charger for {}": "an accessory",
}


def test_a_title_says_whether_it_is_the_item():
    items = ["{} with case and charger", "{} + manual", "{} no box", "{} 44mm Aluminum Case"]
    items += ["{} cable knit", "{} long sleeve", "{} complete in box, manual", "{} manual focus"]
    titles = pd.Series([form.format(PHONE) for form in [*OTHER_FORMS, *items]])
    named = [FORMS[form] for form in forms_and_counts(titles)[0]]
    assert named == [*OTHER_FORMS.values(), *["the item"] * len(items)]
    packs = pd.Series(["Bars 12 ct", "Set of 4 mugs", "Socks 3-pack", "Air Max 90"])
    assert forms_and_counts(packs)[1].tolist() == [12, 4, 3, 1]


@few
@given(
    forms=st.lists(st.sampled_from(list(OTHER_FORMS)), min_size=1, max_size=6),
    price=st.sampled_from([6, 25, 2400]),
)
def test_a_case_a_lot_or_a_broken_one_is_not_the_item(market, forms, price):
    others = [(form.format(PHONE), price) for form in forms]
    alone, mixed = (
        suggest(PHONE, market, sold_for=phones(540, 560, 585) + x) for x in ([], others)
    )
    assert mixed.list_at == alone.list_at == pytest.approx(560, rel=0.05)
    assert mixed.looked_up["note"][3:].str.startswith("Set aside").all()
    assert suggest(PHONE, market, sold_for=others).list_at is None


def test_a_case_is_priced_from_the_cases(market):
    cases = [(f"{maker} case for {PHONE}", 12) for maker in ("Spigen", "Speck", "OtterBox")]
    answer = suggest(f"Case for {PHONE}", market, sold_for=phones(540, 560) + cases)
    assert answer.list_at == pytest.approx(12, abs=2)


@few
@given(prices=st.lists(st.integers(30, 300), min_size=1, max_size=8), is_page=st.booleans())
def test_condition_keeps_its_effect(market, prices, is_page):
    conditions = ["Brand New", "Pre-Owned"] * 4
    rows = [sale(LEGGINGS, price, 2, c) for price, c in zip(prices, conditions, strict=False)]
    answer = suggest(LEGGINGS, market, sold_for=ebay_page(rows) if is_page else prices)
    by_condition = answer.conditions["list_at"]
    assert by_condition.is_monotonic_decreasing and by_condition[0] > 1.1 * by_condition[4]


def test_a_page_prices_this_item_and_not_its_average(market):
    kinds = {"Lite": 110, "OLED": 240, "V2": 180}
    rows = [
        sale(f"Nintendo Switch {kind} console {colour}", price + 3 * at, at)
        for at, colour in enumerate(["grey", "blue", "red", "white", "tested", "boxed"])
        for kind, price in kinds.items()
    ]
    for kind, price in kinds.items():
        answer = suggest(f"Nintendo Switch {kind}", market, sold_for=ebay_page(rows))
        assert answer.list_at == pytest.approx(price + 8, rel=0.1)
        assert kind in answer.looked_up["title"].iloc[0]


def test_the_wrong_page_moves_nothing_and_says_so(market):
    answer = suggest(LEGGINGS, market, sold_for=phones(540, 560))
    assert answer.list_at == suggest(LEGGINGS, market).list_at and answer.rests_on == "old sales"
    assert "None is of this item" in look_up_sentences.findings(answer)[0]


def test_a_barcode_takes_whatever_page_it_found(market):
    rows = [sale("Dune by Frank Herbert hardcover", price) for price in (38, 40, 43)]
    answer = suggest("9780441013593", market, sold_for=ebay_page(rows))
    assert answer.list_at == pytest.approx(40, abs=3)


def test_what_was_read_is_shown_and_only_sales_count(market):
    rows = [sale(f"{LEGGINGS} size {n}", 30 + n, n) for n in (2, 4, 6, 13)]
    rows += [sale(LEGGINGS, 90, 5, "Pre-Owned", state) for state in (BEST_OFFER, UNSOLD)]
    active = ebay_page([sale(LEGGINGS, price) for price in (20, 50, 60)], sold=False, results=45)
    answer = suggest(LEGGINGS, market, sold_for=[ebay_page(rows, results=6), active, "£70", "lots"])
    plain = json.loads(json.dumps(answer.to_dict(), allow_nan=False))
    assert plain["sold_for"] == [32, 34, 36, 43] and 32 <= plain["list_at"] <= 43
    assert [row["note"] for row in plain["looked_up"] if not row["counted"]] == [
        *("Best offer, price hidden", "Ended unsold", "Priced in GBP", *["Still on sale"] * 3)
    ]
    [dated] = [row for row in plain["looked_up"] if row["price"] == 43]
    assert (dated["date"], dated["condition"]) == (str(today() - timedelta(13)), "Pre-Owned")
    assert plain["demand"] == {
        **{"sold": 5, "days": 14, "per_week": 2.5, "on_sale": 45, "usual_asking_price": 50},
        **{"asking_less": 0.33, "sell_through": 0.1},
    }
    assert len(plain["unread"]) == 1 and "seller_" not in json.dumps(plain).replace(
        "seller_pays", ""
    )
    alone = suggest(LEGGINGS, market, sold_for=active)
    assert alone.sold_for == [] and alone.list_at == suggest(LEGGINGS, market).list_at


def test_a_page_in_euros_gives_a_price_in_euros_and_no_dollar_fees(market):
    page = ebay_page([sale(LEGGINGS, price) for price in (30.9, 32.9, 34.9)], site="de")
    answer = suggest(LEGGINGS, market, sold_for=page)
    assert (answer.currency, answer.estimate_currency, answer.net) == ("EUR", "USD", None)
    assert answer.list_at == pytest.approx(33, abs=1) and answer.comparables.empty


def test_sales_that_shipped_free_are_not_charged_postage_twice(market):
    page = "".join(f"Sold Dec 3, 2026\n{LEGGINGS} {n}\n$40.00\nFree delivery\n" for n in "SML")
    unsaid, free, paid = (
        suggest(LEGGINGS, market, sold_for=page, shipping=side)
        for side in (None, "seller", "buyer")
    )
    assert unsaid.seller_pays and unsaid.list_at == free.list_at == pytest.approx(40, abs=1)
    assert paid.list_at == pytest.approx(40 - 4.75, abs=1.5)


@pytest.mark.parametrize(
    ("given", "message"),
    [("lots", "No sold price"), ([float("nan")], "more than 0"), ([5] * 2001, "2,000")],
)
def test_what_holds_no_price_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        read_look_up(LEGGINGS, given, "USD")


def test_the_command_keeps_a_page_for_like_things_and_for_stock(market, store, capsys, monkeypatch):
    page = ebay_page([sale(title, price) for title, price in phones(540, 560, 585)])
    command = ["suggest", "--title", PHONE, "--shop", "--json"]
    for encoding, said in {"utf-8": "Kept 3 looked-up", "utf-16": "listings already"}.items():
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(page.encode(encoding))))
        assert main([*command, "--sold-page", "-", "--keep"]) == 0
        out, err = capsys.readouterr()
        assert said in err
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out) == json.loads(out)
    assert store.shop.sales.empty and "seller_" not in store.shop.looked_up.write_json()

    titles = [PHONE, f"Apple {PHONE} blue", "iPhone 14 Pro 256GB", f"{PHONE} case", LEGGINGS]
    store.add_stock([{"title": title} for title in titles])
    stock = predict(None, market, shop=True)
    assert stock["list_at"][0] == json.loads(out)["list_at"]
    assert stock["list_at"][:2].tolist() == pytest.approx([550, 550], rel=0.05)
    assert (stock["rests_on"] == "looked-up prices").tolist() == [True, True, False, False, False]


def test_another_model_does_not_inherit_a_look_up(market, store):
    keep(store, "Xbox Series X", [380, 400, 410])
    assert suggest("xbox series x!", market, shop=True).list_at == pytest.approx(397, rel=0.05)
    assert suggest("Xbox Series S", market, shop=True).list_at is None
    keep(store, "Canon EOS R6", [1200, 1250, 1300])
    assert suggest("Canon EOS R6 body", market, shop=True).list_at > 1000
    assert suggest("Canon EOS R5", market, shop=True).list_at is None
    game = "Halo Infinite Xbox Series X game"
    assert suggest(game, market, shop=True).list_at == suggest(game, market).list_at


def test_kept_sales_fade_and_can_be_unticked(market, store):
    def page(price, days):
        return ebay_page([sale(LEGGINGS, price + n, days + n) for n in (-1, 0, 1)])

    fresh = suggest(LEGGINGS, market, sold_for=page(80, 2))
    keep(store, LEGGINGS, page(80, 600))
    old = suggest(LEGGINGS, market, shop=True)
    assert (fresh.evidence, old.evidence) == ("strong", "weak") and width(old) > width(fresh)
    assert "look it up again" in sentences.evidence_note(old)
    keep(store, LEGGINGS, page(40, 2))
    assert suggest(LEGGINGS, market, shop=True).list_at == pytest.approx(40, rel=0.12)
    store.edit_looked_up({key: {"ticked": False} for key in store.shop.looked_up["key"]})
    assert suggest(LEGGINGS, market, shop=True).list_at == suggest(LEGGINGS, market).list_at


def test_own_and_looked_up_sales_are_weighed_together(market, store):
    for _ in range(3):
        store.add_sale(LEGGINGS, 60)
    theirs = [(LEGGINGS, 40)] * 3
    both = suggest(LEGGINGS, market, shop=True, sold_for=theirs)
    assert both.list_at == pytest.approx(49, abs=3) and "3 of your own" in sentences.rests_on(
        market, both
    )


def test_the_room_that_shirts_need_is_not_applied_to_cookware(market, store):
    for size in range(8):
        store.add_sale(f"Nike shirt size {size}", 10, list_price=15)
    assert suggest("Nike shirt size 3", market, shop=True).offer_room == 0.33
    for prices in ([140, 150, 165], [9, 10, 11]):
        pan = suggest("Le Creuset skillet", market, shop=True, sold_for=prices)
        assert pan.offer_room == 0 and prices[0] <= pan.list_at <= prices[-1]
    assert suggest("Nike shirt size 3", market, shop=True, sold_for=[150] * 9).offer_room == 0
    assert suggest("Le Creuset skillet", market, shop=True, offer_room=0.2).offer_room == 0.2


@few
@given(
    title=st.sampled_from([LEGGINGS, "Coach leather tote", "Wool pea coat"]),
    profit=st.integers(0, 20),
)
def test_paying_the_most_loses_nothing_at_the_low_end(market, title, profit):
    answer = suggest(title, market, profit=profit)
    assert answer.pay_up_to == pytest.approx(
        max(min(0.9 * answer.list_low, answer.net - profit), 0), abs=0.6
    )


def test_a_guess_leads_with_its_range_and_promises_no_profit(market):
    answer = suggest("Champion reverse weave hoodie", market, cost=1)
    assert (answer.evidence, answer.verdict) == ("weak", "check sold prices first")
    assert sentences.headline(market, answer).startswith("It may go for $")
    assert "$" not in sentences.buying_advice(answer)


def test_a_cheap_part_under_any_name_is_set_aside_and_a_whole_thing_of_that_name_is_not(market):
    whole = [(f"Dyson V8 {kind} vacuum", 150) for kind in ("Animal", "Absolute", "stick tool set")]
    parts = [(f"Dyson V8 {part}", 20) for part in ("battery", "wall mount", "wand")]
    answer = suggest("Dyson V8", market, sold_for=whole + parts)
    assert answer.list_at == pytest.approx(150, rel=0.12)
    assert answer.looked_up.query("bears")["price"].tolist() == [150] * 3
    assert suggest("Dyson V8 battery", market, sold_for=parts).list_at == pytest.approx(20, abs=3)


@pytest.mark.parametrize("typed", ["140, 150, 1650", "140, 15, 165", "140, 15o, 155 (new)"])
def test_one_slip_among_three_prices_spoils_nothing(market, typed):
    answer = suggest("Le Creuset dutch oven", market, sold_for=typed)
    assert answer.list_at == pytest.approx(148, rel=0.12) and answer.looked_up["bears"].sum() == 2


def test_details_added_to_a_title_keep_its_look_up_as_weaker_evidence(market, store):
    keep(store, "Le Creuset dutch oven", [140, 150, 165])
    answer = suggest("Le Creuset 5.5 qt dutch oven red", market, shop=True, cost=20)
    assert answer.list_at == pytest.approx(150, rel=0.2) and answer.verdict != "buy"
    assert "for “Le Creuset dutch oven”" in sentences.rests_on(market, answer)


def test_the_wrong_page_gives_no_price_to_what_had_none(market):
    assert suggest("Vitamix 5200", market, sold_for=phones(540, 560)).list_at is None


def test_an_old_look_up_gives_way_to_what_i_sold_since(market, store):
    keep(store, LEGGINGS, ebay_page([sale(LEGGINGS, price, 500) for price in (98, 100, 102)]))
    for price in (49, 51):
        store.add_sale(LEGGINGS, price)
    assert suggest(LEGGINGS, market, shop=True).list_at == pytest.approx(50, rel=0.2)
