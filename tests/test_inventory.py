"""A file to price keeps every row, and tables go back out with text kept as text."""

import csv
import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mercari_core.data.files import text_files
from mercari_core.data.files.export import csv_bytes, excel_bytes, table_writer
from mercari_core.data.reader import read_inventory
from mercari_core.data.values.masking import mask_prices
from mercari_core.errors import InputError

STOCK = (
    "SKU,Title,Condition,Sold price,Current price,Cost,Qty,Status,Fault\n"
    "007,Coat $30,like new,9,$25.00,$4,2,Cancelled,Ann\n"
    "008,,good,9,tbc,,,,\n"
    "009,Hat,purple,9,0,,,,\n"
    f"010,{'x' * 1001},,9,,,,,\n"
    "011,Cap,,9,,,,,\n"
)


def test_every_row_is_kept_and_a_bad_one_has_its_reason():
    (stock,) = read_inventory(io.BytesIO(STOCK.encode()))
    assert stock.original.to_csv(index=False, lineterminator="\n") == STOCK
    assert stock.problems.fillna("").str[:10].tolist() == [
        "",
        "no title",
        "",
        "title over",
        "",
    ]
    assert "1 of the cells in 'Condition' could not be read" in " ".join(stock.notes)
    first = stock.listings.frame.loc[0, ["id", "title", "condition", "price", "cost", "quantity"]]
    assert first.tolist() == ["007", "Coat [rm]", 2, 25, 4, 2]
    assert stock.listings.frame["price"].count() == 1


def test_conventions_hold_across_chunks(monkeypatch):
    monkeypatch.setattr(text_files, "PIECE_CHARACTERS", 40)
    text = "Title;Price\nCoat;12,50\n" + "Hat;1.000\n" * 20
    chunks = list(read_inventory(io.BytesIO(text.encode()), chunk_rows=2))
    assert {len(chunk.listings) for chunk in chunks} <= {1, 2}
    assert pd.concat(c.listings.frame for c in chunks)["price"].tolist() == [12.5] + [1000] * 20


def test_a_frame_keeps_its_types_and_its_empty_rows():
    frame = pd.DataFrame({"test_id": [4, 5, 6], "name": ["Coat", None, 1984], 7: [[1], None, {}]})
    chunks = list(read_inventory(frame, chunk_rows=2))
    pd.testing.assert_frame_equal(pd.concat((c.original for c in chunks), ignore_index=True), frame)
    assert chunks[1].listings.frame[["id", "title"]].to_numpy().tolist() == [["6", "1984"]]
    assert chunks[0].problems[1] == "no title"


TRICKY = pd.DataFrame(
    {
        "=text": ["=SUM(A1)", "@me", "-2+3", "<r>x</r>"],
        "sku": ["007", "8", None, "9"],
        "typed": ["-5.50", "12", "", "0"],
        "net": [-1.5, 2.0, None, 0.0],
    }
)


def test_csv_keeps_text_as_text_and_numbers_as_numbers():
    assert csv_bytes(TRICKY).decode("utf-8-sig").splitlines() == [
        *("'=text,sku,typed,net", "'=SUM(A1),007,-5.50,-1.5", "'@me,8,12,2.0"),
        *("'-2+3,,,", "<r>x</r>,9,0,0.0"),
    ]


def test_excel_keeps_text_as_text_and_numbers_as_numbers():
    sheet = openpyxl.load_workbook(io.BytesIO(excel_bytes(TRICKY))).active
    assert [cell.value for cell in sheet[2]] == ["=SUM(A1)", "007", -5.5, -1.5]
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert sheet["A5"].value.strip() == "<r>x</r>"


@given(st.lists(st.text('=+-@\t\r\n a1,"', max_size=6), min_size=1, max_size=6))
def test_no_cell_is_lost_or_left_as_a_formula(texts):
    written = csv_bytes(pd.DataFrame({"text": texts})).decode("utf-8-sig")
    cells = [cell for (cell,) in csv.reader(io.StringIO(written, newline=""))][1:]
    assert [cell.removeprefix("'") for cell in cells] == texts
    assert not any(cell.lstrip().startswith(("=", "@", "-a", "+a")) for cell in cells)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_file_is_written_in_chunks_and_whole_or_not_at_all(tmp_path, name):
    path, rows = tmp_path / name, pd.DataFrame({"Title": ["Coat", "Hat"]})
    with pytest.raises(KeyboardInterrupt), table_writer(path) as write:
        write(rows)
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    with table_writer(path) as write:
        write(rows)
        write(rows)
    assert next(read_inventory(path)).original["Title"].tolist() == ["Coat", "Hat"] * 2
    with pytest.raises(InputError, match="also an input"), table_writer(path, [path]):
        pass


@pytest.mark.parametrize(
    "price",
    [
        *("$20", "£1,200.50", "20€", "€ 20", "₹ 4,85,000", "Rs. 500", "1 500 руб.", "500р"),
        *("3,500円", "20 pounds", "20 ono", "20 OBO", "$2k", "US$5"),
    ],
)
def test_stated_prices_are_masked(price):
    assert mask_prices(pd.Series([f"size 8, {price} today"]))[0] == "size 8, [rm] today"


def test_other_numbers_stay():
    texts = ["iPhone 7 64GB", "Audi RS 6", "EUR 38", "3 рубашки 42 р", "2 European cups", None]
    series = pd.Series(texts, index=range(5, 11), name="title", dtype="str")
    pd.testing.assert_series_equal(mask_prices(series), series)


def test_the_price_paid_for_stock_is_its_cost():
    (stock,) = read_inventory(io.BytesIO(b"Item,Price paid\nCoat,4\n"))
    assert stock.plan.columns == {"title": "Item", "cost": "Price paid"}


@pytest.mark.parametrize(
    "cells", ["Condition New Ungraded Unspecified", "Condition A B C", "Shipping Free Free $10"]
)
def test_ordinary_cells_cost_no_row_its_price(cells):
    header, *values = cells.split()
    (stock,) = read_inventory(pd.DataFrame({"Title": "Card", header: values}))
    assert stock.problems.isna().tolist() == [True] * 3


def test_a_workbook_comes_back_with_its_numbers_and_times():
    listed = pd.to_datetime(["2024-01-05 10:30", "2024-01-06 00:00"])
    given = pd.DataFrame({"Title": "Coat", "Price": [12.5, "tbc"], "Listed": listed})
    (stock,) = read_inventory(io.BytesIO(excel_bytes(given)))
    sheet = openpyxl.load_workbook(io.BytesIO(excel_bytes(stock.original))).active
    assert [cell.value for cell in sheet["B"]] == ["Price", 12.5, "tbc"]
    assert ["hh" in cell.number_format for cell in sheet["C"][1:]] == [True, False]
