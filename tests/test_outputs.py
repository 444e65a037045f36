"""Files that commands write, when the disk or the run fails them."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from mercari_core.cli import main
from mercari_core.data.files import export
from mercari_core.runtime.atomic import atomic_output, scratch_beside
from tests.shop import shop_frame

posix = pytest.mark.skipif(os.name != "posix", reason="Needs Unix's modes and limits.")

# A cap on the size of files fails a write as a full disk does.
FILL_THE_DISK = """
import gc, resource, sys, pandas as pd
from pathlib import Path
from mercari_core.data.files.export import table_writer
for rows, most in [(2000, 10_000), (1, 3000), (1, 500)]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, 10**6))
    try:
        with table_writer(Path(sys.argv[1])) as write:
            write(pd.DataFrame({"title": ["Wool coat"] * rows}))
    except OSError as error:
        print(error.strerror)
gc.collect()
"""


@posix
def test_a_full_disk_is_one_error_and_keeps_the_old_workbook(tmp_path):
    (out := tmp_path / "priced.xlsx").write_text("old")
    done = subprocess.run(
        [sys.executable, "-c", FILL_THE_DISK, out], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("File too large\n" * 3, "")
    assert out.read_text() == "old" and list(tmp_path.iterdir()) == [out]


def test_what_a_killed_run_left_is_cleared_and_a_running_ones_is_not(tmp_path):
    code = (
        "import os, sys, pathlib; from mercari_core.runtime.atomic import atomic_output\n"
        "with atomic_output(pathlib.Path(sys.argv[1])) as scratch: scratch.touch(); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.csv"])
    [left] = tmp_path.iterdir()
    (own := tmp_path / ".mercari-notes").touch()
    with scratch_beside(tmp_path / "b.csv") as running:
        running.touch()
        with atomic_output(tmp_path / "c.csv") as scratch:
            scratch.touch()
        assert running.exists() and own.exists() and not left.exists()


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_an_overwritten_file_keeps_its_permissions_and_its_links(tmp_path, mode):
    (file := tmp_path / "file").write_text("old")
    file.chmod(mode)
    (link := tmp_path / "link").symlink_to(file)
    with atomic_output(link) as scratch:
        scratch.write_text("new")
        assert scratch.stat().st_mode & 0o077 == 0
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == ("new", mode, True)


@pytest.mark.parametrize("name", ["sales.csv", "sales.xlsx"])
def test_training_does_not_replace_a_spreadsheet(tmp_path, name, capsys):
    with export.table_writer(tmp_path / name) as write:
        write(shop_frame(5))
    before = (tmp_path / name).read_bytes()
    assert main(["train", "--out", str(tmp_path / name)]) == 2
    assert "is not a model" in capsys.readouterr().err and (tmp_path / name).read_bytes() == before


def download_page(table):
    from mercari_core.ui.sell.stock_review import excel_download

    excel_download(table, "priced.xlsx")


@pytest.mark.parametrize(
    ("length", "rows", "reason"),
    [(32_767, 4, None), (32_768, 4, "Row 4 has a cell too long"), (1, 3, "holds only 2 rows")],
)
def test_the_page_says_why_there_is_no_excel_download(length, rows, reason, monkeypatch):
    monkeypatch.setattr(export, "EXCEL_ROWS", rows)
    table = pd.DataFrame({"notes": ["a", None, "x" * length]})
    app = AppTest.from_function(download_page, args=[table], default_timeout=60).run()
    assert [reason in each.value for each in app.warning] == ([True] if reason else [])
    assert app.get("download_button")[0].proto.disabled == bool(reason)
