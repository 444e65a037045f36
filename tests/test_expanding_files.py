"""Small files that unpack to a great deal, under a hosted server's limits."""

import io
import re
import sys
import zipfile
from dataclasses import replace

import pandas as pd
import pytest
import xlsxwriter

from mercari_core.data.options import HOSTED, MB, ReadOptions
from mercari_core.data.reader import read_sales
from mercari_core.errors import InputError

TIGHT = ReadOptions(limits=replace(HOSTED, unpacked_bytes=10 * MB))


def workbook(sheets=1, rows=5, text="Warm", stray=None):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        for _ in range(sheets):
            sheet = book.add_worksheet()
            sheet.write_row(2, 1, ["Title", "Price", "Description"])
            for row in range(rows):
                sheet.write_row(row + 3, 1, [f"Coat {row}", row or "none", text])
            if stray:
                sheet.write(stray, 1)
    return file


def test_a_workbook_reads_the_same_hosted_and_not():
    hosted, local = (read_sales(workbook(2), options) for options in (TIGHT, ReadOptions()))
    assert hosted.listings.frame.equals(local.listings.frame) and len(local.listings) == 8
    assert hosted.skipped["row"].tolist() == local.skipped["row"].tolist() == [4, 4]


@pytest.mark.parametrize(
    "shape",
    [{"rows": 600, "text": "x" * 19_000}, {"sheets": 3, "stray": "Z5000"}],
    ids=["repeated text", "stray cells on each sheet"],
)
def test_a_workbook_is_counted_as_it_expands_over_all_sheets(shape):
    with pytest.raises(InputError, match="over the limit of 10 MB"):
        read_sales(workbook(**shape), TIGHT)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux holds a process to its limit.")
def test_a_sheet_that_does_not_state_its_size_cannot_take_the_server_down():
    file = io.BytesIO()
    with zipfile.ZipFile(workbook(stray="CZ900000")) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<dimension[^>]*>", b"", old.read(name)))
    with pytest.raises(InputError, match="stray cells"):
        read_sales(file, TIGHT)


def test_a_damaged_workbook_is_called_damaged_when_hosted():
    with pytest.raises(InputError, match="damaged"):
        read_sales(io.BytesIO(b"\xd0\xcf\x11\xe0" + bytes(600)), TIGHT)


def test_parquet_that_repeats_a_text_is_refused():
    rows = pd.DataFrame({"title": "Coat", "price": range(1, 700), "description": "x" * 19_000})
    with pytest.raises(InputError, match="over the limit of 10 MB"):
        read_sales(io.BytesIO(rows.to_parquet()), TIGHT)
