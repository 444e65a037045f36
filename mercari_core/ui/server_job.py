"""Background work that changes the market. That is the whole server's, so every tab watches it."""

import threading
from collections.abc import Callable
from typing import Generic

import streamlit as st

from mercari_core.runtime.worker import Result, Worker
from mercari_core.ui.owner.gate import for_owner
from mercari_core.ui.widgets import plain


class ServerJob(Generic[Result]):
    """One run of a task at a time. `worker` is the latest, unless that was cancelled."""

    def __init__(self, name: str, task: Callable[..., Result], tidy: Callable[[], object]) -> None:
        self.worker: Worker[Result] | None = None
        self.name, self._task, self._tidy = name, task, tidy
        self._guard = threading.Lock()

    @property
    def running(self) -> Worker[Result] | None:
        """The run that is under way, if any."""
        return self.worker if self.worker and not self.worker.finished.is_set() else None

    def start(self, *arguments: object) -> None:
        """Start a run, unless one is under way."""
        with self._guard:
            if not self.running:
                self.worker = Worker(self._task, arguments, name=self.name)

    def cancel(self) -> None:
        """Stop, and clear away what was half done."""
        if worker := self.running:
            worker.cancel()
            worker.finished.wait()
            self.worker = None
            self._tidy()


@st.fragment(run_every=1)
def show_running(job: ServerJob, advice: str, *, can_cancel: bool = True) -> None:
    """The job's progress, until its end draws the whole page again."""
    if not (worker := job.running):
        st.rerun()
    st.progress(worker.share, plain(worker.step))
    if can_cancel:
        st.caption(advice)
        cancel = for_owner(job.cancel)
        st.button("Cancel", f"stop_{job.name}", icon=":material/stop_circle:", on_click=cancel)
