"""The page My shop, on one's own computer and hosted."""

import gzip
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from benchmarks import driver
from mercari_core.runtime.paths import APP_DIR
from tests.exports import POSHMARK, export, poshmark_row
from tests.shop import shop_frame

PATIENTLY = {"timeout": driver.PATIENCE_MS}


def sales_file(name, *orders):
    rows = [poshmark_row(order, "Secret teapot") for order in orders]
    return name, export(POSHMARK, *rows).read(), "text/csv"


def metrics(app):
    assert not app.exception
    return {metric.label: metric.value.replace("\\", "") for metric in app.metric}


@pytest.mark.parametrize("local", ["1", "0"])
def test_files_are_added_asked_about_and_undone(store, monkeypatch, local):
    monkeypatch.setenv("MERCARI_LOCAL", local)
    app = AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=60)
    app.switch_page("pages/shop.py").run()
    doubtful = ("cups.csv", b"Title,Sold price,Sold date\nCup,$4,01/02/2026\n", "text/csv")
    app.file_uploader[0].set_value([sales_file("a.csv", 1, 2), sales_file("b.csv", 2), doubtful])
    assert "$32.00" in metrics(app.run())["Net"]
    assert "0 new sales, 1 already here" in app.success[0].value.replace("\\", "")
    next(button for button in app.button if "Day first" in button.label).click().run()
    assert metrics(app)["Sales"] == "3" and not app.warning

    app.session_state["shop_tab"] = "Sales"
    app.run().number_input("cost_of_each").set_value(2)
    app.session_state["shop_tab"] = "Sales"
    next(button for button in app.button if button.label == "Fill in").click().run()
    assert metrics(app)["Profit"] == "$30.00"
    app.session_state["shop_tab"] = "Undo and backup"
    undo = next(button for button in app.run().button if button.label == "Undo")
    app.session_state["shop_tab"] = "Undo and backup"
    assert "Profit" not in metrics(undo.click().run())
    assert store.path.exists() == (local == "1")


def test_a_files_columns_are_corrected_after_it_was_added(store, monkeypatch):
    monkeypatch.setenv("MERCARI_LOCAL", "1")
    app = AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=60)
    app.switch_page("pages/shop.py").run()

    def press(label):
        next(button for button in app.button if button.label.startswith(label)).click().run()

    def box(boxes, label):
        return next(each for each in boxes if each.label == label)

    sheet = b"Gadget,Price,Fetched,Cut,Tip\nCup,$9,$8,1,2\n"
    app.file_uploader[0].set_value([("mine.csv", sheet, "text/csv")]).run()
    box(app.selectbox, "Title").set_value("Gadget").run()
    press("Add mine")
    assert "$9.00" in metrics(app)["Net"]
    press("Correct the columns")
    box(app.selectbox, "Price").set_value("Fetched").run()
    box(app.multiselect, "Fees").set_value(["Cut", "Tip"]).run()
    press("Add it again")
    assert metrics(app)["Sales"] == "1" and "$5.00" in metrics(app)["Net"]
    assert len(store.shop.changes) == 1


def test_doubts_are_asked_an_undo_is_redone_and_a_dropped_backup_is_restored(store, monkeypatch):
    monkeypatch.setenv("MERCARI_LOCAL", "1")

    def click(label):
        app.session_state["shop_tab"] = "Undo and backup"
        button = next(button for button in app.run().button if button.label == label)
        app.session_state["shop_tab"] = "Undo and backup"
        return metrics(button.click().run())["Sales"]

    for price in (10, 3000):
        store.add_sale("Secret teapot", price, site="Poshmark", date="2026-03-15", fees=0)
    store.add_files([export(POSHMARK, poshmark_row(1, "Secret teapot", 10))])
    app = AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=60)
    assert metrics(app.switch_page("pages/shop.py").run())["Sales"] == "2"
    assert [click(label) for label in ("Two sales", "Undo", "Redo")] == ["3", "2", "3"]
    backup = gzip.decompress(store.backup())
    store.delete_everything()
    app.run().file_uploader[0].set_value([("shop.json", backup, "application/json")])
    assert metrics(app.run())["Sales"] == "3" and "Restored 4 changes" in app.success[0].value


def test_the_list_of_sales_holds_its_rows_still_and_finds_the_refunded(store, monkeypatch):
    monkeypatch.setenv("MERCARI_LOCAL", "1")

    def listed(only):
        app.session_state["shop_tab"] = "Sales"
        app.pills[0].set_value(only)
        return app.run().dataframe[0].value[["title", "gross"]].values.tolist()

    store.add_files([export("Item,Sold for,Refund", "Jug,7,", "Cup,3,", "Hat,9,9")])
    app = AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=60)
    app.session_state["shop_tab"] = "Sales"
    app.switch_page("pages/shop.py").run()
    assert listed("No cost yet") == [["Cup", 3], ["Jug", 7]]
    store.edit_sales({store.shop.sales["key"][1]: {"cost": 1}})
    assert listed("No cost yet") == [["Cup", 3], ["Jug", 7]]
    assert listed("Refunded or canceled") == [["Hat", 9]]


def upload(page, *files):
    payloads = [{"name": name, "buffer": data, "mimeType": kind} for name, data, kind in files]
    page.locator("input[type=file]").first.set_input_files(payloads, **PATIENTLY)


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible(**PATIENTLY)


EMPTY = "Start with your sales reports"
NOTE_EACH_TEXT = """window.texts = [];
new MutationObserver(() => texts.push(document.body?.textContent ?? ""))
    .observe(document, {subtree: true, childList: true});"""


@pytest.mark.browser
def test_a_hosted_shop_lives_in_its_own_browser_only(browser, tmp_path):
    server_disk = tmp_path / "server"
    server_disk.mkdir()
    shop_frame(50).to_csv(tmp_path / "market.csv", index=False)
    env = dict.fromkeys(("MERCARI_HOME", "MERCARI_CACHE", "TMPDIR"), str(server_disk))
    env["MERCARI_DATA"] = str(tmp_path / "market.csv")
    with browser.new_context() as seller, browser.new_context() as stranger:
        with driver.serve(env=env, hosted=True) as server:
            url, first, second = f"{server.url}/shop", seller.new_page(), seller.new_page()
            first.goto(url)
            second.goto(url)
            upload(first, sales_file("a.csv", 1, 2))
            shows(second, "$32.00")
            upload(second, sales_file("b.csv", 2, 3))
            shows(first, "$48.00")
            second.close()
            first.add_init_script(NOTE_EACH_TEXT)
            first.reload()
            shows(first, "$48.00")
            assert not [text for text in first.evaluate("texts") if EMPTY in text]

            other = stranger.new_page()
            other.goto(url)
            shows(other, EMPTY)
            upload(other, sales_file("a.csv", 1))
            shows(other, "1 new sale, 0 already here")
            shows(other, "$16.00")
            other.close()
        with driver.serve(env=env, hosted=True, port=urlsplit(url).port):
            first.reload()
            shows(first, "$48.00")
    assert not [path for path in server_disk.rglob("*") if path.is_file()]


def count_active_listings():
    import streamlit as st

    from mercari_core.ui.shop.session import shop_session, shop_store
    from mercari_core.ui.state import uploaded_listings

    if title := st.session_state.pop("sold", None):
        shop_store().add_sale(title, 7)
    with shop_session():
        st.metric("Listings", len(uploaded_listings() or []))


@pytest.mark.parametrize("local", ["1", "0"])
def test_the_address_brings_the_analyst_pages_back_to_the_latest_sales(store, monkeypatch, local):
    monkeypatch.setenv("MERCARI_LOCAL", local)
    app = AppTest.from_function(count_active_listings, default_timeout=60)
    app.query_params["shop"] = "USD"
    assert metrics(app.run())["Listings"] == "0"
    for count, title in enumerate(["Jug", "Cup"], 1):
        app.session_state["sold"] = title
        assert metrics(app.run())["Listings"] == str(count)
