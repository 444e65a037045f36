"""A comparison in a process of its own, which can be watched and cancelled.

Listings go in and results come out through pipes, so nothing touches the disk.
"""

from __future__ import annotations

import json
import pickle
import subprocess
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO, Any, cast

from mercari_core.comparison.comparison_plan import ComparisonPlan
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.runtime.processes import module_process

WORKER = "mercari_core.comparison.worker"


@dataclass(frozen=True)
class JobLimits:
    """What one comparison may take of a shared server."""

    rows: int = 5000
    folds: int = 5
    trials: int = 10
    waiting: int = 10
    minutes: float = 15

    def check(self, plan: ComparisonPlan, rows: int) -> None:
        """Refuse a plan that asks for more."""
        if rows > self.rows or plan.folds > self.folds or plan.tune > self.trials:
            raise InputError(
                f"This server compares up to {self.rows:,} rows in {self.folds} folds with "
                f"{self.trials} trials; run `mercari app` on your own computer for more."
            )


HOSTED_LIMITS = JobLimits()

# Jobs on a shared server, the running one first.
_queue: list[Job] = []
_queue_moved = threading.Condition()


class Job:
    """Starts at once or, with `limits`, in its turn on one core at low priority."""

    def __init__(
        self, listings: Listings, plan: ComparisonPlan, limits: JobLimits | None = None
    ) -> None:
        drawn = plan.draw(listings)
        plan.cut(drawn)  # A split that cannot be made is refused before it waits in the queue.
        self.limits, self.source_rows = limits, len(listings)
        self.share, self.step = 0.0, "Starting"
        self.losses: dict[str, list[list[float]]] = {}
        self.fold_errors: dict[str, list[float]] = defaultdict(list)
        self.result: Leaderboard | None = None
        self.problem: str | None = None
        self.finished = threading.Event()
        self._process: subprocess.Popen[bytes] | None = None
        with _queue_moved:
            if limits is not None:
                limits.check(plan, len(drawn))
                if len(_queue) > limits.waiting:
                    raise InputError("The server's queue is full; try again in a few minutes.")
                _queue.append(self)
        threading.Thread(target=self._run, args=[(drawn, plan)], daemon=True).start()

    @property
    def ahead(self) -> int:
        """How many jobs must end before this one starts."""
        with _queue_moved:
            return _queue.index(self) if self in _queue else 0

    def cancel(self, reason: str = "Cancelled.") -> None:
        """Stop now, or leave the queue. A finished job stays as it is."""
        with _queue_moved:
            if self.result is None:
                self.problem = self.problem or reason
            if self._process is not None:
                self._process.kill()
            _queue_moved.notify_all()

    def _run(self, request: object) -> None:
        try:
            with _queue_moved:
                _queue_moved.wait_for(lambda: self.problem or not self.ahead)
                if self.problem:
                    return
                self._process = self._start_worker()
            self._follow(self._process, request)
        finally:
            with _queue_moved:
                self.cancel("The comparison stopped early, most likely for lack of memory.")
                if self in _queue:
                    _queue.remove(self)
            self.finished.set()

    def _start_worker(self) -> subprocess.Popen[bytes]:
        flags, variables = [], {}
        if self.limits is not None:
            pools = ["OMP_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "POLARS_MAX"]
            variables = {f"{pool}_THREADS": "1" for pool in pools} | {"LOKY_MAX_CPU_COUNT": "1"}
            flags = ["--low-priority"]
        return subprocess.Popen(
            **module_process(WORKER, *flags, **variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Libraries' warnings can quote listings, which must stay out of a server's log.
            stderr=subprocess.DEVNULL,
        )

    def _follow(self, process: subprocess.Popen[bytes], request: object) -> None:
        minutes = self.limits.minutes if self.limits else 0
        too_long = f"Stopped at this server's limit of {minutes:g} minutes; choose fewer models."
        deadline = threading.Timer(minutes * 60, self.cancel, [too_long])
        if self.limits is not None:
            deadline.start()
        requests, events = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        # A killed worker leaves a broken pipe or half a line.
        with suppress(OSError, json.JSONDecodeError), process:
            pickle.dump(request, requests)
            requests.flush()
            for line in events:
                self._record(*json.loads(line))
        deadline.cancel()
        process.wait()

    def _record(self, kind: str, *details: Any) -> None:
        if kind == "progress":
            self.share, self.step = details
        elif kind == "loss":
            model, *point = details
            # A new fold starts a new curve, and the latest model goes last. The page reads this
            # from another thread, so it is replaced whole.
            earlier = self.losses.get(model, []) if point[0] > 1 else []
            others = {name: curve for name, curve in self.losses.items() if name != model}
            self.losses = others | {model: [*earlier, point]}
        elif kind == "scored":
            self.fold_errors[details[0]].append(details[1])
        elif kind == "result":
            self.result = replace(Leaderboard.from_json(details[0]), source_rows=self.source_rows)
        else:
            self.problem = details[0]
