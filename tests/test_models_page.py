import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock

import pytest
from streamlit.testing.v1 import AppTest

from benchmarks import driver
from mercari_core.comparison.comparison_plan import ComparisonPlan
from mercari_core.comparison.scores import compare
from mercari_core.listings import Listings
from mercari_core.models.catalog import CATALOG
from mercari_core.pricer.storage import save_model
from mercari_core.runtime.paths import APP_DIR
from mercari_core.ui.analyse.comparison_state import Runs
from tests.browser import SECONDS_TO_RECONNECT
from tests.planted import planted_ads, planted_listings
from tests.shop import shop_frame
from tests.workers import wait_for, workers

PLANTED = planted_listings(80)
KEEP_SOCKETS = """
window.sockets = [];
window.WebSocket = class extends WebSocket {
    constructor(...given) { super(...given); sockets.push(this); }
};
"""
KINDS = {
    "ten bare titles": (Listings(PLANTED.frame[["title", "price"]].head(10)), {"split": "holdout"}),
    "one price": (PLANTED.assign(price=5.0), {"split": "k-fold", "folds": 2}),
    "ads": (planted_ads(80), {"tune": 1}),
    "books with photos": (
        replace(PLANTED, layout="books", currency="INR", extras={"weight {kg}": "photo"}),
        {"photo_gain": True, "learning_curve": True},
    ),
}


def draw(board, listings):
    from mercari_core.ui.analyse.comparison_results import show_diagnostics, show_leaderboard

    show_leaderboard(board.in_readable_names())
    show_diagnostics(board.in_readable_names(), listings)


@pytest.mark.parametrize("kind", KINDS)
def test_every_tab_draws_for_every_kind_of_data(kind):
    listings, choices = KINDS[kind]
    board = compare(listings, ComparisonPlan(("mean", "lightgbm", "default"), **choices))
    assert not board.failures
    app = AppTest.from_function(draw, args=(board, listings), default_timeout=60)
    app.session_state["_uploaded_listings"] = listings
    tabs = [tab.label for tab in app.run().tabs]
    assert ("Photos" in tabs) == ("photo_gain" in choices)
    for tab in tabs:
        app.session_state[f"tab_diagnostics_{len(tabs)}_{listings.key}"] = tab
        app.run()
        assert not app.exception
        assert app.tabs[tabs.index(tab)].markdown


def open_page_on(listings):
    import runpy

    from mercari_core.runtime.paths import APP_DIR
    from mercari_core.ui.state import activate, uploaded_listings

    if uploaded_listings() is None:
        activate(listings)
    runpy.run_path(str(APP_DIR / "pages" / "models.py"))


def test_other_data_gets_a_capped_form_and_never_the_samples_leaderboard(monkeypatch):
    monkeypatch.delenv("MERCARI_LOCAL", raising=False)
    for rows, most in [(9, None), (10, 10), (6000, 5000)]:
        listings = planted_listings(rows)
        app = AppTest.from_function(open_page_on, args=(listings,), default_timeout=60).run()
        assert not app.exception and not app.metric
        assert app.number_input[0].max == most if most else "at least 10" in app.info[0].value


def test_the_sample_opens_on_five_readable_names_and_says_what_they_rest_on():
    app = AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=60)
    app.switch_page("pages/models.py").run()
    names = app.dataframe[0].value["Model"].tolist()
    assert len(names) == 5 and "Built-in model" in names and not app.info
    assert any("README" in caption.value for caption in app.caption)
    app.session_state["filter-title"] = "boots"
    app.toggle[0].set_value(True).run()
    assert len(app.dataframe[0].value) == len(CATALOG)
    assert "filters do not apply" in app.info[0].value and not app.exception


def test_a_double_click_starts_one_job_and_forgotten_data_none():
    runs, made = Runs("key"), []

    def make():
        time.sleep(0.05)
        made.append(Mock(finished=threading.Event()))
        return made[-1]

    with ThreadPoolExecutor(2) as clicks:
        list(clicks.map(runs.start, [make, make]))
    runs.close()
    made[0].finished.set()
    runs.start(make)
    assert len(made) == 1 and made[0].cancel.called


def test_a_visitors_model_and_predictions_are_scored_on_the_page(shop_model, tmp_path, monkeypatch):
    monkeypatch.setenv("MERCARI_LOCAL", "1")
    save_model(shop_model, tmp_path / "shop.mercari")
    sales = shop_frame(1500).head(60).assign(mine=lambda rows: rows["price"] + 1)
    app = AppTest.from_function(open_page_on, args=(PLANTED,), default_timeout=60)

    def run():
        app.session_state[f"tab_models_{PLANTED.key}"] = "Score your own"
        assert not app.run().exception

    run()
    app.file_uploader[0].set_value(("sales.csv", sales.to_csv(index=False).encode(), "text/csv"))
    for content, said in [(b"?", "error"), ((tmp_path / "shop.mercari").read_bytes(), "warning")]:
        app.file_uploader[1].set_value([("shop", content, "application/zip")])
        run()
        app.multiselect[0].set_value(["mine"])
        app.button[0].click()
        run()
        assert app.get(said)[0].value.startswith(("shop is damaged", "shop learnt from 60 of"))
    assert app.dataframe[0].value["Model"].tolist() == ["mine", "shop"]


def test_forgetting_the_data_stops_its_comparison():
    app = AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=60)
    app.session_state["_uploaded_listings"] = planted_ads()
    app.switch_page("pages/models.py").run()
    next(button for button in app.button if button.label == "Run comparison").click().run()
    wait_for(workers)
    worker = workers()[0]
    worker.suspend()  # So that it cannot end by finishing.
    try:
        app.switch_page("pages/data.py").run()
        next(button for button in app.button if "Forget" in button.label).click().run()
        wait_for(lambda: not workers(), seconds=10)
    finally:
        if worker.is_running():
            worker.kill()


@pytest.mark.browser
def test_a_visitor_runs_cancels_and_leaves(visit):
    page = visit("data")
    page.set_default_timeout(driver.PATIENCE_MS)
    page.add_init_script(KEEP_SOCKETS)
    page.goto(page.url.removesuffix("data") + "models")
    page.get_by_text("Recorded by").wait_for()

    def drop_connection():
        count = page.evaluate("sockets.at(-1).close(), sockets.length")
        page.wait_for_function(f"sockets.length > {count} && sockets.at(-1).readyState == 1")

    def start(rows):
        driver.wait_until_drawn(page)  # A run that is still drawing could undo the typing.
        if not page.get_by_label("Rows, up to").is_visible():
            page.get_by_text("Run a new comparison").first.click()
        page.get_by_label("Folds, for k-fold").fill("2")
        page.get_by_label("Rows, up to").fill(str(rows))
        page.keyboard.press("Tab")
        page.get_by_role("button", name="Run comparison").click()

    start(90_000)
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("Cancelled.").wait_for()
    driver.wait_until_drawn(page)
    assert not workers() and not page.get_by_text("Best model").count()
    start(200)
    wait_for(workers)
    drop_connection()
    page.get_by_text("200 of 99,945 listings").wait_for()
    drop_connection()
    page.get_by_role("tab", name="Errors").click()
    page.get_by_text("Worst misses").first.wait_for()
    assert page.get_by_text("200 of 99,945 listings").count()
    assert not page.get_by_text("Recorded by").count()
    start(90_000)
    page.get_by_role("button", name="Cancel").wait_for()
    assert workers()
    page.context.close()
    wait_for(lambda: not workers(), seconds=SECONDS_TO_RECONNECT + 10)
