"""A sale stays one sale however it is edited, and two sales stay two."""

import io

import pytest

from mercari_core.shop.visitor import VisitorStore
from tests.exports import EBAY, POSHMARK, VENDOO, ebay_order, ebay_other, poshmark_row
from tests.shop_steps import add, totals

SHEET = "Item,Date sold,Sold for,Site,Fees,Refund,Status"
CLOCK, RUG = "Wall clock,2026-03-14,30,Etsy,3,,Sold", "Wool rug,2026-03-20,80,Etsy,8,,Sold"
DEPOP = "Date of sale,Time of sale,Description,Item price,Depop fee,Refunded to buyer amount"
LISTINGS = "Listing title,eBay item ID,Quantity sold,Item sales"


@pytest.fixture
def store():
    return VisitorStore()


@pytest.mark.parametrize(
    "edited",
    [
        poshmark_row(1, "Something else entirely"),
        poshmark_row(1, "Blue tee", day="05/30/2026"),
        poshmark_row(1, "Tee in blue", day="05/30/2026").replace(",o1,", ",O-1,"),
    ],
)
def test_a_numbered_sale_is_itself_whatever_else_changes(store, edited):
    add(store, POSHMARK, poshmark_row(1, "Blue tee"))
    outcome = add(store, POSHMARK, edited)
    assert (outcome.added, outcome.corrected, outcome.assumed) == (0, 1, [])
    assert totals(store, "sales", "gross") == (1, 20)


def test_a_reworded_sale_is_one_in_two_reports_of_its_site(store):
    add(store, EBAY, ebay_order("1-1", "Cable", 10))
    header = "Order Number,Item Number,Item Title,Sold For,Sale Date"
    assert add(store, header, "1-1,7,USB lead,$10.00,Mar-25-26").added == 0


def test_a_sheets_own_row_numbers_start_again_next_month(store):
    header = "Order number,Item,Date sold,Sold for"
    add(store, header, "1,Mug,2026-03-14,9", "2,Hat,2026-03-15,9")
    assert add(store, header, "1,Belt,2026-04-14,9", "2,Vase,2026-04-15,12").added == 2


@pytest.mark.parametrize(
    ("edited", "net", "is_asked"),
    [
        (CLOCK.replace("Wall", "Wal"), 99, False),
        (CLOCK.replace(",30,", ",35,"), 104, False),
        (CLOCK.replace(",3,,", ",3,5,"), 94, False),
        (CLOCK.replace(",3,,", ",3,30,"), 69, False),
        (CLOCK.replace("Sold", "Cancelled"), 72, False),
        (CLOCK.replace("03-14", "03-17"), 99, True),
        (CLOCK.replace("Etsy", "Depop"), 99, True),
        (CLOCK.replace("Wall clock", "Timepiece"), 99, True),
        ("Wall clock,,,,,,Active", 72, True),
    ],
)
def test_an_edit_to_a_sheet_corrects_its_row_and_so_does_going_back(store, edited, net, is_asked):
    early = "Jug,2026-03-13,5,Etsy,5,,Sold"
    add(store, SHEET, early, CLOCK, RUG)
    outcome = add(store, SHEET, early, edited, RUG)
    assert (outcome.added, outcome.corrected, bool(outcome.assumed)) == (0, 1, is_asked)
    assert totals(store, "net") == (net,)
    assert add(store, SHEET, early, CLOCK, RUG).corrected == 1
    assert totals(store, "sales", "net") == (3, 99)


@pytest.mark.parametrize("column", ["Site,eBay", "Date sold,2026-03-14", "Order number,A-1001"])
def test_a_column_that_is_filled_in_later_adds_no_sale(store, column):
    header, value = column.split(",")
    add(store, "Item,Sold for", "Clock,30", "Rug,80")
    add(store, f"Item,Sold for,{header}", f"Clock,30,{value}", f"Rug,80,{value}")
    assert totals(store, "sales", "gross") == (2, 110)


def test_an_emptied_cell_is_emptied_but_a_dropped_column_loses_nothing(store):
    add(store, "Item,Sold for,Cost", "Clock,30,4", "Rug,80,9")
    add(store, "Item,Sold for,Cost", "Clock,30,", "Rug,80,9")
    add(store, "Item,Sold for", "Clock,30", "Rug,80")
    assert totals(store, "cost", "costs_missing") == (9, 1)


def test_next_months_sheet_adds_what_sold_again_and_asks_nothing(store):
    for month in (3, 4):
        days = (1, 15, 28) if month == 4 else (20, 25, 30)
        add(store, SHEET, *(f"Face mask,2026-0{month}-{day:02},15,Etsy,1,,Sold" for day in days))
    assert totals(store, "sales") == (6,) and not store.shop.doubts


def test_a_short_sheet_whose_only_date_moved_is_asked_about_though_its_item_recurs(store):
    add(store, SHEET, CLOCK)
    later = [CLOCK.replace("03-14", day) for day in ("03-17", "04-20")]
    [assumed] = add(store, SHEET, *later).assumed
    assert assumed.startswith("Assumed to be two sales") and "2026-03-17" in assumed


def test_an_answer_settles_a_doubt_until_it_is_undone(store):
    moved = CLOCK.replace("03-14", "03-22")
    add(store, SHEET, RUG, CLOCK.replace("03-14", "03-21"))
    [assumed] = add(store, SHEET, RUG, moved).assumed
    assert assumed.startswith("Assumed to be one sale") and "2026-03-21" in assumed
    store.answer(store.shop.doubts, same=False)
    add(store, SHEET, RUG, moved)
    assert totals(store, "sales") == (3,) and not store.shop.doubts
    store.undo(store.shop.changes[-1].id)
    assert totals(store, "sales") == (2,) and len(store.shop.doubts) == 1


def test_a_sheet_that_holds_both_rows_settles_the_doubt_itself(store):
    moved = CLOCK.replace("03-14", "03-15")
    for rows in ([CLOCK], [moved], [CLOCK, moved]):
        add(store, SHEET, *rows)
    assert totals(store, "sales") == (2,) and not store.shop.doubts


def test_a_row_edited_into_anothers_twin_and_back_stays_one(store):
    twin = CLOCK.replace("03-14", "03-16")
    for rows in ([CLOCK, twin, RUG], [twin, twin, RUG], [twin, CLOCK, RUG]):
        add(store, SHEET, *rows)
    assert totals(store, "sales") == (3,)


def test_a_corrected_title_leaves_one_item_in_stock(store):
    header, sold = "Item,Cost,List price,Sold price", "Rug,9,90,80"
    add(store, header, "Wal clock,4,30,", sold)
    store.edit_stock({store.shop.stock["key"][0]: {"override": 25}})
    for _ in range(2):
        add(store, header, "Wall clock,4,30,", sold)
        assert store.shop.stock[["title", "override"]].values.tolist() == [["Wall clock", 25]]


def test_a_sheet_of_stock_is_no_version_of_another_sheet(store):
    add(store, "Item,List price,Sold price", "Blue tee S,10,", "Mug,9,8")
    add(store, "Item,List price,Sold price", "Blue tee M,10,", "Mug,9,", "Pin,2,1")
    assert len(store.shop.stock) == 3 and totals(store, "sales") == (2,) and not store.shop.doubts


def test_a_typed_sale_that_a_sheet_also_has_is_asked_about(store):
    store.add_sale("Clock", 30, site="In person", date="2026-03-14")
    assert len(add(store, "Item,Date sold,Sold for", "Clock,2026-03-14,30").assumed) == 1


def test_a_cross_listers_corrected_date_adds_no_sale(store):
    row = "Boots,,A1,Shoes,60,Sold,2026-01-15,{},Depop,Depop,50,5,10,0,0,1"
    for day in ("2026-04-25", "2026-02-20"):
        add(store, VENDOO, row.format(day))
    assert [str(day.date()) for day in store.shop.sales["date"]] == ["2026-02-20"]


@pytest.mark.parametrize("time", ["9:05:00 PM", "21:05"])
def test_a_time_is_the_same_however_it_is_written(store, time):
    add(store, DEPOP, "03/14/2026,9:05 PM,Scarf,$30.00,$3.00,N/A")
    outcome = add(store, DEPOP, f"3/14/2026,{time},Scarf in green,$30,$3,N/A")
    assert (outcome.added, outcome.assumed) == (0, [])


def test_a_sites_older_export_does_not_take_a_refund_back(store):
    row = "03/14/2026,9:05 PM,Scarf,$30.00,$3.00,{}"
    add(store, DEPOP, row.format("$12.00"))
    add(store, DEPOP, row.format("N/A"))
    assert totals(store, "refunds", "net") == (12, 15)


def test_an_orders_label_is_shared_by_price(store):
    order = [ebay_order("1-1", "Camera", 90), ebay_order("1-1", "Strap", 10)]
    add(store, EBAY, *order, ebay_other("Shipping label", "1-1", -10))
    assert list(store.shop.sales["postage"]) == [9, 1]


def test_a_refunded_sale_gives_its_cost_back(store):
    add(store, "Item,Sold for,Cost,Refund", "Clock,30,4,30", "Rug,80,9,")
    assert totals(store, "cost", "profit") == (9, 71)


@pytest.mark.parametrize(
    ("periods", "gross", "doubts"),
    [
        (["Jan 1, 2026 to Jan 31, 2026", "Feb 1, 2026 to Feb 28, 2026"], 70, 0),
        (["Jan 1, 2026 to Jan 31, 2026", "Jan 1, 2026 to Feb 28, 2026"], 50, 0),
        (["Jan 1, 2026 to Jan 31, 2026", "Jan 1, 2026 to Jan 31, 2026"], 50, 0),
        (["Jan 1, 2026 to Jan 31, 2026", "Jan 15, 2026 to Feb 28, 2026"], 50, 1),
        ([None, None], 50, 1),
    ],
)
def test_totals_by_listing_add_up_over_periods(store, periods, gross, doubts):
    for period, count in zip(periods, (2, 5), strict=True):
        above = f'"Report for {period}"\n' if period else ""
        add(store, above + LISTINGS, f"Hook,400000000007,{count},${count * 10}.00")
    assert (*totals(store, "gross"), len(store.shop.doubts)) == (gross, doubts)


@pytest.mark.parametrize(("price", "typed_first", "sales"), [(50, 1, 2), (20, 0, 2), (20, 1, 1)])
def test_a_typed_sale_is_never_merged_without_a_question(store, price, typed_first, sales):
    steps = [
        lambda: add(store, POSHMARK, poshmark_row(1, "Blue tee")),
        lambda: store.add_sale("Blue tee", price, site="Poshmark", date="2026-03-18"),
    ]
    for step in steps[:: -1 if typed_first else 1]:
        step()
    [doubt] = store.shop.doubts
    assert totals(store, "sales") == (sales,)
    store.answer([doubt], same=sales == 2)
    assert totals(store, "sales") == (3 - sales,) and not store.shop.doubts


def test_an_import_says_what_it_added_and_changed_in_money(store):
    add(store, SHEET, CLOCK)
    outcome = add(store, SHEET, CLOCK.replace(",3,,", ",3,5,"), RUG)
    assert outcome.remarks[:2] == [
        "Added $80.00 in sales, $72.00 net. Changed what was here by -$5.00 net.",
        "1 earlier sale corrected: “Wall clock” (refund $0.00 to $5.00).",
    ]


def test_two_shops_that_each_took_a_sale_in_join_into_one(store):
    other = VisitorStore()
    add(other, POSHMARK, poshmark_row(1, "Blue tee"), poshmark_row(2, "Cap"))
    other.edit_sales({other.shop.sales["key"][0]: {"cost": 4}})
    add(store, POSHMARK, poshmark_row(1, "Blue linen tee"), poshmark_row(3, "Belt"))
    store.restore(io.BytesIO(other.backup()))
    assert totals(store, "sales", "cost") == (3, 4)


def test_a_sheet_added_again_in_its_right_currency_is_not_doubled(store):
    add(store, SHEET, CLOCK, RUG)
    assert len(add(store, SHEET, CLOCK, RUG, currency="GBP").assumed) == 2
    assert (store.shop.currencies, totals(store, "gross")) == (["GBP"], (110,))
    assert add(store, SHEET, CLOCK, RUG, currency="GBP").assumed == []


def test_a_sheet_added_again_with_its_dates_the_right_way_round_is_not_doubled(store):
    rows = "Wall clock,03/01/2026,30,Etsy,3,,Sold", "Wool rug,09/02/2026,80,Etsy,8,,Sold"
    add(store, SHEET, *rows, dates="month-first")
    assert len(add(store, SHEET, *rows, dates="day-first").assumed) == 2
    assert list(store.shop.sales["date"].dt.month) == [1, 2]


def test_stock_that_was_once_read_as_sales_is_asked_about(store):
    rows = "Oak stool,2026-01-14,40", "Tin robot,2026-01-19,25"
    add(store, "Item,Date sold,Price", *rows)
    assert len(add(store, "Item,Date listed,Price", *rows).assumed) == 2
    store.answer(store.shop.doubts, same=True)
    assert (len(store.shop.sales), len(store.shop.stock)) == (0, 2)


def test_a_mistyped_year_that_made_a_row_the_oldest_is_taken_as_corrected(store):
    add(store, SHEET, CLOCK, RUG.replace("2026", "2025"))
    assert len(add(store, SHEET, CLOCK, RUG).assumed) == 1
    assert totals(store, "sales") == (2,)


def test_fees_that_were_all_zero_are_estimated_once_the_sheet_leaves_them_blank(store):
    for fee in ("0", ""):
        add(store, SHEET, CLOCK.replace("Etsy,3", f"Etsy,{fee}"))
    assert totals(store, "fees_estimated") == (1,)


def test_a_sites_export_whose_days_were_read_as_months_is_not_doubled(store):
    for dates in ("month-first", "day-first"):
        add(store, DEPOP, "03/01/2026,9:15 AM,Wool rug,£80,£8,", dates=dates)
    assert list(store.shop.sales["date"].dt.month) == [1] and len(store.shop.doubts) == 1
