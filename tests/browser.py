"""Fixtures for tests that drive the app in a real browser."""

import pytest

from benchmarks import driver
from mercari_core.shop.local import open_shop

SECONDS_TO_RECONNECT = 5
# The same engine without its windows, which opens a page in two thirds of the time.
LIGHT_CHROMIUM = "chromium-headless-shell"


@pytest.fixture(scope="session")
def browser():
    if driver.chromium_path(LIGHT_CHROMIUM) is None:
        pytest.skip("Install Chromium, or name it in the variable CHROMIUM.")
    with driver.chromium(LIGHT_CHROMIUM) as running:
        yield running


@pytest.fixture(scope="session")
def app_url(browser):
    with driver.serve([f"--server.disconnectedSessionTTL={SECONDS_TO_RECONNECT}"]) as server:
        yield server.url


@pytest.fixture(scope="session")
def app_shop():
    """The shop of the app at `app_url`."""
    return open_shop()


@pytest.fixture
def visit(browser, app_url, app_shop):
    """Open a page of the app as a new visitor. What they look up reaches no later test."""
    contexts = []

    def open_page(path="", **options):
        options.setdefault("viewport", {"width": 1400, "height": 1600})
        options.setdefault("reduced_motion", "reduce")
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.goto(f"{app_url}/{path}")
        driver.wait_until_drawn(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
    app_shop.delete_everything()
