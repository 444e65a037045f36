"""The manual's commands and examples run, and its links lead somewhere."""

import re
import shlex

import pandas as pd
import pytest

from mercari_core.cli import main
from mercari_core.runtime.paths import APP_DIR
from tests.shop import shop_frame

PAGES = [APP_DIR / "README.md", *sorted(APP_DIR.glob("docs/*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        )
    ]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, store):
    monkeypatch.chdir(tmp_path)
    shop_frame(80).to_csv("sales.csv", index=False)
    days = pd.date_range("2024-01-01", periods=200)
    shop_frame(200).assign(date=days).to_csv("history.csv", index=False)
    shop_frame(10, seed=1).to_csv("inventory.csv", index=False)
    (tmp_path / "page.txt").write_text("Sold Dec 3, 2026\nWool pea coat\n$45.00\n")


@pytest.mark.parametrize("code", blocks("sh"))
def test_commands_succeed(code):
    for line in code.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "mercari" and main(arguments) == 0, line


@pytest.mark.parametrize("code", blocks("python"))
def test_examples_run(code):
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
