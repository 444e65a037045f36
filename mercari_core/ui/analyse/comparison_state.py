"""A visitor's comparisons, which last as long as the visit and the data set.

They live in the session's state, which outlasts a dropped connection as its caches do not.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from mercari_core.ui.state import kept

if TYPE_CHECKING:
    from mercari_core.comparison.job import Job
    from mercari_core.comparison.leaderboard import Leaderboard
    from mercari_core.listings import Listings

_RUNS = "_comparison_runs"
# Boards hold test rows, so they are `kept` with the visitor's other data.
_BOARD, OWN_SCORES = "_comparison_board", "_own_scores"


@dataclass
class Runs:
    """One visitor's latest comparison on one data set, and the last one that finished."""

    data_key: str
    job: Job | None = None
    _is_closed: bool = False
    # A double click runs the script twice at once, in two threads.
    _guard: threading.Lock = field(default_factory=threading.Lock)

    @property
    def board(self) -> Leaderboard | None:
        """The last comparison that finished."""
        return kept().get(_BOARD)

    @property
    def is_running(self) -> bool:
        """Whether a job is training or waiting its turn."""
        job = self.job
        return job is not None and not job.finished.is_set()

    def start(self, make: Callable[[], Job]) -> None:
        """Start a job, unless one is running or the data has been forgotten."""
        with self._guard:
            if not (self.is_running or self._is_closed):
                self.job = make()
                _stop_if_abandoned(self.job)

    def collect(self) -> None:
        """Take the result of a job that has one."""
        with self._guard:
            if self.job is not None and self.job.result is not None:
                kept()[_BOARD], self.job = self.job.result, None

    def dismiss(self) -> None:
        """Let go of a job that stopped without a result."""
        with self._guard:
            if self.job is not None and self.job.problem:
                self.job = None

    def close(self) -> None:
        """Cancel the job, and start no other."""
        with self._guard:
            self._is_closed = True
            if self.job is not None:
                self.job.cancel()


def visitor_runs(listings: Listings) -> Runs:
    """This visitor's comparisons on these listings."""
    if _RUNS in st.session_state and st.session_state[_RUNS].data_key != listings.key:
        forget_runs()
    runs: Runs = st.session_state.setdefault(_RUNS, Runs(listings.key))
    runs.collect()
    return runs


def forget_runs() -> None:
    """Stop this visitor's comparison, which ends the process that holds its rows."""
    if (runs := st.session_state.pop(_RUNS, None)) is not None:
        runs.close()
    for name in (_BOARD, OWN_SCORES):
        kept().pop(name, None)


def _stop_if_abandoned(job: Job) -> None:
    """Cancel the job once its visitor has been away too long to get their session back."""
    context = get_script_run_ctx()
    if context is None or not runtime.exists():
        return
    server, session = runtime.get_instance(), context.session_id
    patience = st.get_option("server.disconnectedSessionTTL")

    def watch() -> None:
        last_seen = time.monotonic()
        while not job.finished.wait(1):
            if server.is_active_session(session):
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > patience:
                job.cancel()

    threading.Thread(target=watch, daemon=True).start()
