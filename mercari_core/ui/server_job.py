"""Background work that changes the market. That is the whole server's, so every tab watches it."""

import threading
from collections.abc import Callable
from typing import Generic

from mercari_core.runtime.worker import Result, Worker


class ServerJob(Generic[Result]):
    """One run of a task at a time. `worker` is the latest, unless that was cancelled."""

    def __init__(self, name: str, task: Callable[..., Result], tidy: Callable[[], object]) -> None:
        self.worker: Worker[Result] | None = None
        self._name, self._task, self._tidy = name, task, tidy
        self._guard = threading.Lock()

    @property
    def running(self) -> Worker[Result] | None:
        """The run that is under way, if any."""
        return self.worker if self.worker and not self.worker.finished.is_set() else None

    def start(self, *arguments: object) -> None:
        """Start a run, unless one is under way."""
        with self._guard:
            if not self.running:
                self.worker = Worker(self._task, arguments, name=self._name)

    def cancel(self) -> None:
        """Stop, and clear away what was half done."""
        if worker := self.running:
            worker.cancel()
            worker.finished.wait()
            self.worker = None
            self._tidy()
