"""The settings that a search tries, from an entry's declared space."""

import random
from typing import Any

from mercari_core.comparison.comparison_plan import ComparisonPlan
from mercari_core.models.catalog import Entry

SEARCH_FOLDS = 3


def candidates(entry: Entry, plan: ComparisonPlan) -> list[dict[str, Any]]:
    """The changes to try on an entry's settings. The first is none, as a search must beat that."""
    if not entry.space or not (plan.grid or plan.tune):
        return []
    from sklearn.model_selection import ParameterGrid

    grid = ParameterGrid(dict(entry.space))
    others = [point for point in grid if {**entry.settings, **point} != entry.settings]
    if not plan.grid:
        others = random.Random(plan.seed).sample(others, min(plan.tune, len(others)))
    return [{}, *others]


def describe(changes: dict[str, Any]) -> str:
    """A candidate in words."""
    return ", ".join(f"{name}={value}" for name, value in changes.items()) or "own settings"
