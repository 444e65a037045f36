"""Amounts as people type them into a number box, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.browser import rerun, settle

pytestmark = pytest.mark.browser

MEANT = {
    "6,99": 6.99,
    "6,5": 6.5,
    "0,125": 0.125,
    "1,200": 1200,
    "1,200.50": 1200.5,
    "1.200,50": 1200.5,
    "1,250,000": 1_250_000,
    "1,25,000": 125_000,
    "1.125": 1.125,
    ",5": 0.5,
}


def test_a_comma_is_a_decimal_point_unless_it_groups_thousands(market, visit):
    tag = (page := visit()).get_by_role("spinbutton", name="Tag price")
    for enter in (page.keyboard.type, page.keyboard.insert_text):  # The second is a paste.
        for text, amount in MEANT.items():
            tag.select_text()
            enter(text)
            assert float(tag.input_value()) == amount, text
    tag.select_text()
    for key in (*"6,99", "Home", "1"):
        page.keyboard.press(key)
    with rerun(page):
        tag.press("Enter")
    expect(tag).to_have_value("16.99")


@pytest.mark.parametrize("text", ["6,99", "1,200.50"])
def test_a_sale_corrected_in_the_table_keeps_its_cents(market, visit, app_shop, text):
    app_shop.add_sale("Desk lamp", 30)
    page = visit("shop")
    with rerun(page):
        page.get_by_role("tab", name="Sales").click()
    page.get_by_test_id("data-grid-canvas").focus()
    settle(page)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#glide-cell-1-0")).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Enter")
    (cell := page.locator("input.gdg-input")).select_text()
    cell.press_sequentially(text)
    # The grid starts a timer at each key, and one that fires after Enter cancels the edit.
    page.evaluate("() => new Promise((go) => setTimeout(go))")
    with rerun(page):
        cell.press("Enter")
    assert app_shop.shop.books["sold_for"].item() == MEANT[text]
