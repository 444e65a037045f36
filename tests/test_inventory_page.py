"""The Stock page."""

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from mercari_core import predict
from mercari_core.runtime.paths import APP_DIR
from mercari_core.ui.sell.stock_opening import OPEN_ROW
from tests.exports import export
from tests.stock_files import EBAY_REPORT, UNKNOWN, ebay_row

ROWS = [ebay_row(1, 40, "Coach wallet", days=90), ebay_row(2, 30, UNKNOWN), ebay_row("", 5, "")]


@pytest.fixture
def app(market, store, monkeypatch, request):
    monkeypatch.setenv("MERCARI_LOCAL", "0" if getattr(request, "param", "") == "hosted" else "1")
    app = AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=120)
    return app.switch_page("pages/inventory.py").run()


def upload(app):
    app.file_uploader[0].set_value(("active.csv", export(EBAY_REPORT, *ROWS).read(), "text/csv"))
    return app.run()


def table(app):
    assert not app.exception and not [each.value for each in [*app.warning, *app.error]]
    shown = app.dataframe[0].value.sort_index()
    return shown.assign(action=shown["action"].str[0])


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()


def texts(app):
    assert not app.exception
    return " ".join(each.value for each in [*app.markdown, *app.caption]).replace("\\", "")


@pytest.mark.parametrize("app", ["hosted"], indirect=True)
def test_an_upload_gets_pythons_advice_and_outlasts_a_page_change(app, market):
    advice = ["action", "reason", "floor"]
    expected = predict(export(EBAY_REPORT, *ROWS), market)[advice]
    pd.testing.assert_frame_equal(table(upload(app))[advice], expected, check_dtype=False)
    assert "no title: 1" in texts(app) and "nothing like it in the data: 1" in texts(app)
    app.switch_page("pages/shop.py").run().switch_page("pages/inventory.py").run()
    assert table(app)["action"].tolist() == ["drop to", "hold", "check"]
    press(app, "Close")
    assert not app.dataframe


def test_edits_reach_the_review_and_follow_the_file_into_the_shop(app, store):
    upload(app).session_state[OPEN_ROW] = 1
    next(box for box in app.run().number_input if box.label == "Your own price").set_value(35)
    press(app, "Save")
    assert table(app).loc[1, ["action", "suggested"]].tolist() == ["raise", 35]
    app.session_state["stock_tab"] = "Change prices"
    assert "Total change: +$5.00**, with 1 of 2" in texts(app.run()).replace("\u2060", "")
    app.session_state["stock_tab"] = "Change prices"
    press(app, "Accept all")
    assert "+$1.00" in texts(app) and "No real upload" in texts(app)

    app.session_state["stock_tab"] = "Advice"
    press(app, "Keep in my shop")
    assert store.shop.stock["override"].fillna(0).tolist() == [0, 35]
    press(app, "Close")
    app.session_state[OPEN_ROW] = 0
    next(box for box in app.run().text_area if "sold for" in box.label).input("90, 91, 92").run()
    assert store.shop.looked_up["price"].to_list() == [90, 91, 92]
    assert table(app)["reason"].tolist() == predict(shop=True)["reason"].tolist()
    assert "Like ones sell for" in table(app)["reason"][0]


def test_the_listed_date_and_the_mark_of_a_sale_can_be_corrected(app):
    sheet = b"Item,Price,Since,Gone\nCoach wallet,40,2020-01-31,\nCoach bag,60,2020-01-31,x\n"
    app.file_uploader[0].set_value(("mine.csv", sheet, "text/csv")).run()
    assert table(app)["reason"].str.contains(r"\d,\d{3} days").tolist() == [False, False]
    for label, header in {"Date listed": "Since", "Marked as sold": "Gone"}.items():
        next(box for box in app.selectbox if box.label == label).set_value(header).run()
    assert table(app)["reason"].str.contains(r"\d,\d{3} days").tolist() == [True]


def test_pasted_titles_are_priced(app, market):
    app.text_area("pasted").set_value('Coach wallet, "black"\n\nNike Air Max 90; size 10\n')
    press(app, "Price these")
    titles = ['Coach wallet, "black"', "Nike Air Max 90; size 10"]
    expected = predict([{"title": title} for title in titles], market)["list_at"]
    assert table(app)[["name", "suggested"]].to_numpy().T.tolist() == [titles, expected.tolist()]
