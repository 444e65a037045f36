"""Inputs that invite a plausible wrong number, by kind."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mercari_core
from mercari_core.data.files import tables, text_files
from mercari_core.data.files import tables as sampling
from mercari_core.data.options import ReadOptions
from mercari_core.data.reader import read_inventory
from mercari_core.data.values.conditions import read_condition
from mercari_core.errors import InputError
from mercari_core.selling.stock.inventory import Batch, Terms, price_file
from tests.test_layouts import everything, sales
from tests.test_reader import column, read, upload, workbook


def inventory(content, **options):
    (chunk,) = read_inventory(upload(content), ReadOptions(**options))
    return chunk


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Łóżko", "cp1250"),
        ("Kırmızı gömlek", "cp1254"),
        ("Καρέκλα ξύλινη", "cp1253"),
        ("Пальто", "cp1251"),
        ("Pokémon £5 tin", "cp1252"),
        ("Crème brûlée dish", "mac-roman"),
        ("Café", "utf-8"),
    ],
)
def test_one_foreign_title_among_many_keeps_its_letters(title, encoding, named):
    text = "Title,Price\n" + "Red wool hat,5\n" * 50 + f"{title},6\n"
    chunk = inventory(text.encode(encoding), encoding=encoding if named else None)
    assert (chunk.original["Title"].iloc[-1], chunk.questions) == (title, [])


def test_an_encoding_in_doubt_is_a_question():
    (question,) = read("Title,Price\nAyakkabı,5\n".encode("cp1254")).questions
    assert (question.option, question.answers["cp1254"]) == ("encoding", "Ayakkabı (cp1254)")


def test_a_stray_byte_costs_no_other_letters():
    content = "Title,Price\nÉtagère 🌸,5\n".encode() + "Men’s hat,6\n".encode("cp1252")
    assert list(sales(read(content))) == ["Étagère 🌸", "Men’s hat"]


@pytest.mark.parametrize("header", ["Status", "MarketStatus", "Availability", "Where it is"])
def test_beside_sold_any_other_status_is_no_sale(header):
    others = ["Selling", "On hold", "non vendu", "Yard sale pile"]
    reading = read(
        f"Item,Price,{header},Link\nCoat,20,Sold,a\n" + "".join(f"Hat,9,{s},b\n" for s in others)
    )
    assert (sales(reading), reading.listings.sold) == ({"Coat": 20}, True)
    assert all(f"{status} (1)" in reading.notes[-1] for status in others)


@pytest.mark.parametrize("status", ["ONSALE", "te koop", "Packed away", "1"])
def test_prices_are_asked_unless_a_status_says_sold(status):
    assert not read(f"Item,Price,Status\nCoat,20,{status}\n").listings.sold


def test_an_order_under_way_is_a_sale():
    assert len(sales(read("Item,Price,Order status\nCoat,20,Completed\nHat,6,In progress\n"))) == 2


def test_a_tab_of_stock_is_not_among_the_sales():
    book = workbook(May=[["Item", "Price"], ["Coat", 5]], Stock=[["Item", "Price"], ["Hat", 60]])
    assert sales(read(book)) == {"Coat": 5}


@pytest.mark.parametrize("header", ["Winner", "Handle", "Went home with", "Xq"])
def test_repeating_names_are_never_features(header):
    rows = "".join(f"Coat {n},{n},Secret {'AB'[n % 2]},{n % 3}\n" for n in range(1, 21))
    reading = read(f"Item,Price,{header},Page\n{rows}")
    assert not reading.listings.extras and "Secret" not in everything(reading)


def test_an_unknown_column_is_named_and_can_be_asked_for():
    text = "Item,Price,Glaze\n" + "".join(
        f"Pot,{n},{['raku', 'gloss'][n % 2]}\n" for n in range(1, 21)
    )
    assert "'Glaze'" in read(text).notes[-1]
    assert read(text, extras=("Glaze",)).listings.extras == {"glaze": "category"}


def test_a_column_that_was_withheld_by_mistake_can_be_chosen():
    text = "Phone,Customer gave,Handle,Buyer\nPixel 6,90,Oak,Jane Doe\nPixel 7,140,Bone,John Doe\n"
    reading = read(text, mapping={"title": "Phone", "price": "Customer gave"}, extras=("Handle",))
    assert (sales(reading), reading.plan.personal) == ({"Pixel 6": 90, "Pixel 7": 140}, ["Buyer"])
    with pytest.raises(InputError, match="personal"):
        read(text, mapping={"title": "Buyer"})


def test_a_buyer_typed_into_a_title_is_masked():
    assert list(sales(read("Item,Price\nsold a hat to jo_doe,5\n"))) == ["sold a hat to [rm]"]


@pytest.mark.parametrize(("cell", "is_category"), [("Buy It Now", False), ("Cash box", True)])
def test_a_way_of_selling_is_no_category(cell, is_category):
    assert ("category" in read(f"Item,Price,Type\nTin,5,{cell}\n").columns) == is_category


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("Price,Qty,Discount\nCoat,20,2,4", 18),
        ("Preis,Rabatt\nCoat,20,25%", 15),
        ("Price,Discount %\nCoat,20,10", 18),
        ("Price,Discount\nCoat,20,0.1", 18),
        ("Sold for,Discount\nCoat,20,4", 20),
        ("Amount,Qty\nCoat,20,2", 10),
        ("price_cents\nCoat,1850", 18.5),
        ("price.amount,price.divisor\nCoat,1850,100", 18.5),
        ("Price in pence\nCoat,75", 0.75),
        ("Price\nCoat,75p", 0.75),
        ("Price\nCoat,99¢", 0.99),
        ("Price\nCoat,£1.20p", 1.2),
    ],
)
def test_the_price_is_what_one_item_fetched(text, price):
    assert sales(read(f"Item,{text}\n")) == {"Coat": price}


def test_prices_that_may_be_cents_are_a_question():
    typed = ["1200", "899", "4500", "2250", "700"]
    assert [question.option for question in column("Price", typed).questions] == ["unit"]
    answered = column("Price", typed, unit="cents")
    assert (answered.listings.frame["price"].median(), answered.questions) == (12, [])
    assert not column("Price", typed, currency="JPY").questions
    assert not column("Price", [f"${price}" for price in typed]).questions


@pytest.mark.parametrize(
    ("sign", "options", "flags"),
    [("", {}, None), ("", {"unit": "cents"}, 0), ("", {"unit": "whole"}, 6), ("$", {}, 6)],
)
def test_prices_a_hundred_times_the_models_are_a_question(shop_model, sign, options, flags):
    stock = shop_model.sales.frame[["title"]].head(6)
    fair = mercari_core.predict(stock, shop_model)["list_at"]
    text = stock.assign(price=[f"{sign}{price * 100:.0f}" for price in fair]).to_csv(index=False)
    (priced,) = price_file(shop_model, [inventory(text, **options)], Batch(Terms()))
    assert priced.advice["estimate"].count() == 6
    if flags is None:
        assert (
            "flag" not in priced.advice and "times the model" in priced.inventory.questions[0].text
        )
    else:
        assert (priced.advice["flag"].count(), priced.inventory.questions) == (flags, [])


def test_mercaris_item_data_is_in_cents():
    frame = read(
        "name,price,shippingPayerName,itemCategoryNameLevel0,itemCategoryNameLevel1\n"
        "Fan,2400,Seller,Home,Air\n"
    ).listings.frame
    assert frame[["category", "shipping", "price"]].to_numpy().tolist() == [["Home/Air", 1, 24]]


def test_numbered_categories_are_levels():
    reading = read("Item,Price,Category L3,Category L1,Category L2\nFan,5,Fans,Home,Air\n")
    assert reading.listings.frame["category"].tolist() == ["Home/Air/Fans"]


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ('Pans 8"" and 9"', 'Pans 8" and 9"'),
        ('Pans 8" and 9", iron', 'Pans 8" and 9", iron'),
        ('Pan 8""', 'Pan 8"'),
    ],
)
def test_inch_marks_that_were_not_doubled_are_mended(written, title):
    text = (
        f'"Item","State","Price","Postage"\r\n"{written}","Ohio","80","7"\r\n"Hat","","5","7"\r\n'
    )
    assert sales(read(text)) == {title: 80, "Hat": 5}


@pytest.mark.parametrize(
    "shifted",
    [
        "Lamp,Secret,90,7,1",
        "Lamp,Secret,90,7,1,,",
        "Lamp,Secret,Brass,1,200,7,1,",
        "Lamp,red,Secret,Brass,90,7,1",
        "Lamp,Secret",
    ],
)
def test_a_row_whose_cells_have_shifted_is_set_aside(shifted):
    text = (
        "Item,Buyer,Brand,Price,Postage,Fee,Notes\n"
        + "Hat,Secret,Gap,5,7,1,\nCap,Secret,Gap,6,7,1,\n"
    )
    reading = read(f"{text}{shifted}\n")
    assert sales(reading) == {"Hat": 5, "Cap": 6}
    assert "Secret" not in everything(reading)


def test_a_buyer_who_slipped_into_the_price_is_not_shown():
    reading = read("Item,Price,Winner\nHat,5,Secret\nCap,6,Secret\nLamp,Secret,\n")
    assert len(reading.skipped) == 1 and "Secret" not in everything(reading)


def test_odd_cells_and_short_rows_have_not_shifted():
    text = "Item,Size,Price,Date,Brand\nHat,M,5,2024-01-31,Gap\nCap,L,6,2024-01-31,Gap\n"
    assert len(read(text + "1984,8,7,soon,Gap\nTie,S,8\nBag,S,9,2024-02-01,Gap,,\n").listings) == 5


@pytest.mark.parametrize(
    ("step", "phrases"),
    [
        (1, "New, never used|Brand new not used|Never been opened|Hasn't been worn or used"),
        (1, "nie getragen|jamais porté|sin usar|New, box damaged|New, no defects"),
        (2, "Excellent, not damaged|Like new, never worn|New without tags|Barely used"),
        (3, "Great, all parts included|Not damaged|Not new|Not bad|Not used much|nicht defekt"),
        (3, "Good - no broken or missing parts|Used, needs no repair|Not mint|No, it is used"),
        (4, "Not in good shape|Used, missing parts"),
        (5, "Doesn't work|Non-working|Parts|For parts|funktioniert nicht|No box, damaged"),
        (None, "vintage|8/10"),
    ],
)
def test_conditions_in_peoples_words(step, phrases):
    got = {phrase: read_condition(phrase) for phrase in phrases.split("|")}
    assert got == dict.fromkeys(got, step)


def test_an_unreadable_optional_cell_costs_its_row_nothing():
    chunk = inventory(
        "Item,Condition,Shipping\nHat,new,buyer\nCap,good,seller\nTie,vintage,USPS Ground\n"
    )
    assert chunk.problems.isna().all() and chunk.listings.frame["title"][2] == "Tie"
    assert [note.split("'")[1] for note in chunk.notes] == ["Condition", "Shipping"]


@pytest.mark.parametrize(
    "row",
    [
        "{n},{title},{price},90000000{n}00,2021-06-0{n},Used",
        "{title};{price};Sold",
        "${price}\t{title}\t{n}7",
    ],
)
def test_a_first_line_that_is_no_header_is_a_row(row):
    items = {"Red hat": 14, "Oak desk lamp": 30, "Tin of buttons": 5}
    lines = [row.format(n=n, title=t, price=p) for n, (t, p) in enumerate(items.items(), 1)]
    assert sales(read("\n".join(lines))) == items


def test_two_columns_that_could_be_the_price_are_not_guessed_between():
    assert "price" not in read("Red hat,14,3\nOak lamp,30,8\nBlue tin,5,4\n").columns


@pytest.mark.parametrize("header", ["", "Title\n"])
def test_a_bare_list_of_titles(header):
    titles = ["Nike shoes", "Hat, red", "Picture", "Lamp"]
    assert inventory(header + "\n".join(titles)).listings.frame["title"].tolist() == titles


def test_a_model_in_another_language_is_the_title():
    assert sales(read(",modelo,precio\n0,Seat León,2.300€\n")) == {"Seat León": 2300}


def test_scraping_debris_is_not_learnt_from():
    reading = read(
        "title,price\nShop on eBay,20\nNEW LISTINGHat &amp; scarf,5\ntitle,price\n"
        "Neues Angebot <b>Vase</b>,6\nLampOpens in a new window or tab,7\n"
    )
    assert sales(reading) == {"Hat & scarf": 5, "Vase": 6, "Lamp": 7}


@pytest.mark.parametrize(
    ("header", "cells", "rows"),
    [
        ("ID,Images", ["1,a.jpg", "1,b.jpg", "2,c.jpg"], 2),
        ("URL,Page", ["x/1,1", "x/1,2", ",3", ",3"], 3),
        ("Item ID,Date sold", ["1,2024-01-31", "1,2024-01-31", "1,2024-02-20"], 2),
        ("SKU,Date sold", ["1,2024-01-31", "1,2024-01-31"], 2),
    ],
)
def test_a_listing_counts_once_and_a_product_each_time_it_sells(header, cells, rows):
    text = f"Title,Price,{header}\n" + "".join(f"Hat,5,{each}\n" for each in cells)
    assert len(read(text).listings) == rows


_ROWS = [f"{n},Coat {n},99,,,Gap" for n in range(40)]
_ROWS += ['50,Hat,9,"1,200",01/02/2024,GAP', '51,Cap,9,"7,50",25/02/2024,gap', "51,Cap,9,,,Gap"]


@settings(max_examples=8)
@given(st.permutations(_ROWS))
def test_row_order_changes_no_reading(rows):
    text = "\n".join(["ID,Title,Price,Sold price,Date,Brand", *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "SAMPLE_ROWS", 5)
        patch.setattr(text_files, "PIECE_CHARACTERS", 500)
        patch.setattr(tables, "HELD_BYTES", 100)
        frame = read(text).listings.frame.sort_values("id")
    assert frame[["price", "brand", "date"]].to_numpy().tolist() == [
        [1.2, "Gap", pd.Timestamp("2024-02-01")],
        [7.5, "Gap", pd.Timestamp("2024-02-25")],
    ]
