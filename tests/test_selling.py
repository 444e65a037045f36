import json
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mercari_core
from mercari_core import InputError, predict, suggest
from mercari_core.selling.listing.sentences import evidence_note
from mercari_core.shop.fees import schedule, take_home
from tests.shop import shop_frame

LEGGINGS = "Lululemon wunder under leggings"
BOOTS = "Aurelia red leather boots"


def test_the_list_price_of_recent_sales_is_the_total_less_postage(shop_model):
    answer = suggest(BOOTS, shop_model, shipping="buyer", postage=6)
    assert answer.list_at == round(answer.list_at) == pytest.approx(answer.estimate - 6, abs=0.5)
    assert answer.list_low < answer.list_at < answer.list_high
    assert answer.other_shipping_list_at == answer.list_at + 6
    paid = answer.comparables
    assert (paid["price"] == (paid["buyer_paid"] - 6).clip(lower=3)).all()
    free = suggest(BOOTS, shop_model, shipping="seller")
    assert free.list_at == round(answer.estimate) and free.postage == 0
    assert suggest("Cobalt phone case", shop_model, postage=20).list_at == 3


def test_room_for_offers_raises_only_the_list_price(market):
    plain, roomy = (suggest(LEGGINGS, market, offer_room=room) for room in (0, 0.2))
    assert roomy.estimate == plain.estimate
    assert roomy.list_at * 0.8 == pytest.approx(plain.list_at, abs=1)


def test_a_title_alone_says_what_was_assumed(market):
    answer = suggest(LEGGINGS, market)
    assert answer.evidence == "some" and answer.brand == "Lululemon"
    assert [note.split()[0] for note in answer.assumed] == ["Brand", "Category", "An", "The"]
    assert len(answer.comparables) >= 5 and answer.categories.empty
    assert answer.conditions["list_at"].is_monotonic_decreasing
    assert json.loads(json.dumps(answer.to_dict(), allow_nan=False))["list_at"] == answer.list_at


def test_an_ambiguous_title_offers_each_category_at_the_price_it_would_get(market):
    answer = suggest("iphone 7", market)
    offered = answer.categories.set_index("category")["estimate"]
    assert offered.iloc[0] == answer.estimate and offered.max() > 3 * offered.min()
    assert "Smartphones" in offered.idxmax()
    for path, estimate in offered.items():
        assert suggest("iphone 7", market, category=path).estimate == pytest.approx(
            estimate, abs=0.02
        )


def test_a_picked_category_leads_the_comparables_and_sets_the_price(market):
    phones = "Electronics/Cell Phones & Accessories/Cell Phones & Smartphones"
    as_phone = suggest("iphone 7", market, category=phones)
    assert set(as_phone.comparables["category"].head(5)) == {phones}
    assert as_phone.estimate > 5 * suggest("iphone 7 case", market).estimate


@pytest.mark.parametrize(("factor", "is_said"), [(1, False), (20, True)])
def test_comparables_outside_the_range_are_pointed_out(shop_model, factor, is_said):
    answer = suggest("Aurelia red leather boots", shop_model)
    moved = answer.comparables.assign(price=answer.comparables["price"] * factor)
    assert ("outside this range" in evidence_note(replace(answer, comparables=moved))) is is_said


@pytest.mark.parametrize("title", ["macbook pro 13", "iphone 16 pro"])
def test_a_shared_word_does_not_make_a_rival_category(market, title):
    assert all(
        path.startswith("Electronics") for path in suggest(title, market).categories.category
    )


def test_a_reason_is_the_change_in_the_models_own_answer(shop_model):
    fields = {"category": "Women/Shoes/Boots", "condition": 1}
    answer = suggest("Aurelia red leather boots", shop_model, **fields)
    effects = answer.reasons.set_index("label")["effect"]
    unbranded = suggest("red leather boots", shop_model, **fields)
    assert effects["Aurelia"] == pytest.approx(answer.estimate - unbranded.estimate, abs=0.02)
    assert effects["Aurelia"] > 10 and effects["New"] > 0


@pytest.mark.parametrize("title", ["asdfgh qwrtzp", "🎉🎉🎉", "12345", "???", "xqzv blorptang"])
@pytest.mark.parametrize("brand", [None, "Nike"])
def test_nonsense_has_no_evidence(market, title, brand):
    assert suggest(title, market, brand=brand).evidence == "none"


def test_an_unseen_model_number_is_named_and_lowers_the_evidence(market):
    known, unknown = (suggest(f"iPhone {number} case", market) for number in (7, 16))
    assert (known.unseen, unknown.unseen) == ([], ["iphone 16"])
    assert (known.evidence, unknown.evidence) == ("some", "weak")


def test_a_misspelt_brand_is_mended_and_said(market):
    right = suggest(LEGGINGS, market)
    wrong = suggest(LEGGINGS.replace("Lululemon", "Lululemmno"), market)
    assert wrong.estimate == right.estimate and "lululemmno" in wrong.assumed[0]
    assert suggest("leggings", market, brand="lululemmon").brand == "Lululemon"


def test_a_stated_price_changes_nothing(market):
    low, high = (suggest("Coach purse", market, description=f"Paid ${n}") for n in (5, 900))
    assert low.estimate == high.estimate


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"title": "  "}, "needs a title"),
        ({"title": "x" * 2000}, "limit"),
        ({"title": "hat", "condition": 9}, "1 to 5"),
        ({"title": "hat", "colour": "red"}, "no field 'colour'"),
        ({"title": "hat", "postage": -1}, "shipping cost"),
    ],
)
def test_a_mistake_is_named(shop_model, fields, message):
    with pytest.raises(InputError, match=message):
        suggest(model=shop_model, **fields)


def test_a_file_gets_the_same_answers_as_the_form(market, sample):
    rows = sample.frame.head(12).drop(columns=["id", "price"]).set_axis(range(100, 112))
    rows["shipping"] = rows["shipping"].map({0: "buyer", 1: "seller"})
    rows.loc[:105, ["description", "category", "shipping"]] = None
    priced = predict(rows, market)
    for index, fields in rows.iterrows():
        answer = suggest(model=market, **fields)
        assert priced.at[index, "estimate"] == pytest.approx(answer.estimate, abs=0.02)
        assert tuple(priced.loc[index, ["list_at", "evidence"]].fillna(0)) == (
            answer.list_at or 0,
            answer.evidence,
        )


def test_an_inventory_keeps_everything_and_flags_only_with_evidence(shop_model):
    rows = pd.DataFrame(
        {
            "title": [BOOTS, BOOTS, BOOTS, "qwrtzp zzxv", None],
            "price": [500, 3, suggest(BOOTS, shop_model).list_high, 500, 10],
            "cost": 10,
            "quantity": [2, 1, 1, 1, 1],
            "low": list("abcde"),
        }
    )
    priced = predict(rows, shop_model)
    assert priced["low_original"].tolist() == list("abcde")
    assert priced["flag"].fillna("").tolist() == ["over-priced", "under-priced", "", "", ""]
    first = priced.iloc[0]
    assert first["at_stake"] == 2 * (500 - first["list_at"])
    assert first["profit"] == pytest.approx(
        first["list_at"] - 0.1 * (first["list_at"] + 4.75) - 10, abs=0.011
    )
    assert "title" in priced.at[4, "problem"] and pd.isna(priced.at[4, "estimate"])


def test_pounds_are_never_compared_with_dollars(market):
    priced = predict(pd.DataFrame({"title": [LEGGINGS], "price": ["£500"]}), market)
    assert priced.at[0, "estimate_currency"] == "USD" and "flag" not in priced


def test_prices_that_never_held_postage_keep_it_all():
    answer = suggest("Aurelia leather boots", mercari_core.train(shop_frame(100)), shipping="buyer")
    assert answer.postage == 0 and answer.list_at == round(answer.estimate)


def test_fees_follow_each_marketplaces_rules():
    kept = take_home(20, 5, seller_pays=False).set_index("marketplace")["keep"]
    assert kept.to_dict() == pytest.approx(
        {
            "Mercari": 17.5,
            "eBay": 16.2,
            "Poshmark": 16,
            "Depop": 18.725,
            "Etsy": 17.175,
            "Vinted": 20,
        },
        abs=0.006,
    )
    fees = take_home(10, 5, seller_pays=True, group="media").set_index("marketplace")
    assert tuple(fees.loc[["eBay", "Poshmark"], "fee"]) == (1.83, 2.95)
    assert fees.at["Vinted", "keep"] == 5


FEE_GROUPS = st.sampled_from(list(schedule().fee_groups))


@given(st.integers(0, 50_000), st.integers(0, 2000), st.booleans(), FEE_GROUPS)
def test_break_even_is_the_lowest_price_that_covers_the_cost(cents, postage, seller_pays, group):
    cost, sale = cents / 100, (postage / 100, seller_pays, group)
    for site in schedule().marketplaces.values():
        price = site.break_even(cost, *sale)
        assert site.net(price, *sale) >= cost
        assert price == 0 or site.net(round(price - 0.01, 2), *sale) < cost


def test_a_price_that_holds_postage_is_flagged_without_it(shop_model):
    stock = pd.DataFrame({"title": ["Cobalt red phone case size 3"], "shipping": "buyer"})
    stock["price"] = predict(stock, shop_model)["estimate"]
    assert predict(stock, shop_model)["flag"][0] == "over-priced"
    included = mercari_core.ReadOptions(postage="included")
    assert predict(stock, shop_model, included)["flag"].isna().all()


def test_dollars_do_not_pass_for_roubles_in_the_chance_of_a_deal():
    ads = shop_frame(200).assign(currency="RUB")
    model = mercari_core.train(ads.assign(deal_probability=(ads["price"] < 20) * 0.8))
    ad = pd.DataFrame({"title": ["Aurelia boots"] * 2, "price": [5, 200]})
    assert predict(ad.assign(currency="RUB"), model)["estimate"].nunique() == 2
    assert predict(ad.assign(currency="USD"), model)["estimate"].nunique() == 1
