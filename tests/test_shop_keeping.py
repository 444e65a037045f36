"""Nothing is lost: undo and redo, backups, and shops stored in format 1."""

import gzip
import io
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mercari_core.cli import main
from mercari_core.errors import InputError
from mercari_core.shop import visitor
from mercari_core.shop.descriptions import change_names
from mercari_core.shop.visitor import VisitorStore
from tests.exports import POSHMARK, VENDOO, export, poshmark_row
from tests.shop_steps import add, totals

# Written by version 0.2.0, from the exports beside it.
FORMAT_1 = Path(__file__).parent / "stored" / "shop-1-corrected"


@pytest.fixture
def run(store, capsys):
    def shop_command(*arguments, status=0):
        assert main(["shop", *map(str, arguments)]) == status
        return "".join(capsys.readouterr())

    return shop_command


@pytest.mark.parametrize("stored", ["shop.sql", "backup.json.gz"])
def test_format_1_opens_with_its_corrections_and_knows_its_files(store, stored):
    if stored == "shop.sql":
        store.path.parent.mkdir()
        with closing(sqlite3.connect(store.path)) as database:
            database.executescript((FORMAT_1 / stored).read_text())
    else:
        store.restore(io.BytesIO((FORMAT_1 / stored).read_bytes()))
    for files in ([], sorted(FORMAT_1.glob("*.csv"))):
        assert not any(
            each.added or each.stock_added or each.money for each in store.add_files(files)
        )
        assert totals(store, "sales", "gross", "net", "cost") == (13, 404, 322.85, 64)
        assert "Cargo shorts, khaki" in set(store.shop.sales["title"]) and not store.shop.doubts
        stock = store.shop.stock.set_index("title")
        assert stock["cost"].to_dict() == {"Flash unit": 9, "Wicker basket": 2, "Wall clock": 4}
        assert stock["override"]["Wall clock"] == 25
        assert list(store.shop.looked_up["price"]) == [20, 27]


def test_each_change_is_named_by_its_item_and_an_undo_can_be_undone(store, run):
    keys = [store.add_sale("Jug", price, date="2026-03-14") for price in (10, 200, 3000)]
    store.edit_sales({keys[1]: {"cost": 4}})
    assert list(change_names(store.shop).values())[2:] == [
        "Typed in “Jug” for $3,000.00 (2026-03-14)",
        "“Jug”: cost 4",
    ]
    assert "cost 4" in run("undo") and "$3,000.00" in run("undo")
    assert totals(store, "gross") == (210,) and run("history").count("(undone)") == 2
    assert "$3,000.00" in run("redo") and "cost 4" in run("redo")
    assert totals(store, "gross", "cost") == (3210, 4)
    assert "nothing to redo" in run("redo", status=2)


@pytest.mark.parametrize(
    "other",
    [
        (POSHMARK, poshmark_row(1, "Tee reworded")),
        (VENDOO, "Blue tee,,,,30,Sold,2026-01-01,2026-03-15,,Poshmark,20,3,4,0,,1"),
    ],
)
def test_a_correction_outlasts_the_undoing_of_an_import_if_its_sale_does(store, other):
    first = add(store, POSHMARK, poshmark_row(1, "Blue tee"))
    add(store, *other)
    store.edit_sales({store.shop.sales["key"][0]: {"cost": 7}})
    store.undo(first.change)
    assert totals(store, "sales", "cost") == (1, 7)


def test_a_backup_replaces_only_an_older_backup_of_the_same_shop(store, run, tmp_path):
    backup, notes = tmp_path / "shop.json.gz", tmp_path / "notes.txt"
    notes.write_text("Keep me")
    for title in ("Jug", "Cup"):
        store.add_sale(title, 7)
        run("backup", backup)
    assert "not a shop's backup" in run("backup", notes, status=2)
    store.delete_everything()
    store.add_sale("Pin", 1)
    assert "2 changes that this shop lacks" in run("backup", backup, status=2)
    assert "mercari shop restore" in run("add", backup, status=2)
    unzipped = tmp_path / "shop.json"
    unzipped.write_bytes(gzip.decompress(backup.read_bytes()))
    assert "3 sales" in run("restore", unzipped) and notes.read_text() == "Keep me"


def test_the_command_says_what_it_assumed_and_takes_the_answer(store, run, tmp_path):
    for day in (14, 15):
        file = export("Item,Date sold,Sold for", f"Clock,2026-03-{day},30")
        (tmp_path / "sheet.csv").write_bytes(file.read())
        told = run("add", tmp_path / "sheet.csv")
    assert "Assumed to be one sale" in told and "In doubt: 1 pair" in run("summary")
    assert "No question" in run("answer", "two", "nonsense", status=2)
    assert "2 sales" in run("answer", "two", run("questions").split()[0])


def test_impossible_dates_are_refused_as_typed_and_named_in_files(store):
    key = store.add_sale("Jug", 7)
    for day in ("1990-05-01", "2135-05-01"):
        with pytest.raises(InputError, match="check its year"):
            store.add_sale("Cup", 3, date=day)
        with pytest.raises(InputError, match="check its year"):
            store.edit_sales({key: {"date": day}})
    outcome = add(store, "Item,Date sold,Sold for", "Hat,1990-05-01,9", "Belt,2085-05-01,9")
    assert "“Hat” on 1990-05-01, “Belt” on 2085-05-01" in outcome.notes[-1]


def test_a_full_browser_makes_room_by_dropping_what_was_undone(monkeypatch):
    monkeypatch.setattr(visitor, "MAX_ROWS", 2)
    hosted = VisitorStore()
    for title in ("Jug", "Cup"):
        hosted.add_sale(title, 7)
    hosted.undo(hosted.shop.changes[0].id)
    hosted.add_sale("Pin", 1)
    assert list(hosted.shop.sales["title"]) == ["Cup", "Pin"] and not hosted.shop.undone
