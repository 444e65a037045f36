"""The app in Chromium: launches, every page, uploads, and ten visitors at once."""

import shutil
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from playwright.sync_api import Browser, Page

from benchmarks.driver import (
    PATIENCE_MS,
    Server,
    chromium,
    follow_messages,
    next_run,
    serve,
    wait_until_drawn,
)
from benchmarks.inputs import Inputs
from benchmarks.measure import memory_samples, report, resident_mb
from mercari_core.pricer.cache import model_path

# Each has its own words to filter by, so that none finds another's rows in the cache.
DASHBOARDS = {
    "Overview": ("new", "nike", "set"),
    "Categories and brands": ("black", "size", "lot"),
    "Price drivers": ("pink", "bundle", "dress"),
    "Words": ("top", "free", "shirt"),
}
CLICKED = {
    "Overview": "[class*=st-key-chart_price_by_category] .point",
    "Categories and brands": ".slice:has-text('Athletic') path",
    "Price drivers": "[class*=st-key-chart_what_each_value_does] .point",
    "Words": "text[role=button]",
}
OTHER_PAGES = ("Models", "Data", "Inventory")
VISITORS = 10
TITLES = ("Wool pea coat", "Nintendo 3ds games lot", "Coach crossbody purse", "Kids rain boots")

# Timed inside the browser, so that ten visitors need no threads here. A busy browser may never
# show that a run began, so the crowd's answers are known by a text that they must contain.
_WATCH_NEXT_RUN = """(text) => {
    const app = document.querySelector('[data-test-script-state]'), started = performance.now();
    window.took = null;
    window.watcher?.disconnect();
    window.stopClock = () => requestAnimationFrame(() => {
        window.took ??= (performance.now() - started) / 1000;
    });
    window.watcher = new MutationObserver(() => {
        if (app.dataset.testScriptState !== 'notRunning' || !app.textContent.includes(text)) return;
        watcher.disconnect();
        window.stopClock();
    });
    const anyText = text ? {subtree: true, childList: true, characterData: true} : {};
    watcher.observe(app, {attributeFilter: ['data-test-script-state'], ...anyText});
}"""


def _start(page: Page, action: Callable[[], object], text: str = "") -> None:
    page.evaluate(_WATCH_NEXT_RUN, text)
    action()


def _finish(page: Page) -> float:
    took = page.wait_for_function("window.took", polling=100, timeout=PATIENCE_MS).json_value()
    if page.get_by_test_id("stException").count():
        raise RuntimeError(page.get_by_test_id("stException").inner_text())
    return took


def _timed(page: Page, action: Callable[[], object]) -> float:
    """Seconds from an action to the first frame after the run that it causes."""
    with next_run(page):
        _start(page, action)
    wait_until_drawn(page)
    page.evaluate("window.stopClock()")  # In case the browser was too busy to show the run.
    took = _finish(page)
    page.wait_for_timeout(500)
    return took


def _go_to(page: Page, name: str) -> float:
    link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=name)
    return _timed(page, partial(link.dispatch_event, "click"))


def _typing(page: Page, label: str, text: str) -> Callable[[], None]:
    page.get_by_role("textbox", name=label, exact=True).fill(text)
    return partial(page.keyboard.press, "Enter")


def first_price(browser: Browser, url: str) -> Page:
    page = browser.new_context(viewport={"width": 1400, "height": 1000}).new_page()
    follow_messages(page)
    page.goto(url)
    page.get_by_text("Evidence:").wait_for(timeout=10 * PATIENCE_MS)
    return page


def _tour(page: Page, size: str) -> None:
    typed = [_timed(page, _typing(page, "Title", title)) for title in TITLES]
    report(f"Price a listing, {size}: a new title", f"{np.median(typed):.2f} s")
    for name, words in DASHBOARDS.items():
        first = _go_to(page, name)
        filtered = np.median([_timed(page, _typing(page, "Title contains", w)) for w in words])
        report(f"{name}, {size}: first visit; a filter change", f"{first:.2f} s; {filtered:.2f} s")
        _timed(page, _typing(page, "Title contains", ""))
    for name in OTHER_PAGES:
        report(f"{name}, {size}: first visit", f"{_go_to(page, name):.2f} s")


def dashboards(inputs: Inputs) -> None:
    """Each dashboard on the sample: the time to the screen, and the server's processor time."""

    def cost(action: Callable[[], object]) -> str:
        before = sum(server.process.cpu_times()[:2])
        took = _timed(page, action)
        return f"{took:.2f} s ({sum(server.process.cpu_times()[:2]) - before:.2f} CPU)"

    with chromium("chromium-headless-shell") as browser, serve() as server:
        page = first_price(browser, server.url)
        wait_until_drawn(page)
        clear = page.get_by_role("button", name="Clear filters")
        for name, mark in CLICKED.items():
            link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=name)
            report(f"{name}: first visit", cost(partial(link.dispatch_event, "click")))
            report(
                "  a word in the title", cost(_typing(page, "Title contains", DASHBOARDS[name][0]))
            )
            _timed(page, partial(clear.dispatch_event, "click"))
            page.locator(mark).first.hover(force=True)
            page.wait_for_timeout(500)
            page.mouse.down()
            report("  a click", cost(page.mouse.up))
            _timed(page, partial(clear.dispatch_event, "click"))
            switch = page.get_by_text("Take shipping out of prices")
            report("  the price switch, which keeps every row", cost(switch.click))
            _timed(page, switch.click)


def on_the_sample(inputs: Inputs) -> None:
    """From an empty cache to ten visitors."""
    cache = inputs.work / "cache"
    shutil.rmtree(cache, ignore_errors=True)
    with chromium() as browser:
        for launch in ("First ever launch", "A later launch"):
            started = time.perf_counter()
            with serve(env={"MERCARI_CACHE": str(cache)}) as server:
                with memory_samples(server.process) as samples:
                    page = first_price(browser, server.url)
                report(
                    f"{launch} to the first price",
                    f"{time.perf_counter() - started:.1f} s, peak {max(samples):,.0f} MB",
                )
                if launch == "A later launch":
                    wait_until_drawn(page)
                    _tour(page, "sample")
                    _crowd(browser, server)
                    report(
                        f"Server memory, every page and {VISITORS} visitors",
                        f"{resident_mb(server.process):,.0f} MB",
                    )
                page.close()


def _crowd(browser: Browser, server: Server) -> None:
    pages = [first_price(browser, server.url) for _ in range(VISITORS)]
    times: list[float] = []
    for page in pages:
        wait_until_drawn(page)
    # Chromium goes on working for some seconds after it opens a window.
    pages[0].wait_for_timeout(10_000)
    spent_before = sum(server.process.cpu_times()[:2])
    for title in TITLES:
        # The answer names a word that the data has never seen.
        marker = f"{title.split()[0].lower()}qzxq"
        presses = [
            _typing(page, "Title", f"{title} {marker} size {n}") for n, page in enumerate(pages)
        ]
        pages[0].wait_for_timeout(1000)
        for page, press in zip(pages, presses, strict=True):
            _start(page, press, f"“{marker}”")
        times += map(_finish, pages)
    middle, slow = np.percentile(times, [50, 95])
    report(f"{VISITORS} browsers pricing at once", f"median {middle:.2f} s, 95% {slow:.2f} s")
    report(
        "The same, after each one's first answer",
        f"95% {np.percentile(times[VISITORS:], 95):.2f} s",
    )
    spent = sum(server.process.cpu_times()[:2]) - spent_before
    report("The server's processor time for each of those", f"{spent / len(times):.2f} s")


def on_other_sizes(inputs: Inputs) -> None:
    """The same tour on a small file and on a full-sized one."""
    cache = inputs.work / "cache"
    cache.mkdir(exist_ok=True)
    with chromium() as browser:
        for size in ("small", "full"):
            sales = inputs.sales(size)
            shutil.copy(inputs.model(size), cache / model_path(sales).name)
            with serve(["--data", str(sales)], {"MERCARI_CACHE": str(cache)}) as server:
                page = first_price(browser, server.url)
                wait_until_drawn(page)
                _tour(page, size)
                report(f"Server memory, {size}", f"{resident_mb(server.process):,.0f} MB")
                page.close()
