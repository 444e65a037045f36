"""Every layout has an invented file in `samples/`, with its right reading beside it.

`rows` has each row's kind and reason, `learnt` the title, price and date that a model gets, `books`
the shop's totals, and `stock` the title, price, quantity and listed date of what is on sale.
"""

import tomllib
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from mercari_core.data.columns.column_plan import make_plan
from mercari_core.data.files.tables import open_table
from mercari_core.data.layouts import LAYOUTS, OTHER
from mercari_core.data.merrec_events import as_items
from mercari_core.data.options import AS_FOUND
from mercari_core.data.reader import read_inventory, read_sales
from mercari_core.data.rows.convert import Converter
from mercari_core.data.rows.kinds import KIND, REASON, classify
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.visitor import VisitorStore
from tests.test_layouts import everything

SAMPLES = Path(__file__).parent / "samples"
ALL = [layout.name for layout in (*LAYOUTS, OTHER)]
SELLERS = [layout.name for layout in (*LAYOUTS, OTHER) if not layout.published]


def sample(name):
    return SAMPLES / f"{name}.csv", tomllib.loads((SAMPLES / f"{name}.toml").read_text("utf-8"))


def cells(frame, *names):
    def spelt(cell):
        return f"{cell:%F}" if isinstance(cell, pd.Timestamp) else cell

    rows = frame.reindex(columns=names).to_numpy(object)
    return [[spelt(cell) for cell in row if pd.notna(cell)] for row in rows]


@pytest.mark.parametrize("name", ALL)
def test_what_each_row_is_and_what_is_learnt(name):
    file, right = sample(name)
    with open_table(file, AS_FOUND) as opened:
        table = as_items(opened, AS_FOUND)
        plan = make_plan(table.head, AS_FOUND, inventory=False)
        rows = classify(pl.concat(table.blocks), Converter(table, plan, AS_FOUND))
    assert [": ".join(filter(None, row)) for row in rows[KIND, REASON].rows()] == right["rows"]
    reading = read_sales(file)
    assert (reading.listings.layout, reading.questions) == (name, [])
    assert cells(reading.listings.frame, "title", "price", "date") == right["learnt"]
    assert "private" not in everything(reading).lower()


@pytest.mark.parametrize("name", SELLERS)
def test_the_shop_and_the_stock_page_take_the_same_rows(name):
    file, right = sample(name)
    store = VisitorStore()
    [outcome] = store.add_files([file])
    shop, stock = store.shop, right.get("stock", [])
    assert cells(shop.stock, "title", "price", "quantity", "listed") == stock
    assert len(shop.sales) == right["rows"].count("sale")
    if books := right.get("books"):
        totals = {**Earnings.of(shop).totals, "site": shop.sales["site"].iloc[-1]}
        assert {key: totals[key] for key in books} == books
    assert not [note for note in outcome.notes if note.startswith(("Net is", "Fees are"))]
    assert "private" not in (shop.books.write_csv() + str(outcome)).lower()

    if right.get("says_what_sold", True):
        [chunk] = read_inventory(file)
        quantity = chunk.listings.column("quantity").fillna(1)
        rows = chunk.details.assign(price=chunk.listings.column("price"), quantity=quantity)
        on_sale = rows[rows["not_stock"].isna()]
        assert cells(on_sale, "title", "price", "quantity", "listed") == stock
