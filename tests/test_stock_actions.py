"""Each row of stock gets an action, a reason and a floor, the same from every door."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mercari_core import predict, suggest
from mercari_core.cli import main
from mercari_core.errors import InputError
from mercari_core.pricer.storage import save_model
from mercari_core.selling.stock.from_shop import rules_for
from mercari_core.selling.today.looked_up import read_look_up
from mercari_core.selling.today.offer_room import usual_room
from mercari_core.shop.fees import ORDINARY, schedule
from tests.exports import EBAY, VENDOO, ebay_order, export
from tests.stock_files import BOOTS, EBAY_REPORT, UNKNOWN, ago, ebay_row


def listing(price, days=None, watchers=None, title=UNKNOWN, **others):
    listed = None if days is None else ago(days)
    return {"title": title, "price": price, "listed": listed, "watchers": watchers, **others}


def steps(priced):
    return list(zip(priced["action"].fillna(""), priced["new_price"].fillna(0), strict=True))


def vendoo_row(title, price, status="Active", site="Poshmark", sold_for="", listed=40, sold=10):
    when, where = (ago(sold), site) if sold_for else ("", "")
    return f"{title},,,,{price},{status},{ago(listed)},{when},{site},{where},{sold_for},10,,,1,"


def test_age_and_interest_give_advice_where_no_sale_does(shop_model):
    cases = [
        (listing(40, 3, 14), ("hold", 0)),
        (listing(40, 59, 0), ("hold", 0)),
        (listing(40, 60, 0), ("drop to", 36)),
        (listing(24.99, 90), ("drop to", 21.99)),
        (listing(40, 365, 0), ("relist", 0)),
        (listing(40, 365, 14), ("send an offer", 36)),
        (listing(40), ("check", 0)),
        (listing(None), ("check", 0)),
        (listing(80, 90, 0, cost=67), ("drop to", 75)),  # Mercari's fee makes the floor 74.97.
        (listing(40, 90, 0, cost=35), ("relist", 0)),
        (listing(40, 90, 9, cost=35), ("hold", 0)),
        (listing(40, 3, 0, cost=50), ("check", 0)),
        (listing(40, 60, 1), ("send an offer", 36)),
        (listing(20, 90, 0), ("hold", 0)),  # Nobody buys for $2 less.
        (listing(40, 90, 0, cost=33), ("relist", 0)),
        (listing(40, 365, 9, cost=35), ("bundle or let go", 0)),
        (listing(40, 365, 0, cost=50), ("bundle or let go", 0)),
        (listing(5, 365, 0), ("bundle or let go", 0)),
    ]
    priced = predict([row for row, _ in cases], shop_model)
    assert steps(priced) == [step for _, step in cases]
    assert priced["reason"][4].startswith("Listed 365 days, nobody watching")
    assert priced["floor"][[0, 2, 4, 8]].tolist() == [32, 28, 25, 74.97]


def test_recent_sales_move_a_price_outside_their_range(shop_model):
    fair = suggest(BOOTS, shop_model).list_at
    cases = [
        (listing(500, 3, 0, BOOTS), ("drop to", fair)),
        (listing(500, 3, 14, BOOTS), ("hold", 0)),
        (listing(500, 3, 0, BOOTS, cost=270), ("drop to", 301)),
        (listing(5, 3, 0, BOOTS), ("raise", fair)),
        (listing(5, 90, 0, BOOTS), ("relist", 0)),
        (listing(fair, title=BOOTS), ("hold", 0)),
        (listing(None, title=BOOTS), ("check", fair)),
    ]
    assert steps(predict([row for row, _ in cases], shop_model)) == [step for _, step in cases]


def test_the_rules_can_be_adjusted(shop_model):
    rows = [listing(40, 20, 0), listing(40, 99, 0), listing(40, 3, cost=20)]
    priced = predict(rows, shop_model, patience=10, markdown=0.25, interest=6, least_profit=12)
    assert steps(priced) == [("drop to", 30), ("relist", 0), ("hold", 0)]
    assert priced["floor"][2] == 36.08
    with pytest.raises(InputError, match="markdown"):
        predict(rows, shop_model, markdown=10)


AMOUNTS = st.none() | st.integers(100, 60_000).map(lambda cents: cents / 100)
COUNTS = st.none() | st.integers(0, 400)
TITLES = st.sampled_from([BOOTS, UNKNOWN])


@settings(max_examples=6)
@given(
    st.lists(st.builds(listing, AMOUNTS, COUNTS, COUNTS, TITLES, cost=AMOUNTS), min_size=40),
    st.sampled_from([0, 0.3]),
)
def test_no_advice_goes_under_the_floor_without_saying_so(shop_model, rows, room):
    priced = predict(rows, shop_model, offer_room=room).astype({"price": float, "cost": float})
    others = "send an offer", "bundle or let go"
    assert set(priced["action"]) <= {"hold", "raise", "drop to", "relist", "check", *others}
    assert priced["reason"].str.len().gt(10).all()
    is_under = priced["new_price"].fillna(priced["price"]) < priced["floor"]
    assert priced["reason"].str.contains("under your floor").equals(is_under)
    drops = priced[priced["action"].isin(["drop to", "send an offer"])]
    raises = priced[priced["action"] == "raise"]
    assert not ((priced["new_price"] - priced["price"]).abs().round(2) < 3).any()
    assert drops["new_price"].between(drops["floor"], drops["price"], "left").all()
    assert (raises["new_price"] > raises["price"]).all()
    kept = schedule().marketplaces["Mercari"].net(priced["floor"], 4.75, False, ORDINARY)
    assert not (kept < priced["cost"]).any()


def test_only_stock_is_judged_and_each_row_pays_its_own_sites_fees(shop_model):
    file = export(
        VENDOO,
        vendoo_row(BOOTS, 500),
        vendoo_row(BOOTS, 500, site='"eBay, Depop"'),
        vendoo_row(BOOTS, 500, "Sold", sold_for=400),
        vendoo_row(BOOTS, 500, "Draft"),
        vendoo_row("", 500),
    )
    priced = predict(file, shop_model)
    assert priced["flag"].notna().tolist() == [True, True, False, False, False]
    assert priced["action"].fillna("").tolist() == ["drop to", "drop to", "", "", "check"]
    assert priced["reason"][2:].tolist() == [
        *("Not in inventory: sold.", "Not in inventory: a draft, or not on sale."),
        "This row cannot be read: no title.",
    ]
    assert priced["fees_of"][:2].tolist() == ["Poshmark", "eBay"]
    assert priced["net"][0] == pytest.approx(0.8 * priced["list_at"][0]) != priced["net"][1]


def test_a_sold_date_marks_a_spreadsheets_row_as_sold(shop_model):
    rows = [listing(500, title=BOOTS, **{"Date sold": day}) for day in (ago(3), None)]
    assert predict(rows, shop_model)["action"].fillna("").tolist() == ["", "drop to"]


def test_variations_keep_their_own_prices_and_their_order_of_price(shop_model, store):
    fair = suggest(BOOTS, shop_model).list_at
    file = export(
        EBAY_REPORT,
        ebay_row(1, 400, variation="Pack=One;Two;Ten", watchers=2),
        ebay_row(1, 400, variation="Pack=One", current="", watchers=""),
        ebay_row(1, 800, variation="Pack=Two", current="", watchers=""),
        ebay_row(1, 4000, variation="Pack=Ten", current="", watchers="", left=0),
        ebay_row(2, 500, format="AUCTION"),
        ebay_row(3, 40, UNKNOWN, days=300, sold=20),
    )
    priced = predict(file, shop_model)
    assert steps(priced) == [
        *[("", 0), ("drop to", fair), ("drop to", 2 * fair)],
        *[("", 0), ("hold", 0), ("hold", 0)],
    ]
    assert priced["flag"][1:3].isna().all()
    assert priced["reason"][0] == "Not in inventory: sums up its variations."
    file.seek(0)
    store.add_files([file])
    assert predict(None, shop_model, shop=True)["reason"].tolist() == priced["reason"][1:].tolist()


def test_the_shop_lends_its_pace_its_room_for_offers_and_its_prices(shop_model, store):
    sales = [vendoo_row(f"Cobalt mug {n}", 20, "Sold", sold_for=15, listed=20) for n in range(12)]
    rows = [*sales, vendoo_row(UNKNOWN, 40, listed=15), vendoo_row(BOOTS, 60, listed=2)]
    store.add_files([export(VENDOO, *rows)])
    assert rules_for(store.shop).patience == 10 and usual_room(store.shop).share == 0.25
    rooms = [suggest("Cobalt mug 3", shop_model, shop=True, offer_room=room) for room in (None, 0)]
    assert [answer.offer_room for answer in rooms] == [0.25, 0]
    store.change_settings(wanted_profit=40)
    kept, same, less = (suggest(BOOTS, shop_model, shop=True, profit=n) for n in (None, 40, 10))
    assert kept.pay_up_to == same.pay_up_to < less.pay_up_to

    _, boots = store.shop.stock["key"]
    assert steps(predict(None, shop_model, shop=True))[0] == ("drop to", 36)
    store.keep_looked_up(read_look_up(UNKNOWN, [90, 91, 92], "USD").rows)
    store.edit_stock({boots: {"override": 9}})
    store.change_settings(patience=30)
    own = predict(None, shop_model, shop=True)
    assert own["action"].tolist() == ["raise", "drop to"] and own["new_price"][1] == 9
    assert own["reason"][1] == "Your own price is $9. That is under your floor of $12.95."
    advice = ["action", "new_price", "reason", "floor"]
    of_file = predict(export(VENDOO, *rows), shop_model, shop=True).tail(2)
    pd.testing.assert_frame_equal(of_file[advice].reset_index(drop=True), own[advice])

    store.add_sale(BOOTS, 9, site="Poshmark")
    assert predict(None, shop_model, shop=True)["title"].tolist() == [UNKNOWN]


def test_discounts_in_one_report_add_no_room_to_the_goods_of_another(shop_model, store):
    mugs = [vendoo_row(f"Cobalt mug {n}", 20, "Sold", sold_for=15) for n in range(6)]
    parts = [ebay_order(n, "Speaker wall bracket", 15, day=ago(n)) for n in range(6)]
    store.add_files([export(VENDOO, *mugs), export(EBAY, *parts)])
    titles = "Cobalt mug 3", "Speaker wall bracket"
    answers = [suggest(title, shop_model, shop=True) for title in titles]
    assert [answer.offer_room for answer in answers] == [0.25, 0]


def test_the_command_and_python_give_the_same_advice(shop_model, tmp_path):
    model, file, out = (tmp_path / name for name in ("m.mercari", "stock.csv", "out.csv"))
    save_model(shop_model, model)
    rows = [listing(40, 20, 0), listing(40, 99, 5), listing(500, 3, 0, BOOTS, cost=20)]
    pd.DataFrame(rows).to_csv(file, index=False)
    options = ["--patience=10", "--markdown=25", "--interest=6", "--least-profit=90"]
    assert main(["predict", str(file), f"--model={model}", f"--out={out}", *options]) == 0
    expected = predict(file, shop_model, patience=10, markdown=0.25, interest=6, least_profit=90)
    advice = ["action", "new_price", "reason", "floor"]
    pd.testing.assert_frame_equal(pd.read_csv(out)[advice], expected[advice])
