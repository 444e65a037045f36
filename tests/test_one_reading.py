"""Training, the shop and stock agree on what a row is, and the books on what was paid out."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mercari_core
from mercari_core.data.ledger.reading import read_ledger
from mercari_core.data.options import MAPPABLE, AmbiguityError, ReadOptions
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.visitor import VisitorStore
from mercari_core.ui import column_choices
from tests.exports import export
from tests.test_layouts import everything, sales
from tests.test_misreads import inventory
from tests.test_reader import column, read, upload, workbook
from tests.test_samples import SAMPLES


def shop_of(content, **options):
    store = VisitorStore()
    [outcome] = store.add_files([upload(content)], ReadOptions(**options))
    return store.shop, outcome


def totals(text, *names, **options):
    shop, _ = shop_of(text, **options)
    return tuple(Earnings.of(shop).totals[name] for name in names)


def readings(content, **options):
    """The titles sold and on sale, which every reader must agree on."""
    shop, details = shop_of(content, **options)[0], inventory(content, **options).details
    sold = sorted(read(content, **options).listings.frame["title"])
    assert sold == sorted(shop.sales["title"])
    assert sold == sorted(details["title"][details["not_stock"] == "sold"])
    on_sale = sorted(details["title"][details["not_stock"].isna()])
    assert on_sale == sorted(shop.stock["title"])
    return sold, on_sale


@given(
    st.sampled_from(["Price", "Sold for", "Selling price"]),
    st.lists(
        st.tuples(
            st.sampled_from(["", "?", "2026-03-14", "not yet", "Returned"]),
            st.sampled_from(["", "Sold", "Returned", "Cancelled", "Listed", "Draft", "Boxed"]),
            st.sampled_from(["", "5", "20"]),
        ),
        max_size=5,
    ),
)
def test_any_hand_kept_sheet_reads_the_same_for_all_three(price, rows):
    lines = [f"Hat {number},2,20,{','.join(row)}" for number, row in enumerate(rows)]
    header = f"Item,Cost,{price},Date sold,Status,Refund\nCoat,2,30,2026-03-20,,"
    assert "Coat" in readings("\n".join([header, *lines]))[0]


@pytest.mark.parametrize(
    ("text", "sold", "on_sale"),
    [
        ("Item,Price,Date sold\nCoat,9,2026-03-14\nHat,6,?\nTie,4,", ["Coat", "Hat"], ["Tie"]),
        ("Item,Price,Status\nCoat,9,Sold\nHat,6,Returned\nTie,4,Boxed", ["Coat"], ["Tie"]),
        ("Item,Price,Sold,Status\nCoat,9,x,Listed\nTie,4,,Listed (was kept)", ["Coat"], ["Tie"]),
        ("Item,Price,Qty sold\nCoat,9,2\nTie,4,0", ["Coat"], ["Tie"]),
        ("Item,List price,Sale price\nCoat,12,9\nTie,4,", ["Coat"], ["Tie"]),
        ("Item,Asking,Sold for\nCoat,12,9\nTie,4,0", ["Coat"], ["Tie"]),
        ("Item,Cost,Sold for\nCoat,2,9\nTie,1,not sold yet\nHat,1,Returned", ["Coat"], ["Tie"]),
        ("Item ID,Item,Sold for\n1,Coat,9\n1,Coat,9", ["Coat"], []),
        ("SKU,Item,Sold for\n1,Coat,9\n1,Coat,9", ["Coat", "Coat"], []),
        ("Item,Sold for\nCoat,9\nHat,6\nHat,-6", ["Coat"], []),
    ],
)
def test_marks_of_a_sale(text, sold, on_sale):
    assert readings(text) == (sold, on_sale)


def test_a_month_beside_a_tab_of_stock_holds_sales():
    book = workbook(May=[["Item", "Price"], ["Coat", 5]], Stock=[["Item", "Price"], ["Hat", 60]])
    assert readings(book) == (["Coat"], ["Hat"])


def test_any_column_can_be_named_as_the_mark_of_a_sale():
    text = "Item,Price,Gone\nCoat,12,3 May\nTie,4,\nHat,5,no"
    assert readings(text, mapping={"sold": "Gone"}) == (["Coat"], ["Hat", "Tie"])


def test_a_sold_price_under_any_header_can_be_named():
    text = "Item,Price,Fetched\nCoat,12,9\nTie,4,"
    assert readings(text, mapping={"sold_price": "Fetched"}) == (["Coat"], ["Tie"])
    assert sales(read(text, mapping={"sold_price": "Fetched"})) == {"Coat": 9}


@pytest.mark.parametrize("header", ["Date listed", "Date added", "Date", "Day it was posted"])
def test_a_sheets_listing_dates_reach_the_shop(header):
    shop, _ = shop_of(f"Item,Price,{header},Sold?\nCoat,9,2026-01-05,x\nTie,4,2026-02-03,")
    assert [f"{day:%F}" for day in shop.stock["listed"]] == ["2026-02-03"]


def test_a_sheet_in_which_nothing_has_sold_yet_is_stock():
    shop, _ = shop_of("Item,Price,Date listed,Date sold\nCoat,9,2026-01-05,")
    assert (len(shop.sales), f"{shop.stock['listed'][0]:%F}") == (0, "2026-01-05")


def test_a_total_is_no_stock_and_an_unreadable_price_is_called_that(shop_model):
    file = export("Item,Price", "Coat,40", "Belt,a fiver", "Tie,", "Total,40")
    reasons = mercari_core.predict(file, shop_model)["reason"]
    assert reasons[1].startswith("Its price cannot be read") and "No price yet" in reasons[2]
    assert reasons[3] == "Not in inventory: totals row."


@pytest.mark.parametrize(
    ("header", "cells", "sites"),
    [
        ("Site", ["ebay", "Car boot"], ["eBay", "Car Boot"]),
        ("Sold on", ["POSHMARK", "ebay.com"], ["Poshmark", "eBay"]),
        ("App", ["Depop", "vinted"], ["Depop", "Vinted"]),
        ("Platform", ["Switch", "Xbox"], None),
        ("Bought from", ["eBay", "Etsy"], None),
    ],
)
def test_a_site_column_is_read_for_every_page(header, cells, sites):
    text = f"Item,Sold for,{header}\n" + "".join(f"Coat,9,{cell}\n" for cell in cells)
    listings = read(text).listings
    assert (listings.frame["site"].tolist() if "site" in listings.extras else None) == sites
    assert shop_of(text)[0].sales["site"].tolist() == (sites or ["Other"] * 2)


@pytest.mark.parametrize(("blank", "estimated"), [("", 1), ("0", 0), ("$ -", 0)])
def test_a_blank_fee_is_estimated_and_a_nil_one_is_not(blank, estimated):
    text = f"Item,Sold for,Site,Fees\nCoat,$50,Poshmark,{blank}\nHat,$20,Poshmark,4"
    assert totals(text, "fees", "fees_estimated") == (4 + 10 * estimated, estimated)


@pytest.mark.parametrize(
    ("headers", "fees"),
    [
        ("Site fee (actual),Promoted fee", 5),
        ("Fees,PayPal fees", 5),
        ("Total fees,PayPal fees", 3),
        ("Final value fee,Fee %", 3),
        ("eBay fee,Price after fees", 3),
    ],
)
def test_each_of_a_sheets_fees_counts_once(headers, fees):
    assert totals(f"Item,Sold for,{headers}\nCoat,50,3,2", "fees") == (fees,)


def test_fees_can_be_named_as_a_sum():
    text = "Item,Sold for,Cut,Tip\nCoat,50,3,-2"
    assert totals(text, "fees", mapping={"fees": "Cut + Tip"}) == (5,)


@pytest.mark.parametrize(
    ("fees", "payout", "right", "note"),
    [
        (6, 40, (6, 40), None),
        ("", 40, (6, 40), None),
        (6, 0, (6, 40), None),
        (4, 40, (6, 40), "Fees are $2 over what the file lists"),
        (6, 49, (6, 40), "Net is $9 under the $49 in 'Payout'"),
        (6, 37, (6, 40), "Net is $3 over the $37 in 'Payout'"),
    ],
)
def test_net_is_the_payout_or_the_difference_is_told(fees, payout, right, note):
    text = f"Item,Cost,Sold for,Shipping charged,Label,Fees,Payout\nCoat,3,$50,5,9,{fees},{payout}"
    assert totals(text, "fees", "net") == right
    told = [each for each in shop_of(text)[1].notes if each.startswith(("Net", "Fees"))]
    assert [each.split(",")[0] for each in told] == [note] * bool(note)


@given(st.sets(st.sampled_from([1, 2, 5, 6, 7, 8, 10, 11, 13, 14, 15, 16, 17, 18, 19, 21])))
def test_order_earnings_net_their_sum_whichever_columns_are_deleted(deleted):
    lines = list(csv.reader((SAMPLES / "ebay-order-earnings.csv").read_text().splitlines()))[2:]
    rows = [[f'"{c}"' for place, c in enumerate(row) if place not in deleted] for row in lines]
    assert totals("\n".join(map(",".join, rows)), "net") == (66.6,)


def test_an_orders_earnings_may_stand_on_its_first_row():
    text = (
        "Order number,Item title,Item subtotal,Shipping labels,Order earnings\n"
        "1-1,Hinge,$30,-5,38\n1-1,Hook,$20,--,--"
    )
    assert totals(text, "gross", "fees", "postage", "net") == (50, 7, 5, 38)


def test_a_report_of_totals_gives_its_period():
    entries = read_ledger(SAMPLES / "ebay-listings-sales.csv").entries
    assert list(map(str, entries["period_start", "period_end"].row(0))) == [
        "2026-01-01",
        "2026-03-31",
    ]


@pytest.mark.parametrize(
    ("header", "cell", "sign", "day"),
    [
        ("Date (UTC)", "1/13/2026 2:30 AM", "$", 12),
        ("Date (UTC)", "46035.104", "$", 12),
        ("Date", "2026-01-13T02:30:00Z", "$", 12),
        ("Date", "2026-01-13T23:30:00Z", "€", 14),
        ("Date", "2026-01-13T00:00:00Z", "$", 13),
        ("Date", "2026-01-13 02:30:00", "$", 13),
    ],
)
def test_a_time_in_utc_gives_the_sellers_own_day(header, cell, sign, day):
    assert read(f"Item,Price,{header}\nCoat,{sign}5,{cell}").listings.frame["date"][0].day == day


@pytest.mark.parametrize(
    "row",
    [
        "Hat,6,Returned by Zed Quill,,",
        "Hat,6,On hold for Zed Quill,,",
        "Hat,6,Zed Quill,,",
        "Hat,6,left with quill,,",
        "Hat,6,Cancelled (zed_quill),,",
        'Hat,6,Sold,"Sold to Zed Quill, 4 Quill Street",',
        "Hat,6,Sold,Wool. Buyer: zed quill,",
        'Hat,6,Sold,"Dropped at 14 Quill Road, Apt 2",',
        "Hat,Zed Quill owes,Sold,,",
        "Hat,,Sold,Shipped to Zed Quill,",
        "Hat,6,Sold,Zed Quill wants it boxed,Zed Quill",
        "Hat reserved for Zed Quill,6,Sold,,",
    ],
)
def test_a_buyer_in_a_cell_goes_no_further(row):
    text = f"Item,Sold for,Status,Details,Buyer\nCoat,9,Sold,Warm,\n{row}"
    shop, outcome = shop_of(text)
    kept = shop.books.write_csv() + shop.stock.to_csv() + str(outcome)
    assert "quill" not in (everything(read(text)) + kept).lower()


@pytest.mark.parametrize(
    "title", ["1989 Sesame Street", "Bundle for Kids", "Lamp sold by Ikea", "Ships to Canada"]
)
def test_a_title_that_names_no_buyer_stays(title):
    assert list(sales(read(f"Item,Price\n{title},5"))) == [title]


def test_a_stray_currency_is_set_aside_without_asking():
    listings = column("Price", ["€10"] * 60 + ["£12"]).listings
    assert (listings.currency, listings.skipped) == ("EUR", {"in another currency": 1})


def test_ids_with_gaps_and_quantities_are_not_the_price():
    rows = zip([2, 3, 5, 6, 8], [14, 9.5, 30, 22, 7], [1, 1, 4, 2, 6], strict=True)
    text = "".join(f"{number},Wool hat {number},{price},{count}\n" for number, price, count in rows)
    assert list(sales(read(text)).values()) == [14, 9.5, 30, 22, 7]


@pytest.mark.parametrize(
    ("word", "encoding"), [("Şapka kılıfı", "cp1254"), ("Fürdő", "cp1250"), ("Bébé", "mac-roman")]
)
def test_a_word_or_two_are_read_right_or_asked_about(word, encoding):
    reading = read(f"Item,Price\nHat,5\n{word},6".encode(encoding))
    offered = [name for question in reading.questions for name in question.answers]
    readings = [word.encode(encoding).decode(name, "replace") for name in offered]
    assert word in (*sales(reading), *readings)


def test_the_shop_waits_for_an_encoding_unless_only_a_buyer_is_in_doubt():
    with pytest.raises(AmbiguityError, match=r"Eşarp \(cp1254\)"):
        shop_of("Item,Price\nEşarp,5".encode("cp1254"))
    assert shop_of("Item,Price,Buyer\nScarf,5,Ayşe".encode("cp1254"))[1].added == 1


def test_every_role_has_a_box():
    assert column_choices.LABELS.keys() == set(MAPPABLE)
    pages = column_choices.HISTORY, column_choices.STOCK, column_choices.SHOP
    assert {role for page in pages for group in page.groups for role in group} == set(MAPPABLE)
