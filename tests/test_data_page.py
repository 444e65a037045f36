"""The Data page, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.browser import choose, open_list, rerun, unfold

pytestmark = pytest.mark.browser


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
    choose(page, "Ding")
    with rerun(page):
        page.get_by_role("button", name="Decimal comma").click()

    unfold(page, "Skipped rows (no price")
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
    with rerun(page):
        page.get_by_role("button", name="Correct its columns").click()
    unfold(page, "More columns and conventions")
    open_list(page, "Not personal after all")
    choose(page, "Kunde")
    page.keyboard.press("Escape")
    open_list(page, "Brand")
    expect(page.get_by_role("option")).to_have_text(["Kunde", "Ding", "Preis", "Währung"])
    page.keyboard.press("Escape")
    open_list(page, "Prices are in")  # Its fold is still open, though the page has run again.
    choose(page, "Cents")
    expect(page.get_by_text("is in cents")).to_be_visible()
    confirm.click()
    expect(page.get_by_text("€70", exact=True)).to_be_visible()

    page.get_by_role("button", name="Forget this file").click()
    expect(page.get_by_text("99,945", exact=True)).to_be_visible()
