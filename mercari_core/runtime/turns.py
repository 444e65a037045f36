"""A line in which jobs wait to run one at a time."""

import threading

from mercari_core.errors import InputError


class Turns:
    """First come, first served."""

    def __init__(self) -> None:
        self._line: list[object] = []
        self._moved = threading.Condition()

    def join(self, job: object, waiting: int) -> None:
        """Stand at the end, unless more than `waiting` would then be waiting."""
        with self._moved:
            if len(self._line) > waiting:
                raise InputError("The server's queue is full; try again in a few minutes.")
            self._line.append(job)

    def ahead(self, job: object) -> int:
        """How many jobs must leave before this one runs."""
        with self._moved:
            return self._line.index(job) if job in self._line else 0

    def wait(self, job: object) -> None:
        """Return once the job is first, or has left."""
        with self._moved:
            self._moved.wait_for(lambda: not self.ahead(job))

    def leave(self, job: object) -> None:
        """Give up the job's place, if it has one."""
        with self._moved:
            if job in self._line:
                self._line.remove(job)
            self._moved.notify_all()
