"""The Stock page."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from mercari_core import predict
from mercari_core.runtime.paths import APP_DIR
from mercari_core.ui.column_choices import COLUMNS_OPEN
from mercari_core.ui.sell import stock_source
from mercari_core.ui.sell.stock_table import OPEN_ROW
from tests.browser import rerun
from tests.exports import export
from tests.stock_files import EBAY_REPORT, UNKNOWN, ago, ebay_row

ROWS = [ebay_row(1, 40, "Coach wallet", days=90), ebay_row(2, 30, UNKNOWN), ebay_row("", 5, "")]


@pytest.fixture
def app(market, store, monkeypatch, request):
    monkeypatch.setenv("MERCARI_LOCAL", "0" if getattr(request, "param", "") == "hosted" else "1")
    app = AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=120)
    return app.switch_page("pages/inventory.py").run()


def upload(app):
    app.file_uploader[0].set_value(("active.csv", export(EBAY_REPORT, *ROWS).read(), "text/csv"))
    return app.run()


def tab(app, name):
    """A test's tabs forget their choice with each run."""
    app.session_state["stock_tab"] = name
    return app


def table(app):
    tab(app, "All items").run()
    assert not app.exception and not [each.value for each in [*app.warning, *app.error]]
    shown = app.dataframe[0].value.sort_index()
    return shown.assign(action=shown["action"].str[0])


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()


def set_own_price(app, row, price):
    app.session_state[OPEN_ROW] = row
    next(box for box in app.run().number_input if box.label == "Your own price").set_value(price)
    press(app, "Save")
    app.session_state[OPEN_ROW] = None


def paste(app, text):
    app.text_area("pasted").set_value(text)
    press(app, "Price these")


def texts(app):
    assert not app.exception
    return " ".join(each.value for each in [*app.markdown, *app.caption]).replace("\\", "")


@pytest.mark.parametrize("app", ["hosted"], indirect=True)
def test_an_upload_gets_pythons_advice_and_outlasts_a_page_change(app, market):
    advice = ["action", "reason", "floor"]
    expected = predict(export(EBAY_REPORT, *ROWS), market)[advice]
    expected["action"] = expected["action"].str.removesuffix(" to")
    pd.testing.assert_frame_equal(table(upload(app))[advice], expected, check_dtype=False)
    assert "no title: 1" in texts(app) and "nothing like it in the data: 1" in texts(app)
    app.switch_page("pages/shop.py").run().switch_page("pages/inventory.py").run()
    assert table(app)["action"].tolist() == ["drop", "hold", "check"]
    press(app, "Close")
    assert not app.dataframe


def test_edits_reach_the_review_and_follow_the_file_into_the_shop(app, store):
    set_own_price(upload(app), 1, 35)
    assert table(app).loc[1, ["action", "suggested"]].tolist() == ["raise", 35]
    app.session_state["stock_tab"] = "Change prices"
    assert "Total change: +$5.00**, with 1 of 2" in texts(app.run()).replace("\u2060", "")
    app.session_state["stock_tab"] = "Change prices"
    press(app, "Accept all")
    assert "+$1.00" in texts(app) and "No real upload" in texts(app)

    press(app, "Keep in my shop")
    assert store.shop.stock["override"].fillna(0).tolist() == [0, 35]
    press(app, "Close")
    app.session_state[OPEN_ROW] = 0
    next(box for box in app.run().text_area if "sold for" in box.label).input("90, 91, 92").run()
    assert store.shop.looked_up["price"].to_list() == [90, 91, 92]
    assert table(app)["reason"].tolist() == predict(shop=True)["reason"].tolist()
    assert "Similar items sell for" in table(app)["reason"][0]


def test_the_listed_date_and_the_mark_of_a_sale_can_be_corrected(app):
    sheet = b"Item,Price,Since,Gone\nCoach wallet,40,2020-01-31,\nCoach bag,60,2020-01-31,x\n"
    app.file_uploader[0].set_value(("mine.csv", sheet, "text/csv")).run()
    assert table(app)["reason"].str.contains(r"\d,\d{3} days").tolist() == [False, False]
    for label, header in {"Date listed": "Since", "Marked as sold": "Gone"}.items():
        app.session_state[COLUMNS_OPEN] = True
        next(box for box in app.run().selectbox if box.label == label).set_value(header).run()
    assert table(app)["reason"].str.contains(r"\d,\d{3} days").tolist() == [True]


def test_a_backup_is_not_priced_as_an_inventory(app, store):
    store.add_stock([{"title": "Coach wallet"}])
    app.file_uploader[0].set_value(("my-shop.json.gz", store.backup(), "application/gzip")).run()
    assert "add it on My shop" in app.error[0].value and not app.success


def test_a_double_tap_keeps_pasted_titles_once(store, monkeypatch):
    held = {}
    monkeypatch.setattr(stock_source, "kept", lambda: held)
    monkeypatch.setattr(stock_source, "shop_store", lambda: store)
    for pastes in (1, 2):
        monkeypatch.setattr("streamlit.session_state", {"pasted": "Coach wallet"})
        stock_source._take_pasted()
        first, second = (stock_source.keep_titles(["Coach wallet"], "USD") for _ in range(2))
        assert first == second and len(store.shop.stock) == pastes


def test_pasted_titles_are_priced(app, market):
    paste(app, 'Coach wallet, "black"\n\nNike Air Max 90; size 10\n')
    titles = ['Coach wallet, "black"', "Nike Air Max 90; size 10"]
    expected = predict([{"title": title} for title in titles], market)["list_at"]
    assert table(app)[["name", "suggested"]].to_numpy().T.tolist() == [titles, expected.tolist()]


def test_a_links_site_is_its_boxs_default_which_a_slow_browser_falls_back_on(shop_model, store):
    def terms(model):
        from mercari_core.ui.sell.selling_terms import terms_inputs

        terms_inputs(model)

    app = AppTest.from_function(terms, args=(shop_model,), default_timeout=120)
    app.query_params["site"] = "eBay"
    [box] = app.run().run().selectbox
    assert box.value == box.options[box.proto.default] == "eBay"


def test_a_file_a_paste_and_the_shop_are_one_table_that_loses_no_edit(app, store):
    store.add_stock([{"title": "Brass lamp", "price": 20}])
    set_own_price(upload(app), 1, 35)
    paste(app, "Wool scarf\nbrass lamp")
    assert table(app)["name"].tolist() == ["Brass lamp", "Wool scarf"]
    set_own_price(app, 4, 18)
    paste(app, "Silk tie")
    app.session_state["stock_part"] = None
    shown = table(app).set_index("name")["suggested"]
    assert shown[[UNKNOWN, "Wool scarf"]].tolist() == [35, 18] and len(shown) == 6
    press(app, "Keep in my shop")
    own = store.shop.stock.set_index("title")["override"]
    assert own.dropna().to_dict() == {UNKNOWN: 35, "Wool scarf": 18} and len(own) == 5
    assert sorted(table(app)["name"]) == sorted(shown.index)


@pytest.mark.parametrize("app", ["hosted"], indirect=True)
def test_the_week_is_twenty_actions_and_can_be_finished(app):
    rows = [ebay_row(n, 30 + n, f"{UNKNOWN} {n}", days=90) for n in range(1, 24)]
    app.file_uploader[0].set_value(("a.csv", export(EBAY_REPORT, *rows).read(), "text/csv"))
    assert "**20 to do**, most money first. 3 more can wait." in texts(app.run())
    assert f"**{UNKNOWN} 23** :red-badge[Drop to $47] Now $53" in texts(app)
    press(app, "Done")
    press(app, "Not now")
    assert "**18 to do**" in texts(app) and f"{UNKNOWN} 22" not in texts(app)
    press(app, "Undo the last")
    assert f"{UNKNOWN} 22" in texts(app) and f"{UNKNOWN} 23" not in texts(app)
    assert table(app).loc[22, ["action", "price"]].tolist() == ["hold", 47]
    app.session_state[OPEN_ROW] = 22
    assert re.search(r"Its prices so far: \$53 .* → \$47", texts(app.run()))
    app.session_state[OPEN_ROW] = None

    press(tab(tab(app, "Change prices").run(), "Change prices"), "Accept all")
    press(tab(app, "Change prices"), "Done: I changed 22 prices")
    assert "**All done.**" in texts(tab(app, "This week").run())


def test_accept_all_leaves_out_a_large_change(app, store):
    sales = [f"Brass desk lamp,{ago(n)},${28 + n},eBay" for n in range(4)]
    store.add_files([export("Item,Date sold,Sold for,Site", *sales)])
    store.add_files([export(EBAY_REPORT, ebay_row(7, 400, "Brass desk lamp"), ROWS[0])])
    press(tab(tab(app, "Change prices").run(), "Change prices"), "Accept all")
    assert app.dataframe[0].value["accept"].tolist() == [False, True]


@pytest.mark.browser
def test_on_a_touch_screen_only_the_tapped_row_opens(market, visit):
    page = visit("inventory", viewport={"width": 390, "height": 844}, has_touch=True)
    titles = ["Coach wallet", "Nike hoodie"]
    page.get_by_label("Or paste titles").fill("\n".join(titles))
    with rerun(page):
        page.get_by_role("button", name="Price these").tap()
    page.get_by_text("Tap a title").wait_for()
    dialog, opened = page.get_by_role("dialog"), []
    for row in (0, 1, 1):
        with rerun(page):
            page.locator(".dvn-scroller").first.tap(position={"x": 40, "y": 52 + 35 * row})
        opened.append(dialog.locator("strong").first.inner_text())
        with rerun(page):
            dialog.get_by_role("button", name="Close").tap()
        expect(dialog).to_have_count(0)
    page.get_by_role("tab", name="This week").tap()
    page.get_by_text("to do").first.wait_for()
    assert sorted(opened[:2]) == titles and opened[2] == opened[1] and dialog.count() == 0
