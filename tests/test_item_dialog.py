"""An item's dialog, and what My shop says of finds, buying and past prices."""

import pytest
from streamlit.testing.v1 import AppTest

from mercari_core.runtime.paths import APP_DIR
from mercari_core.ui.sell.stock_table import OPEN_ROW
from tests.exports import EBAY, POSHMARK, ebay_order, export, poshmark_row
from tests.stock_files import ago


@pytest.fixture
def app(market, store, monkeypatch):
    monkeypatch.setenv("MERCARI_LOCAL", "1")
    return AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=120)


def named(widgets, label):
    return next(each for each in widgets if each.label == label)


def texts(app):
    assert not app.exception and not app.error
    shown = " ".join(each.value for each in [*app.markdown, *app.caption])
    return shown.replace("\\", "").replace("\u2060", "")


def opened(app):
    app.session_state[OPEN_ROW] = 0
    return app.run()


def test_a_find_is_renamed_listed_offered_on_and_sold(app, store):
    store.add_stock([{"title": "pyrex bowl", "site": "Poshmark"}])
    opened(app.switch_page("pages/inventory.py"))
    named(app.text_area, "What they sold for").set_value("200, 205, 210").run()
    named(app.text_input, "Title").set_value("Amish Butterprint Cinderella 444")
    named(app.text_input, "SKU").set_value("P-7")
    named(app.number_input, "It cost you").set_value(6)
    named(app.button, "Save details").click().run()
    assert 150 < named(opened(app).number_input, "Listed at").value < 260
    named(app.number_input, "Listed at").set_value(220)
    named(app.button, "Mark listed").click().run()
    named(opened(app).number_input, "A buyer offers").set_value(215).run()
    assert "Accept." in texts(app) and "$215 leaves $166.00 after Poshmark's fees" in texts(app)
    named(app.number_input, "Sold for").set_value(215)
    named(app.button, "Mark sold").click().run()
    assert "Added the sale of" in app.success[0].value
    [sale] = store.shop.sales[["price", "cost", "sku", "list_price", "site"]].values.tolist()
    assert sale == [215, 6, "P-7", 220, "Poshmark"] and store.shop.stock.empty


@pytest.mark.parametrize("then", [40, 4000])
def test_a_sale_far_from_the_price_is_corrected_or_confirmed(app, store, then):
    store.add_stock([{"title": "pyrex bowl", "price": 45}])
    named(opened(app.switch_page("pages/inventory.py")).number_input, "Sold for").set_value(4000)
    named(app.button, "Mark sold").click().run()
    [question] = [box for box in app.checkbox if "far from" in box.label]
    assert store.shop.sales.empty
    question.set_value(then == 4000)
    named(app.number_input, "Sold for").set_value(then)
    named(app.button, "Mark sold").click().run()
    assert list(store.shop.sales["price"]) == [then]


def test_a_dialog_keeps_its_item_and_its_click_when_the_shop_changes_elsewhere(app, store):
    first, second = store.add_stock([{"title": "pyrex bowl"}, {"title": "coach wallet"}])
    app.switch_page("pages/inventory.py").session_state[OPEN_ROW] = 1
    named(app.run().number_input, "It cost you").set_value(6)
    store.remove_stock([first])
    named(app.button, "Save details").click().run()
    assert store.shop.stock[["key", "cost"]].values.tolist() == [[second, 6]]


def test_my_shop_proposes_a_match_and_judges_buying_and_prices(app, store):
    store.add_stock([{"title": "pyrex bowl", "cost": 6, "bought": ago(9)}])
    tees = [poshmark_row(n, "Cotton tee", 8, f"03/{n + 13}/2026", cost="$2") for n in range(7)]
    bowl = ebay_order(1, "Vintage Pyrex 444 mixing bowl", 40, day=ago(1))
    store.add_files([export(POSHMARK, *tees), export(EBAY, bowl)])
    named(app.switch_page("pages/shop.py").run().button, "Same item").click().run()
    assert store.shop.sales["cost"].iloc[-1] == 6 and "Did this find sell" not in texts(app)
    app.session_state["shop_tab"] = "Source more of"
    assert "Tops** left $3.05 a sale; the bar is $10" in texts(app.run())
    app.session_state["shop_tab"] = "How our prices did"
    assert "than your own average on" in texts(app.run()) and "of 3 sales" in texts(app)
