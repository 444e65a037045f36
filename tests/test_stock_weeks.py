"""Stock remembers what the seller did, and the advice comes to an end."""

import random
from datetime import date, datetime, timedelta
from itertools import pairwise

import pandas as pd
import pytest

from mercari_core import ReadOptions, predict, suggest
from mercari_core.cli import main
from mercari_core.pricer.storage import save_model
from mercari_core.selling.stock.actions import Rules
from mercari_core.selling.stock.from_shop import rows_to_price, rules_for
from mercari_core.selling.stock.inventory import Batch, price_file
from mercari_core.selling.stock.sheet import checklist, joined, stock_sheet
from mercari_core.selling.stock.week import dealt_with, old_reports, to_do, when_done, when_put_off
from mercari_core.selling.today.terms import Terms
from mercari_core.shop.earnings import Earnings
from tests.exports import VENDOO, export
from tests.stock_files import BOOTS, EBAY_REPORT, UNKNOWN, ago, ebay_row

POSHMARK_STOCK = "Listing Date,Number of Days Listed,Listing Title,Likes,Current Listing Price"


class Seller:
    """A shop whose clock the test moves."""

    def __init__(self, store, model):
        self.store, self.model, self.days = store, model, 0

    def now(self, zone):
        return datetime.now(zone) + timedelta(self.days)

    @property
    def today(self):
        return date.today() + timedelta(self.days)

    def add(self, *rows, header=EBAY_REPORT):
        self.store.add_files([export(header, *rows)])

    def sheet(self, *rows, header=EBAY_REPORT):
        file = export(header, *rows) if rows else None
        chunks, _ = rows_to_price(file, ReadOptions(), self.store.shop)
        batch = Batch(Terms(), rules=Rules(), today=self.today)
        return stock_sheet(joined(list(price_file(self.model, chunks, batch))))

    def steps(self, *rows):
        sheet = self.sheet(*rows)
        return list(zip(sheet["action"], sheet["new_price"].fillna(0), strict=True))

    def do(self, tasks):
        edits = {task["key"]: when_done(task, self.today) for _, task in tasks.iterrows()}
        self.store.edit_stock(edits)


@pytest.fixture
def seller(store, shop_model, monkeypatch):
    seller = Seller(store, shop_model)
    monkeypatch.setattr("mercari_core.shop.store.datetime", seller)
    return seller


def slow(price, number=1, **others):
    return ebay_row(number, price, **{"title": UNKNOWN, "days": 90} | others)


def test_a_price_that_a_new_export_changed_rests_for_two_weeks(seller):
    seller.add(slow(100), slow(100, 2))
    later = slow(90), slow(100, 2)
    assert seller.steps(*later) == [("hold", 0), ("drop to", 90)]
    seller.add(*later)
    seller.days = 13
    assert seller.sheet()["reason"][0] == "Its price changed 13 days ago: give it 1 more day."
    seller.days = 14
    assert seller.steps() == seller.steps(*later) == [("drop to", 81), ("drop to", 90)]
    assert seller.sheet()["floor"].tolist() == [72, 72]


def test_done_changes_the_price_and_not_now_changes_nothing(seller):
    rows = slow(100), slow(50, 2)
    seller.add(*rows)
    seller.do(to_do(seller.sheet()).head(1))
    first, second = seller.store.shop.stock["key"]
    seller.store.edit_stock({second: when_put_off(seller.today)})
    for sheet in (seller.sheet(), seller.sheet(*rows)):
        assert to_do(sheet).empty and sheet["price"].tolist() == [90, 50]
    assert seller.store.shop.price_history(first) == [(seller.today, 100), (seller.today, 90)]
    assert len(dealt_with(seller.store.shop, seller.today)) == 2
    seller.days = 14
    assert seller.steps() == [("drop to", 81), ("drop to", 45)]
    assert not dealt_with(seller.store.shop, seller.today)


def test_a_done_price_that_never_reached_the_site_is_advised_again(seller):
    seller.add(slow(100), slow(50, 2))
    seller.do(to_do(seller.sheet()))
    seller.days = 7
    seller.add(slow(100), slow(45, 2))
    assert seller.steps() == [("drop to", 90), ("hold", 0)]
    first, _ = seller.store.shop.stock["key"]
    assert [price for _, price in seller.store.shop.price_history(first)] == [100]
    seller.add(slow(100), slow(50, 2))  # Raised again, which is a change.
    assert seller.sheet()["reason"][1].startswith("Its price changed today")


def test_an_own_price_lapses_when_the_live_price_moves(seller):
    seller.add(slow(30))
    [key] = seller.store.shop.stock["key"]
    seller.store.edit_stock({key: when_put_off(seller.today)})
    seller.store.edit_stock({key: {"override": 25}})
    seller.add(slow(30, watchers=1))
    assert seller.steps() == [("drop to", 25)] and seller.sheet()["is_backed"].all()
    assert seller.steps(slow(80)) == [("hold", 0)]
    seller.add(slow(80))
    seller.add(slow(30))
    assert seller.sheet()["override"].isna().all()


def test_a_relisted_item_keeps_its_past_and_one_that_is_gone_gets_no_advice(seller):
    seller.add(slow(100, days=200), slow(50, 2, title="zzxv"), slow(9, 3, title="qq zz"))
    seller.do(to_do(seller.sheet()).head(1))
    seller.days = 7
    seller.add(slow(100, 4, days=-1), slow(9, 3, title="qq zz"))
    seller.days = 70
    sheet = seller.sheet().set_index("listing_id")
    assert sheet["action"].to_dict() == {"2": "hold", "3": "hold", "4": "drop to"}
    assert "no longer lists" in sheet["reason"]["2"] and sheet["floor"]["4"] == 64


def test_the_most_money_comes_first_and_a_listing_is_relisted_once(seller):
    sizes = [slow(40, 3, variation=f"Size={size}", days=200) for size in ("S;M", "S", "M")]
    tasks = to_do(seller.sheet(slow(50), slow(30, 2, left=4), *sizes, slow(900, 4, days=1)))
    assert tasks[["listing_id", "stake", "rows"]].values.tolist() == [
        *(["2", 120, [1]], ["3", 80, [3, 4]], ["1", 50, [0]])
    ]


def test_a_listings_watchers_get_one_offer_and_the_checklist_agrees(seller):
    prices = {"S;M;L": 40, "S": 40, "M": 40, "L": 60}
    sizes = [slow(p, 3, variation=f"Size={s}", sku=s, watchers=2) for s, p in prices.items()]
    sheet = seller.sheet(slow(50, days=200), *sizes)
    assert to_do(sheet)["rows"].tolist() == [[2, 3], [4], [0]]
    assert to_do(seller.sheet(slow(20, left=50, watchers=3)))["stake"].tolist() == [60]
    steps = checklist(sheet[sheet["not_stock"].isna()]).fillna({"SKU": "", "New price": 0})
    assert steps[["Item", "SKU", "Old price", "New price"]].values.tolist() == [
        *([UNKNOWN, "", 40, 36], [f"L · {UNKNOWN}", "L", 60, 54], [UNKNOWN, "", 50, 0])
    ]


def test_the_checklist_names_every_site_of_a_cross_listed_item(seller):
    sheet = seller.sheet(slow(50, days=200)).assign(listed_on="Poshmark, Depop")
    assert checklist(sheet)["Site"].tolist() == ["Depop, eBay, Poshmark"]


def test_a_file_with_new_prices_asks_to_be_kept(seller):
    def notes(*rows):
        [chunk], _ = rows_to_price(export(EBAY_REPORT, *rows), ReadOptions(), seller.store.shop)
        return " ".join(chunk.notes)

    seller.add(slow(100), slow(100, 2))
    later = slow(90), slow(100, 2), slow(30, 3)
    assert "This file changes 1 price. Add it" in notes(*later)
    seller.add(*later)
    assert "changes" not in notes(*later)


def vendoo(cost=4):
    """Twelve boots that sold in ten days, a year ago, and thirteen that were left."""
    listed = date.today() - timedelta(400)
    dates = [f"{day:%m/%d/%Y}" for day in (listed, listed + timedelta(10))]
    sold = [f"{BOOTS} {n},,,,90,Sold,{dates[0]},{dates[1]},,eBay,80,4,9,,0,1,," for n in range(12)]
    left = f",,,,90,Active,{dates[0]},,eBay,,,{cost},,,1,,new with tags in box,Teal"
    header = f"{VENDOO},Description,Primary Color"
    return export(header, *sold, *(f"{BOOTS} x{n}{left}" for n in range(13)))


def test_a_file_is_priced_as_its_items_are_once_kept(store, market):
    before = predict(vendoo(), market, shop=True).dropna(subset="action", ignore_index=True)
    store.add_files([vendoo()])
    advice = ["estimate", "action", "new_price", "floor"]
    pd.testing.assert_frame_equal(predict(None, market, shop=True)[advice], before[advice])


def test_a_cost_that_vendoo_leaves_at_0_is_not_known(store, shop_model):
    priced = predict(vendoo(cost=0), shop_model).dropna(subset="action")
    store.add_files([vendoo(cost=0)])
    assert priced["net"].notna().all() and priced["profit"].isna().all()
    assert len(store.shop.stock) == 13 and store.shop.stock["cost"].isna().all()


def test_a_sale_noted_by_hand_does_not_age_the_rest_of_an_old_report(store):
    store.add_files([vendoo()])
    store.add_sale("Cobalt mug", 20, site="eBay")
    store.add_files([export("Item,Date sold,Sold for,Site", f"Brass lamp,{ago(1)},$30,eBay")])
    assert str(Earnings.of(store.shop).days_to_sell) == "over 10"


def test_26_weeks_of_following_the_advice(seller):
    """Nothing sells, which is the worst case. Half the prices change by Done, half by exports."""
    draw = random.Random(24)
    items = pd.DataFrame(
        {
            "Item": f"{draw.choice([BOOTS, UNKNOWN])} {'x' * (n % 7 + 1)}{'q' * (n // 7)}",
            "Price": draw.choice([6, 12, 19.99, 25, 40, 64.5, 120, 300]),
            "Cost": draw.choice([None, 1, 5, 20]),
            "Date listed": ago(draw.choice([90, 120, 200, 400])),
            "Watchers": draw.choice([0, 0, 0, 1, 8]),
        }
        for n in range(48)
    )
    asking, weeks, rested = ReadOptions(prices="asking"), [], set()
    seller.store.add_files([items], asking)
    exported = items[24:].copy()
    for week in range(26):
        seller.days = 7 * week
        weeks.append(sheet := seller.sheet())
        due = to_do(sheet)
        tasks = due.head(20)
        on_site = tasks["is_change"] & tasks.index.isin(exported.index)
        if on_site.any():
            exported.update({"Price": tasks["new_price"][on_site]})
            seller.store.add_files([exported], asking)
        seller.do(tasks[~on_site])
        assert not rested & set(due.index)
        rested = set(tasks.index)

    prices = pd.DataFrame([sheet["price"] for sheet in weeks], range(26))
    moves, first, last = prices.diff().fillna(0).round(2), weeks[0], weeks[-1]
    drops = (moves < 0).sum()
    assert min(drops[:24].sum(), drops[24:].sum()) > 20 and not (moves > 0).any().any()
    assert not moves.abs().stack().between(0, 3, "neither").any()
    assert not ((moves != 0) & (moves.shift(fill_value=0) != 0)).any().any()
    for before, after in pairwise(weeks):
        assert (after["price"] >= before[["price", "floor"]].min(axis=1)).all()
        assert not (before["new_price"] < before["floor"]).any()
    # The floor gives way once more, when a listing goes stale, and never follows the price.
    assert (last["floor"] >= first["floor"] * 0.9 - 1).all()
    assert {"send an offer", "relist", "bundle or let go"} <= set(pd.concat(weeks)["action"])
    assert len(to_do(first)) > 20 and to_do(last).empty


def poshmark_stock(days, made=date(2020, 5, 19)):
    return [f"{made - timedelta(n):%m/%d/%Y},{n},{UNKNOWN} {n},0,40" for n in days]


def test_days_to_sell_ignores_reset_dates_and_is_the_same_once_a_file_is_kept(store, shop_model):
    header = "Listing Date,Order Date,Order Id,Listing Title,Order Price,Net Earnings"
    sold = date(2020, 2, 1)
    sales = [
        f"{sold - timedelta(days):%m/%d/%Y},{sold:%m/%d/%Y},o{n},Cobalt mug {n},$20.00,$16.00"
        for n, days in enumerate([0] * 30 + [10] * 6 + [40] * 6)
    ]
    store.add_files([export(header, *sales)])
    assert rules_for(store.shop).patience == Earnings.of(store.shop).days_to_sell.days == 10
    report = (POSHMARK_STOCK, *poshmark_stock([13, 50, 60, 70]))
    before = predict(export(*report), shop_model, shop=True)
    assert before["action"].tolist() == ["hold", "drop to", "drop to", "drop to"]
    assert before["reason"][0].endswith("give it until day 40.")
    store.add_files([export(*report)])
    advice = ["action", "new_price", "reason", "floor"]
    for rows in (export(*report), None):
        pd.testing.assert_frame_equal(predict(rows, shop_model, shop=True)[advice], before[advice])


def test_an_old_report_is_called_old(seller, tmp_path, capsys):
    def said(*rows, **header):
        return " ".join(old_reports(seller.sheet(*rows, **header), seller.today))

    old = poshmark_stock([13, 50])
    assert "Poshmark report is old: it is from May 19, 2020" in said(*old, header=POSHMARK_STOCK)
    assert not said(*poshmark_stock([100], date.today()), header=POSHMARK_STOCK)
    assert "eBay report looks old" in said(slow(40)) and not said(slow(40), slow(9, 2, days=3))
    own = said(f"Desk lamp,30,{ago(40)},eBay", header="Title,Price,Date listed,Site")
    assert own.startswith("Your spreadsheet looks old")
    seller.add(*old, header=POSHMARK_STOCK)
    save_model(seller.model, model := tmp_path / "m.mercari")
    assert main(["predict", "--shop", f"--model={model}", f"--out={tmp_path / 'a.csv'}"]) == 0
    assert "Poshmark report is old" in capsys.readouterr().err


def test_a_lot_and_a_lid_keep_their_prices(store, market):
    sales = [f"Pyrex mixing bowl blue,{ago(n)},${28 + n},eBay" for n in (1, 2, 3)]
    store.add_files([export("Item,Date sold,Sold for,Site", *sales)])
    titles = {"Pyrex mixing bowl blue lot of 10": 280, "Pyrex mixing bowl blue lid only": 6}
    rows = [ebay_row(n, price, title) for n, (title, price) in enumerate(titles.items(), 1)]
    assert predict(export(EBAY_REPORT, *rows), market, shop=True)["new_price"].isna().all()


def test_stock_starts_at_no_price_that_the_form_refuses(store, market):
    titles = ["Vitamix", "Vitamix 5200 blender", "iPhone 15 Pro 256GB", "Coach wallet", "$20"]
    form = pd.Series([suggest(title, market).list_at for title in titles], dtype=float)
    store.add_files([export(VENDOO, *(f"{t},,,,,Active,,,,,,4,,,1," for t in titles))])
    for rows in ([{"title": title} for title in titles], None):
        priced = predict(rows, market, shop=True)
        assert priced["new_price"].isna().equals(form.isna()) and form.count() == 1
        assert priced["reason"].str.contains("start at").equals(form.notna())
