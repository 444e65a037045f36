"""Looked-up listings are kept in the shop, apart from its sales."""

import gzip
import io
from datetime import date
from pathlib import Path

import polars as pl

from mercari_core.shop.local import open_shop
from mercari_core.shop.look_ups import keyed


def page(search, *prices, found=date(2026, 12, 30)):
    rows = pl.DataFrame({"price": prices}).with_columns(
        search=pl.lit(search), title=pl.lit("Brass lamp"), state=pl.lit("sold"), units=1
    )
    return keyed(rows.with_columns(found=found, date=date(2026, 12, 1), currency=pl.lit("USD")))


def test_a_page_kept_twice_counts_once_and_its_twins_stay_two(store):
    assert store.keep_looked_up(page("Desk lamp", 20, 20, 31)) == 3
    assert store.keep_looked_up(page("desk  LAMP!", 20, 20, 31, 44, found=date(2027, 1, 1))) == 1
    assert store.shop.looked_up["price"].to_list() == [20, 20, 31, 44]
    assert store.shop.sales.empty and not store.shop.currencies


def test_a_tick_outlasts_a_new_paste_and_a_deletion_does_not(store, tmp_path):
    store.keep_looked_up(page("Desk lamp", 20, 31))
    first, second = store.shop.looked_up["key"]
    store.edit_looked_up({first: {"ticked": False}, second: {"removed": True}})
    assert store.shop.looked_up.select("price", "ticked").rows() == [(20, False)]
    store.keep_looked_up(page("Desk lamp", 20, 31, found=date(2027, 1, 1)))
    other = open_shop(tmp_path / "other.sqlite")
    other.restore(io.BytesIO(store.backup()))
    assert other.shop.looked_up.select("price", "ticked").rows() == [(20, False), (31, None)]


def test_the_prices_that_format_1_kept_on_an_item_are_look_ups_that_can_be_deleted(store):
    stored = (Path(__file__).parent / "stored" / "shop-1.json").read_bytes()
    store.restore(io.BytesIO(gzip.compress(stored)))
    kept = store.shop.looked_up
    assert kept.select("search", "price", "found").rows() == [
        ("Desk lamp", price, date(2027, 1, 2)) for price in (22, 31)
    ]
    store.edit_looked_up({kept["key"][0]: {"removed": True}})
    assert store.shop.looked_up["price"].to_list() == [31]
