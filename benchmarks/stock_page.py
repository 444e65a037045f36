"""How long the Inventory page takes to price a long list, and to take an edit to one row."""

import os
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from io import BytesIO
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import FilePayload
from streamlit.testing.v1 import AppTest

from benchmarks.driver import PATIENCE_MS, chromium, serve, wait_until_drawn
from benchmarks.inputs import Inputs
from benchmarks.measure import report
from mercari_core import open_shop
from mercari_core.data.sample import load_sample
from mercari_core.markets.in_use import market_model
from mercari_core.runtime.paths import APP_DIR
from mercari_core.selling.today.looked_up import read_look_up
from mercari_core.shop.store import ShopStore
from mercari_core.ui.sell.stock_table import OPEN_ROW

ROWS, SALES, LOOK_UPS = 10_000, 1500, 50
# The time that a seller takes to pick a file.
CHOOSING_MS = 3000


def priced_and_edited(inputs: Inputs) -> None:
    """The page's script from start to end, without a browser, on a file and then on the shop."""
    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, MERCARI_HOME=home, MERCARI_LOCAL="1"),
    ):
        app = AppTest.from_file(str(APP_DIR / "streamlit_app.py"), default_timeout=600)
        app.switch_page("pages/inventory.py").run()
        _upload(app, _report(50)).run()  # The model and its compiled code are loaded once.
        _timed(f"{ROWS:,} rows read, priced and drawn", _upload(app, _report(ROWS)).run)
        app.session_state["stock_tab"] = "All items"
        _timed("The whole table drawn", app.run)
        _edit(app, "of the file")
        _button(app, "Keep in my shop").run()
        _timed(f"The shop's {ROWS:,} items priced and drawn", _button(app, "Close").run)
        _edit(app, "of the shop")
        app.session_state["stock_tab"] = "This week"
        _timed("One action done", _button(app.run(), "Done").run)
        app.session_state["stock_tab"] = "Change prices"
        app.run().session_state["stock_tab"] = "Change prices"
        _timed("Every change accepted, and eBay's files made", _button(app, "Accept all").run)


def uploaded(inputs: Inputs) -> None:
    """From the upload to the drawn list in Chromium: after a launch, again, and with a shop."""
    market_model()  # Trained here if need be, so that the server only loads it.
    with (
        tempfile.TemporaryDirectory() as home,
        serve(env={"MERCARI_HOME": home}) as server,
        chromium("chromium-headless-shell") as browser,
    ):
        page = browser.new_page()
        page.goto(f"{server.url}/inventory")
        browsers = [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name()]
        additions = {f"with {SALES:,} own sales": _add_sales, f"and {LOOK_UPS} look-ups": _look_up}
        for number, which in enumerate(("first", "second", *additions)):
            if which in additions:
                additions[which](open_shop(Path(home, "shop.sqlite")))
                page.reload()
            file = FilePayload(name="stock.csv", mimeType="text/csv", buffer=_report(ROWS + number))
            wait_until_drawn(page)
            page.wait_for_timeout(CHOOSING_MS)
            before = np.array([time.perf_counter(), _cpu([server.process]), _cpu(browsers)])
            page.locator("input[type=file]").set_input_files(file)
            page.get_by_role("button", name="Keep in my shop").wait_for(timeout=PATIENCE_MS)
            wait_until_drawn(page)
            took = np.array([time.perf_counter(), _cpu([server.process]), _cpu(browsers)]) - before
            report(
                f"{ROWS:,} rows uploaded in a browser, {which}",
                "{:.2f} s ({:.2f} s CPU in the server, {:.2f} s in the browser)".format(*took),
            )
            page.get_by_role("button", name="Close").click()
            page.get_by_role("button", name="Keep in my shop").wait_for(state="detached")


def _cpu(processes: list[psutil.Process]) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in processes if each.is_running())


def _edit(app: AppTest, whose: str) -> None:
    app.session_state[OPEN_ROW] = 7
    _timed(f"One row {whose} opened", app.run)
    next(box for box in app.number_input if box.label == "Your own price").set_value(len(whose))
    _timed(f"One row {whose} edited", _button(app, "Save").run)
    app.session_state[OPEN_ROW] = None


def _timed(what: str, run: Callable[[], AppTest]) -> None:
    clock, processor = time.perf_counter(), time.process_time()
    if failures := run().exception:
        raise RuntimeError(failures[0].message)
    report(
        what, f"{time.perf_counter() - clock:.2f} s ({time.process_time() - processor:.2f} s CPU)"
    )


def _button(app: AppTest, label: str) -> AppTest:
    next(button for button in app.button if button.label == label).click()
    return app


def _upload(app: AppTest, content: bytes) -> AppTest:
    app.file_uploader[0].set_value(("active.csv", content, "text/csv"))
    return app


def _add_sales(store: ShopStore) -> None:
    """Other rows of the sample, as a seller's sheet of last month's sales."""
    sold = load_sample().frame[["title", "price"]].tail(SALES)
    sold = sold.assign(sold_date=date.today() - timedelta(30), currency="USD")
    file = BytesIO(sold.to_csv(index=False).encode())
    file.name = "sales.csv"
    store.add_files([file])


def _look_up(store: ShopStore) -> None:
    """For each of the first items, a page of other rows that hold its title's first word."""
    sample = load_sample().frame
    others = sample.iloc[2 * ROWS : -SALES]
    for title in sample["title"].head(LOOK_UPS):
        page = others[others["title"].str.contains(title.split()[0], case=False, regex=False)]
        sales = page[["title", "price"]].head(60).itertuples(index=False, name=None)
        store.keep_looked_up(read_look_up(title, sales, "USD").rows)


def _report(rows: int) -> bytes:
    """The sample's titles as eBay's active listings report."""
    listings, random = load_sample().frame.head(rows), np.random.default_rng(0)
    started = pd.Timestamp.today() - pd.to_timedelta(random.integers(0, 400, rows), "D")
    table = {
        "Item number": 406_000_000_000 + np.arange(rows),
        "Title": listings["title"],
        "Available quantity": 1,
        "Currency": "USD",
        "Start price": (listings["price"] + 0.99).round(2),
        "Watchers": random.poisson(1.5, rows),
        "Start date": started.strftime("%Y-%m-%d"),
    }
    return pd.DataFrame(table).to_csv(index=False).encode()
