"""A comparison in a process of its own, which can be watched and cancelled."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mercari_core.comparison.comparison_plan import ComparisonPlan
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.runtime.turns import Turns
from mercari_core.runtime.worker import Worker
from mercari_core.runtime.worker_process import Reporter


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

_hosted_turns = Turns()


class Job(Worker[Leaderboard]):
    """Starts at once or, with `limits`, in its turn on one core at low priority."""

    def __init__(
        self, listings: Listings, plan: ComparisonPlan, limits: JobLimits | None = None
    ) -> None:
        drawn = plan.draw(listings)
        plan.cut(drawn)  # A split that cannot be made is refused before it waits in the queue.
        self.losses: dict[str, list[list[float]]] = {}
        self.fold_errors: dict[str, list[float]] = defaultdict(list)
        hosted: dict[str, Any] = {}
        if limits is not None:
            limits.check(plan, len(drawn))
            hosted = {
                "low_priority": True,
                "minutes": limits.minutes,
                "turns": _hosted_turns,
                "waiting": limits.waiting,
            }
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


def run_job(
    drawn: Listings, plan: ComparisonPlan, source_rows: int, progress: Reporter
) -> Leaderboard:
    """What the worker does. The learners are imported only there."""
    from mercari_core.comparison.run import Watcher
    from mercari_core.comparison.scores import compare

    watcher = Watcher(progress, partial(progress.event, "loss"), partial(progress.event, "scored"))
    return replace(compare(drawn, plan, watcher), source_rows=source_rows)
