"""The "Price a file" page, in a browser."""

import pytest
from playwright.sync_api import expect

from benchmarks.driver import PATIENCE_MS

pytestmark = pytest.mark.browser


def test_rows_without_a_price_are_counted_by_reason(market, visit, tmp_path):
    path = tmp_path / "stock.csv"
    path.write_text("title,price\nCoach wallet,19.99\n,5\nzzxqv,5\n", "utf-8")
    page = visit("inventory")
    page.set_input_files("input[type=file]", path)
    warning = page.get_by_text("Left without a price")
    expect(warning).to_contain_text("no title: 1", timeout=PATIENCE_MS)
    expect(warning).to_contain_text("nothing like it in the data: 1")
