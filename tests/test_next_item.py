"""The price form in a browser, over a connection that is slow and delivers in bursts."""

import pytest
from playwright.sync_api import expect

from mercari_core import suggest
from mercari_core.selling.listing.sentences import buying_advice
from mercari_core.ui.sell.listing_form import EXAMPLE
from tests.browser import late_fields, run_again, wait_until_idle
from tests.test_price_pages import list_price

pytestmark = pytest.mark.browser

# Steady, each message is late by as much. In bursts, they wait and then arrive together.
SLOW_CONNECTION = """(inBursts) => {
    const send = WebSocket.prototype.send, waiting = [];
    WebSocket.prototype.send = function (message) {
        waiting.push(() => send.call(this, message));
        setTimeout(() => waiting.splice(0, inBursts ? Infinity : 1).forEach((go) => go()), 600);
    };
}"""
COAT, BOOTS, BAG = "Patagonia fleece jacket", "Frye leather boots", "Coach leather wallet"


class Form:
    def __init__(self, page):
        self.page = page
        self.title = page.get_by_role("textbox", name="Title")
        self.tag = page.get_by_role("spinbutton", name="Tag price")
        self.brand = page.get_by_role("combobox", name="Brand")
        self.description = page.get_by_role("textbox", name="Description")
        self.conditions = page.get_by_role("radiogroup", name="Condition")

    def enter(self, box, text):
        box.fill(text)
        box.press("Enter")

    def tap(self, name):
        self.page.get_by_role("button", name=name).click()

    def choose(self, condition):
        self.conditions.get_by_role("radio", name=condition, exact=True).click()

    def shows(self, title, tag="", condition=None, price=None):
        expect(self.title).to_have_value(title)
        expect(self.page.locator(".st-key-answer")).to_have_attribute("aria-busy", "false")
        if price:
            expect(list_price(self.page)).to_have_text(f"${price:.0f}")
        expect(self.tag).to_have_value(tag)
        chosen = self.conditions.get_by_role("radio", checked=True)
        expect(chosen).to_have_text([condition] if condition else [])


@pytest.mark.parametrize("in_bursts", [False, True])
def test_each_find_keeps_its_own_details_however_fast_they_are_typed(
    market, visit, app_shop, in_bursts
):
    form = Form(visit(f"?title={COAT}&brand=Patagonia&condition=Fair&description=Pilled"))
    form.enter(form.tag, "8")
    form.shows(COAT, "8", "Fair")
    form.page.evaluate(SLOW_CONNECTION, in_bursts)

    form.choose("Good")
    form.tap("I bought it")
    form.enter(form.title, BOOTS)
    form.tag.press_sequentially("4")
    expect(list_price(form.page)).to_have_text(f"${suggest(BOOTS, market).list_at:.0f}")
    form.page.keyboard.type("5\n")
    form.shows(BOOTS, "45")
    advice = buying_advice(suggest(BOOTS, market, cost=45))
    expect(form.page.get_by_text(advice)).to_be_visible()
    expect(form.brand).to_have_value("")
    expect(form.description).to_have_value("")

    form.tap("I bought it")
    form.tap("Next item")
    for key in (*BAG, "Tab", "3", "Enter"):
        form.page.keyboard.press(key)
    form.choose("Poor")
    form.tap("I bought it")
    expect(form.page.get_by_text("Added to your inventory")).to_be_visible()
    form.shows(BAG, "3", "Poor", suggest(BAG, market, condition="poor").list_at)
    finds = app_shop.shop.items.sort("cost").select("title", "cost", "condition", "brand")
    assert finds.rows() == [(BAG, 3, 5, None), (COAT, 8, 3, "Patagonia"), (BOOTS, 45, None, None)]


def test_a_reload_says_that_the_find_was_bought(market, visit):
    form = Form(page := visit(f"?title={COAT}"))
    form.enter(form.tag, "8")
    form.tap("I bought it")
    expect(page.get_by_text("Added to your inventory")).to_be_visible()
    expect(note := page.get_by_text("Your inventory has 1 of these from today")).to_have_count(0)
    page.reload()
    expect(note).to_be_visible()


def test_a_tag_typed_before_its_title_stays_and_no_other_does(market, visit):
    form = Form(visit())
    form.page.evaluate(SLOW_CONNECTION, False)
    form.enter(form.tag, "12")
    form.enter(form.title, COAT)
    form.shows(COAT, "12")

    form.tag.fill("30")
    form.enter(form.title, "Xbox Series X")
    form.page.get_by_role("textbox", name="What they sold for").fill("300, 310, 320")
    form.shows("Xbox Series X", "30")
    form.enter(form.title, "Xbox Series S")
    form.shows("Xbox Series S")
    expect(form.page.get_by_text("$310")).to_have_count(0)

    form.tap("Bring back its details")
    form.shows("Xbox Series S", "30")
    form.enter(form.title, "Xbox Series X")
    form.shows("Xbox Series X", price=310)


def test_back_shows_an_item_with_its_own_details(market, visit):
    form = Form(visit(f"?title={COAT}&condition=Fair"))
    form.enter(form.tag, "8")
    form.page.get_by_role("textbox", name="What they sold for").fill("60, 62, 64")
    form.tap("Update")
    expect(form.page.get_by_text("Kept 3")).to_be_visible()
    form.page.evaluate(SLOW_CONNECTION, False)
    form.choose("Good")
    form.enter(form.title, BOOTS)
    form.enter(form.tag, "45")
    form.shows(BOOTS, "45")
    form.page.get_by_role("link", name="Data").click()
    expect(form.page.get_by_role("heading", name="Data", exact=True)).to_be_visible()
    form.page.go_back()
    form.shows(BOOTS, "45", price=suggest(BOOTS, market).list_at)
    assert form.page.url.endswith("/?title=Frye+leather+boots")


def test_fields_that_load_late_show_the_example_and_are_emptied_for_the_next_item(market, visit):
    form = Form(page := visit("data"))
    page.evaluate("history.replaceState(null, '', '/')")
    with late_fields(page, "TextInput|NumberInput"):
        expect(list_price(page)).to_be_visible()
        run_again(page)
    form.shows(EXAMPLE["title"])

    page.evaluate(f"history.replaceState(null, '', '/?title={COAT}&condition=Fair')")
    with late_fields(page, "TextInput"):
        expect(list_price(page)).to_be_visible()
        wait_until_idle(page)
    form.shows(COAT, condition="Fair")
    form.enter(form.title, BOOTS)
    form.shows(BOOTS)


def test_an_items_amounts_are_there_though_their_boxes_load_late(market, visit, app_shop):
    [key] = app_shop.add_stock([{"title": COAT, "cost": 7, "price": 40}])
    app_shop.edit_stock({key: {"override": 33}})
    with late_fields(page := visit("inventory"), "NumberInput"):
        page.get_by_role("button", name="Open").click()
        expect(page.get_by_text("Take out of my inventory")).to_be_visible()
        run_again(page)
    for label, amount in {"It cost you": "7.00", "Your own price": "33.00"}.items():
        expect(page.get_by_label(label, exact=True)).to_have_value(amount)
