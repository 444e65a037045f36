"""Run a function in a process of its own, which can be watched and cancelled.

The process takes its memory with it when it ends. Arguments and results go through pipes, so
nothing touches the disk. `worker_process` is the other end.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, Generic, TypeVar, cast

from mercari_core.errors import InputError
from mercari_core.memory.allocators import FRUGAL_VARIABLES
from mercari_core.memory.budget import MB, SERVER, WAITING
from mercari_core.runtime.paths import PACKAGE_DIR
from mercari_core.runtime.progress import Progress, silent

Result = TypeVar("Result")

_POLL_SECONDS = 0.1
_ONE_CORE = {
    **{f"{pool}_THREADS": "1" for pool in ("OMP_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "POLARS_MAX")},
    "LOKY_MAX_CPU_COUNT": "1",
}


class JobQueue:
    """Jobs that run one at a time, first come, first served."""

    def __init__(self) -> None:
        self._jobs: list[object] = []
        self._moved = threading.Condition()

    def join(self, job: object, waiting: int) -> None:
        """Stand at the end, unless more than `waiting` would then be waiting."""
        with self._moved:
            if len(self._jobs) > waiting:
                raise InputError("The server's queue is full; try again in a few minutes.")
            self._jobs.append(job)

    def ahead(self, job: object) -> int:
        """How many jobs must leave before this one runs."""
        with self._moved:
            return self._jobs.index(job) if job in self._jobs else 0

    def wait(self, job: object) -> None:
        """Return once the job is first, or has left."""
        with self._moved:
            self._moved.wait_for(lambda: not self.ahead(job))

    def leave(self, job: object) -> None:
        """Give up the job's place, if it has one."""
        with self._moved:
            if job in self._jobs:
                self._jobs.remove(job)
            self._moved.notify_all()


class Worker(Generic[Result]):
    """Starts `task(*arguments, progress=...)` in the background. It ends if this process does.

    `task` is a function at the top of a module, or "module:function" to keep that module out of
    this process. Its `progress` is a `worker_process.Reporter`, whose events reach `on_event`.
    Once `finished` is set, there is a `result` or, in one line, a `problem`.
    """

    def __init__(
        self,
        task: Callable[..., Result] | str,
        arguments: Sequence[object] = (),
        *,
        name: str,
        on_event: Callable[..., None] | None = None,
        variables: Mapping[str, str] | None = None,
        low_priority: bool = False,
        minutes: float | None = None,
        queue: JobQueue | None = None,
        waiting: int = 10,
        memory: int = 600 * MB,
        urgent: bool = False,
    ) -> None:
        """`name` opens the sentence of a problem, as in "Training".

        With `low_priority` it keeps to one core and gives way to the pages. With a `queue` it waits
        there, unless `waiting` others do already; `minutes` count from when it runs.
        On a hosted server it also waits until `memory` bytes are free, unless it is `urgent`.
        """
        self.share, self.step = 0.0, "Starting"
        self.result: Result | None = None
        self.problem: str | None = None
        self.finished = threading.Event()
        self._name, self._on_event, self._minutes = name, on_event, minutes
        self._task = task if isinstance(task, str) else f"{task.__module__}:{task.__name__}"
        self._arguments, self._low_priority = arguments, low_priority
        self._variables = (
            FRUGAL_VARIABLES | (_ONE_CORE if low_priority else {}) | {**(variables or {})}
        )
        self._memory, self._urgent = memory, urgent
        self._has_result = False
        self._process: subprocess.Popen[bytes] | None = None
        self._guard = threading.Lock()
        self._queue = queue or JobQueue()
        self._queue.join(self, waiting)
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def ahead(self) -> int:
        """How many jobs must end before this one starts."""
        return self._queue.ahead(self)

    def cancel(self, reason: str = "Cancelled.") -> None:
        """Stop now, or leave the queue. A finished job stays as it is."""
        with self._guard:
            if not self._has_result:
                self.problem = self.problem or reason
            if self._process is None:
                self._queue.leave(self)
            else:
                self._process.kill()

    def wait(self, progress: Progress = silent) -> Result:
        """The result, or the problem as an `InputError`. If interrupted, the job runs on."""
        last = None
        with SERVER.claim(0):  # What this thread holds may be what the job is waiting for.
            while not self.finished.wait(_POLL_SECONDS):
                if (status := (self.share, self.step)) != last:
                    progress(*(last := status))
        if self.problem:
            raise InputError(self.problem)
        return cast(Result, self.result)

    def _run(self) -> None:
        try:
            self._queue.wait(self)
            with SERVER.claim(self._memory, self._wait_for_room, at_once=self._urgent):
                with self._guard:
                    if self.problem:
                        return
                    self._process = self._start()
                self._follow(self._process)
        except InputError:
            return  # Cancelled while it waited.
        finally:
            self.cancel(f"{self._name} stopped early, most likely for lack of memory.")
            self._arguments = ()
            self._queue.leave(self)
            self.finished.set()

    def _wait_for_room(self) -> None:
        if self.problem:
            raise InputError(self.problem)
        self.step = WAITING

    def _start(self) -> subprocess.Popen[bytes]:
        # By name, as multiprocessing would run the app's script again in the new process.
        command = [sys.executable, "-P", "-m", f"{__name__}_process", self._task]
        if self._low_priority:
            command.append("--low-priority")
        # A host may run the package from a checkout without installing it.
        paths = filter(None, [str(PACKAGE_DIR.parent), os.environ.get("PYTHONPATH")])
        return subprocess.Popen(
            command,
            env=os.environ | self._variables | {"PYTHONPATH": os.pathsep.join(paths)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Libraries' warnings can quote listings, which must stay out of a server's log.
            stderr=subprocess.DEVNULL,
        )

    def _follow(self, process: subprocess.Popen[bytes]) -> None:
        minutes = self._minutes or 0
        too_long = (
            f"{self._name} was stopped at its limit of {minutes:g} minutes; give it less to do."
        )
        deadline = threading.Timer(minutes * 60, self.cancel, [too_long])
        deadline.daemon = True
        if minutes:
            deadline.start()
        requests, messages = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        try:
            # A killed worker leaves a broken pipe or half a message.
            with suppress(OSError, EOFError, pickle.UnpicklingError), process:
                with requests:
                    pickle.dump(self._arguments, requests, pickle.HIGHEST_PROTOCOL)
                while True:
                    self._receive(*pickle.load(messages))
        finally:
            deadline.cancel()
            process.wait()

    def _receive(self, kind: str, *details: Any) -> None:
        if kind == "progress":
            self.share, self.step = details
        elif kind == "event" and self._on_event:
            self._on_event(*details)
        elif kind == "result":
            with self._guard:
                if not self.problem:
                    self.result, self._has_result = details[0], True
        elif kind == "problem":
            self.cancel(details[0])
        elif kind == "failure":
            self.cancel(f"{self._name} failed with {details[0]}")
