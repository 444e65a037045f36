"""What the catalog's learners have learnt, as plain data that answers without their libraries."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from mercari_core.features.steps.step import Features, FittedSteps
from mercari_core.features.steps.tfidf import LinearMatrix
from mercari_core.features.steps.tree_table import TreeTable
from mercari_core.listings import CATEGORY_LEVELS
from mercari_core.pricer.engine import Numbers

LEAF = -1
# No learner grows a tree nearly so deep, and a file that holds one could take for ever.
_MOST_DEPTH = 500
# Rows times trees that are walked at once, which fits in the processor's cache.
_BLOCK = 50_000


class Learner(Protocol):
    """One fitted member of a model."""

    def levels(self, rows: Features, steps: FittedSteps) -> Numbers:
        """An estimate for each row, on the learning scale."""


@dataclass
class CategoryLevels:
    """The level of the longest known start of each category, or else the overall one."""

    overall: float
    by_path: dict[str, float]

    def levels(self, rows: Features, steps: FittedSteps) -> Numbers:
        levels = np.full(len(rows.listings), float(self.overall))
        for depth in range(1, CATEGORY_LEVELS + 1) if self.by_path else ():
            own = rows.listings.category_path(depth).astype("str").map(self.by_path).to_numpy(float)
            levels = np.where(np.isnan(own), levels, own)
        return levels


@dataclass
class Linear:
    """A weight for each column of the linear models' matrix."""

    weights: NDArray[np.floating]
    intercept: float

    def levels(self, rows: Features, steps: FittedSteps) -> Numbers:
        return (rows.get(LinearMatrix, steps) @ self.weights).astype(float) + self.intercept


@dataclass(eq=False)
class Trees:
    """The nodes of any library's regression trees, one tree after another.

    The libraries trust what they load: given a damaged tree, they read out of bounds or never end.
    """

    columns: NDArray[np.int32]  # The one that each node splits on, or LEAF.
    values: Numbers  # The most that goes left, or a leaf's answer.
    children: NDArray[np.int32]  # Left and right.
    intercept: float
    votes: Numbers | None = None  # With these, the trees' weighted median; without, their sum.

    def levels(self, rows: Features, steps: FittedSteps) -> Numbers:
        table = rows.get(TreeTable, steps).to_numpy(np.float32)
        blocks = np.array_split(table, min(len(table), len(table) * len(self._roots) // _BLOCK) + 1)
        return np.concatenate([self._combined(self._leaves(block)) for block in blocks])

    @cached_property
    def _roots(self) -> NDArray[np.intp]:
        children, count = self.children[self.columns != LEAF].ravel(), len(self.columns)
        if children.max(initial=0) >= count:
            raise ValueError("a node's child is missing")
        parents = np.bincount(children, minlength=count)
        if parents.max() > 1 or parents[0]:
            raise ValueError("the nodes are not trees")
        return np.flatnonzero(parents == 0)

    def _leaves(self, table: NDArray[np.float32]) -> Numbers:
        """Each tree's answer for each row."""
        (rows, width), roots = table.shape, self._roots
        if self.columns.max() >= width:
            raise ValueError("a node splits on no column")
        cells, nodes = table.ravel(), np.tile(roots, rows)
        starts, walking = np.repeat(np.arange(rows) * width, len(roots)), np.arange(len(nodes))
        for _ in range(_MOST_DEPTH):
            walking = walking[self.columns.take(nodes.take(walking)) != LEAF]
            if not len(walking):
                return self.values.take(nodes).reshape(rows, len(roots))
            at = nodes.take(walking)
            asked = cells.take(starts.take(walking) + self.columns.take(at))
            nodes[walking] = self.children.take(2 * at + (asked > self.values.take(at)))
        raise ValueError("a tree is too deep")

    def _combined(self, leaves: Numbers) -> Numbers:
        if self.votes is None:
            return self.intercept + leaves.sum(axis=1)
        order = leaves.argsort(axis=1)
        middle = (self.votes[order].cumsum(axis=1) >= self.votes.sum() / 2).argmax(axis=1)
        rows = np.arange(len(leaves))
        return self.intercept + leaves[rows, order[rows, middle]]
