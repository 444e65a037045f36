"""Which column is which, which rows are sales, and what never passes the door."""

import io

import pandas as pd
import pytest

from mercari_core.data.options import ReadOptions
from mercari_core.data.reader import read_sales
from mercari_core.data.sample import standard_split
from mercari_core.errors import InputError
from mercari_core.listings import Target


def read(text, **options):
    return read_sales(io.BytesIO(text.encode()), ReadOptions(**options))


def sales(reading):
    return dict(zip(reading.listings.frame["title"], reading.listings.frame["price"], strict=True))


def everything(reading):
    return reading.listings.frame.to_csv() + reading.skipped.to_csv() + str(reading.notes)


def test_the_sample(sample):
    train, test = standard_split(sample)
    assert (len(train), len(test), sample.skipped) == (79_867, 20_078, {"price is zero": 55})
    assert (sample.layout, sample.currency, sample.includes_postage) == (
        "kaggle-mercari",
        "USD",
        True,
    )


def test_kaggle():
    text = (
        "train_id\tname\titem_condition_id\tcategory_name\tbrand_name\tprice\tshipping\t"
        'item_description\n7\t"A 7"" tablet"\t3\tA/B/C/D\t\t10.0\t1\tNo description yet\n'
    )
    listings = read(text).listings
    assert listings.frame.dropna(axis=1).to_numpy().tolist() == [
        ["7", 'A 7" tablet', "A/B/C/D", 3, 1, 10]
    ]
    assert listings.includes_postage
    assert not read(text, postage="excluded").listings.includes_postage


def test_mercari_report():
    reading = read(
        "Item Id,Sold Date,Canceled Date,Item Title,Order Status,Shipped to State,Item Price,"
        "Buyer Shipping Fee,Mercari Selling Fee,Net Seller Proceeds\n"
        "m1,01/02/2024,,Coat,Completed,Ohio,$30.00,$0.00,$3.00,$27.00\n"
        "m2,01/03/2024,01/04/2024,Hat,Canceled,Ohio,$9.00,$4.75,$0.00,$0.00\n"
    )
    assert (sales(reading), reading.listings.skipped) == ({"Coat": 30}, {"cancelled": 1})
    assert reading.listings.frame[["shipping", "date"]].iloc[0].tolist() == [
        1,
        pd.Timestamp("2024-01-02"),
    ]
    assert "Ohio" not in everything(reading)


def test_poshmark():
    reading = read(
        "\nPoshmark Sales Report for @secret\n01/01/2024 - 02/01/2024\n\n"
        "Order Date,Order Id,Listing Title,Department,Category,Subcategory,Size,Bundle Order?,"
        "Offer Order,NWT,Lowest Listing Price,Order Price,Net Earnings,Buyer Username\n"
        "01/02/2024,a,Boots,Women,Shoes,,8,N,Y,Y,$50.00,$43.00,$34.40,secret\n"
        "01/03/2024,b,Vest,Kids,Coats,Vests,2T,Y,N,N,$9.00,$4.46,$2.36,secret\n"
        '""\nTotals,,,,,,,,,,,$47.46,$36.76\n'
    )
    frame = reading.listings.frame
    assert sales(reading) == {"Boots": 43, "Vest": 4.46}
    assert reading.listings.extras == {"size": "category", "bundle": "flag", "offer": "flag"}
    assert frame[["bundle", "offer", "condition"]].to_numpy().tolist() == [[0, 1, 1], [1, 0, 3]]
    assert frame["category"].tolist() == ["Women/Shoes", "Kids/Coats/Vests"]
    assert "secret" not in everything(reading)


def test_ebay_transactions():
    reading = read(
        "Notes\nAll amounts are in USD\nSeller,secret\nStart date,Jan 1\n\n"
        "Transaction creation date,Type,Order number,Buyer name,Item ID,Item title,Quantity,"
        "Item subtotal,Shipping and handling,Gross transaction amount,Transaction currency\n"
        "5-Jan-24,Refund,B,secret,--,--,--,--,--,-14,USD\n"
        "5-Jan-24,Refund,C,secret,--,--,--,--,--,-3,USD\n"
        "5-Jan-24,Refund,D,secret,5,Spoon,1,-6,--,-6,USD\n"
        "4-Jan-24,Payout,--,--,--,--,--,--,--,-50,USD\n"
        "4-Jan-24,Hold,A,secret,1,Three mugs,3,30,--,30,USD\n"
        "3-Jan-24,Order,A,secret,1,Three mugs,3,30,0,30,USD\n"
        "3-Jan-24,Order,B,secret,2,Returned,1,10,4,14,USD\n"
        "3-Jan-24,Order,C,secret,3,Scuffed,1,20,4,24,USD\n"
        "3-Jan-24,Order,D,secret,--,--,--,--,--,11,USD\n"
        "3-Jan-24,Order,D,secret,4,Fork,1,5,0,--,USD\n"
        "3-Jan-24,Order,D,secret,5,Spoon,1,6,0,--,USD\n"
    )
    assert sales(reading) == {"Three mugs": 10, "Scuffed": 20, "Fork": 5}
    assert reading.listings.skipped["refunded in full"] == 2
    assert "secret" not in everything(reading)


def test_ebay_in_german():
    reading = read(
        "Datum der Transaktionserstellung;Typ;Bestellnummer;Name des Käufers;Angebotstitel;"
        "Stückzahl;Zwischensumme Artikel;Transaktionsbetrag (inkl. Kosten);Transaktionswährung\n"
        "3. Okt 2024;Bestellung;A;secret;Tassen;2;1.025,00;1.030,00;EUR\n"
        "3. Okt 2024;Bestellung;B;secret;Hut;1;9,50;9,50;EUR\n"
        "4. Okt 2024;Rückerstattung;B;secret;--;--;--;-9,50;EUR\n"
    )
    assert (sales(reading), reading.listings.currency) == ({"Tassen": 512.5}, "EUR")
    assert reading.listings.period == "2024"


def test_ebay_orders():
    reading = read(
        ",,,,\nSales Record Number,Order Number,Buyer Email,Item Number,Item Title,Quantity,"
        "Sold For,Postage And Packaging,Total Price,Sale Date\n,,,,\n"
        "1,A,secret@example.com,,,3,£25.00,£3.00,£28.00,05-Mar-24\n"
        "1,A,,11,Mug,2,£10.00,,,05-Mar-24\n"
        "1,A,,12,Plate,1,£5.00,,,05-Mar-24\n"
        "\n1,record(s) downloaded,\nSeller ID : secret\n"
    )
    assert (sales(reading), reading.listings.currency) == ({"Mug": 10, "Plate": 5}, "GBP")
    assert reading.listings.frame["shipping"].tolist() == [0, 0]
    assert "secret" not in everything(reading)


def test_etsy_prices_are_per_item():
    reading = read(
        "Sale Date,Item Name,Buyer,Quantity,Price,Item Total,Currency,Listing ID,Ship Name\n"
        "07/05/20,Mask,secret,3,15,45,CAD,1,secret\n"
    )
    assert (sales(reading), reading.listings.currency) == ({"Mask": 15}, "CAD")
    assert reading.listings.frame["date"][0].month == 7


@pytest.mark.parametrize(("orders", "shipping"), [("112", [0, 0, 1]), ("   ", [0, -1, -1])])
def test_an_etsy_orders_postage_is_on_its_first_row(orders, shipping):
    rows = zip(orders, [4, 0, 0], strict=True)
    reading = read(
        "Item Name,Price,Item Total,Listing ID,Order ID,Order Shipping\n"
        + "".join(f"Mask,15,15,7,{order},{postage}\n" for order, postage in rows)
    )
    assert reading.listings.frame["shipping"].fillna(-1).tolist() == shipping


def test_depop():
    reading = read(
        "Date of sale,Time of sale,Bundle,Name,Brand,Description,Item price,Buyer shipping cost,"
        "Depop fee,Refunded to buyer amount\n"
        '21/02/2023,1:00 PM,No,secret,N/A,"Cargo jacket\n\nUSA - £20",£42.00,£3.95,£4,£3.95\n'
        "22/02/2023,2:00 PM,No,secret,Gap,Returned,£10.00,£3.00,£1,£13.00\n"
        "23/02/2023,3:00 PM,Yes,secret,Gap,First,£10.00,£0.00,£1,£12.00\n"
        '23/02/2023,3:00 PM,Yes,secret,Gap,Second,£30.00,"=""-""",£3,N/A\n'
        "24/02/2023,4:00 PM,Yes,secret,Gap,Both,£10.00,£0.00,£1,£15.00\n"
        '24/02/2023,4:00 PM,Yes,secret,Gap,Back,£5.00,"=""-""",£1,N/A\n'
    )
    assert sales(reading) == {"Cargo jacket": 42, "First": 10, "Second": 30}
    assert reading.listings.frame["description"][0] == "USA - [rm]"
    assert reading.listings.frame["bundle"].tolist() == [0, 1, 1]
    assert "secret" not in everything(reading)


def test_a_shopify_orders_fate_is_on_its_first_row():
    reading = read(
        "Name,Financial Status,Lineitem name,Lineitem price,Cancelled at,Billing Name,Vendor\n"
        "#1,partially_refunded,Jeans,30,,secret,Gap\n#1,,Hat,20,,,Gap\n"
        "#2,refunded,Coat,25,,secret,Gap\n#2,,Scarf,15,,,Gap\n"
        "#3,paid,Vest,25,2024-01-07,secret,Gap\n#3,,Tie,15,,,Gap\n"
    )
    assert sales(reading) == {"Jeans": 30, "Hat": 20}
    assert reading.listings.skipped == {"refunded in full": 2, "cancelled": 2}
    assert "secret" not in everything(reading)


def test_shopify_products():
    listings = read(
        "Handle,Title,Vendor,Variant Price,Variant Compare At Price,Cost per item\n"
        "jeans,Jeans,Gap,30,60,5\n"
    ).listings
    assert (listings.frame.to_numpy().tolist(), listings.sold) == ([["Jeans", "Gap", 30, 5]], False)


@pytest.mark.parametrize(
    ("edition", "parts"),
    [
        ("Paperback,– 7 Nov 2012", ["Paperback", 0, 2012, 11, 7]),
        ("Spiral-bound,- Import, Mar 1999", ["Spiral-bound", 1, 1999, 3, -1]),
        ("(German),Hardcover,— 2004", ["Hardcover", 0, 2004, -1, -1]),
        ("Board book − Illustrated, Import", ["Board book", 1, -1, -1, -1]),
    ],
)
def test_books(edition, parts):
    listings = read(
        "Title,Author,Edition,Reviews,Ratings,Synopsis,Genre,BookCategory,Price\n"
        f'1984,A. Writer,"{edition}",4.5 out of 5 stars,"1,416 customer reviews",Grim,,Novel,9\n'
    ).listings
    row = listings.frame.iloc[0].fillna(-1)
    assert row[["binding", "imported", "year", "month", "day"]].tolist() == parts
    assert row[["stars", "reviews", "description"]].tolist() == [4.5, 1416, "Grim"]
    assert (listings.currency, listings.lemma_language) == ("INR", "en")


def test_avito_has_two_targets():
    text = (
        "item_id,user_id,city,parent_category_name,category_name,param_1,title,price,"
        "item_seq_number,image,image_top_1,deal_probability\n"
        "a,u,Уфа,Вещи,Обувь,,Сапоги за 500 руб,500.0,2,f0,1008.0,0.125\n"
        "b,u,Уфа,Вещи,Обувь,,Туфли,,3,,,0.0\n"
    )
    ads = read(text).listings
    assert (ads.target, ads.sold, ads.frame["deal_probability"].tolist()) == (
        Target.DEAL,
        False,
        [0.125, 0],
    )
    assert ads.frame.loc[0, ["title", "category", "image_class", "city", "user"]].tolist() == [
        *("Сапоги за [rm]", "Вещи/Обувь", "1008", "Уфа", "u")
    ]
    priced = read(text, target="price").listings
    assert (len(priced), priced.skipped) == (1, {"no price": 1})
    assert "deal_probability" not in priced.frame


OWN_SHEET = (
    "Name,Item,Category,Brand,Size,Mileage,List price,Sold for,Fees,Profit,Gebühren,Wert2,"
    "Ship to city,Town,Email,Who,Notes,Status\n"
) + "".join(
    f"Secret,Coat {n},Men > Coats,{['Gap', 'Gap', 'GAP'][n % 3]},M,{n}000 km,$50,${20 + n},$2,{n},"
    f"2,{n % 2},Secret,Secret{n % 2},secret@example.com,secret{n % 2},secret{n % 2},"
    f"{'Cancelled' if n == 1 else 'Listed' if n == 2 else 'Sold'}\n"
    for n in range(1, 13)
)


def test_a_sellers_own_sheet():
    reading = read(OWN_SHEET)
    listings = reading.listings
    assert (reading.columns["title"], reading.columns["price"]) == ("Item", "Sold for")
    assert listings.extras == {"size": "category", "mileage": "number"}
    assert listings.skipped == {"cancelled": 1, "not sold": 1}
    assert set(listings.frame["brand"] + " " + listings.frame["category"]) == {"Gap Men/Coats"}
    assert "secret" not in everything(reading).lower()


def test_corrections_win_but_never_let_people_or_money_in():
    reading = read(OWN_SHEET, mapping={"price": "list PRICE", "brand": ""}, extras=("Wert2",))
    assert set(reading.listings.frame["price"]) == {50}
    assert not reading.listings.sold and not reading.listings.has("brand")
    assert reading.listings.extras == {"wert2": "number"}
    for options in (
        {"mapping": {"title": "Email"}},
        {"extras": ("Profit",)},
        {"extras": ("Name",)},
    ):
        with pytest.raises(InputError, match=r"personal|is money"):
            read(OWN_SHEET, **options)


def test_a_persons_name_is_never_a_title():
    assert sales(read("Name,Price\nBlue coat,5\n")) == {"Blue coat": 5}
    assert sales(read("Name,Price\nMichael Kors bag,5\n")) == {"Michael Kors bag": 5}
    assert sales(read("Name,Description,Price\nJane Doe,Blue coat,5\n")) == {"Blue coat": 5}
    for text in (
        "Name,Price\nJane Doe,5\n",
        "Name,Price\nXi Doe,5\nTiffany Doe,5\nDeshawn Doe,5\nIsla Doe,5\nJane Doe,5\n",
        "Name,Price\nxi_doe92,5\ndoe.vintage,5\nxidoe,5\n",
        "Customer name,Price\nXi Doe,5\n",
        "Jane Doe,Coat,5\n",
    ):
        with pytest.raises(InputError, match="--map title") as refusal:
            read(text)
        assert "Doe" not in str(refusal.value)


def test_contact_details_in_text_and_slipped_cells_are_dropped():
    reading = read(
        "Item,Price,Buyer,Size\nCoat for secret@example.com 555-010-0199,5,Ann,M\n"
        "Hat,red,6,Secret,M\n"
    )
    assert sales(reading) == {"Coat for [rm] [rm]": 5}
    assert "secret" not in everything(reading).lower()


def test_refunds_in_a_sellers_own_sheet():
    reading = read(
        "Order,Item,Price,Status,Refund\n1,Kept,20,Sold,\n2,Partly,20,Refunded,5\n"
        "3,Wholly,20,Refunded,20\n4,Later,20,Sold,\n4,Later,-20,,\n"
        "5,Pair,9,Sold,\n5,Odd,9,Returned,\n"
    )
    assert list(sales(reading)) == ["Kept", "Partly", "Pair"]
    assert list(sales(read("Item,Price,Sold?\nCoat,5,x\nHat,6,\n"))) == ["Coat"]
    assert not read("Item,Price,Status\nCoat,5,Active\nHat,6,\n").listings.sold


def test_collected_ads():
    reading = read("url,Car_Name,price.amount,status,value_year\nx/1,Golf_1.6,480,Bon état,-1\n")
    assert reading.columns == {"title": "Car_Name", "condition": "status", "price": "price.amount"}
    assert not reading.listings.sold and not reading.listings.extras


def test_rows_that_add_up_a_sheet_are_not_sales():
    sums = ["January total", "Q1 2024 Totals:", "Total sales", "Sub-total", "Average"]
    sums += ["TOTAL (Jan)", "Total so far", "Total earnings", "Net profit"]
    reading = read(
        "Date,Item,Sold\n,Total Gym,50\n,Colgate Total,2\nTotal,2 items,52\n"
        + "".join(f",{name},52\n" for name in sums)
    )
    assert list(sales(reading)) == ["Total Gym", "Colgate Total"]
    assert reading.listings.skipped == {"totals row": 10}


@pytest.mark.parametrize(
    ("header", "kept", "undone"),
    [
        ("Returned", "Not returned", "Yes"),
        ("Returned", "$0.00", "2024-01-31"),
        ("cancelled or failed", "", "cancelled"),
        ("Refunds", "--", "-14"),
    ],
)
def test_a_column_that_undoes_a_sale(header, kept, undone):
    assert sales(read(f"Item,Price,{header}\nCoat,20,{kept}\nHat,10,{undone}\n")) == {"Coat": 20}


@pytest.mark.parametrize("header", ["Sold Amt", "Sale Value", "Actual Sale", "Sold For Amount"])
def test_a_sold_price_wins_however_it_is_headed(header):
    assert sales(read(f"Item,Price,{header}\nCoat,25,20\n")) == {"Coat": 20}


@pytest.mark.parametrize("header", ["Sold price", "IMAGE1"])
def test_a_list_of_stock_holds_asking_prices(header):
    assert not read(f"Title,Price,{header}\nCoat,25,\n").listings.sold


def test_a_model_stands_in_for_a_title():
    reading = read("Make,Model,Price\nFord,Fiesta,4500\n")
    assert (sales(reading), reading.listings.extras) == ({"Fiesta": 4500}, {"make": "category"})


@pytest.mark.parametrize("header", ["Date sold", "Sold on", "Sale date", "Sold", "Verkauft am"])
def test_a_row_with_no_sold_date_is_stock(header):
    reading = read(
        f"Item,Price,{header}\nCoat,20,2024-01-31\nHat,6,\nCap,7,last May\nTie,8,-\n"
        "Mug,3,2024-02-01\nPen,2,2024-02-02\nBag,9,2024-02-03\nRug,9,unsold\nTotal,64,\n"
    )
    assert list(sales(reading)) == ["Coat", "Cap", "Mug", "Pen", "Bag"] and reading.listings.sold
    assert reading.listings.skipped == {"not sold (no sold date)": 3, "totals row": 1}


@pytest.mark.parametrize(
    "text",
    [
        "Item,Price,Date sold\nCoat,20,\nHat,6,\n",
        "Item,Price,Date sold\nCoat,20,2024-01-31\nHat,6,?\n",
        "Item,Sold for,Date sold\nCoat,20,2024-01-31\nHat,6,\n",
        "Item,Price,Date listed\nCoat,20,2024-01-31\nHat,6,\n",
        "Item,Price,Order date\nCoat,20,2024-01-31\nHat,6,\n",
        "Item,Price,Date sold,Status\nCoat,20,2024-01-31,Sold\nHat,6,,Sold\n",
        "Item,Price,Date sold,Order\nCoat,20,2024-01-31,7\nHat,6,,7\n",
    ],
)
def test_a_blank_date_need_not_mean_unsold(text):
    assert sales(read(text)) == {"Coat": 20, "Hat": 6}


@pytest.mark.parametrize(
    "text",
    [
        "Date,Type,Title,Info,Currency,Amount,Fees & Taxes,Net\n"
        "2024-01-31,Sale,Payment for Order #123,,USD,$20.00,--,$20.00\n",
        "Order ID,Number of Items,Order Value,Card Processing Fees\n123,1,20,0.85\n",
    ],
)
def test_an_etsy_export_without_items_names_the_right_one(text):
    with pytest.raises(InputError, match=r"no item titles.*Order Items"):
        read(text)


@pytest.mark.parametrize(
    ("header", "sold", "unsold"),
    [
        ("Status", "Sold", ""),
        ("Sold?", "SOLD", ""),
        ("Sold", "Jan 5", ""),
        ("Sold", "3/14", ""),
        ("Month sold", "Jan 2024", ""),
        ("Qty sold", "2", "0"),
        ("Return?", "", "yes"),
        ("Status", "Sold (listed on eBay)", "Not yet sold"),
        ("Status", "Sold - no returns", "Didn't sell"),
        ("Status", "Partial refund", "Sold - returned"),
        ("Status", "Paid", "Not paid"),
        ("Status", "Not yet shipped", "Sold, unpaid"),
        ("Status", "verkauft", "Retoure"),
    ],
)
def test_a_sellers_own_marks_of_a_sale(header, sold, unsold):
    assert sales(read(f"Item,Price,{header}\nCoat,20,{sold}\nHat,6,{unsold}\n")) == {"Coat": 20}


def test_a_blank_status_need_not_mean_unsold():
    assert len(sales(read("Item,Price,Status\nCoat,20,Shipped\nHat,6,\n"))) == 2
    assert len(sales(read("Item,Sold for,Status\nCoat,20,Sold\nHat,6,\n"))) == 2


def test_numbers_that_a_spreadsheet_rounded_match_no_other_row():
    reading = read(
        "Order,Item ID,Item,Price,Type\nA,1.2E+11,Fork,5,Sale\nA,1.2E+11,Spoon,6,Sale\n"
        "A,1.2E+11,Fork,5,Refund\n3E+12,1,Mug,4,Sale\n3E+12,2,Rug,9,Refund\n"
    )
    assert sales(reading) == {"Spoon": 6, "Mug": 4}
    assert "1 of the refunds lack an order number" in reading.notes[-1]


def test_a_return_on_cost_undoes_no_sale():
    assert sales(read("Item,Price,Return\nCoat,20,150%\n")) == {"Coat": 20}


@pytest.mark.parametrize(
    ("sold", "prices"), [(("2", "3"), [20, 1260.5]), (("18", "1100"), [18, 1100])]
)
def test_a_column_called_sold_is_the_price_unless_it_counts_units(sold, prices):
    reading = read('Item,Price,Sold\nCoat,$20,{}\nRing,"$1,260.50",{}\n'.format(*sold))
    assert list(sales(reading).values()) == prices


def test_sold_on_may_name_a_marketplace():
    reading = read("Item,Price,Sold on,Date\nCoat,20,eBay,2026-03-14\nHat,6,Depop,2026-04-20\n")
    assert reading.listings.frame["date"].dt.month.tolist() == [3, 4]
