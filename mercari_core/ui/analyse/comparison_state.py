"""A visitor's comparisons, which last only as long as the visit and the data set."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:
    from mercari_core.comparison.job import Job
    from mercari_core.comparison.leaderboard import Leaderboard
    from mercari_core.listings import Listings


@dataclass
class Runs:
    """One visitor's latest comparison on one data set, and the last one that finished."""

    job: Job | None = None
    board: Leaderboard | None = None

    @property
    def is_running(self) -> bool:
        """Whether a job is training or waiting its turn."""
        return self.job is not None and not self.job.finished.is_set()

    def stop(self) -> None:
        """Cancel the job, if there is one."""
        if self.job is not None:
            self.job.cancel()


# Released, and so stopped, when the visitor leaves or another data set takes the one place.
@st.cache_resource(scope="session", max_entries=1, on_release=Runs.stop, show_spinner=False)
def _runs(data_key: str) -> Runs:
    return Runs()


def visitor_runs(listings: Listings) -> Runs:
    """This visitor's comparisons on these listings."""
    runs = _runs(listings.key)
    if runs.job is not None and runs.job.result is not None:
        runs.board, runs.job = runs.job.result, None
    return runs


def forget_runs() -> None:
    """Stop this visitor's comparison, which ends the process that holds its rows."""
    _runs.clear()
