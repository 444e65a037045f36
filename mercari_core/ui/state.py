"""Which data set a visitor is on, and caches that keep uploads with that visitor."""

import os
import time
from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from mercari_core.data.options import ReadOptions
from mercari_core.listings import Listings
from mercari_core.memory.budget import SERVER, WAITING
from mercari_core.memory.holdings import Holdings
from mercari_core.memory.weight import shared, weigh
from mercari_core.runtime.threads import one_blas_thread
from mercari_core.sources import read_source
from mercari_core.ui.launch import DATA_VARIABLE, OPTIONS_VARIABLE
from mercari_core.ui.owner.gate import is_local_app, is_owner
from mercari_core.ui.owner.reach import Reach

Result = TypeVar("Result")

_UPLOAD, _HOLDINGS = "_uploaded_listings", "_holdings"
# The most that an analysis was seen to take while it runs, for each byte of its listings.
_ANALYSIS_MEMORY = 10


def is_hosted() -> bool:
    """Whether this connection is a visitor's, and not the owner's. Ask it from the script."""
    return not is_owner()


def server_source() -> tuple[Path | None, ReadOptions]:
    """The file given to `mercari app --data`, or None for the sample, and how to read it."""
    file, options = os.environ.get(DATA_VARIABLE), os.environ.get(OPTIONS_VARIABLE, "{}")
    # It may be the owner's sales, so only a server that was started for anyone shows it to others.
    if file and is_local_app() and not Reach.of_this_server().anyone and is_hosted():
        return None, ReadOptions()
    return Path(file) if file else None, ReadOptions.from_json(options)


def server_listings() -> Listings:
    """The data that this visitor starts on."""
    return _read_once(*server_source())


@st.cache_resource(show_spinner=False)
def _read_once(file: Path | None, _options: ReadOptions) -> Listings:
    return shared(read_source(file, _options).listings)


def holdings() -> Holdings:
    """What this visitor keeps on the server. Asking for it shows that they are still here."""
    is_counted = is_hosted()  # Asked every time, as it empties a session that was signed out.
    if _HOLDINGS not in st.session_state:
        st.session_state[_HOLDINGS] = SERVER.new_holdings() if is_counted else Holdings()
    own = st.session_state[_HOLDINGS]
    own.seen = time.monotonic()
    return own


def kept() -> dict[str, Any]:
    """Like `st.session_state`, for whatever grows with a visitor's files.

    A hosted server counts it, and may empty it while the visitor is idle. They are then told.
    """
    return holdings().data


def is_sample() -> bool:
    """Whether this visitor is on the sample."""
    return uploaded_listings() is None and server_source()[0] is None


def uploaded_listings() -> Listings | None:
    """This visitor's own data, if it is the active data set."""
    if _UPLOAD in st.session_state:  # A session can be started on some data, as in an AppTest.
        kept()[_UPLOAD] = st.session_state.pop(_UPLOAD)
    return kept().get(_UPLOAD)


def active_listings() -> Listings:
    """The data set that every page works on."""
    uploaded = uploaded_listings()
    return server_listings() if uploaded is None else uploaded


def activate(listings: Listings | None) -> None:
    """Switch this visitor to their own data, or with None back to the server's."""
    holdings().release_results(time.monotonic())
    kept()[_UPLOAD] = listings


def cached(key: Hashable, compute: Callable[[], Result], *, queued: bool = True) -> Result:
    """Compute once per active data set and `key`, which must name the result and its inputs.

    Results are shared, not copied, so callers must not change them. A hosted server makes the
    work wait for memory, unless it is not `queued`: it is light, or it asks for its own room.
    """
    listings = active_listings()

    def in_turn(waiting: Callable[[], object]) -> Result:
        memory = _ANALYSIS_MEMORY * weigh(listings.frame) if queued else 0
        # More BLAS threads would only spin, and slow the browser down.
        with SERVER.claim(memory, waiting), one_blas_thread():
            return compute()

    # Another thread may be computing the same, and be waiting for the memory that this one holds.
    with SERVER.claim(0):
        if uploaded_listings() is None:
            return _shared_result(listings.key, repr(key), lambda: in_turn(lambda: None))
        say_once = cache(lambda: st.toast(WAITING, icon=":material/hourglass_top:"))
        return holdings().result((listings.key, repr(key)), None, lambda: in_turn(say_once))


def latest(name: str, inputs: Hashable, compute: Callable[[], Result]) -> Result:
    """Like `cached`, for what comes of a visitor's own input. Only the last result is kept."""
    return holdings().result(name, inputs, compute)


@st.cache_resource(max_entries=256, show_spinner=False)
def _shared_result(data_key: str, key: str, _compute: Callable[[], Result]) -> Result:
    return _compute()
