import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from mercari_core.charts.chapters import CHAPTERS
from mercari_core.listings import Listings, Target
from mercari_core.runtime.paths import APP_DIR
from mercari_core.ui.state import server_listings
from mercari_core.ui.widgets import plain
from tests.browser import choose, rerun, settle
from tests.planted import planted_listings

PAGES = ["overview", "categories", "words"]


def open_page(script, listings, state=None):
    app = AppTest.from_file(str(APP_DIR / "pages" / f"{script}.py"), default_timeout=60)
    for key, value in (state or {}).items():
        if key.startswith("chosen_"):
            app.session_state[key] = value
    app.session_state["_uploaded_listings"] = listings
    return app.run()


def named(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def text_of(app):
    return " ".join(element.value for element in app.markdown).replace("\\", "")


@pytest.fixture(scope="module")
def data_sets(small_sample):
    random = np.random.default_rng(0)
    ads = pd.DataFrame(
        {
            "title": random.choice(["Платье новое", "Велосипед детский", "Диван"], 60),
            "category": random.choice(["Личные вещи/Часы и украшения", "Животные/Кошки"], 60),
            "price": random.choice([np.nan, 500, 1200, 9000], 60),
            "deal_probability": random.random(60),
            "date": random.choice(pd.date_range("2017-03-15", "2017-04-05"), 60),
            "user": random.choice(list("abcdefg"), 60),
            "region": random.choice(["Татарстан", "Омская область"], 60),
        }
    )
    return {
        "mercari": small_sample.take(range(600)),
        "ads": Listings(ads, {"region": "category"}, Target.DEAL, currency="RUB", sold=False),
        "titles only": Listings(pd.DataFrame({"title": ["red hat", "the"]})),
    }


@pytest.mark.parametrize("script", PAGES)
@pytest.mark.parametrize("name", ["mercari", "ads", "titles only"])
def test_every_tab_draws(script, name, data_sets):
    app = open_page(script, data_sets[name])
    assert not app.exception
    assert app.tabs or app.info
    for title in [tab.label for tab in app.tabs][1:]:
        app.session_state[f"tab_{script}_{data_sets[name].key}"] = title
        app.run()
        assert not app.exception, title
        assert len(named(app.tabs, title).children), title
    for switch in [group for group in app.button_group if group.label == "View"]:
        for title in switch.options[1:]:
            app.session_state[f"tab_{script}_{data_sets[name].key}"] = "Advanced"
            app.session_state[f"chosen_{data_sets[name].key}"][f"advanced_{script}"] = title
            assert not app.run().exception, title
            assert named(app.button_group, "View").value == title


def test_an_extra_column_filters_until_it_is_closed():
    listings = planted_listings()
    app = open_page("overview", listings)
    named(app.multiselect, "Filter by other columns").select("weight {kg}").run()
    app.number_input[-2].set_value(0.0).run()
    assert int(app.metric[0].value) == (listings.frame["weight {kg}"] >= 0).sum()
    named(app.multiselect, "Filter by other columns").set_value([]).run()
    assert app.metric[0].value == "400"
    assert named(app.button, "Clear filters").disabled


def test_a_year_is_filtered_from_end_to_end_though_its_sales_stop_sooner():
    app = open_page("overview", planted_listings())
    named(app.date_input, "Date from").set_value(date(2025, 1, 1))
    named(app.date_input, "Date to").set_value(date(2025, 12, 31)).run()
    assert named(app.date_input, "Date to").value == date(2025, 12, 31)
    assert app.metric[0].value == str(400 - 366)


def test_the_report_follows_the_choices_of_every_page(data_sets, monkeypatch):
    listings, written = data_sets["mercari"], []

    def write(*arguments):
        written.append(arguments)
        return ""

    def turn_to(script, tab):
        other = open_page(script, listings, app.session_state.to_dict() if app else {})
        other.session_state[f"tab_{script}_{listings.key}"] = tab
        return other.run()

    monkeypatch.setattr("mercari_core.charts.report.report_html", write)
    app = None
    app = turn_to("categories", "Categories")
    shown = [named(app.selectbox, "Rank by").select("category_2").run().markdown[0].value]
    app = turn_to("drivers", "Groups (ANOVA)")
    named(app.selectbox, "Group by").select("condition").run()
    named(app.multiselect, "Groups to compare").set_value(["New", "Good"]).run()
    app = turn_to("words", "Word clouds")
    named(app.selectbox, "Text").select("description").run()
    shown += [named(app.multiselect, "Groups").set_value(["Men"]).run().markdown[0].value]
    named(app.button, "Download report").click().run()
    named(app.text_input, "Your question").set_value("Why?")
    named(app.button, "Write the report").click()
    named(app.button, "Download report").click().run()  # An AppTest reruns no dialog by itself.

    [(view, names, choices)] = written
    sections = {s.title: s for name in names for s in CHAPTERS[name].build(view, choices) if s}
    assert set(shown) <= {plain(section.finding) for section in sections.values()}
    assert sections["Which groups differ"].picks == [{"condition": "New"}, {"condition": "Good"}]
    assert choices.question == "Why?"


def test_a_link_sets_the_filters_that_make_sense_and_the_address_follows(monkeypatch):
    listings = planted_listings()
    monkeypatch.setattr("mercari_core.ui.state.server_listings", lambda: listings)

    def script():
        import streamlit as st

        from mercari_core.ui.analyse.address import keep_filters_in_address
        from mercari_core.ui.analyse.filters import filtered_view
        from mercari_core.ui.state import active_listings

        keep_filters_in_address(active_listings())
        st.session_state["left"] = len(filtered_view())

    sound = {"brand": "Luxe", "category": "lamps/all", "weight {kg}-from": "-0.5", "word": "worn"}
    unsound = {"condition": "Mint", "price-to": "nan", "date-to": "soon", "colour": "red"}
    app = AppTest.from_function(script)
    app.query_params.update({f"filter-{name}": value for name, value in (sound | unsound).items()})
    rows = listings.frame.query("brand == 'Luxe' and description == 'a bit worn'")
    rows = rows[rows["category"].eq("lamps/all") & rows["weight {kg}"].ge(-0.5)]
    assert app.run().session_state["left"] == len(rows)
    assert set(app.query_params) == {f"filter-{name}" for name in [*sound, "other-columns"]}

    named(app.button, "all").click().run()
    assert named(app.multiselect, "Category").value == ["lamps"]
    app.session_state["_uploaded_listings"] = planted_listings(50)
    assert not named(app.run().multiselect, "Brand").select("Acme").run().query_params


def test_the_reports_dialog_offers_the_sections_that_the_data_has():
    app = open_page("overview", planted_listings().without("date"))
    sections = named(named(app.button, "Download report").click().run().button_group, "Sections")
    assert sections.value == ["prices", "drivers", "brands", "categories"]
    assert "Words" in sections.options and "Models" not in sections.options


def test_a_reload_that_drops_a_visitors_data_says_so(small_sample, monkeypatch):
    monkeypatch.setattr("mercari_core.ui.state.server_listings", lambda: small_sample)

    def script():
        from mercari_core.ui.shell import say_what_a_reload_dropped
        from mercari_core.ui.state import active_listings

        say_what_a_reload_dropped(active_listings())

    before, after = AppTest.from_function(script), AppTest.from_function(script)
    before.session_state["_uploaded_listings"] = planted_listings(5)
    after.query_params.update(before.run().query_params)
    for _ in range(2):  # A tab that once held a comparison runs the page again as it loads.
        assert "closed your own data" in after.run().warning[0].value
    after.session_state["_uploaded_listings"] = planted_listings(5)
    assert not after.run().warning
    after.session_state["_uploaded_listings"] = None
    assert not after.run().warning

    before.session_state["_uploaded_listings"] = None
    assert not before.run().warning


def test_filters_narrow_explain_and_clear(data_sets):
    app = open_page("overview", data_sets["mercari"])
    named(app.multiselect, "Shipping").select("Seller pays").run()
    assert int(app.metric[0].value) == data_sets["mercari"].frame["shipping"].sum()

    named(app.text_input, "Title contains").set_value("zzzz").run()
    assert "No listings match" in app.info[0].value.replace("\\", "")
    named(app.button, "Clear filters").click().run()
    assert app.metric[0].value == "600"


def test_a_share_of_a_mostly_missing_column_is_no_key_figure():
    frame = pd.DataFrame({"title": list("abcd"), "shipping": [0, None, None, None]})
    assert [metric.label for metric in open_page("overview", Listings(frame)).metric] == [
        "Listings"
    ]


def test_another_data_set_starts_unfiltered_and_offers_english(data_sets):
    app = open_page("overview", data_sets["mercari"])
    named(app.text_input, "Title contains").set_value("new").run()
    app.session_state["_uploaded_listings"] = data_sets["ads"]
    assert app.run().metric[0].value == "60"

    app.session_state[f"tab_overview_{data_sets['ads'].key}"] = "Demand"
    named(app.multiselect, "Category").select("Животные").run()
    assert "Animals has 100% of ads" in text_of(app)
    named(app.toggle, "English labels").set_value(False).run()
    assert "Животные has 100% of ads" in text_of(app)


def test_clouds_follow_the_filters_until_groups_are_chosen(data_sets):
    app = open_page("words", data_sets["mercari"])
    assert named(app.multiselect, "Groups").value[:2] == ["All listings", "Women"]
    named(app.multiselect, "Groups").set_value(["Men"]).run()
    named(app.multiselect, "Category").select("Beauty").run()
    assert named(app.multiselect, "Groups").value[1] == "Beauty/Makeup"
    named(app.multiselect, "Category").set_value([]).run()
    assert named(app.multiselect, "Groups").value == ["Men"]


def test_a_test_file_is_compared_for_its_visitor_only():
    """On the server's own data, whose results all visitors share."""

    def on_its_tab(app):
        app.session_state[f"tab_overview_{key}"] = "Advanced"
        app.session_state[f"chosen_{key}"] = {"advanced_overview": "Test file"}
        return app.run()

    key, script = server_listings().key, APP_DIR / "pages" / "overview.py"
    owner, stranger = (AppTest.from_file(script, default_timeout=60) for _ in range(2))
    rows = b"title,brand\nNever seen before 1,Nike\nNever seen before 2,Nike\n"
    on_its_tab(owner).file_uploader[0].set_value(("test.csv", rows, "text/csv"))
    assert "100% for Brand and 0% for Title" in text_of(on_its_tab(owner))
    assert on_its_tab(stranger).file_uploader
    assert [heading.value for heading in owner.subheader] == ["Overlap with the test file"]
    assert not stranger.subheader and "for Brand" not in text_of(stranger)


def click_on(page, mark):
    """Charts listen on a layer above their marks, and only where the pointer already hovers."""
    settle(page)
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.locator(".hovertext").first.wait_for(state="attached")
    page.mouse.down()
    page.mouse.up()


@pytest.mark.browser
def test_clicks_filter_every_page_survive_back_and_a_reload_and_reach_the_report(visit):
    def is_on(heading, *chips):
        expect(page.locator("h1")).to_contain_text(heading)
        lifts = page.locator('[class*="st-key-lift_"]')
        expect(lifts).to_contain_text(list(chips))
        settle(page)

    page = visit("categories")
    with rerun(page):
        page.get_by_text("Take shipping out of prices").click()
    page.get_by_text("highest median list price").wait_for()
    click_on(page, page.locator(".slice", has_text="Toys").locator("path"))
    is_on("Categories", "Kids", "Toys")
    expect(page.get_by_test_id("stBottom").get_by_test_id("stDataFrame")).to_be_visible()
    page.get_by_role("link", name="Overview").click()
    is_on("Overview", "Kids", "Toys")
    click_on(page, page.get_by_role("figure", name="Funko has the most").locator(".point").first)
    is_on("Overview", "Kids", "Toys", "Funko")
    page.get_by_role("link", name="Words").click()
    page.locator("text[role=button]", has_text="pop:").first.press("Enter")
    chips = "Kids", "Toys", "Funko", "Title says “pop”"
    is_on("Words", *chips)
    page.get_by_role("link", name="Data").click()
    expect(page.locator("h1")).to_have_text("Data")
    expect(page).to_have_url(re.compile("/data.*word=pop"))
    page.reload()
    settle(page)
    for heading in ("Words", "Overview"):
        page.go_back()
        is_on(heading, *chips)

    # Typed, and not entered.
    page.get_by_label("Title contains").fill("vinyl")
    page.get_by_role("button", name="Download report").click()
    page.get_by_label("Your conclusion").fill("Buy more.")
    page.get_by_role("button", name="Write the report").click()
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name="Download").click()
    report = download.value.path().read_text(encoding="utf-8")
    assert "<dd>vinyl</dd>" in report and "<dd>pop</dd>" in report
    assert "<dd>list price</dd>" in report and "Buy more." in report


@pytest.mark.browser
def test_switching_the_labels_language_keeps_the_category_filter(visit):
    rows = "title,category,price\n" + "Кот,Животные,5\nАвто,Транспорт,9\n" * 3
    page = visit("data")
    upload = {"name": "ads.csv", "mimeType": "text/csv", "buffer": rows.encode()}
    page.locator("input[type=file]").first.set_input_files(upload)
    page.get_by_role("button", name="Use this data").click()
    page.get_by_text("In use: ads.csv").wait_for()
    with rerun(page):
        page.get_by_role("link", name="Categories and brands").first.click()
    page.get_by_test_id("stMultiSelect").locator("input").first.click()
    choose(page, "Animals")
    page.keyboard.press("Escape")
    page.get_by_text("Every one of these listings is in Animals").wait_for()
    with rerun(page):
        page.get_by_text("English labels").click()
    page.get_by_text("Every one of these listings is in Животные").wait_for()
    page.get_by_role("tab", name="Categories").click()
    expect(page.get_by_text("Животные is the only")).to_be_visible()
