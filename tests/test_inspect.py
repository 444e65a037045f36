"""`mercari inspect` and `mercari download`."""

import ast
import json
import re

import kagglehub
import pytest
import requests
from kagglehub.exceptions import KaggleApiHTTPError, UnauthenticatedError

from mercari_core import InputError, read
from mercari_core.cli import main
from mercari_core.runtime.paths import PACKAGE_DIR


@pytest.fixture
def sales(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("Ding,Got,Buyer\nCoat,30,secret\nHat,10,secret\nCap,,secret\n")
    return [str(path), "--map", "title=Ding", "--map", "price=Got"]


def test_inspect_as_json(sales, capsys):
    assert main(["inspect", *sales, "--currency", "gbp", "--json"]) == 0
    expected = {"rows": 2, "layout": "other", "columns": {"title": "Ding", "price": "Got"}}
    expected |= {"currency": "GBP", "median_price": 20, "skipped": {"no price": 1}}
    assert json.loads(capsys.readouterr().out).items() >= expected.items()


def test_inspect_offers_the_skipped_rows(sales, tmp_path, capsys):
    assert main(["inspect", *sales, "--skipped", str(tmp_path / "left.csv")]) == 0
    assert "3 read, 2 kept, 1 skipped (no price: 1)" in capsys.readouterr().out
    assert (tmp_path / "left.csv").read_text(
        "utf-8-sig"
    ) == "row,reason,Ding,Got\n4,no price,Cap,\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--map", "price"], "ROLE=COLUMN"),
        (["--map", "colour=Got"], "not a role"),
        (["--map", "brand=Make"], "no column 'Make'"),
        (["--currency", "pounds"], "not a currency"),
        (["--encoding", "elvish"], "not an encoding"),
    ],
)
def test_a_mistake_gets_one_line(sales, capsys, flags, message):
    assert main(["inspect", *sales, *flags]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def refusal(status):
    response = requests.Response()
    response.status_code = status
    return KaggleApiHTTPError("Refused", response)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (UnauthenticatedError(), "needs your login"),
        (refusal(401), "needs your login"),
        (refusal(403), "mercari-price-suggestion-challenge/rules"),
        (requests.ConnectionError(), "check your connection"),
    ],
)
def test_download_says_what_to_do(monkeypatch, capsys, error, message):
    def refuse(handle, path):
        raise error

    monkeypatch.setattr(kagglehub, "competition_download", refuse)
    assert main(["download"]) == 2
    assert message in capsys.readouterr().err


def test_download_prints_only_the_path(monkeypatch, capsys):
    def fetch(handle, path):
        print("Downloading")
        return path

    monkeypatch.setattr(kagglehub, "competition_download", fetch)
    assert main(["download", "--file", "test"]) == 0
    assert capsys.readouterr().out == "test.tsv.7z\n"


def test_a_flag_is_named_by_the_command_and_not_by_the_message_that_pages_show(tmp_path, capsys):
    (file := tmp_path / "sales.csv").write_text("Title,Price\nCoat,1.234\nHat,12.500\n")
    with pytest.raises(InputError, match="ambiguous") as refusal:
        read(file)
    assert "--" not in str(refusal.value)
    assert main(["inspect", str(file)]) == 2
    assert "Use --decimal point or comma." in capsys.readouterr().err


@pytest.mark.parametrize("package", ["data", "pasted", "shop", "selling", "markets", "ui"])
def test_no_error_that_a_page_can_show_names_a_flag_or_an_argument(package):
    messages = [
        ast.unparse(node.args[0])
        for file in (PACKAGE_DIR / package).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "InputError"
    ]
    assert messages
    assert not [text for text in messages if re.search(r"--[a-z]|\w=(True|False)", text)]
