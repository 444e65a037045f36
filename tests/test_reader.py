"""Files as people save them read the same as clean ones, or say what is wrong."""

import csv
import gzip
import io
import json
import zipfile
from dataclasses import replace
from datetime import date

import pandas as pd
import py7zr
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from mercari_core.data.files import text_files
from mercari_core.data.options import HOSTED, LOCAL, AmbiguityError, ReadOptions
from mercari_core.data.reader import read_inventory, read_sales
from mercari_core.errors import InputError

CLEAN = (
    "Title,Price,Brand,Date\n"
    "Crème brûlée dish,1234.5,None,2024-03-25\n"
    '"Hat, red",12,NA,2024-01-02\n'
    "Café boots,8.25,,2024-02-03\n"
)


def upload(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def read(content, **options):
    return read_sales(upload(content), ReadOptions(**options))


def column(header, values, **options):
    text = io.StringIO()
    csv.writer(text).writerows([["Title", header], *(["Coat", value] for value in values)])
    return read(text.getvalue(), **options)


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return file.getvalue()


def seven_zipped(content):
    file = io.BytesIO()
    with py7zr.SevenZipFile(file, "w") as archive:
        archive.writestr(content, "train.tsv")
    return file.getvalue()


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return file.getvalue()


TABLE = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)
CELLS = [[*row[:3], date.fromisoformat(row[3])] for row in TABLE.to_numpy().tolist()]
SAVED = {
    "windows": lambda: CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda: CLEAN.replace("\n", "\r"),
    "unicode text": lambda: TABLE.to_csv(sep="\t", index=False).encode("utf-16"),
    "marked": lambda: CLEAN.encode("utf-8-sig"),
    "continental": lambda: "sep=;\n" + TABLE.to_csv(sep=";", decimal=",", index=False),
    "notes": lambda: 'Sales, by me\nDate:,today\n\n"** Net, of fees"\n' + CLEAN + "\n,,,\n",
    "capitals": lambda: CLEAN.replace("Title,Price,Brand,Date", "TITLE ,PRICE,brand,date"),
    "spaced": lambda: CLEAN.replace(",", ", ").replace(",  ", ", "),
    "total": lambda: CLEAN + "Total,1254.75\n",
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "zip": lambda: zipped(sales_csv=CLEAN, readme_txt="Hello"),
    "7z in zip": lambda: zipped(train_7z=seven_zipped(CLEAN)),
    "parquet": lambda: TABLE.to_parquet(),
    "json": lambda: TABLE.to_json(orient="records"),
    "json columns": lambda: TABLE.to_json(),
    "json wrapped": lambda: json.dumps({"count": 3, "sales": TABLE.to_dict("records")}, indent=1),
    "json lines": lambda: TABLE.to_json(orient="records", lines=True),
    "excel": lambda: workbook(Notes=[["Hello"]], Sales=[["My sales"], list(TABLE), *CELLS]),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_the_same(way):
    frame = read(SAVED[way]()).listings.frame
    assert frame["title"].tolist() == ["Crème brûlée dish", "Hat, red", "Café boots"]
    assert frame["price"].tolist() == [1234.5, 12, 8.25]
    assert frame["brand"].fillna("missing").tolist() == ["None", "NA", "missing"]
    assert frame["date"].astype(str).tolist() == ["2024-03-25", "2024-01-02", "2024-02-03"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("商品名,価格\nワンピース 新品です,3500円\n", "cp932"),
        ("Название;Цена\nПальто;1200\n", "cp1251"),
    ],
)
def test_other_scripts(text, encoding):
    expected = read(text).listings.frame
    pd.testing.assert_frame_equal(read(text.encode(encoding)).listings.frame, expected)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_file_is_read_or_refused_but_never_garbled(encoding, monkeypatch):
    text = "title,price\n" + "red hat,5\n" * 30_000 + "Café boots,6\n"
    assert read(text.encode(encoding)).listings.frame["title"].iloc[-1] == "Café boots"
    monkeypatch.setattr(text_files, "DETECTED_BYTES", 250_000)
    with pytest.raises(InputError, match="--encoding"):
        read(text.encode(encoding))


@pytest.mark.parametrize(
    ("typed", "prices", "currency"),
    [
        (["$1,234.50", "$8"], [1234.5, 8], "USD"),
        (["€ 1.000", "€ 950"], [1000, 950], "EUR"),
        (["282,49", "1.000"], [282.49, 1000], None),
        (["₹ 4,85,000", "Rs. 500/-", "4.5 lakh"], [485000, 500, 450000], "INR"),
        (["1 234,50 руб.", "１２００"], [1234.5, 1200], "RUB"),
        (["CHF 1'250.00", "12.-"], [1250, 12], "CHF"),
        (["1,200", "950"], [1200, 950], None),
        (["1.234", "12.5"], [1.234, 12.5], None),
        (["AU $20.00", "£0 ono"], [20], "AUD"),
        (["1.2E+03", "120 kr"], [1200, 120], None),
    ],
)
def test_money(typed, prices, currency):
    listings = column("Price", typed).listings
    assert (listings.frame["price"].tolist(), listings.currency) == (prices, currency)


@given(
    st.lists(st.integers(1, 10**9), min_size=1, max_size=6),
    st.sampled_from(["$", "£", "EUR ", ""]),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_any_amount_in_any_convention(cents, sign, marks):
    typed = [sign + f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    assert column("Price", typed).listings.frame["price"].tolist() == [c / 100 for c in cents]


def test_an_ambiguous_number_is_a_question():
    with pytest.raises(AmbiguityError, match=r"'Price', 1\.234.*\nUse --decimal"):
        column("Price", ["1.234", "12.500"])
    assert column("Price", ["1.234"], decimal="comma").listings.frame["price"][0] == 1234
    assert column("Price", ["1.234"], decimal="point").listings.frame["price"][0] == 1.234


def test_a_typed_number_is_never_ambiguous():
    reading = read(workbook(Sales=[["Title", "Price"], ["Coat", 1.234], ["Hat", "ask me"]]))
    assert reading.listings.frame["price"].tolist() == [1.234]
    assert reading.skipped[["row", "reason"]].to_numpy().tolist() == [[4, "unreadable price"]]


def test_mixed_currencies_are_a_question_and_never_converted():
    typed = ["$10", "£12", "£14"]
    with pytest.raises(AmbiguityError, match=r"GBP \(2 rows\), USD \(1 row"):
        column("Price", typed)
    listings = column("Price", typed, currency="gbp").listings
    assert (len(listings), listings.skipped) == (2, {"in another currency": 1})
    with pytest.raises(InputError, match="never converted"):
        column("Price", ["£12"], currency="USD")
    assert column("Price", ["$12"], currency="CAD").listings.currency == "CAD"
    assert column("Price (CAD)", ["$12"]).listings.currency == "CAD"


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2040, 1, 1)), max_size=5),
    st.sampled_from(
        [
            "%d/%m/%Y",
            "%m/%d/%Y %H:%M",
            "%d.%m.%Y",
            "%b %d, %Y",
            "%Y-%m-%dT%H:%M:%SZ",
            "%Y年%m月%d日",
        ]
    ),
)
def test_any_date_in_any_order(days, form):
    days = [*days, date(2024, 1, 31)]
    dates = column("Date", [day.strftime(form) for day in days]).listings.frame["date"]
    assert dates.dt.date.tolist() == days


@pytest.mark.parametrize(
    "typed", ["Mar-05-24", "05-Mar-24", "5. März 2024", "5 mars 2024", "45356"]
)
def test_dates_in_words_and_serial_numbers(typed):
    assert column("Date", [typed]).listings.frame["date"][0] == pd.Timestamp("2024-03-05")


def test_doubtful_and_unreadable_dates_never_block():
    reading = column("Date", ["01/02/2024"])
    assert not reading.listings.has("date")
    assert [question.option for question in reading.questions] == ["dates"]
    assert column("Date", ["01/02/2024"], dates="day-first").listings.frame["date"][0].month == 2
    assert "1 of the cells in 'Date'" in column("Date", ["soon", "2024-01-01"]).notes[0]


@pytest.mark.parametrize(("listed", "month"), [("01/15/2024", 3), ("15/01/2024", 4)])
def test_listed_dates_settle_the_order_of_sold_ones(listed, month):
    reading = read(f"Title,Sold for,Date listed,Date sold\nCoat,5,{listed},03/04/2024\n")
    assert reading.listings.frame["date"][0].month == month and not reading.questions


def test_conditions_in_words():
    steps = {"New with tags": 1, "NWOT": 2, "Used - like new": 2, "Pre-owned": 3, "Sehr gut": 3}
    steps |= {"Acceptable": 4, "For parts or not working": 5, "2.0": 2, "やや傷や汚れあり": 4}
    assert column("Condition", steps).listings.frame["condition"].tolist() == list(steps.values())
    assert not column("Condition", ["9", "8", "2"]).listings.has("condition")


def test_every_row_is_kept_or_has_a_reason():
    long = "x" * 1001
    reading = read(f"Title,Price\nCoat,5\n,6\nHat,\nCap,0\nTie,tbc\nBag,7,8\n{long},9\nTotal,20\n")
    assert reading.rows_read == 8
    assert dict(zip(reading.skipped["row"], reading.skipped["reason"].str[:10], strict=True)) == {
        **{3: "no title", 4: "no price", 5: "price is z", 6: "unreadable"},
        **{7: "more cells", 8: "title over", 9: "totals row"},
    }


def test_a_lone_carriage_return_stays_in_its_cell():
    frame = read("Title,Description,Price\nLamp,Brass\rWorks,5\n").listings.frame
    assert frame.to_numpy().tolist() == [["Lamp", "Brass\nWorks", 5]]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "rows",
    [
        '"Lamp,20,old\nHat,5,red\nTV 32" screen,50,works',
        '"Lamp,20,old\nHat,5,red\nTV 32",50,works',
        '"Lamp,20\n\nTV 32",50',
        'Lamp,20,"old\nHat,5,red\nTV,50,is 32"',
        'Lamp,20,"old\nTV 32" screen,50,works',
        '"Lamp,20,old\n"Hat, red",5,',
    ],
)
def test_a_stray_quote_that_a_later_one_closes_is_refused(rows, newline):
    text = f'My sales\nTitle,Price,Notes\nCap,4,"Wool\nsize 7"\n{rows}\nMug,3,\n'
    with pytest.raises(InputError, match='Line 5 opens a " quote'):
        read(text.replace("\n", newline))


@pytest.mark.parametrize(
    "description",
    ["Brass, old\nSizes 8, 10", "Brass\nHeight 12", 'Red,blue\nwide,12"', "UK 8,9\n10"],
)
def test_a_description_of_several_lines_is_one_cell(description):
    text = pd.DataFrame({"Title": ["Lamp"], "Description": description, "Price": 5})
    assert read(text.to_csv(index=False)).listings.frame["description"].tolist() == [description]


def test_prose_in_a_file_of_two_columns_is_not_taken_for_rows():
    assert len(read('Title,Description\nLamp,"Brass\nold,works\nheight 12"\n').listings) == 1


def test_several_sheets_or_files_are_a_question():
    book = workbook(May=[["Title", "Price"], ["Coat", 5]], June=[["Title", "Price"], ["Hat", 6]])
    assert list(read(book).questions[0].answers) == ["May", "June", "all"]
    assert read(book, part="June").listings.frame["title"].tolist() == ["Hat"]
    assert len(read(book, part="all").listings) == 2
    archive = zipped(a_csv=CLEAN, b_csv="Title,Price\nHat,6\n")
    with pytest.raises(AmbiguityError, match=r"--part a\.csv or b\.csv"):
        read(archive)
    assert len(read(archive, part="b.csv").listings) == 1


def test_further_tabs_are_read_however_their_columns_are_arranged():
    book = workbook(
        Shoes=[["Item", "Price", "Size"], ["Boots", 5, 9]],
        Bags=[["My bags"], ["price", "item"], [6, "Tote"]],
        Fees=[["Date", "Amount"], ["2024-01-31", 7]],
    )
    (chunk,) = read_inventory(upload(book))
    assert chunk.original[["Item", "Price", "Sheet"]].to_numpy().tolist() == [
        ["Boots", 5, "Shoes"],
        ["Tote", 6, "Bags"],
    ]
    assert "Fees" in chunk.questions[0].answers


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        ("Title,Price\n", "no rows"),
        ('Title,Price\nHat,5\n"Coat,6\nCap,7\n', 'Row 3 opens a " quote'),
        ("Foo,Bar\nHat,5\n", "Foo, Bar.\\nUse --map title=COLUMN"),
        ("Title,Price\nHat,0\n", "price is zero: 1"),
        ('[{"title": "Hat"},]', "Line 1"),
        ("<html></html>", "web page"),
        (gzip.compress(CLEAN.encode())[:-20], "damaged"),
        (b"PAR1 and no more", "damaged"),
        (b"7z\xbc\xaf\x27\x1c and no more", "damaged"),
        (zipped(photo_jpg="x"), "holds no table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_bad_files_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("way", ["gzip", "zip", "7z in zip", "parquet", "excel", "json"])
@pytest.mark.parametrize("limit", [{"file_bytes": 50}, {"unpacked_bytes": 100}, {"rows": 2}])
def test_limits(way, limit):
    with pytest.raises(InputError, match="over the limit"):
        read(SAVED[way](), limits=replace(LOCAL, **limit))


def test_a_stray_cell_far_away_is_refused_before_it_fills_memory():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "Title")
        sheet.write("ZZ90000", "x")
    with pytest.raises(InputError, match="ZZ90000"):
        read(file.getvalue(), limits=HOSTED)


@given(st.sampled_from(sorted(SAVED)), st.data())
def test_damage_gives_a_reading_or_a_message(way, data):
    content = bytearray(upload(SAVED[way]()).getvalue())
    place = int(data.draw(st.floats(0, 1)) * len(content))
    content[place : place + data.draw(st.integers(0, 40))] = data.draw(st.binary(max_size=8))
    try:
        reading = read(bytes(content))
    except InputError as error:
        assert str(error)
    else:
        assert len(reading.listings) + len(reading.skipped) == reading.rows_read


@given(
    st.lists(st.tuples(*[st.text(' a5é,;"\n\t=', max_size=8)] * 2), min_size=1, max_size=8),
    st.sampled_from(",\t;"),
    st.integers(30, 60),
)
def test_cells_come_back_as_typed_wherever_the_text_is_cut(cells, separator, piece):
    rows = [[f"00{number}", *pair] for number, pair in enumerate(cells)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["SKU", "Title", "Notes"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_files, "PIECE_CHARACTERS", piece)
        options = ReadOptions({"title": "Title"})
        chunks = list(read_inventory(upload(text.getvalue()), options, chunk_rows=3))
    assert pd.concat(chunk.original for chunk in chunks).to_numpy().tolist() == rows


def test_options_survive_json(tmp_path):
    options = ReadOptions({"price": "£"}, ("Size",), "gbp", target="price", photos=tmp_path)
    options = replace(options, limits=HOSTED)
    assert ReadOptions.from_json(options.to_json()) == options


def test_mistakes_from_python_are_input_errors(tmp_path):
    with pytest.raises(InputError, match="included or excluded"):
        ReadOptions(postage=True)
    with pytest.raises(InputError, match="no file"):
        read_sales(tmp_path / "absent.csv")
