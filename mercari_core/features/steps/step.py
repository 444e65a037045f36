"""Features as steps that are fitted on training rows once and shared by the models using them."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from typing import Any, ClassVar

from mercari_core.listings import Listings


class Step(ABC):
    """One way to turn listings into numbers. `inputs` are the outputs of the steps it `needs`.

    A step that is saved is a dataclass of plain data, and what it makes of a row must never change.
    """

    needs: ClassVar[Needs] = ()

    def fit_transform(self, listings: Listings, *inputs: Any) -> Any:
        """Learn from the training rows and return their features."""
        return self.transform(listings, *inputs)

    @abstractmethod
    def transform(self, listings: Listings, *inputs: Any) -> Any:
        """The features of rows that the step did not learn from."""


Needs = tuple[type[Step], ...]
FittedSteps = dict[type[Step], Step]


class Features:
    """One table's features, each computed when first asked for, with the time that it took."""

    def __init__(self, listings: Listings) -> None:
        self.listings = listings
        self._made: dict[type[Step], tuple[Step, Any, float]] = {}

    def fit(self, kind: type[Step]) -> FittedSteps:
        """Learn `kind`, and whatever it needs, from these rows."""
        steps: FittedSteps = {}
        for needed in kind.needs:
            steps |= self.fit(needed)
        if kind not in self._made:
            step = kind()
            self._make(step, step.fit_transform, steps)
        return steps | {kind: self._made[kind][0]}

    def get(self, kind: type[Step], steps: FittedSteps) -> Any:
        """The output of `kind` for these rows. One table serves one set of training rows."""
        if kind not in self._made:
            self._make(steps[kind], steps[kind].transform, steps)
        return self._made[kind][1]

    def seconds(self, steps: FittedSteps) -> float:
        """What these steps cost on these rows, whichever model asked first."""
        return sum(self._made[kind][2] for kind in steps)

    def _make(self, step: Step, compute: Any, steps: FittedSteps) -> None:
        inputs = [self.get(needed, steps) for needed in step.needs]
        started = time.perf_counter()
        output = compute(self.listings, *inputs)
        self._made[type(step)] = (step, output, time.perf_counter() - started)
