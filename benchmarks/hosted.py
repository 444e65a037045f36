"""A hosted server's memory: twenty visitors who upload at the limit, and workbooks that expand."""

import re
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import xlsxwriter
from playwright.sync_api import Browser, Page

from benchmarks.driver import PATIENCE_MS, chromium, serve, wait_until_drawn
from benchmarks.inputs import Inputs
from benchmarks.measure import memory_samples, report, resident_mb, seconds
from benchmarks.pages import first_price
from benchmarks.shops import poshmark_sales
from mercari_core.data.options import HOSTED, ReadOptions
from mercari_core.data.reader import read_sales
from mercari_core.data.sample import load_sample
from mercari_core.errors import InputError
from mercari_core.pricer.cache import cached_model
from mercari_core.shop.visitor import MAX_ROWS

VISITORS = 20
_DESCRIPTION_CHARACTERS = 900
_OWN_PRICE = re.compile("Learnt from.*My shop")
_ENDINGS = {"Evidence:": "priced from their own file", "no room": "refused"}


def at_the_limit(inputs: Inputs) -> None:
    """All upload at once and learn from their file, while one more visitor uses the price form."""
    file = _largest_upload(inputs.work / "at-the-limit.csv")
    cached_model()
    with chromium() as browser, serve(hosted=True) as server:
        seller = first_price(browser, server.url)
        # Each tab is a visitor. They share a context, which costs the browser far less.
        crowd = browser.new_context(viewport={"width": 900, "height": 900})
        crowd.set_default_timeout(5 * PATIENCE_MS)
        pages = [crowd.new_page() for _ in range(VISITORS)]
        for page in pages:
            page.goto(f"{server.url}/data")
        for page in pages:
            wait_until_drawn(page)
        report("Server, before the uploads", f"{resident_mb(server.process):,.0f} MB")
        endings: Counter[str] = Counter()
        answers: list[float] = []
        with memory_samples(server.process) as samples:
            for page in pages:
                page.locator("input[type=file]").first.set_input_files(file)
            while pages:
                for page in list(pages):
                    if ending := _go_on(page):
                        endings[ending] += 1
                        pages.remove(page)
                answers.append(_time_a_price(seller, len(answers)))
        size = f"{HOSTED.rows:,} rows in {file.stat().st_size / 1e6:.0f} MB"
        report(f"{VISITORS} uploads of {size}: peak", f"{max(samples):,.0f} MB")
        report("The visitors", ", ".join(f"{n} {ending}" for ending, n in endings.items()))
        times = f"median {np.median(answers):.1f} s, slowest {max(answers):.1f} s"
        report(f"The price form meanwhile, {len(answers)} times", times)


def _go_on(page: Page) -> str | None:
    """Take a visitor's next step, if the page offers one, or say how their visit ended."""
    text = page.inner_text("body")
    if page.get_by_test_id("stException").count() or "Error" in text:
        raise RuntimeError(text)
    if "Use this data" in text and "In use: at-the-limit" not in text:
        page.get_by_role("button", name="Use this data").dispatch_event("click")
    elif "In use: at-the-limit" in text:
        page.get_by_role("link", name="Price a listing").last.dispatch_event("click")
    return next((ending for sign, ending in _ENDINGS.items() if sign in text), None)


def _time_a_price(page: Page, number: int) -> float:
    # The answer names a word that the data has never seen.
    marker = "qzxq" + "".join(chr(ord("a") + int(digit)) for digit in str(number))
    page.get_by_role("textbox", name="Title", exact=True).fill(f"Wool pea coat {marker}")
    started = time.perf_counter()
    page.keyboard.press("Enter")
    page.get_by_text(f"“{marker}”").first.wait_for(timeout=PATIENCE_MS)
    took = time.perf_counter() - started
    page.wait_for_timeout(2000)
    return took


def _largest_upload(path: Path) -> Path:
    """The sample's first rows, with descriptions joined until the file is near its limit too."""
    frame, random = load_sample().frame, np.random.default_rng(0)
    texts = frame["description"].fillna("").to_numpy(object)
    rows = frame.head(HOSTED.rows)[["title", "brand", "category", "condition", "price"]]
    picks = random.integers(0, len(texts), (len(rows), 14))
    joined = [" ".join(texts[pick])[:_DESCRIPTION_CHARACTERS] for pick in picks]
    rows.assign(description=joined).to_csv(path, index=False)
    return path


def expanding_workbooks(inputs: Inputs) -> None:
    """What reading two small workbooks adds, under the hosted limits."""
    shapes = {
        "One long description on 49,000 rows": (1, 49_000),
        "60 sheets of stray cells": (60, 5),
    }
    for name, (sheets, rows) in shapes.items():
        with xlsxwriter.Workbook(path := inputs.work / "expanding.xlsx") as book:
            for _ in range(sheets):
                sheet, text = book.add_worksheet(), "Warm wool. " * 1700
                sheet.write_row(0, 0, ["Title", "Price", "Description"])
                for row in range(1, rows):
                    sheet.write_row(row, 0, ["Coat", row, text])
                if sheets > 1:
                    sheet.write("BH49000", 1)
        ending = "refused"
        with memory_samples(psutil.Process(), 0.01) as samples, suppress(InputError):
            read_sales(path, ReadOptions(limits=HOSTED))
            ending = "read"
        report(name, f"{ending}, {max(samples) - samples[0]:,.0f} MB")


def many_shops(inputs: Inputs) -> None:
    """Twenty sellers with 5,000 sales each ask for a price. Then one at the row limit reloads."""
    sales = poshmark_sales(MAX_ROWS // 4)
    cached_model()
    with chromium("chromium-headless-shell") as browser, serve(hosted=True) as server:
        first_price(browser, server.url).close()
        with memory_samples(server.process) as samples:
            pages = [
                _with_shop(browser, server.url, [sales[2000 * number :][:5000]])
                for number in range(VISITORS)
            ]
            for page in pages:
                page.get_by_role("link", name="Price a listing").first.dispatch_event("click")
            for page in pages:
                page.get_by_text(_OWN_PRICE).wait_for()
        report(f"{VISITORS} shops of 5,000 sales, all priced from: peak", f"{max(samples):,.0f} MB")
        for page in pages:
            page.context.close()
    with chromium("chromium-headless-shell") as browser, serve(hosted=True) as server:
        exports = [sales.assign(**{"Order Id": sales["Order Id"] + end}) for end in "abcd"]
        with memory_samples(server.process) as samples:
            page = _with_shop(browser, server.url, exports)
            page.goto(server.url)
            page.get_by_text(_OWN_PRICE).wait_for()
        report(f"A shop of {MAX_ROWS:,} sales, to a price: peak", f"{max(samples):,.0f} MB")
        for _ in range(4):
            took = seconds(page.reload) + seconds(page.get_by_text(_OWN_PRICE).wait_for)
            report("After a reload", f"{took:.1f} s, {resident_mb(server.process):,.0f} MB")


def _with_shop(browser: Browser, url: str, exports: list[pd.DataFrame]) -> Page:
    page = browser.new_page(viewport={"width": 900, "height": 900}, reduced_motion="reduce")
    page.set_default_timeout(5 * PATIENCE_MS)
    page.goto(f"{url}/shop")
    for number, export in enumerate(exports):
        content, name = export.to_csv(index=False).encode(), f"export{number}.csv"
        wait_until_drawn(page)
        page.locator("input[type=file]").first.set_input_files(
            {"name": name, "mimeType": "text/csv", "buffer": content}
        )
        page.get_by_test_id("stAlert").get_by_text(name).wait_for()
    wait_until_drawn(page)
    return page
