"""The Data page, in a browser."""

import pytest
from playwright.sync_api import expect

from benchmarks.driver import PATIENCE_MS, wait_until_drawn

pytestmark = pytest.mark.browser
expect.set_options(timeout=PATIENCE_MS)


def open_list(page, name):
    """A redraw, a scroll or an opening fold closes a list again, so click until it stays open."""
    for _ in range(5):
        wait_until_drawn(page)
        page.get_by_role("combobox", name=name).click()
        page.wait_for_timeout(500)
        if page.get_by_role("option").count():
            return
    pytest.fail(f"The list of {name} does not open.")


def test_an_upload_is_corrected_used_and_kept_from_other_visitors(visit, tmp_path):
    path = tmp_path / "mine.csv"
    rows = [f"Secret Person;Mantel Nr {n};{n}.500 ;EUR" for n in range(1, 13)]
    path.write_text(
        "\n".join(["Kunde;Ding;Preis;Währung", *rows, "Secret Person;Hut;;EUR"]), "utf-8"
    )
    other, page = visit("data"), visit("data")
    page.set_input_files("input[type=file]", path)
    expect(page.get_by_text("Choose the column that holds")).to_be_visible()
    open_list(page, "Title")
    expect(page.get_by_role("option")).to_have_text(["Ding", "Preis", "Währung"])
    page.get_by_role("option", name="Ding").click()
    page.get_by_role("button", name="Decimal comma").click()

    page.get_by_text("Skipped rows (no price").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text("utf-8-sig").splitlines()[1:] == ["14,no price,Hut,,EUR"]
    assert "Secret" not in page.content()

    confirm, columns = (
        page.get_by_role("button", name="Use this data"),
        page.get_by_text("Columns:"),
    )
    assert confirm.bounding_box()["y"] < columns.bounding_box()["y"]
    confirm.click()
    expect(page.get_by_text("€7,000")).to_be_visible()
    other.reload()
    expect(other.get_by_text("99,945", exact=True)).to_be_visible()
    assert "mine" not in other.inner_text("body")

    expect(columns).to_have_count(0)
    page.get_by_role("button", name="Correct its columns").click()
    open_list(page, "Not personal after all")
    page.get_by_role("option", name="Kunde").click()
    page.keyboard.press("Escape")
    open_list(page, "Brand")
    expect(page.get_by_role("option")).to_have_text(["Kunde", "Ding", "Preis", "Währung"])
    page.keyboard.press("Escape")
    page.get_by_text("More columns and conventions").click()
    open_list(page, "Prices are in")
    page.get_by_role("option", name="Cents").click()
    expect(page.get_by_text("is in cents")).to_be_visible()
    confirm.click()
    expect(page.get_by_text("€70", exact=True)).to_be_visible()

    page.get_by_role("button", name="Forget this file").click()
    expect(page.get_by_text("99,945", exact=True)).to_be_visible()
