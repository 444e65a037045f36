import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock

import pytest
from streamlit.testing.v1 import AppTest

from mercari_core.comparison.comparison_plan import ComparisonPlan
from mercari_core.comparison.scores import compare
from mercari_core.listings import Listings
from mercari_core.models.catalog import CATALOG
from mercari_core.pricer.storage import save_model
from mercari_core.runtime.paths import APP_DIR
from mercari_core.ui.analyse.comparison_state import Runs
from tests.browser import SECONDS_TO_RECONNECT, settle, unfold
from tests.planted import planted_ads, planted_listings
from tests.shop import shop_frame
from tests.workers import wait_for, workers

PLANTED = planted_listings(80)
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
    from mercari_core.ui.analyse import comparison_results as results

    results.show_summary(board.in_readable_names(), "LightGBM")
    results.show_leaderboard(board.in_readable_names())
    results.show_diagnostics(board.in_readable_names(), listings)


@pytest.mark.parametrize("kind", KINDS)
def test_every_tab_draws_for_every_kind_of_data(kind):
    listings, choices = KINDS[kind]
    board = compare(listings, ComparisonPlan(("mean", "lightgbm", "default"), **choices))
    assert not board.failures
    app = AppTest.from_function(draw, args=(board, listings), default_timeout=60)
    app.session_state["_uploaded_listings"] = listings
    tabs = [tab.label for tab in app.run().tabs]
    assert ("Photos" in tabs) == ("photo_gain" in choices)
    assert ("Search" in tabs) == ("tune" in choices)
    for tab in tabs:
        app.session_state[f"tab_diagnostics_{len(tabs)}_{listings.key}"] = tab
        app.run()
        assert not app.exception
        assert app.tabs[tabs.index(tab)].markdown


def press(app, label):
    return next(button for button in app.button if label in button.label).click()


def plain_text(markdown):
    return markdown.replace("\\", "").replace("\u2060", "")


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
    app.session_state[f"filter-title_{app.session_state['_comparison_runs'].data_key}"] = "boots"
    app.toggle[0].set_value(True).run()
    assert len(app.dataframe[0].value) == len(CATALOG) - 1  # The market cannot lie over itself.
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
        press(app, "Score")
        run()
        assert app.get(said)[0].value.startswith(("shop is damaged", "shop learnt from 60 of"))
    assert app.dataframe[0].value["Model"].tolist() == ["mine", "shop"]
    assert "Has it gone stale?" in [plain_text(heading.value) for heading in app.subheader]


def test_forgetting_the_data_stops_its_comparison():
    app = AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=60)
    app.session_state["_uploaded_listings"] = planted_ads()
    app.switch_page("pages/models.py").run()
    press(app, "Run comparison").run()
    wait_for(workers)
    worker = workers()[0]
    worker.suspend()  # So that it cannot end by finishing.
    try:
        app.switch_page("pages/data.py").run()
        press(app, "Forget").run()
        wait_for(lambda: not workers(), seconds=10)
    finally:
        if worker.is_running():
            worker.kill()


def test_a_chosen_model_prices_for_its_visitor_alone_until_they_go_back(store):
    def visit():
        app = AppTest.from_file(APP_DIR / "streamlit_app.py", default_timeout=60)
        app.session_state["_uploaded_listings"] = ads
        return app

    def names_the_choice(app):
        return "Method: Category median." in plain_text(" ".join(app.caption.values))

    ads = planted_ads(60)
    app = visit().switch_page("pages/models.py").run()
    runs = app.session_state["_comparison_runs"]
    runs.job = Mock(result=compare(ads, ComparisonPlan(("mean", "category-median"))))
    press(app.run(), "Use this model").run()
    wait_for(lambda: not runs.is_running)
    assert not names_the_choice(visit().run())
    form = visit()  # A page that is switched to runs without the entry script, and its sidebar.
    form.session_state["_comparison_runs"] = runs
    assert names_the_choice(form.run())
    app.session_state[f"tab_models_{ads.key}"] = "Score your own"
    press(app.run(), "Score")
    app.session_state[f"tab_models_{ads.key}"] = "Score your own"
    assert app.run().dataframe[0].value["Model"].tolist() == ["Category median"]
    assert not names_the_choice(press(form, "Go back to the usual model").run())


@pytest.mark.browser
def test_a_comparison_outlasts_a_reload_in_its_own_tab_and_stops_when_that_is_gone(visit):
    page = visit("models")

    def start_and_hold():
        """The worker is held still, so that it cannot end before the test is ready."""
        page.get_by_role("button", name="Run comparison").click()
        wait_for(workers)
        (worker := workers()[0]).suspend()
        page.get_by_role("button", name="Cancel").wait_for()
        return worker

    unfold(page, "Run a new comparison")
    for title in ("Ridge regression", "LightGBM", "Built-in model"):
        page.get_by_test_id("stForm").get_by_role("button", name=title).click()
    unfold(page, "other settings")
    page.get_by_text("Draw the learning curve").click()
    worker = start_and_hold()
    page.reload()
    page.get_by_role("button", name="Cancel").wait_for()
    worker.resume()
    page.get_by_text("5,000 of 99,945 listings").wait_for()
    page.reload()
    page.get_by_text("5,000 of 99,945 listings").wait_for()
    settle(page)
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_text("Recorded leaderboard").wait_for()
    other.close()
    unfold(page, "Run a new comparison")
    start_and_hold()
    page.close()
    wait_for(lambda: not workers(), seconds=SECONDS_TO_RECONNECT + 10)
