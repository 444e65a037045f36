"""Unsold items, and how sales take them out."""

import io
import math

import pytest

from mercari_core.data.ledger.reading import read_ledger
from mercari_core.data.options import ReadOptions
from mercari_core.selling.stock.from_shop import with_file
from mercari_core.shop.visitor import VisitorStore
from tests.exports import EBAY, EBAY_ACTIVE, POSHMARK, VENDOO, ebay_order, export, poshmark_row
from tests.shop_steps import add

LISTINGS = [
    "012345678901,Desk lamp,,007,2,USD,30,30,4,2026-03-01",
    "222,Mug,Colour=Red;Blue,,3,USD,8,8,9,2026-02-01",
    "222,Mug,Colour=Red,,1,USD,8,,,2026-02-01",
    "222,Mug,Colour=Blue,,2,USD,9,,,2026-02-01",
]


def left(store):
    return list(store.shop.stock["quantity"])


def test_a_report_gives_exact_ids_and_a_price_for_each_variation(store):
    [outcome] = store.add_files([export(EBAY_ACTIVE, *LISTINGS)])
    assert outcome.headline == "3 new items in inventory, 0 already there."
    stock = store.shop.stock.fillna({"sku": "", "variation": ""})
    assert stock[["listing_id", "sku", "variation", "price", "watchers"]].values.tolist() == [
        ["012345678901", "007", "", 30, 4],
        ["222", "", "Colour=Red", 8, 9],
        ["222", "", "Colour=Blue", 9, 9],
    ]
    assert not store.shop.currencies


def test_later_sales_take_stock_and_earlier_ones_do_not(store):
    store.add_files([export(EBAY_ACTIVE, *LISTINGS)])
    sales = [
        ebay_order("1", "Mug[Red]", 8, item="222"),
        ebay_order("2", "Lamp as it was called", 28, item="012345678901"),
        ebay_order("3", "Mug[Blue]", 9, item="222", day="2026-02-10"),
    ]
    [outcome] = store.add_files([export(EBAY, *sales)])
    assert outcome.sold_from_stock == 1 and left(store) == [1, 2]
    assert len(store.shop.catalogue) == 3
    # A fresh report has counted those sales already.
    store.add_files([export(EBAY_ACTIVE, LISTINGS[0].replace(",2,USD", ",1,USD"))])
    assert left(store) == [1, 2]


def test_drafts_are_not_stock_and_a_sale_inherits_from_its_item(store):
    row = "{},,undefined,Tops,30,{},2026-02-02,,eBay,,,4,,,1,"
    store.add_files([export(VENDOO, row.format("Silk tie", "Active"), row.format("Hat", "Draft"))])
    assert list(store.shop.stock["title"]) == ["Silk tie"]
    store.add_files([export(EBAY, ebay_order("1", "Silk tie", 25))])
    sale = store.shop.sales.iloc[0]
    assert (sale["cost"], sale["list_price"], str(sale["listed"].date())) == (4, 30, "2026-02-02")
    assert store.shop.stock.empty
    store.undo(store.shop.changes[-1].id)
    assert left(store) == [1]


def test_one_sale_takes_one_of_two_like_items(store):
    store.add_stock([{"title": "Blue tee", "cost": 2, "listed": "2026-01-01"}] * 2)
    store.add_files([export(POSHMARK, poshmark_row(1, "Blue Tee"))])
    assert left(store) == [1] and store.shop.sales["cost"][0] == 2


def test_own_choices_outlast_a_new_report_but_not_its_new_price(store):
    [typed] = store.add_stock([{"title": "Desk lamp", "cost": 6}])
    store.edit_stock({typed: {"override": 25, "looked_up": [22, 31], "price": 28}})
    store.change_settings(wanted_profit=10)
    assert store.shop.stock["price"][0] == 28
    store.add_files([export(EBAY_ACTIVE, LISTINGS[0])])
    [item] = store.shop.stock.to_dict("records")
    assert (item["price"], item["cost"]) == (30, 6) and math.isnan(item["override"])
    assert list(item["looked_up"]) == [22, 31] and store.shop.settings == {"wanted_profit": 10}
    store.remove_stock([item["key"]])
    assert store.shop.stock.empty


def test_a_hand_kept_sheet_holds_both_sales_and_stock(store):
    rows = ["Lamp,4,2026-01-05,30,2026-02-01,25", "Vase,2,2026-01-06,18,,"]
    store.add_files([export("Item,Cost,Date listed,List price,Date sold,Sold price", *rows)])
    assert store.shop.sales[["price", "list_price", "cost"]].values.tolist() == [[25, 30, 4]]
    assert store.shop.stock[["title", "price", "cost"]].values.tolist() == [["Vase", 18, 2]]


@pytest.mark.parametrize("rounded", [(False, True, False), (True, False, True)])
def test_listings_whose_numbers_a_spreadsheet_rounded_are_the_same_listings(rounded):
    store = VisitorStore()
    for is_rounded in rounded:
        rows = [
            f"{'4.06004E+11' if is_rounded else 406003915110 + n},{title},,,1,USD,9,9,0,2026-01-20"
            for n, title in enumerate(["Oak stool", "Oak stool", "Tin robot"])
        ]
        add(store, EBAY_ACTIVE, *rows)
        assert len(store.shop.stock) == 3
    assert store.shop.stock["listing_id"].nunique() == 3


def test_a_retitled_item_stays_one_when_its_sheet_is_added_before_a_restore(store):
    header, lamps = "Title,Asking price", ["Desk lamp,30"] * 2
    lost, corrected = VisitorStore(), ["Blue wool coat size M,80", *lamps]
    add(lost, header, "Blue wool coat M,80", *lamps, prices="asking")
    add(lost, header, *corrected, prices="asking")
    coat = lost.shop.stock.query("price == 80")["key"].item()
    lost.edit_stock({coat: {"cost": 9}})
    add(store, header, *corrected, prices="asking")
    store.restore(io.BytesIO(lost.backup()))
    assert left(store) == [1, 1, 1] and store.shop.stock["cost"].sum() == 9
    add(store, header, *corrected, lamps[0], prices="asking")
    assert left(store) == [1, 1, 1, 1] and store.shop.stock["cost"].sum() == 9


def test_an_edit_that_is_sent_twice_takes_one_undo(store):
    [key] = store.add_stock([{"title": "Desk lamp", "price": 30}])
    for _ in range(2):
        store.edit_stock({key: {"price": 27}})
    store.undo(store.shop.changes[-1].id)
    assert store.shop.stock["price"].item() == 30
    store.edit_stock({key: {"price": 27}})
    assert store.shop.stock["price"].item() == 27


@pytest.mark.parametrize(
    "header",
    [
        "Title,Date listed,Asking price",
        "Listing Title,Listing Date,Current Listing Price,Number of Days Listed,Likes,"
        "Lowest Listed Price",
    ],
)
def test_a_retitled_and_repriced_item_stays_one_and_keeps_its_cost(store, header):
    def report(*rows):
        more = ",5,0,20" * ("Likes" in header)
        add(store, header, *(row + more for row in ("Mug,2026-01-02,8", *rows)), prices="asking")
        return store.shop.stock.fillna({"cost": 0}).set_index("title")["cost"].to_dict()

    report("Blue wool coat M,2026-01-05,80", "Blue wool coat L,2026-01-05,85")
    assert set(store.shop.stock["site"]) == {"Poshmark" if "Likes" in header else "Other"}
    store.edit_stock({store.shop.stock.query("price == 80")["key"].item(): {"cost": 9}})
    rows = ["Blue wool coat L EUC,2026-01-05,75", "Blue wool coat M EUC,2026-01-05,70"]
    assert report(*rows) == {"Mug": 0, "Blue wool coat L EUC": 0, "Blue wool coat M EUC": 9}
    # One that was listed on another day is another coat.
    assert report(rows[0], "Blue wool coat S EUC,2026-02-01,70")["Blue wool coat S EUC"] == 0


def test_an_import_names_the_items_that_left_the_file_and_those_that_it_brings_back(store):
    def report(*titles):
        return add(store, "Title,Asking price", *(f"{t},30" for t in titles), prices="asking")

    def about_stock(outcome):
        return [remark for remark in outcome.remarks if "in inventory" in remark]

    assert not about_stock(report("Lamp", "Vase", "Mug"))
    assert not about_stock(report("Hat", "Scarf"))  # Another sheet.
    store.sell_stock(store.shop.stock.query("title == 'Lamp'")["key"].item(), 25)
    assert about_stock(report("Lamp", "Mug", "Clock")) == [
        "Gone from this file, but in inventory until sold or taken out: “Vase”.",
        "Back in inventory, as this file has them unsold: “Lamp”.",
    ]


def test_a_file_of_sales_alone_counts_as_kept_once_it_is(store):
    ledger = read_ledger(export(POSHMARK, poshmark_row(1, "Blue Tee")), ReadOptions(), [])
    assert not with_file(store.shop, ledger).is_kept
    store.add_ledgers([ledger])
    assert with_file(store.shop, ledger).is_kept


def test_a_sheet_with_a_new_sale_and_the_same_inventory_is_not_kept_yet(store):
    header = "Item,Date listed,List price,Date sold,Sold price"
    rows = ["Lamp,2026-01-05,30,2026-02-01,25", "Vase,2026-01-06,18,,"]
    add(store, header, *rows)
    newer = export(header, *rows, "Mug,2026-01-02,9,2026-02-20,8")
    in_shop = with_file(store.shop, read_ledger(newer, ReadOptions(), ["USD"]))
    assert not in_shop.is_kept and len(in_shop.shop.sales) == 2
