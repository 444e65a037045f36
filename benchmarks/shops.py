"""How fast the shop takes exports, and whether its totals are the exports' own."""

import io
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.inputs import Inputs
from benchmarks.measure import mercari, report
from mercari_core.data.sample import load_sample
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.local import open_shop
from mercari_core.shop.sql.store import SqlStore
from mercari_core.shop.visitor import VisitorStore

SIZES = (2_000, 12_500, 25_000, 50_000)
# As each file states them, or as its own columns add up.
STATED: dict[str, dict[str, float]] = {
    "poshmark_sales.csv": {"sales": 807, "gross": 16717, "net": 13056.32},
    "vendoo.csv": {"sales": 551, "gross": 6486.91, "fees": 1350.38, "postage": 925.08}
    | {"cost": 855.94},
    "ebay_transactions.csv": {"sales": 100, "net": 2612.37},
    "ebay_transactions_2026.csv": {"sales": 86, "postage": 533.82, "net": 5844.00},
    "depop_sales.csv": {"sales": 106},
    "etsy_sold_items.csv": {"sales": 1073},
    "ebay_listings_sales.csv": {"sales": 99},
}


def imports(inputs: Inputs) -> None:
    """Add exports to shops of several sizes, then check the real files' totals."""
    sales = poshmark_sales(max(SIZES) + 200)
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            _time_one_shop(sales, size, Path(folder) / "shop.sqlite")
    for name, stated in STATED.items() if inputs.data else ():
        store = VisitorStore()
        store.add_files([Path(inputs.data or "") / "sellers" / name])
        totals = Earnings.of(store.shop).totals
        wrong = {key: totals[key] for key in stated if totals[key] != stated[key]}
        report(f"Totals of {name}", f"differ: {wrong}" if wrong else "equal to the cent")


def suggest_with_shop(inputs: Inputs) -> None:
    """The processor time of `suggest --shop`, which fits the sales once and then keeps the fit."""
    mercari("suggest", "--title", "Wool pea coat")  # The market's model is trained first.
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, MERCARI_HOME=home):
        open_shop().add_files([_file(poshmark_sales(20_000))])
        for call in ("first", "second"):
            before = sum(os.times()[2:4])
            run = mercari("suggest", "--shop", "--title", "Wool pea coat")
            spent = sum(os.times()[2:4]) - before
            report(f"suggest --shop, 20,000 sales, {call} call", f"{run}, {spent:.1f} s of CPU")


def _time_one_shop(sales: pd.DataFrame, size: int, path: Path) -> None:
    def timed(what: str, work: Callable[[], object]) -> None:
        clock, processor = time.perf_counter(), time.process_time()
        work()
        took = f"{time.perf_counter() - clock:.2f} s ({time.process_time() - processor:.2f} s CPU)"
        report(f"{size:,} sales: {what}", took)

    def correct() -> None:
        store.edit_sales({store.shop.books["key"][0]: {"cost": 3}})
        Earnings.of(store.shop).by("month")

    whole, overlap = _file(sales[:size]), _file(sales[size - 800 : size + 200])
    timed("the first import", partial(SqlStore(path).add_files, [whole]))
    store = SqlStore(path)
    timed("open, and add 1,000 rows of which 200 are new", partial(store.add_files, [overlap]))
    timed("correct a cost and sum up by month", correct)
    crossed = _file(_as_vendoo(sales[:size]))
    timed("add a cross-lister's copy of them all", partial(store.add_files, [crossed]))
    if len(store.shop.sales) != size + 200:
        raise RuntimeError(f"The shop has {len(store.shop.sales)} sales, not {size + 200}.")
    report(f"{size:,} sales: the backup, copy included", f"{len(store.backup()) / 1e6:.1f} MB")


def poshmark_sales(rows: int) -> pd.DataFrame:
    listings = load_sample().frame.head(rows)
    sold = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.arange(rows) // 35, "D")
    return pd.DataFrame(
        {
            "Listing Date": (sold - pd.Timedelta(days=30)).strftime("%m/%d/%Y"),
            "Order Date": sold.strftime("%m/%d/%Y"),
            "Order Id": [f"order{number}" for number in range(rows)],
            "Listing Title": listings["title"],
            "Brand": listings["brand"],
            "Order Price": listings["price"],
            "Net Earnings": (listings["price"] * 0.8).round(2),
        }
    )


def _as_vendoo(sales: pd.DataFrame) -> pd.DataFrame:
    names = {"Listing Title": "Title", "Order Price": "Price Sold", "Order Date": "Sold Date"}
    same = {"Price": 99, "Status": "Sold", "Sold Platform": "Poshmark", "Cost of Goods": 2}
    return sales[list(names)].rename(columns=names).assign(**same)


def _file(table: pd.DataFrame) -> io.BytesIO:
    return io.BytesIO(table.to_csv(index=False).encode())
