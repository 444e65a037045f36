"""A visitor's comparisons and the model that they chose, which last as long as the data set.

They live in the session's state, which outlasts a dropped connection as its caches do not. A reload
starts a new session, which takes them over by a secret that only the browser's tab holds.
"""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakValueDictionary

import streamlit as st

from mercari_core.shop.history import SHOP_LAYOUT
from mercari_core.ui.internals import is_connected, session_id
from mercari_core.ui.state import activate, active_listings, is_hosted, kept, uploaded_listings
from mercari_core.ui.widgets import plain

if TYPE_CHECKING:
    from mercari_core.comparison.job import Job, Training
    from mercari_core.comparison.leaderboard import Leaderboard
    from mercari_core.listings import Listings
    from mercari_core.pricer.model import PriceModel

_SCRIPT = Path(__file__).with_name("comparison_keeper.js").read_text(encoding="utf-8")
_RUNS, _KEEPER = "_comparison_runs", "_comparison_keeper"
# These hold listings, so they are `kept` with the visitor's other data.
_RESULTS = _BOARD, OWN_SCORES, _CHOICE = "_comparison_board", "_own_scores", "_chosen_model"
_UPLOAD = "_compared_upload"
# Only sessions hold them, so they go when Streamlit lets the last of those go.
_by_secret: WeakValueDictionary[str, Runs] = WeakValueDictionary()


class Choice(NamedTuple):
    """The model that a visitor prices with, in place of the usual one."""

    title: str
    model: PriceModel
    members: dict[str, dict[str, Any]]  # Empty for a model from a file.


@dataclass(eq=False)
class Runs:
    """One visitor's work in the background on one data set, and what came of it."""

    data_key: str
    is_visitors: bool = True
    job: Job | None = None
    training: Training | None = None
    secret: str = field(default_factory=secrets.token_urlsafe)
    is_closed: bool = False
    _kept: dict[str, Any] = field(default_factory=dict)
    _sessions: tuple[str, ...] = ()
    # A double click runs the script twice at once, in two threads.
    _guard: threading.Lock = field(default_factory=threading.Lock)

    @property
    def board(self) -> Leaderboard | None:
        """The last comparison that finished."""
        return self._kept.get(_BOARD)

    @property
    def choice(self) -> Choice | None:
        """The model that prices for this visitor, unless it is the usual one."""
        return self._kept.get(_CHOICE)

    @property
    def is_running(self) -> bool:
        """Whether a comparison or a model is training, or waiting its turn."""
        return any(not work.finished.is_set() for work in (self.job, self.training) if work)

    @property
    def is_empty(self) -> bool:
        """Whether a reload would lose nothing: no work, and no result, collected or not."""
        is_owed = any(work and not work.problem for work in (self.job, self.training))
        return not (is_owed or any(map(self._kept.get, _RESULTS)))

    def start(self, make: Callable[[], Job | Training], slot: str = "job") -> None:
        """Start a `job` or a `training`, unless one is running or the data has been forgotten."""
        with self._guard:
            if not (self.is_running or self.is_closed):
                setattr(self, slot, work := make())
                self._stop_if_abandoned(work)

    def choose(self, choice: Choice | None) -> None:
        """Price with this model from now on, or with None the usual one."""
        self._kept[_CHOICE] = choice

    def collect(self) -> None:
        """Bring the results into this session, with any that have just come."""
        with self._guard:
            own, session = kept(), session_id()
            if own is not self._kept:
                own |= {name: self._kept.pop(name) for name in _RESULTS if name in self._kept}
                self._kept.pop(_UPLOAD, None)
            self._kept, own[_UPLOAD] = own, uploaded_listings()
            if session and session not in self._sessions:
                self._sessions += (session,)
            if self.job is not None and self.job.result is not None:
                own[_BOARD], self.job = self.job.result, None
            if (done := self.training) is not None and done.result is not None:
                own[_CHOICE], self.training = Choice(done.title, done.result, done.chosen), None

    def dismiss(self) -> None:
        """Let go of a job that stopped without a result."""
        with self._guard:
            if self.job is not None and self.job.problem:
                self.job = None

    def close(self) -> None:
        """Cancel the work, drop the results, and start nothing more."""
        with self._guard:
            self.is_closed = True
            for work in (self.job, self.training):
                if work is not None:
                    work.cancel()
            self.job = self.training = None
            for name in (*_RESULTS, _UPLOAD):
                self._kept.pop(name, None)

    def _stop_if_abandoned(self, work: Job | Training) -> None:
        """Cancel the work once its visitor has been away too long to get their session back."""
        if not self._sessions:
            return
        patience = st.get_option("server.disconnectedSessionTTL")

        def watch() -> None:
            last_seen = time.monotonic()
            while not work.finished.wait(1):
                if any(map(is_connected, self._sessions)):
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > patience:
                    work.cancel()

        threading.Thread(target=watch, daemon=True).start()


def visitor_runs(listings: Listings) -> Runs:
    """This visitor's comparisons on these listings."""
    earlier = st.session_state.get(_RUNS)
    if earlier and (earlier.is_closed or earlier.data_key != _data_key(listings)):
        forget_runs()
    runs: Runs = st.session_state.setdefault(_RUNS, Runs(_data_key(listings), is_hosted()))
    _by_secret[runs.secret] = runs
    runs.collect()
    return runs


def forget_runs() -> None:
    """Stop this visitor's work, which ends the process that holds their rows."""
    if (runs := st.session_state.pop(_RUNS, None)) is not None:
        runs.close()


def follow_runs() -> None:
    """On every page: take over what a reload left behind, and say which model was chosen."""
    runs = visitor_runs(active_listings())
    keeper = st.components.v2.component("comparison_keeper", js=_SCRIPT)(
        key=_KEEPER, data={"secret": None if runs.is_empty else runs.secret}, on_kept_change=_ignore
    )
    if runs.is_empty and (earlier := _by_secret.get(str(keeper.get("kept")))):
        _take_over(earlier)
    if choice := runs.choice:
        st.sidebar.caption(plain(f"Prices come from your choice: {choice.title}."))
        st.sidebar.button("Go back to the usual model", on_click=runs.choose, args=[None])


def _take_over(earlier: Runs) -> None:
    if earlier.is_empty or earlier.is_visitors != is_hosted():
        return
    upload = earlier._kept.get(_UPLOAD)
    if upload is not None and upload.layout != SHOP_LAYOUT and uploaded_listings() is None:
        activate(upload)
    if earlier.data_key == _data_key(active_listings()):
        st.session_state[_RUNS] = earlier
        st.rerun()


def _data_key(listings: Listings) -> str:
    """A shop's table is new after every sale, and is still the same data."""
    return f"shop in {listings.currency}" if listings.layout == SHOP_LAYOUT else listings.key


def _ignore() -> None:
    """A component sends only the triggers that have a callback."""
