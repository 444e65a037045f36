"""A comparison, or the training of its winner, in a process of its own, to be watched."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mercari_core.comparison.comparison_plan import ComparisonPlan
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.models.methods import Chosen, fit_method, title_for
from mercari_core.pricer.model import PriceModel
from mercari_core.runtime.worker import JobQueue, Worker
from mercari_core.runtime.worker_process import Reporter


@dataclass(frozen=True)
class JobLimits:
    """What one comparison may take of a shared server."""

    rows: int = 5000
    folds: int = 5
    trials: int = 10
    waiting: int = 10
    minutes: float = 15
    learnt_rows: int = 20_000

    def to_learn(self, listings: Listings) -> Listings:
        """As many of the listings as a chosen model may learn from, drawn at random."""
        return listings.take(
            np.random.default_rng(0).permutation(len(listings))[: self.learnt_rows]
        )

    def for_worker(self) -> dict[str, Any]:
        """A worker's options: it runs in its turn, on one core at low priority."""
        queued = {"queue": _hosted_queue, "waiting": self.waiting}
        return {"low_priority": True, "minutes": self.minutes, **queued}

    def check(self, plan: ComparisonPlan, rows: int) -> None:
        """Refuse a plan that asks for more."""
        if rows > self.rows or plan.folds > self.folds or plan.tune > self.trials:
            raise InputError(
                f"This server compares up to {self.rows:,} rows in {self.folds} folds with "
                f"{self.trials} trials; run `mercari app` on your own computer for more."
            )


HOSTED_LIMITS = JobLimits()

_hosted_queue = JobQueue()


class Job(Worker[Leaderboard]):
    """Starts at once or, with `limits`, in its turn on one core at low priority."""

    def __init__(
        self, listings: Listings, plan: ComparisonPlan, limits: JobLimits | None = None
    ) -> None:
        drawn = plan.draw(listings)
        plan.cut(drawn)  # A split that cannot be made is refused before it waits in the queue.
        self.losses: dict[str, list[list[float]]] = {}
        self.fold_errors: dict[str, list[float]] = defaultdict(list)
        if limits is not None:
            limits.check(plan, len(drawn))
        hosted = limits.for_worker() if limits else {}
        arguments = drawn, plan, len(listings)
        super().__init__(run_job, arguments, name="The comparison", on_event=self._record, **hosted)

    def _record(self, kind: str, *details: Any) -> None:
        if kind == "loss":
            model, *point = details
            # A new fold starts a new curve, and the latest model goes last. The page reads this
            # from another thread, so it is replaced whole.
            earlier = self.losses.get(model, []) if point[0] > 1 else []
            others = {name: curve for name, curve in self.losses.items() if name != model}
            self.losses = others | {model: [*earlier, point]}
        elif kind == "scored":
            self.fold_errors[details[0]].append(details[1])


class Training(Worker[PriceModel]):
    """Fits the chosen model to every listing that has a target."""

    def __init__(self, listings: Listings, chosen: Chosen, limits: JobLimits | None = None) -> None:
        self.chosen, self.title = chosen, title_for(chosen)
        arguments = listings.take(np.isfinite(listings.learning_target())), chosen
        hosted = limits.for_worker() if limits else {}
        super().__init__(fit_method, arguments, name="Training", **hosted)


def run_job(
    drawn: Listings, plan: ComparisonPlan, source_rows: int, progress: Reporter
) -> Leaderboard:
    """What the worker does. The learners are imported only there."""
    from mercari_core.comparison.run import Watcher
    from mercari_core.comparison.scores import compare

    watcher = Watcher(progress, partial(progress.event, "loss"), partial(progress.event, "scored"))
    return replace(compare(drawn, plan, watcher), source_rows=source_rows)
