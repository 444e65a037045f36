import io
import re
from datetime import date

import pandas as pd
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks import driver
from mercari_core import suggest
from mercari_core.ui.sell.listing_form import EXAMPLE
from tests.browser import choose, open_list, rerun, settle
from tests.pasted_pages import ebay_page
from tests.shop import shop_frame

pytestmark = pytest.mark.browser


def list_price(page):
    return (
        page.get_by_test_id("stMetric").filter(has_text="List at").get_by_test_id("stMetricValue")
    )


def type_title(page, title):
    page.get_by_role("textbox", name="Title").fill(title)
    page.keyboard.press("Enter")


def upload(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").first.set_input_files(file)


def test_a_seller_types_a_listing_and_shares_the_answer(market, visit):
    page = visit()
    expect(list_price(page)).to_have_text(f"${suggest(model=market, **EXAMPLE).list_at:.0f}")
    type_title(page, "Coach leather wallet")
    price = f"${suggest('Coach leather wallet', market).list_at:.0f}"
    expect(list_price(page)).to_have_text(price)
    for fold, inside in {
        "Why": "matters most",
        "All similar": "shaded range",
        "What if": "free shipping",
    }.items():
        page.locator("summary").filter(has_text=fold).click()
        expect(page.get_by_text(inside).first).to_be_visible()
    expect(list_price(visit(page.url.split("/", 3)[3]))).to_have_text(price)


def test_picking_a_category_gives_its_price(market, visit):
    page = visit("?title=iphone+7")
    button = page.get_by_role("button", name=re.compile(r"Cases.*\$"))
    price = re.search(r"\$\d+", button.inner_text())[0]
    button.click()
    expect(list_price(page)).to_have_text(price)


def test_on_a_phone_a_find_is_checked_against_what_it_sold_for(market, visit):
    page = visit("?title=xbox+one", viewport={"width": 390, "height": 844})
    category = open_list(page, "Category")
    category.fill("phone")
    expect(page.get_by_role("option").filter(has_text="(").first).to_contain_text("Smartphones")
    category.fill("consoles (")
    choose(page, "Consoles (Electronics)")
    expect(page.get_by_text("Which is yours?")).to_have_count(0)
    expect(page.get_by_text("date fast")).to_be_visible()
    page.get_by_role("spinbutton", name="Tag price").fill("20")
    page.get_by_role("textbox", name="What they sold for").fill("90, 95, 100")
    page.get_by_role("button", name="Update").click()
    expect(list_price(page)).to_have_text("$95")
    page.get_by_role("heading", name="Price a listing").scroll_into_view_if_needed()
    for shown in (
        page.get_by_text("Buy. You would make"),
        page.get_by_role("radio", name="Poor"),
        page.get_by_role("button", name="I bought it"),
        page.get_by_text("Pay up to"),
    ):
        expect(shown).to_be_in_viewport(ratio=1)


def test_the_form_is_as_it_was_left(market, visit):
    page = visit()
    type_title(page, "Coach leather wallet")
    page.get_by_role("radio", name="Fair").click()
    price = f"${suggest('Coach leather wallet', market, condition='fair').list_at:.0f}"
    expect(list_price(page)).to_have_text(price)
    with rerun(page):
        page.get_by_role("link", name="Data").click()
    expect(page.get_by_role("heading", name="Data", exact=True)).to_be_visible()
    page.get_by_test_id("stSidebarNav").get_by_role("link", name="Price a listing").click()
    expect(page.get_by_role("textbox", name="Title")).to_have_value("Coach leather wallet")
    expect(list_price(page)).to_have_text(price)


def test_nonsense_gets_no_price_and_a_photo_gets_advice(market, visit):
    page = visit("?title=qwrtzp+zzxv")
    expect(page.get_by_text("Evidence: none")).to_be_visible()
    expect(list_price(page)).to_have_count(0)
    photo = io.BytesIO()
    Image.new("RGB", (90, 60)).save(photo, "PNG")
    page.get_by_text("offers and photo").click()
    upload(page, "dark.png", photo.getvalue())
    expect(page.get_by_text(re.compile("dark.*does not change"))).to_be_visible()


def test_typed_text_stays_text(market, visit):
    brand = "![](x.png) <b>$5 or $9</b> www.example.com :red[x]"
    page = visit("?title=leather+boots")
    for name in ("Category", "Brand"):
        open_list(page, name).fill(brand)
        with rerun(page):
            page.keyboard.press("Enter")
    page.locator("summary").filter(has_text="Why").click()
    expect(page.locator(".js-plotly-plot").get_by_text("![](x.png) <b>")).to_be_visible()
    assert page.locator("img[src*='x.png'], a[href*='example'], .katex").count() == 0


def test_an_inventory_is_priced_and_downloaded(market, visit):
    page = visit()
    page.get_by_role("link", name="Inventory").click()
    expect(page.get_by_role("button", name="Download an example")).to_be_visible()
    upload(page, "stock.csv", b"sku,title,price\n007,Coach wallet,900\n=1+1,,5\n009,zzxqv,5\n")
    page.get_by_role("tab", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    priced = pd.read_csv(download.value.path(), dtype={"sku": str})
    assert priced["sku"].tolist() == ["007", "'=1+1", "009"]
    assert priced["list_at"].fillna(0).tolist() == [suggest("Coach wallet", market).list_at, 0, 0]
    assert priced["flag"].isna().all() and priced["problem"].count() == 2


def test_what_is_learnt_from_an_upload_stays_with_its_visitor(market, visit):
    seller = visit()
    seller.get_by_role("link", name="Data").click()
    expect(seller.get_by_text("Bring your own", exact=True)).to_be_visible()
    upload(seller, "private-shop.csv", shop_frame(120, scale=30).to_csv(index=False).encode())
    seller.get_by_role("button", name="Use this data").click()
    expect(seller.get_by_text("In use: private-shop")).to_be_visible()
    seller.get_by_test_id("stSidebarNav").get_by_role("link", name="Price a listing").click()
    expect(seller.get_by_text(re.compile("Learnt from.*private-shop"))).to_be_visible()
    assert "title=" not in seller.url
    stranger = visit("?title=Aurelia+red+leather+boots")
    expect(stranger.get_by_text("Learnt from")).to_be_visible()
    assert "private-shop" not in stranger.content()
    expect(list_price(stranger)).to_have_text(
        f"${suggest('Aurelia red leather boots', market).list_at:.0f}"
    )


def test_a_cold_deep_link_opens_its_page_on_a_loopback_server(market, browser):
    with driver.serve() as server, browser.new_context() as context:
        listening = [
            c.laddr.ip for c in server.process.net_connections() if c.status == psutil.CONN_LISTEN
        ]
        page = context.new_page()
        page.goto(f"{server.url}/inventory")
        expect(page.get_by_role("heading", name="Inventory", exact=True)).to_be_visible()
        expect(page.get_by_role("link", name="Price drivers")).to_be_visible()
        driver.wait_until_drawn(page)
        assert listening == ["127.0.0.1"] and page.get_by_text("Page not found").count() == 0


def test_a_pasted_page_outlasts_a_reload_and_a_link_says_that_it_lacks_it(market, visit):
    title = "Harlow wool coat navy"
    rows = [(title, price, date.today(), "Pre-Owned") for price in (168, 169, 170)]
    page = visit(f"?title={title}&site=eBay")
    page.get_by_role("spinbutton", name="Tag price").fill("20")
    page.get_by_role("textbox", name="What they sold for").fill(ebay_page(rows))
    page.get_by_role("button", name="Update").click()
    price = f"${suggest(title, market, sold_for=ebay_page(rows)).list_at:.0f}"
    expect(page.get_by_text("Kept 3 looked-up listings")).to_be_visible()
    expect(page.get_by_text("3 of 3 sold within")).to_be_visible()
    settle(page)
    page.reload()
    expect(list_price(page)).to_have_text(price)
    expect(page.get_by_role("spinbutton", name="Tag price")).to_have_value("20")
    expect(page.get_by_text("You keep on eBay")).to_be_visible()

    link = page.url.split("/", 3)[3]
    page.get_by_role("button", name="Delete this look-up").click()
    expect(page.get_by_text("you looked up")).to_have_count(0)
    shared = visit(link)
    expect(shared.get_by_text(f"This link was priced at {price}")).to_be_visible()
    expect(shared.get_by_role("spinbutton", name="Tag price")).to_have_value("")
