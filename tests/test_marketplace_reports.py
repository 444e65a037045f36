"""Reports whose prices need work, and reports of stock."""

import io

import pandas as pd
import pytest

from mercari_core.data.reader import read_inventory
from tests.test_layouts import read, sales


def stock(text, *roles):
    chunks = list(read_inventory(io.BytesIO(text.encode()), chunk_rows=2))
    frame = pd.concat(chunk.listings.frame for chunk in chunks)
    return frame[list(roles)].astype(object).fillna("").to_numpy().tolist()


VENDOO = (
    "Title,Sku,Price,Status,Listed Date,Sold Date,Sold Platform,Price Sold,Cost of Goods,"
    "Quantity Left,Quantity Sold\n"
    "Cap,undefined,9,Active,2025-01-05,,,,2,3,\n"
)


def test_vendoo_holds_sales_and_stock():
    text = VENDOO + "Socks,007,5,Sold,2025-01-02,2025-03-04,Depop,12,1,,3\n"
    reading = read(text)
    assert (sales(reading), reading.listings.sold) == ({"Socks": 4}, True)
    assert reading.listings.frame["date"][0] == pd.Timestamp("2025-03-04")
    assert stock(text, "id", "price", "quantity", "cost") == [["", 9, 3, 2], ["007", 5, "", 1]]
    assert (sales(read(VENDOO)), read(VENDOO).listings.sold) == ({"Cap": 9}, False)


def test_ebays_listings_sales_leave_out_tax_and_postage():
    reading = read(
        "Disclaimers\n\nListing title,eBay item ID,Quantity sold,Total sales (Includes taxes),"
        "Item sales,Average Selling price\nMug,1,4,$52.00,$28.00,$13.00\n"
    )
    assert sales(reading) == {"Mug": 7}


def test_amazons_price_covers_the_quantity():
    reading = read(
        "amazon-order-id\tpurchase-date\torder-status\tproduct-name\tquantity\titem-price\t"
        "item-promotion-discount\n"
        "1\t2026-02-03T10:00:00+00:00\tShipped\tPlug\t3\t33\t-3\n"
        "2\t2026-02-04T10:00:00+00:00\tUnshipped\tFuse\t2\t8\t\n"
        "3\t2026-02-05T10:00:00+00:00\tPending\tLead\t1\t6\t\n"
    )
    assert (sales(reading), reading.listings.period) == ({"Plug": 10, "Fuse": 4}, "2026")


def test_whatnot():
    reading = read(
        "REPORT_START_DATE,ORDER_PLACED_AT_UTC,TRANSACTION_TYPE,ORDER_ID,LISTING_TITLE,"
        "QUANTITY_SOLD,BUYER_PAID,ORIGINAL_ITEM_PRICE,POST_COUPON_PRICE\n"
        "2026-01-05,2025-12-30 10:00:00,ORDER_EARNINGS,1,Card,1,19,20,15\n"
        "2026-01-05,2025-12-30 11:00:00,ORDER_EARNINGS,2,Comic,1,12,8,8\n"
        "2026-01-05,2025-12-30 11:00:00,ORDER_REFUND,2,Comic,1,-12,-8,-8\n"
        "2026-01-05,,TIP,,,,5,,\n"
    )
    assert (sales(reading), reading.listings.period) == ({"Card": 15}, "2025")


def test_an_ebay_report_with_no_type_still_shows_its_refunds():
    reading = read(
        "Order number,Item title,Item subtotal,Gross transaction amount\n"
        "1,Lens,70,75\n1,Lens,--,-75\n2,Strap,9,9\n"
    )
    assert sales(reading) == {"Strap": 9}


@pytest.mark.parametrize("order", ["5", ""])
def test_an_etsy_orders_discount_is_shared_among_its_items(order):
    reading = read(
        "Sale Date,Item Name,Quantity,Price,Coupon Code,Discount Amount,Item Total,Listing ID,"
        f"Order ID\n1/15/20,Ring,2,30,X,20,60,1,{order}\n1/15/20,Pin,1,20,X,0,20,2,{order}\n"
        "1/15/20,Clip,1,8,,0,8,3,\n"
    )
    assert sales(reading) == {"Ring": 22.5, "Pin": 15, "Clip": 8}


@pytest.mark.parametrize(
    ("subtotal", "of_order", "of_line", "prices"),
    [
        (50, 0, 10, [15, 20]),
        (50, 10, 10, [15, 20]),
        (45, 15, 0, [15, 15]),
        (40, 10, 10, [12, 16]),
        ("", 20, 10, [12, 16]),
    ],
)
def test_a_shopify_discount_is_taken_off_once(subtotal, of_order, of_line, prices):
    reading = read(
        "Name,Subtotal,Discount Amount,Lineitem quantity,Lineitem name,Lineitem price,"
        f"Lineitem discount\n#1,{subtotal},{of_order},2,Cup,20,{of_line}\n#1,,,1,Jug,20,0\n"
    )
    assert list(sales(reading).values()) == prices


def test_ebays_variations_have_their_own_prices():
    report = (
        "Item number,Title,Variation details,Available quantity,Start price,Current price,"
        "Start date,End date\n"
        "400000000001,Vase,,1,5,17,Jun-07-25 18:32:08 PDT,Aug-07-26 18:32:08 PDT\n"
        "400000000002,Tee,Size=S;L,3,8,8,Jun-07-25 18:32:08 PDT,Aug-07-26 18:32:08 PDT\n"
        "400000000002,Tee,Size=L,2,11,,Jun-07-25 18:32:08 PDT,Aug-07-26 18:32:08 PDT\n"
    )
    revise = (
        "#INFO,Version=1.0.0,Template= eBay-active-revise-price-quantity-download_US\n"
        "Action,Item number,Title,Start price,Available quantity,Relationship details\n"
        "Revise,400000000001,Vase,17,1,\nRevise,400000000002,Tee,8,3,Size=S;L\n,,,11,2,Size=L\n"
    )
    for text in (report, revise):
        assert stock(text, "id", "title", "price") == [
            ["400000000001", "Vase", 17],
            ["400000000002", "Tee", 8],
            ["400000000002", "Tee", 11],
        ]
    assert (read(report).listings.sold, read(report).listings.period) == (False, "2025")


@pytest.mark.parametrize(
    "header",
    [
        "URL handle,Title,Vendor,Option1 value,Price,Cost per item",
        "Handle,Title,Vendor,Option1 Value,Variant Price,Cost per item",
    ],
)
def test_shopifys_variants_take_their_products_title(header):
    text = f"{header}\ntee,Tee,Gap,S,8,2\ntee,,,,,\ntee,,,L,11,3\n"
    assert stock(text, "title", "brand", "price", "cost") == [
        ["Tee", "Gap", 8, 2],
        ["", "", "", ""],
        ["Tee", "Gap", 11, 3],
    ]


def test_poshmarks_inventory():
    text = (
        "Poshmark Inventory Report\n\nListing Date,Listing Title,Department,Category,NWT,"
        "Cost Price,Lowest Listed Price,Current Listing Price\n"
        "03/04/2020,Skirt,Women,Skirts,Y,$3.00,$6.00,$18.00\n"
    )
    assert stock(text, "price", "cost", "category", "condition", "date") == [
        [18, 3, "Women/Skirts", 1, pd.Timestamp("2020-03-04")]
    ]
    assert not read(text).listings.sold
