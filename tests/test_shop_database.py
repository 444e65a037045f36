"""A shop in PostgreSQL: its URL, and a database that is asleep, down or cut off."""

import subprocess
import sys
import time
import traceback

import pytest
from streamlit.testing.v1 import AppTest

from mercari_core.cli import main
from mercari_core.errors import InputError
from mercari_core.runtime.paths import APP_DIR
from mercari_core.shop.local import URL_VARIABLE, open_shop
from mercari_core.shop.sql import postgres
from mercari_core.shop.sql.store import SqlStore
from mercari_core.shop.store import UnavailableError
from tests.databases import PASSWORD
from tests.relay import CUT, CUT_AFTER, SILENCE

NEON = {"user": "me", "host": "ep-1.neon.tech", "dbname": "shop"}


@pytest.mark.parametrize(
    ("url", "settings"),
    [
        (
            "psql 'postgresql://me:x@ep-1.neon.tech/shop?sslmode=require&channel_binding=require'",
            NEON | {"password": "x", "sslmode": "require", "channel_binding": "require"},
        ),
        ("postgres://me:a%40b%2F+@ep-1.neon.tech/shop\n", NEON | {"password": "a@b/+"}),
        ("postgresql+psycopg2://me:[a]@b'@ep-1.neon.tech/shop", NEON | {"password": "[a]@b'"}),
        (
            "postgres://me:a?b@c@ep-1.neon.tech/shop?application_name=me@home",
            NEON | {"password": "a?b@c", "application_name": "me@home"},
        ),
        (
            "postgresql://postgres.abc:x@[::1]:6543/postgres?pgbouncer=true",
            {"user": "postgres.abc", "password": "x", "host": "::1", "port": "6543"}
            | {"dbname": "postgres"},
        ),
    ],
)
def test_urls_are_read_as_providers_hand_them_out(url, settings):
    assert postgres.connection_settings(url) == settings


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:hunter2@host/shop",
        "me:hunter2@host/shop",
        "postgresql://me:hunter2/shop",
        "postgresql://me:hunter2@host:port/shop",
        "postgresql://me@host/shop?hunter2=1",
        "postgresql://me:[YOUR-PASSWORD]@host/shop",
    ],
)
def test_a_malformed_url_is_refused_and_not_repeated(url, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, url)
    with pytest.raises(InputError, match="URL") as refusal:
        open_shop()
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


def titles(url):
    return sorted(SqlStore(url).shop.sales["title"])


def once(line, word, fault, then=None):
    """Have the line fail when a statement with this word is sent, and afterwards as `then`."""

    def meddle(sent):
        if word in sent:
            line.meddle = lambda sent: then
            return fault
        return None

    line.meddle = meddle


@pytest.mark.parametrize(
    ("word", "fault", "then", "told", "is_saved"),
    [
        (b"INSERT", CUT, None, "was not saved", False),
        (b"INSERT", CUT_AFTER, None, "was not saved", False),
        (b"COMMIT\0", CUT, None, "was not saved", False),
        (b"COMMIT\0", CUT_AFTER, None, None, True),
        (b"COMMIT\0", CUT_AFTER, CUT, "look before you repeat it", True),
    ],
)
def test_a_cut_write_is_whole_or_absent_and_says_which(line, word, fault, then, told, is_saved):
    store = SqlStore(line.url)
    store.add_sale("Jug", 7)
    once(line, word, fault, then)
    if told:
        with pytest.raises(UnavailableError, match=told):
            store.add_sale("Cup", 3)
    else:
        store.add_sale("Cup", 3)
    line.meddle = lambda sent: None
    store.add_sale("Hat", 9)
    assert (
        sorted(store.shop.sales["title"]) == titles(line.url) == ["Cup"] * is_saved + ["Hat", "Jug"]
    )


def test_a_writer_on_a_silent_line_gives_up_and_blocks_no_other(line, monkeypatch):
    store = SqlStore(line.url)
    store.add_sale("Jug", 7)
    once(line, b"INSERT", SILENCE)
    with monkeypatch.context() as briefly, pytest.raises(UnavailableError, match="no answer"):
        briefly.setattr(postgres, "TIMEOUT_SECONDS", 1)
        briefly.setattr(postgres, "_ABANDONED_SECONDS", 1)
        store.add_sale("Cup", 3)
    store.add_sale("Hat", 9)
    assert titles(line.url) == ["Hat", "Jug"]


def test_a_database_that_slept_is_waited_for_and_not_fetched_again(line):
    store = SqlStore(line.url)
    store.add_stock([{"title": f"Lamp {number}"} for number in range(200)])
    once(line, b"", CUT)  # It dropped its connections when it fell asleep.
    first = store.shop
    line.meddle, line.answered_bytes = lambda sent: time.sleep(0.01), 0
    assert store.shop is first and len(first.stock) == 200 and line.answered_bytes < 500


def test_commands_move_a_shop_there_and_say_when_it_is_down(
    store, line, tmp_path, monkeypatch, capsys
):
    store.add_sale("Jug", 7)
    backup = str(tmp_path / "shop.json.gz")
    assert main(["shop", "backup", backup]) == 0
    monkeypatch.setenv(URL_VARIABLE, line.url)
    assert main(["shop", "restore", backup]) == 0 and titles(line.url) == ["Jug"]
    capsys.readouterr()
    monkeypatch.setenv(URL_VARIABLE, line.url.replace("@127", "x@127"))
    assert main(["shop", "summary"]) == 2
    told = capsys.readouterr().err
    assert "(password authentication failed" in told
    monkeypatch.setenv(URL_VARIABLE, line.url)
    line.meddle = lambda sent: CUT
    for command in ("shop history", "shop delete --yes", "suggest --title jug --shop"):
        assert main(command.split()) == 2
        said = capsys.readouterr()
        assert "asleep or down" in said.err and not said.out
        told += said.err
    assert PASSWORD not in told


def page_with_a_button():
    import streamlit as st

    from mercari_core.ui.shop.session import current_shop, shop_session, shop_store
    from mercari_core.ui.widgets import stop_on_input_error

    with stop_on_input_error(), shop_session():
        st.text(len(current_shop().sales))
        st.button("Add", "add", on_click=lambda: shop_store().add_sale("Cup", 3))


def test_pages_say_so_and_never_show_an_empty_shop(line, monkeypatch):
    def state(app):
        assert not app.exception
        return [each.value for each in app.text], " ".join(each.value for each in app.error)

    def try_again():
        line.meddle = lambda sent: None
        return next(each for each in app.button if each.label == "Try again").click().run()

    monkeypatch.setenv("MERCARI_LOCAL", "1")
    monkeypatch.setenv(URL_VARIABLE, line.url)
    SqlStore(line.url).add_sale("Jug", 7)
    line.meddle = lambda sent: CUT
    app = AppTest.from_function(page_with_a_button, default_timeout=60)
    shown, told = state(app.run())
    assert not shown and "asleep" in told
    assert state(try_again()) == (["1"], "")
    line.meddle = lambda sent: CUT
    shown, told = state(app.button("add").click().run())
    assert shown == ["1"] and "was not saved" in told and "last read" in told
    assert state(try_again().button("add").click().run()) == (["2"], "")

    monkeypatch.setenv("MERCARI_LOCAL", "0")
    assert state(AppTest.from_function(page_with_a_button).run()) == (["0"], "")


def test_sqlalchemy_is_loaded_only_to_open_a_shop():
    check = "import sys, mercari_core.cli.shop; sys.exit('sqlalchemy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=APP_DIR, check=False).returncode == 0
