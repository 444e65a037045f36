"""The shop's file, its backups, and the exchange with a browser."""

import gzip
import io
import json
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mercari_core.errors import InputError
from mercari_core.shop import visitor
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.sql.store import SqlStore
from mercari_core.shop.visitor import VisitorStore
from tests.exports import POSHMARK, export, poshmark_row

STORED = Path(__file__).parent / "stored" / "shop-1.json"
# Dies after writing, with more than SQLite holds in memory, and before the commit.
KILLED = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.execute("BEGIN IMMEDIATE")
database.execute("DELETE FROM changes")
database.execute("INSERT INTO changes VALUES ('half', ?)", ["x" * 9_000_000])
os._exit(9)
"""


def packed(change=lambda whole: None):
    whole = json.loads(STORED.read_text())
    change(whole)
    return gzip.compress(json.dumps(whole).encode())


def test_the_stored_example_opens_whole_and_still_knows_its_sales(place):
    SqlStore(place).restore(io.BytesIO(packed()))
    store = SqlStore(place)
    totals = Earnings.of(store.shop).totals
    assert [totals[key] for key in ("sales", "gross", "net", "cost")] == [3, 135, 116.6, 5]
    assert store.shop.stock[["title", "override"]].values.tolist() == [["Desk lamp", 25]]
    assert store.shop.settings == {"wanted_profit": 10}
    assert store.add_files([export(POSHMARK, poshmark_row(1, "Blue tee"))])[0].added == 0


def test_a_backup_restores_anywhere_and_adds_to_what_is_there(store):
    store.restore(io.BytesIO(packed()))
    hosted = VisitorStore()
    hosted.add_sale("Jug", 7)
    assert hosted.restore(io.BytesIO(store.backup())) == len(store.shop.changes)
    assert hosted.restore(io.BytesIO(store.backup())) == 0
    assert set(hosted.shop.sales["title"]) == {"Jug", *store.shop.sales["title"]}


@pytest.mark.parametrize(
    "damaged",
    [
        lambda: b"",
        lambda: b"title,price\nTee,5\n",
        lambda: packed()[:-9],
        lambda: packed()[:200] + b"x" + packed()[201:],
        lambda: gzip.compress(b"[1]"),
        lambda: packed(lambda whole: whole.update(format="other")),
        lambda: packed(lambda whole: whole.update(version=3)),
        lambda: packed(lambda whole: whole["changes"][0]["entries"].update(gross=["a"])),
        lambda: packed(lambda whole: whole["changes"][0]["entries"].update(buyer=["Jo"])),
        lambda: packed(lambda whole: whole["changes"][0]["entries"].pop("key")),
        lambda: packed(lambda whole: whole["changes"][0].update(sale_edits={"a": {"cost": []}})),
    ],
)
def test_a_damaged_or_foreign_backup_changes_nothing(store, damaged):
    store.add_sale("Jug", 7)
    before = store.path.read_bytes()
    with pytest.raises(InputError):
        store.restore(io.BytesIO(damaged()))
    assert store.path.read_bytes() == before


def test_writers_at_once_lose_nothing_and_count_each_sale_once(place):
    def add(number):
        file = export(POSHMARK, poshmark_row(0, "Shared"), poshmark_row(number, "Own"))
        return SqlStore(place).add_files([file])[0].added

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(add, range(1, 5))) == len(SqlStore(place).shop.sales) == 5


def test_one_store_follows_what_another_does(place):
    laptop, phone = SqlStore(place), SqlStore(place)
    assert not phone.shop.log
    laptop.add_sale("Jug", 7)
    backup = laptop.backup()
    laptop.add_sale("水差し \x00 '%s' :id", 3)
    assert phone.shop is phone.shop and phone.shop.sales.equals(laptop.shop.sales)
    laptop.delete_everything()  # The same number of changes as before, but not the same ones.
    laptop.restore(io.BytesIO(backup))
    laptop.add_sale("Cup", 3)
    assert set(phone.shop.sales["title"]) == {"Jug", "Cup"}
    phone.undo(phone.shop.changes[-1].id)
    assert list(laptop.shop.sales["title"]) == ["Jug"]


def test_a_kill_in_the_middle_of_a_write_loses_nothing(store):
    store.add_sale("Jug", 7)
    subprocess.run([sys.executable, "-c", KILLED, store.path], check=False)
    assert store.path.stat().st_size > 1_000_000
    assert list(SqlStore(store.path).shop.sales["title"]) == ["Jug"]


def test_a_damaged_file_is_named_and_left_alone(store):
    store.path.parent.mkdir()
    store.path.write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="damaged"):
        store.add_sale("Jug", 7)
    assert store.path.read_bytes() == b"not a database" * 100


def exchange(tab, browser):
    message = tab.message
    browser.update(message["put"])
    for id in message["drop"]:
        browser.pop(id, None)
    pieces, room = [], message["most"]
    for id in sorted(browser.keys() - message["known"], key=lambda id: id not in message["begun"]):
        start = message["begun"].get(id, 0)
        if piece := browser[id][start : start + room]:
            pieces.append([id, start, piece, start + len(piece) == len(browser[id])])
            room -= len(piece)
    for _ in range(2):  # Any message may be repeated.
        tab.receive({"ids": list(browser), "pieces": pieces})


def test_a_large_shop_comes_in_pieces_and_has_arrived_only_once_it_is_whole(monkeypatch):
    monkeypatch.setattr(visitor, "FIRST_CHARACTERS", 50)
    monkeypatch.setattr(visitor, "MOST_CHARACTERS", 150)
    browser, before, after = {}, VisitorStore(), VisitorStore()
    for title in ("Jug", "Cup", "Bowl"):
        before.add_sale(title, 7)
    exchange(before, browser)
    messages = 0
    while not after.has_arrived:
        exchange(after, browser)
        messages += 1
    assert messages == 1 + math.ceil((len("".join(browser.values())) - 50) / 150)
    assert after.shop.version == before.shop.version and after.problem is None


def test_two_tabs_join_their_changes_and_a_failed_save_is_tried_again():
    browser, first, second = {"broken": "???"}, VisitorStore(), VisitorStore()
    first.add_sale("Jug", 7)
    second.add_sale("Cup", 3)
    second.receive({"error": "QuotaExceededError"})
    assert "Download a backup" in second.problem
    for tab in (first, second, first):
        exchange(tab, browser)
    assert first.shop.version == second.shop.version and len(first.shop.sales) == 2
    assert "could not be read" in first.problem
    first.delete_everything()
    for tab in (first, second):
        exchange(tab, browser)
    assert not browser and not second.shop.changes and first.problem is None


def test_a_hosted_shop_has_a_limit(monkeypatch):
    monkeypatch.setattr(visitor, "MAX_ROWS", 1)
    hosted = VisitorStore()
    hosted.add_sale("Jug", 7)
    with pytest.raises(InputError, match="at most"):
        hosted.add_sale("Cup", 3)
    assert len(hosted.shop.sales) == len(hosted.message["put"]) == 1
