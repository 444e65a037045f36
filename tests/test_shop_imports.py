"""Exports become one history: nothing twice, nothing lost, and totals to the cent."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mercari_core.errors import InputError
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.visitor import VisitorStore
from tests.exports import EBAY, POSHMARK, VENDOO, ebay_order, ebay_other, export, poshmark_row
from tests.shop_steps import add, totals


def test_overlapping_exports_add_nothing_twice_and_twins_stay_two(store):
    twins = [poshmark_row(1, "Blue tee")] * 2
    add(store, POSHMARK, *twins, poshmark_row(2, "Blue tee"))
    outcome = add(store, POSHMARK, poshmark_row(3, "Red tee", 10), *twins)
    assert outcome.headline == "1 new sale, 2 already here."
    assert totals(store, "sales", "gross", "fees", "net") == (4, 70, 14.95, 55.05)
    assert b"private_buyer" not in store.path.read_bytes()


@settings(max_examples=5)
@given(st.lists(st.sets(st.integers(0, 7), min_size=1), min_size=1, max_size=3))
def test_any_exports_in_any_order_give_their_union(parts):
    store = VisitorStore()
    added = sum(
        add(store, POSHMARK, *(poshmark_row(n, "Tee", 20 + n) for n in part)).added
        for part in parts
    )
    union = set().union(*parts)
    assert (added, *totals(store, "gross")) == (len(union), sum(20 + n for n in union))


def test_ebays_separate_rows_join_their_sales_and_transfers_count_for_nothing(store):
    add(
        store,
        EBAY,
        ebay_order("1-1", "Camera", 100, postage=10),
        ebay_other("Shipping label", "1-1", -8),
        ebay_other("Other fee", "1-1", -5, about="Promoted Listings fee"),
        ebay_other("Other fee", "--", -21.95, about="Store subscription"),
        ebay_other("Refund", "9-9", -27, -30, title="Sold last year"),
        ebay_other("Payout", "--", -60),
        ebay_other("Charge", "--", 40),
    )
    [sale] = store.shop.sales.to_dict("records")
    assert (sale["fees"], sale["postage"], sale["net"]) == pytest.approx((16.4, 8, 85.6))
    assert totals(store, "gross", "refunds", "net") == (100, 30, 36.65)
    assert Earnings.of(store.shop).for_accountant()["net"].sum() == pytest.approx(36.65)


@pytest.mark.parametrize("step", [1, -1])
def test_a_refund_in_another_export_corrects_its_sale_whichever_comes_first(store, step):
    sales = [ebay_order("1-1", "Camera", 100), ebay_order("2-2", "Lens", 50)]
    refunds = [
        ebay_other("Refund", "1-1", -90, -100, title="Camera"),
        ebay_other("Refund", "2-2", -9, -10, title="Lens"),
    ]
    outcomes = [add(store, EBAY, *rows) for rows in [sales, refunds][::step]]
    assert outcomes[1].corrected == (2 if step == 1 else 0)
    assert totals(store, "sales", "gross", "refunds", "net") == (1, 50, 10, 35.2)
    assert list(store.shop.listings().frame["title"]) == ["Lens"]


def test_a_refund_that_names_one_item_of_an_order_spares_the_other(store):
    order = [ebay_order("1-1", "Camera", 100), ebay_order("1-1", "Lens", 50)]
    add(store, EBAY, *order, ebay_other("Refund", "1-1", -45, -50, title="Lens"))
    assert list(store.shop.sales["title"]) == ["Camera"]


def test_an_order_of_several_items_nets_what_its_own_row_states(store):
    total = "2026-03-15,Order,1-1,Jo,143.6,USD,--,--,--,--,10,-0.4,--,160,USD,--"
    item = "2026-03-15,Order,1-1,Jo,--,USD,--,{},1,{},--,--,-{},--,USD,--"
    add(store, EBAY, total, item.format("Camera", 100, 11), item.format("Lens", 50, 5))
    assert totals(store, "sales", "gross", "fees", "net") == (2, 150, 16.4, 143.6)


def test_two_reports_of_one_site_are_told_apart_by_order_number(store):
    add(store, EBAY, ebay_order("1-1", "Cable", 10))
    rows = [f"{order},7,Cable,$10.00,Mar-15-26" for order in ("1-1", "2-2")]
    header = "Order Number,Item Number,Item Title,Sold For,Sale Date"
    assert [add(store, header, row).added for row in rows[::-1]] == [1, 0]


@pytest.mark.parametrize("step", [1, -1])
def test_a_cross_listers_copy_counts_once_and_lends_its_cost(store, step):
    own = [poshmark_row(1, "Aurelia blue linen tee"), poshmark_row(2, "Wool scarf grey long")]
    sold = "{},,,Tops,30,Sold,2026-01-01,{},{site},{site},20,3,9,0,,1"
    crossed = [
        sold.format("Aurelia Blue Linen Tee!", "2026-03-16", site="Poshmark"),
        sold.format("Long grey wool scarf NWT", "2026-03-15", site="Poshmark"),
        sold.format("Aurelia blue linen tee", "2026-03-15", site="Depop"),
    ]
    files = [(POSHMARK, *own), (VENDOO, *crossed)][::step]
    second = [add(store, *file) for file in files][1]
    assert (second.known, second.repeats) == (2, 2)
    assert totals(store, "sales", "fees", "cost") == (3, 4 + 4 + 9, 9)
    assert list(store.shop.sales["list_price"]) == [30] * 3


def test_totals_by_listing_add_only_what_is_not_itemised(store):
    add(store, EBAY, ebay_order("1-1", "Cable", 10), ebay_order("2-2", "Lens", 50))
    add(store, "Listing title,Quantity sold,Item sales", "Cable,3,$30.00", "Lens,1,$50.00")
    assert totals(store, "gross") == (80,)


def test_currencies_are_never_added_together(store):
    add(store, "Title,Sold price", "Lamp,$30", "Vase,£20", "Jug,£5")
    assert store.shop.currencies == ["GBP", "USD"]
    assert totals(store, "gross") + totals(store, "gross", currency="USD") == (25, 30)
    assert len(store.shop.listings("USD")) == 1
    with pytest.raises(InputError, match=r"export\.csv: The file names no currency"):
        add(store, "Title,Sold price", "Cup,4")
    assert add(store, "Title,Sold price", "Cup,4", currency="GBP").added == 1


def test_one_bad_file_adds_none(store):
    doubtful = export("Title,Sold price,Sold date", "Cup,4,01/02/2026", name="cups.csv")
    with pytest.raises(InputError, match=r"cups\.csv: .*\nUse --dates"):
        store.add_files([export(POSHMARK, poshmark_row(1, "Tee")), doubtful])
    assert not store.shop.changes


def test_undoing_an_import_keeps_what_another_also_held(store):
    add(store, POSHMARK, poshmark_row(1, "Tee"), poshmark_row(2, "Skirt"))
    add(store, POSHMARK, poshmark_row(2, "Skirt"), poshmark_row(3, "Coat"))
    store.undo(store.shop.changes[0].id)
    assert list(store.shop.sales["title"]) == ["Skirt", "Coat"]


def test_corrections_outlast_later_exports(store):
    key = store.add_sale("Blue tee", 20, site="poshmark", date="2026-03-15")
    store.edit_sales({key: {"cost": 6}})
    assert totals(store, "fees", "fees_estimated", "profit") == (4, 1, 10)
    assert add(store, POSHMARK, poshmark_row(1, "Blue tee"), poshmark_row(2, "Cap")).added == 1
    assert totals(store, "sales", "fees_estimated", "cost", "costs_missing") == (2, 0, 6, 1)
    store.edit_sales({store.shop.sales["key"][1]: {"removed": True}})
    assert add(store, POSHMARK, poshmark_row(2, "Cap")).added == 0
    assert totals(store, "sales") == (1,)


@pytest.mark.parametrize(
    "fields", [{"title": " "}, {"price": -1}, {"price": 0}, {"date": "soon"}, {"buyer": "Jo"}]
)
def test_a_bad_typed_sale_is_refused(store, fields):
    with pytest.raises(InputError):
        store.add_sale(**{"title": "Tee", "price": 5} | fields)
    assert not store.shop.changes


def test_listings_hide_prices_in_titles_and_carry_site_and_flags(store):
    add(store, POSHMARK, poshmark_row(1, "Tee retails $90"))
    add(store, EBAY, ebay_order("1-1", "Cable", 30, count=3, day="2026-04-01"))
    listings, version = store.shop.listings(), store.shop.sales_version
    assert listings.frame[["title", "price", "site"]].values.tolist() == [
        ["Tee retails [rm]", 20, "Poshmark"],
        ["Cable", 10, "eBay"],
    ]
    assert listings.frame["offer"][0] == 1 and store.shop.sales["title"][0] == "Tee retails $90"
    store.add_stock([{"title": "Hat"}])
    assert store.shop.listings() is listings and store.shop.sales_version == version


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("Title,Sold price,Shipping paid by buyer,Refund,Fees", ["Coat,40,8,5,0"], {"net": 35}),
        ("Title,Sold price,Shipping paid by buyer,Refund,Fees", ["Coat,40,8,8,0"], {"net": 40}),
        ("Title,Sold price,Refund,Fees,Payout", ["Coat,50,10,5,35"], {"fees": 5, "net": 35}),
        ("Title,Qty,Amount,Unit cost", ["Mug,3,30,4"], {"gross": 30, "cost": 12}),
        ("Title,Sold price,Shipping", ["Mug,30,1", "Hat,20,0"], {"postage": 0}),
        (
            "Order ID,Title,Sold price,Status",
            ["7,Jacket,40,Cancelled", "7,Jacket,-40,Refund", "8,Hat,9,Sold"],
            {"refunds": 0, "net": 9},
        ),
    ],
)
def test_a_spreadsheets_amounts_count_once(store, header, rows, expected):
    add(store, header, *rows)
    assert totals(store, *expected) == tuple(expected.values())


def test_a_shared_sign_is_asked_about_where_it_could_be_several_currencies(store):
    header = "Title,Sold price"
    with pytest.raises(InputError, match="SEK or NOK"):
        add(store, header, "Lamp,150 kr")
    add(store, header, "Coat,$40")
    add(store, header, "Hat,C$20", "Cap,C$15")
    with pytest.raises(InputError, match="CAD or USD"):
        add(store, header, "Coat,$40")
    assert add(store, header, "Coat,$40", currency="USD").added == 0


def test_crowns_and_dates_after_a_word_are_read(store):
    add(store, "Title,Sold price,Date", "Lamp,250 Kč,Wed 03/04/2024", "Mug,90 Kč,Sat 27/04/2024")
    assert totals(store, "gross", currency="CZK") == (340,)
    assert store.shop.sales["date"].dt.month.tolist() == [4, 4]
