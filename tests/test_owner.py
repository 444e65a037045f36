"""Who the owner is: this machine's browser, or one with the key."""

import http.client
import os
import secrets
from urllib.parse import urlsplit

import pytest
import segno
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from benchmarks import driver
from mercari_core.cli import main
from mercari_core.errors import InputError
from mercari_core.runtime.owner_key import KEY_VARIABLE, current_key, ensure_key, is_key, key_path
from mercari_core.ui import state
from mercari_core.ui.owner.reach import REACH_VARIABLE, Reach, tunnel_address
from mercari_core.ui.owner.this_machine import looks_local
from tests.relay import Relay

PATIENTLY = {"timeout": driver.PATIENCE_MS}


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "127.0.0.2", "[::1]"])
@pytest.mark.parametrize("peer", ["127.0.0.1", "::1", "::ffff:127.0.0.1"])
def test_loopback_under_any_of_its_names_looks_local(host, peer):
    assert looks_local({"Host": f"{host}:8501", "Origin": f"http://{host}:8501"}, peer, 8501)


@pytest.mark.parametrize(
    "change",
    [
        {"peer": "192.168.1.7"},
        {"Origin": "https://shop.example.com"},  # nginx's default, which rewrites Host.
        {"Origin": "http://localhost:8080"},
        {"Origin": "http://localhost:8080", "Host": "localhost:8080"},
        {"Origin": "http://rebound.example:8501", "Host": "rebound.example:8501"},
        {"Origin": "http://localhost.example:8501", "Host": "localhost.example:8501"},
        {"Host": "shop.example.com"},
        *({"Origin": origin} for origin in ("", "null", "http://[", "http://localhost:x")),
        *({name: "x"} for name in ("X-Forwarded-For", "Forwarded", "Via", "X-Real-Ip")),
        *({name: "x"} for name in ("Cf-Connecting-Ip", "Tailscale-User-Login")),
    ],
    ids=str,
)
def test_nothing_else_does(change):
    headers = {"Host": "localhost:8501", "Origin": "http://localhost:8501"} | change
    assert not looks_local(headers, headers.pop("peer", "127.0.0.1"), 8501)


def test_each_way_of_starting_answers_under_its_own_names():
    hosts = ["[::1]:8501", "192.168.1.5:8501", "Shop.Example.com", "192.168.1.5.evil.example", "["]
    tunnel = tunnel_address(" shop.example.com/ ")
    assert [
        "".join(str(int(reach.allows(host))) for host in hosts)
        for reach in (Reach(), Reach(home_network=True), Reach(tunnel=tunnel), Reach(anyone=True))
    ] == ["10000", "11000", "10100", "11111"]
    with pytest.raises(InputError, match="HTTPS"):
        tunnel_address("http://shop.example.com")


def test_the_key_is_private_lasts_and_is_replaced(store, capsys):
    assert current_key() is None and not is_key("")
    assert main(["key"]) == 0
    old = capsys.readouterr().out.strip()
    assert is_key(old) and ensure_key() == old and not is_key(old[:-1]) and not is_key("ключ\ud800")
    key_path().chmod(0o644)
    assert main(["key", "--replace"]) == 0
    assert not is_key(old) and is_key(capsys.readouterr().out.strip())
    assert os.name == "nt" or key_path().stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "weak",
    ["Zk3_q9XbT1", "x" * 90, "Password1!" * 4, "abcdefghijklmnopqrstuvwxyz0123456789"],
)
def test_a_guessable_key_is_refused_and_not_repeated(weak, monkeypatch, capsys):
    monkeypatch.setenv(KEY_VARIABLE, weak)
    assert not is_key(weak) and main(["app"]) == 2
    message = capsys.readouterr().err
    assert "too easy to guess" in message and weak not in message


def test_a_given_key_takes_the_files_place(store, monkeypatch):
    in_file = ensure_key()
    monkeypatch.setenv(KEY_VARIABLE, given := secrets.token_hex(24))
    assert is_key(given) and not is_key(in_file)
    with pytest.raises(InputError, match=KEY_VARIABLE):
        ensure_key(replace=True)


@pytest.mark.parametrize("reach", [Reach(), Reach(home_network=True), Reach(anyone=True)])
def test_the_file_that_the_app_opens_on_is_the_owners_unless_it_is_served_to_all(
    reach, monkeypatch
):
    for name, value in {
        "MERCARI_LOCAL": "1",
        "MERCARI_DATA": "own.csv",
        REACH_VARIABLE: "",
    }.items():
        monkeypatch.setenv(name, value)
    reach.announce()
    assert state.server_source()[0].name == "own.csv"
    monkeypatch.setattr(state, "is_owner", lambda: False)
    assert (state.server_source()[0] is not None) == reach.anyone


def owners_button():
    import streamlit as st

    from mercari_core.ui.owner.gate import for_owner
    from mercari_core.ui.shop.session import current_shop
    from mercari_core.ui.state import kept

    st.button("Train", on_click=for_owner(st.session_state.get("act", print)), args=["trained"])
    st.text(f"{len(current_shop().sales)} {list(kept())[:1]}")
    kept()["file"] = 1


def test_a_button_that_outlived_the_key_does_nothing(store):
    store.add_sale("Jug", 7)
    done, app = [], AppTest.from_function(owners_button)
    app.session_state["_gate_proof"], app.session_state["act"] = ensure_key(), done.append
    assert app.run().button[0].click().run().text[0].value == "1 ['file']"
    ensure_key(replace=True)
    assert app.button[0].click().run().text[0].value == "0 ['_shop_store']"
    assert done == ["trained"]


def phone_button():
    from mercari_core.ui.owner.phone import offer_phone

    offer_phone()


def test_only_the_owner_gets_the_code_that_carries_the_key(store, monkeypatch):
    monkeypatch.setenv(REACH_VARIABLE, "")
    Reach(tunnel="https://shop.example.com").announce()
    key, app = ensure_key(), AppTest.from_function(phone_button)
    assert [button.label for button in app.run().button] == ["Owner's sign-in"]
    monkeypatch.setenv("MERCARI_LOCAL", "1")
    [image] = app.run().button[0].click().run().image
    code = segno.make_qr(f"https://shop.example.com/#key={key}", error="m")
    assert image.proto.imgs[0].url == code.png_data_uri(scale=8)


@pytest.mark.browser
def test_a_local_app_refuses_foreign_names(app_url):
    def status(host):
        connection = http.client.HTTPConnection(urlsplit(app_url).netloc)
        connection.request("GET", "/app/static/manifest.json", headers={"Host": host})
        with connection.getresponse() as reply:
            return reply.status

    assert [status("localhost"), status("rebound.example")] == [200, 403]


@pytest.mark.browser
def test_through_a_proxy_only_the_key_opens_the_shop(market, browser, app_url, app_shop, request):
    def shows(text):
        expect(page.get_by_text(text).first).to_be_visible(**PATIENTLY)

    request.addfinalizer(app_shop.delete_everything)
    request.addfinalizer(key_path().unlink)
    app_shop.add_sale("Secret teapot", 731)
    key, asked_for = ensure_key(), []
    with browser.new_context() as phone, Relay(urlsplit(app_url).port) as proxy:
        page = phone.new_page()
        # From afar, with every header as this machine's browser sends it.
        page.route(lambda url: not url.startswith(app_url), lambda route: route.abort())
        page.goto(f"{app_url}/shop")
        shows("forwarded port")
        shows("kept in this browser")
        page.unroute_all()

        proxy.meddle = lambda sent: asked_for.append(sent) if sent.startswith(b"GET") else None
        address = f"http://127.0.0.1:{proxy.port}/shop"
        page.goto(f"{address}#key={key}")
        shows("$731")
        assert page.url == address and key.encode() not in b"".join(asked_for)
        page.goto(f"{address}?again#key=wrong")
        shows("$731")

        ensure_key(replace=True)
        shows("This device is signed out")
        shows("kept in this browser")
        expect(page.get_by_text("$731")).to_have_count(0)

        page.goto(f"http://127.0.0.1:{proxy.port}/#key={ensure_key()}")
        shows("(My shop)")
        ensure_key(replace=True)
        shows("This device is signed out")
        shows("Learnt from 99,")
