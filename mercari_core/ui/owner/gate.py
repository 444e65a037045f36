"""The one answer to "is this the owner?", decided for each connection before any page runs."""

import os
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeGuard

import streamlit as st

from mercari_core.errors import InputError
from mercari_core.runtime.owner_key import KEY_VARIABLE, current_key, is_key, is_same_secret
from mercari_core.shop.local import URL_VARIABLE, shop_url
from mercari_core.ui.internals import has_no_browser
from mercari_core.ui.launch import LOCAL_VARIABLE
from mercari_core.ui.owner.this_machine import PASS, looks_local, pass_address
from mercari_core.ui.widgets import plain

WATCH_SECONDS = 5
_SCRIPT = Path(__file__).with_name("gate.js").read_text(encoding="utf-8")
_ASKER, _ANSWER, _PROOF, _TO_KEEP = "_gate", "_gate_answer", "_gate_proof", "_gate_to_keep"
_WAS_RESET = "_gate_was_reset"
_SIGNED_OUT = (
    "This device is signed out, so your shop is not shown and prices do not follow it. Its key was "
    "replaced, or is not this app's. Scan the code again, or use Owner's sign-in in the menu."
)
_FORWARDED = (
    "This browser seems to reach the app through a forwarded port, so your shop is not shown and "
    "prices do not follow it. Use Owner's sign-in in the menu; `mercari key` prints the key."
)


def is_local_app() -> bool:
    """Whether `mercari app` started this server."""
    return os.environ.get(LOCAL_VARIABLE) == "1"


def is_on_this_machine() -> bool:
    """Whether this is the owner, and needs no key."""
    if has_no_browser():
        return is_local_app()
    return st.session_state.get(_PROOF) == PASS


def is_owner() -> bool:
    """Whether this browser is on this machine or holds the key.

    If its key has been replaced, the run ends here, be it a page, a fragment or a callback.
    """
    if is_on_this_machine():
        return True
    if (proof := st.session_state.get(_PROOF)) and not is_key(proof):
        _reset_session(None)
        st.rerun()
    return bool(proof)


def for_owner(act: Callable[..., object]) -> Callable[..., None]:
    """Guard a callback. It runs before the gate does, and its button may have outlived the key."""

    def guarded(*arguments: object) -> None:
        if is_owner():
            act(*arguments)

    return guarded


def keep_in_browser(key: str) -> None:
    """Have the browser keep this key, or none if it is empty, and load the page again."""
    st.session_state[_TO_KEEP] = key
    st.rerun()


def can_sign_in() -> bool:
    """Whether a visitor has any use for a box that takes the key."""
    return is_local_app() or offered_a_key() or _key_or_fault()[0] is not None


def offered_a_key() -> bool:
    """Whether this browser holds a key, right or wrong."""
    return bool(st.session_state.get(_ANSWER, {}).get("keys"))


def admit() -> None:
    """Decide who this is. No page is drawn until the browser has answered, if that matters."""
    notice = None
    with st.container(key="gate"):  # gate.js hides it.
        if _TO_KEEP in st.session_state:
            _in_browser("keeper", keep=st.session_state[_TO_KEEP], reload=True)
            st.stop()
        if not has_no_browser():
            notice = _decide()
        if is_owner() and not is_on_this_machine():
            _watch_the_key()
        else:
            _rerun_on_reconnecting()
    # The notice always has its place, or its going would move and rebuild the whole page.
    place = st.empty()
    if notice:
        place.warning(plain(notice), icon=":material/key_off:")


def _decide() -> str | None:
    """Record the browser's proof, if it has one. Returns what a would-be owner must be told."""
    headers, peer = st.context.headers, st.context.ip_address or "127.0.0.1"
    if is_local_app() and not headers:  # The browser has gone, and must not be taken for a visitor.
        st.stop()
    is_local = is_local_app() and looks_local(headers, peer, st.get_option("server.port"))
    pass_at = pass_address() if is_local else None
    key, fault = _key_or_fault()
    answer = _ask(pass_at, needed=is_local or key is not None)
    proof = next(filter(is_key, answer["keys"]), None)
    if is_local and is_same_secret(answer["pass"], PASS):
        proof = PASS
    if proof != st.session_state.setdefault(_PROOF, proof):
        _reset_session(proof)
    keep = {"keep": proof} if proof and proof != PASS else {}
    if _WAS_RESET in st.session_state:  # Old widgets' callbacks would fire on the cleared state.
        _in_browser("keeper", **keep, reload=True)
        st.stop()
    if keep:
        _in_browser("keeper", **keep)
    if fault or proof:
        return fault
    return _SIGNED_OUT if answer["keys"] else _FORWARDED if is_local else None


def _key_or_fault() -> tuple[str | None, str | None]:
    try:
        st.secrets.to_dict()  # Streamlit copies them into the environment as it reads them.
    except FileNotFoundError as error:
        if error.__cause__:  # Going on without them could open another shop than the one named.
            raise InputError("The app's secrets are not valid TOML; quote each value.") from None
    try:
        key = current_key()
    except InputError as error:
        return None, str(error)
    if shop_url() and not key and not is_local_app():
        return None, f"Nobody can open the shop in {URL_VARIABLE} until {KEY_VARIABLE} is set."
    return key, None


def _ask(pass_at: str | None, *, needed: bool) -> dict[str, Any]:
    """The browser's `keys` and its `pass`. It sends them again by itself when it reconnects."""

    def is_answer(sent: object) -> TypeGuard[dict[str, Any]]:
        return isinstance(sent, dict) and sent.get("from") == pass_at

    known = st.session_state.get(_ANSWER)
    is_due = needed and not is_answer(known)
    has_come = is_answer(st.session_state.get(f"{_ASKER}_asker", {}).get("answer"))
    # A new number makes the browser answer again if its last answer was lost.
    ask = uuid.uuid4().hex if is_due and not has_come else None
    if is_answer(sent := _in_browser("asker", passAt=pass_at, ask=ask)):
        keys = sent.get("keys")
        keys = [str(key) for key in keys[:2]] if isinstance(keys, list) else []
        known = {"keys": keys, "pass": str(sent.get("pass")), "from": pass_at}
        st.session_state[_ANSWER] = known
    elif is_due:
        st.stop()
    return known or {"keys": [], "pass": ""}


def _in_browser(role: str, **data: object) -> object:
    component = st.components.v2.component("owner_gate", js=_SCRIPT)
    return component(key=f"{_ASKER}_{role}", data=data, on_answer_change=lambda: None).answer


def _reset_session(proof: str | None) -> None:
    """Clear the session, so that the owner's state and a visitor's never mix."""
    for name in list(st.session_state):
        if not str(name).startswith(_ASKER):
            del st.session_state[name]
    st.session_state[_PROOF], st.session_state[_WAS_RESET] = proof, True


@st.fragment(run_every=24 * 3600)
def _rerun_on_reconnecting() -> None:
    """Streamlit reruns on reconnecting only if a page has a timer. A phone that wakes needs that,
    or its first input goes to a new session that has yet to draw the page.
    """


@st.fragment(run_every=WATCH_SECONDS)
def _watch_the_key() -> None:
    """Clear a page that lies open once its key is replaced."""
    is_owner()
