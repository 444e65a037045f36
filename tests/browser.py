"""Fixtures and steps for tests that drive the app in a real browser."""

import re
from collections import defaultdict
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from benchmarks import driver
from mercari_core.shop.local import open_shop

SECONDS_TO_RECONNECT = 5
# The same engine without its windows, which opens a page in two thirds of the time.
LIGHT_CHROMIUM = "chromium-headless-shell"
FLAGS = [
    # A test's page closes before optimising its scripts or collecting their garbage would pay.
    "--js-flags=--no-turbofan --no-maglev --min-semi-space-size=64 --initial-old-space-size=512",
    "--process-per-site",  # A context's tabs then share their compiled scripts.
]
# An animation inside a closed fold never ends.
_STILL = """() => document.getAnimations().every(({ effect, playState }) =>
    playState !== "running" || effect.getTiming().iterations === Infinity
    || !effect.target.checkVisibility())"""
_IDLE = "() => new Promise((go) => requestAnimationFrame(() => requestIdleCallback(go)))"

expect.set_options(timeout=driver.PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    if driver.chromium_path(LIGHT_CHROMIUM) is None:
        pytest.skip("Install Chromium, or name it in the variable CHROMIUM.")
    with driver.chromium(LIGHT_CHROMIUM, flags=FLAGS) as running:
        yield running


@pytest.fixture(scope="session")
def app_url(browser):
    with driver.serve([f"--server.disconnectedSessionTTL={SECONDS_TO_RECONNECT}"]) as server:
        yield server.url


@pytest.fixture(scope="session")
def app_shop():
    """The shop of the app at `app_url`."""
    return open_shop()


@pytest.fixture(scope="session")
def idle_contexts():
    """Emptied contexts, by their options. One tab of each stays open, to keep its process."""
    return defaultdict(list)


@pytest.fixture
def visit(browser, idle_contexts, app_url, app_shop):
    """Open a page of the app as a new visitor. What they look up reaches no later test."""
    lent = []

    def open_page(path="", viewport=None, **options):
        if not (idle := idle_contexts[repr(options)]):
            idle.append(browser.new_context(reduced_motion="reduce", **options))
            idle[0].set_default_timeout(driver.PATIENCE_MS)
            idle[0].new_page().goto(f"{app_url}/_stcore/health")
        lent.append((context := idle.pop(), idle))
        page = context.new_page()
        page.set_viewport_size(viewport or {"width": 1400, "height": 1600})
        driver.follow_messages(page)
        page.goto(f"{app_url}/{path}")
        driver.wait_until_drawn(page)
        return page

    yield open_page
    for context, idle in reversed(lent):
        kept, *pages = context.pages
        for page in pages:
            page.close()
        everything = {"origin": app_url, "storageTypes": "all"}
        context.new_cdp_session(kept).send("Storage.clearDataForOrigin", everything)
        idle.append(context)
    app_shop.delete_everything()


def settle(page):
    """Wait until the page is drawn and nothing on it moves."""
    page.wait_for_function(_STILL)
    page.evaluate(_IDLE)
    driver.wait_until_drawn(page)


@contextmanager
def rerun(page):
    """Act, then wait for the run that the action causes to end and be drawn."""
    with driver.next_run(page):
        yield
    settle(page)


@contextmanager
def late_fields(page, kinds):
    """Reload, and hold back the code of these kinds of field until the block ends."""
    held, scripts = [], re.compile(rf"/({kinds})\.[^/]*js$")
    page.route(scripts, lambda route: held.append(route))
    page.reload()
    yield
    assert held
    for route in held:
        route.continue_()
    page.unroute(scripts)


def wait_until_idle(page):
    """Unlike `driver.wait_until_drawn`, this does not wait for the fields to load."""
    expect(page.locator('[data-test-script-state="notRunning"]')).to_be_attached()


def run_again(page):
    """Have the script run, as any widget would, and wait for its end."""
    wait_until_idle(page)  # The key is ignored until the page has heard that the last run ended.
    with driver.sockets[page].expect_event("framereceived", driver.ends_a_run):
        page.keyboard.press("r")


def unfold(page, title):
    page.locator("summary").filter(has_text=title).first.click()
    settle(page)


def open_list(page, name):
    """A scroll closes a list, so the box is scrolled to first, and not by the click."""
    box = page.get_by_role("combobox", name=name)
    box.scroll_into_view_if_needed()
    settle(page)
    box.click()
    return box


def choose(page, option):
    """Pick from the open list."""
    with rerun(page):
        page.get_by_role("option", name=option).click()
