"""Which data set a visitor is on, and caches that keep uploads with that visitor."""

import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TypeVar

import streamlit as st

from mercari_core.data.options import ReadOptions
from mercari_core.listings import Listings
from mercari_core.sources import read_source

Result = TypeVar("Result")

LOCAL_VARIABLE, DATA_VARIABLE, OPTIONS_VARIABLE = "MERCARI_LOCAL", "MERCARI_DATA", "MERCARI_OPTIONS"
_UPLOAD, _LATEST = "_uploaded_listings", "_latest_results"


def is_hosted() -> bool:
    """True unless `mercari app` started this server on loopback."""
    return os.environ.get(LOCAL_VARIABLE) != "1"


def server_source() -> tuple[Path | None, ReadOptions]:
    """The file given to `mercari app --data`, or None for the sample, and how to read it."""
    file, options = os.environ.get(DATA_VARIABLE), os.environ.get(OPTIONS_VARIABLE, "{}")
    return Path(file) if file else None, ReadOptions.from_json(options)


@st.cache_resource(show_spinner=False)
def server_listings() -> Listings:
    """The data that every visitor starts on."""
    return read_source(*server_source()).listings


def is_sample() -> bool:
    """Whether this visitor is on the sample."""
    return uploaded_listings() is None and server_source()[0] is None


def uploaded_listings() -> Listings | None:
    """This visitor's own data, if it is the active data set."""
    return st.session_state.get(_UPLOAD)


def active_listings() -> Listings:
    """The data set that every page works on."""
    uploaded = uploaded_listings()
    return server_listings() if uploaded is None else uploaded


def activate(listings: Listings | None) -> None:
    """Switch this visitor to their own data, or with None back to the server's."""
    _visitor_result.clear()
    st.session_state.pop(_LATEST, None)
    st.session_state[_UPLOAD] = listings


def cached(key: Hashable, compute: Callable[[], Result]) -> Result:
    """Compute once per active data set and `key`, which must name the result and its inputs.

    Results are shared, not copied, so callers must not change them.
    """
    cache = _shared_result if uploaded_listings() is None else _visitor_result
    return cache(active_listings().key, repr(key), compute)


def latest(name: str, inputs: Hashable, compute: Callable[[], Result]) -> Result:
    """Like `cached`, for what comes of a visitor's own input. Only the last result is kept."""
    results = st.session_state.setdefault(_LATEST, {})
    if name not in results or results[name][0] != inputs:
        results[name] = inputs, compute()
    return results[name][1]


@st.cache_resource(max_entries=256, show_spinner=False)
def _shared_result(data_key: str, key: str, _compute: Callable[[], Result]) -> Result:
    return _compute()


@st.cache_resource(max_entries=128, show_spinner=False, scope="session")
def _visitor_result(data_key: str, key: str, _compute: Callable[[], Result]) -> Result:
    return _compute()
