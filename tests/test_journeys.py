"""What goes on around the pages: Back, reload, the keyboard, a bad connection and a busy server."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from benchmarks import driver
from mercari_core.memory.budget import WAITING
from mercari_core.ui.navigation import PAGES
from tests.browser import rerun, settle
from tests.exports import POSHMARK, export, poshmark_row
from tests.shop import shop_frame
from tests.workers import wait_for

pytestmark = pytest.mark.browser

TITLES = [title for pages in PAGES.values() for _, title, _ in pages]
UPLOADS = "**/_stcore/upload_file/**"
# The last protocol is the id of the session to resume, which the server drops after two minutes.
NAMED_SOCKET = """window.WebSocket = class extends WebSocket {
    constructor(url, protocols) {
        super(url, window.hasSlept ? protocols.slice(0, 2) : protocols);
        window.socket = this;
    }
}"""
# Runs in the server: another visitor's work, which takes all the memory while a file exists.
OTHER_VISITOR = """
import pathlib, sys, threading, time

def work(asked=pathlib.Path(__file__).with_name("busy")):
    while True:
        time.sleep(0.05)
        if asked.exists():
            server = sys.modules["mercari_core.memory.budget"].SERVER
            with server.claim(server.total):
                asked.write_text("working")
                while asked.exists():
                    time.sleep(0.05)

threading.Thread(target=work, daemon=True).start()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("host")


@pytest.fixture(scope="module")
def app_url(browser, folder, market):
    """A hosted server on a small file, which `visit` opens in place of the local one."""
    shop_frame(300).to_csv(folder / "market.csv", index=False)
    (folder / "sitecustomize.py").write_text(OTHER_VISITOR)
    env = {"MERCARI_DATA": str(folder / "market.csv"), "PYTHONPATH": str(folder)}
    with driver.serve(env=env, hosted=True) as server:
        yield server.url


@contextmanager
def another_visitor_at_work(folder):
    flag = folder / "busy"
    flag.touch()
    try:
        wait_for(flag.read_text)
        yield
    finally:
        flag.unlink()


def is_on(page, title):
    expect(page.get_by_role("heading", name=title, exact=True, level=1)).to_be_visible()
    driver.wait_until_drawn(page)
    expect(page.get_by_test_id("stException")).to_have_count(0)


def metric(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def add_sales(page, *orders):
    """Each sale leaves $16."""
    report = export(POSHMARK, *(poshmark_row(order, f"Silk top {order}") for order in orders))
    file = {"name": "sales.csv", "mimeType": "text/csv", "buffer": report.getvalue()}
    page.locator("input[type=file]").first.set_input_files(file)


def tab_to(page, target, key="Tab"):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press(key)
    pytest.fail(f"The keyboard never reaches {target}.")


def test_one_step_back_leaves_each_page_and_a_reload_stays_on_it(visit):
    page = visit()
    for title in TITLES[1:]:
        page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        is_on(page, title)
    for title in reversed(TITLES):
        is_on(page, title)
        page.reload()
        is_on(page, title)
        expect(page.get_by_text("Page not found")).to_have_count(0)
        page.go_back()


def test_a_find_is_priced_and_a_sale_typed_with_the_keyboard_alone(visit):
    page = visit()
    keys = page.keyboard
    tab_to(page, page.get_by_role("textbox", name="Title"))
    keys.type("Aurelia red leather boots\n")
    tab_to(page, page.get_by_role("textbox", name="What they sold for"))
    keys.type("90, 95, 100")
    keys.press("Tab")
    expect(page.get_by_text(re.compile("you looked up")).first).to_be_visible()

    tab_to(page, page.get_by_role("link", name="My shop"), "Shift+Tab")
    keys.press("Enter")
    is_on(page, "My shop")
    tab_to(page, page.get_by_role("button", name="Type in a sale"))
    keys.press("Enter")
    tab_to(page, page.get_by_role("textbox", name="What sold"))
    keys.type("Oak stool")
    tab_to(page, page.get_by_role("spinbutton", name="Sold for"))
    keys.type("35\n")
    expect(metric(page, "Net")).to_have_text("$35.00")


def test_an_upload_that_breaks_off_adds_nothing_and_can_be_sent_again(visit):
    page = visit("shop")
    page.route(UPLOADS, lambda route: route.abort("connectionreset"))
    add_sales(page, 1, 2)
    expect(page.get_by_role("alert").filter(has_text=re.compile("error", re.I))).to_be_attached()
    expect(page.get_by_test_id("stMetric")).to_have_count(0)
    page.unroute(UPLOADS)
    add_sales(page, 1, 2)
    expect(page.get_by_text("2 new sales, 0 already here")).to_be_visible()
    expect(metric(page, "Net")).to_have_text("$32.00")


def test_a_file_waits_its_turn_while_others_browse_and_outlasts_a_lost_connection(visit, folder):
    page = visit("shop")
    page.add_init_script(NAMED_SOCKET)
    page.reload()
    is_on(page, "My shop")
    with another_visitor_at_work(folder):
        add_sales(page, 1, 2, 3)
        expect(page.get_by_text(WAITING)).to_be_visible()
        is_on(visit("data"), "Data")

        page.evaluate("() => { window.lost = socket; socket.close(); }")
        page.wait_for_function("socket !== lost && socket.readyState === WebSocket.OPEN")
        expect(page.get_by_test_id("stMetric")).to_have_count(0)
    expect(page.get_by_text("3 new sales, 0 already here")).to_be_visible()
    expect(metric(page, "Net")).to_have_text("$48.00")
    expect(page.get_by_text(WAITING)).to_have_count(0)


def test_a_phone_that_wakes_to_a_new_session_keeps_its_form(visit):
    page = visit("data")
    page.add_init_script(NAMED_SOCKET)
    page.goto(page.url.removesuffix("data"))
    title, sold = (page.get_by_role("textbox", name=n) for n in ("Title", "What they sold for"))
    expect(sold).to_be_visible()
    with rerun(page):
        title.fill("Aurelia red leather boots")
        title.press("Enter")
    with page.expect_websocket() as woken:
        page.evaluate("() => { window.hasSlept = true; socket.close(); }")
    woken.value.wait_for_event("framereceived", driver.ends_a_run)
    settle(page)
    expect(title).to_have_value("Aurelia red leather boots")
    sold.fill("90, 95, 100")
    sold.press("Tab")
    expect(page.get_by_text("Kept 3")).to_be_visible()
