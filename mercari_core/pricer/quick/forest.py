"""LightGBM's trees, answered from their text without the library.

That spares every command and server its import, which brings scikit-learn along, and it is twice
as fast. It also turns a damaged tree into a `ValueError`, where the library would end the process.

The method is QuickScorer (Lucchese et al., 2015). Each tree's leaves are the bits of a number, from
left to right. A split that sends a row to the right rules out the leaves on its left, and the first
leaf that is left over is the row's. What one input rules out in every tree is a single look-up.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

MOST_LEAVES = 32
_ALL_LEAVES = 2**MOST_LEAVES - 1
_BLOCK_ROWS = 1000
# The bits of a split's `decision_type`. Where it has no rule for a missing input, that counts as 0.
_MISSING_GOES_LEFT, _HAS_RULE_FOR_MISSING = 2, 8

Tree = dict[str, list[float]]


class Forest:
    """Several boosted models over the same inputs."""

    def __init__(self, texts: list[str]) -> None:
        models = [_trees(text) for text in texts]
        trees = [tree for model in models for tree in model]
        self._model_of_tree = np.repeat(np.eye(len(models)), list(map(len, models)), axis=0)
        self._leaf_values = np.zeros((len(trees), MOST_LEAVES))
        splits = defaultdict(list)
        for number, tree in enumerate(trees):
            values: list[float] = []
            for split, allowed in _walk(tree, 0 if tree["split_feature"] else -1, values):
                threshold, kind = tree["threshold"][split], int(tree["decision_type"][split])
                if kind & ~(_MISSING_GOES_LEFT | _HAS_RULE_FOR_MISSING):
                    raise ValueError("an unknown kind of split")
                has_rule = kind & _HAS_RULE_FOR_MISSING
                missing_goes_left = kind & _MISSING_GOES_LEFT if has_rule else threshold >= 0
                place = int(tree["split_feature"][split])
                splits[place].append((threshold, number, allowed, missing_goes_left))
            self._leaf_values[number, : len(values)] = values
        if not np.isfinite(self._leaf_values).all() or min(splits, default=0) < 0:
            raise ValueError("a tree holds a wrong number")
        self._tables = {place: _table(its, len(trees)) for place, its in splits.items()}

    def predict(self, inputs: NDArray) -> NDArray[np.float64]:
        """A row of answers for each model."""
        trees = len(self._leaf_values)
        answers = np.empty((len(inputs), self._model_of_tree.shape[1]))
        # NaN sorts last, past the endless threshold.
        bins = [
            (table, edges.searchsorted(inputs[:, place].astype(np.float64)))
            for place, (edges, table) in self._tables.items()
        ]
        for start in range(0, len(inputs), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            allowed = np.full((len(answers[rows]), trees), _ALL_LEAVES, np.uint32)
            for table, its in bins:
                allowed &= table.take(its[rows], axis=0)
            leaves = np.bitwise_count(~allowed & (allowed - 1)) + np.arange(trees) * MOST_LEAVES
            answers[rows] = self._leaf_values.take(leaves) @ self._model_of_tree
        return answers.T


def _trees(text: str) -> list[Tree]:
    head, *trees = re.split(r"(?m)^(?=Tree=\d+$)", text[: text.index("end of trees")])
    if f"tree_sizes={' '.join(str(len(tree)) for tree in trees)}\n" not in head:
        raise ValueError("a tree was edited")
    lines = (re.findall(r"(?m)^(\w+)=(.*)$", tree) for tree in trees)
    return [{name: list(map(float, cells.split())) for name, cells in its} for its in lines]


def _walk(tree: Tree, node: int, values: list[float]) -> Iterator[tuple[int, int]]:
    """Each split, with the leaves that it allows a row that goes right. Fills in `values`."""
    if node < 0:  # Leaves are counted down from -1.
        values.append(tree["leaf_value"][~node])
        if len(values) > MOST_LEAVES:
            raise ValueError("a tree has too many leaves")
        return
    first = len(values)
    yield from _walk(tree, int(tree["left_child"][node]), values)
    yield node, _ALL_LEAVES - (2 ** len(values) - 2**first)
    yield from _walk(tree, int(tree["right_child"][node]), values)


def _table(splits: list[tuple], trees: int) -> tuple[NDArray[np.float64], NDArray[np.uint32]]:
    """One input's thresholds, and the leaves allowed below each of them and for a missing input."""
    thresholds, numbers, allowed, missing_goes_left = map(np.array, zip(*splits, strict=True))
    edges, allowed = np.unique([*thresholds, np.inf]), allowed.astype(np.uint32)
    table = np.full((len(edges) + 1, trees), _ALL_LEAVES, np.uint32)
    np.bitwise_and.at(table, (edges.searchsorted(thresholds) + 1, numbers), allowed)
    table = np.bitwise_and.accumulate(table)
    table[-1], goes_right = _ALL_LEAVES, missing_goes_left == 0
    np.bitwise_and.at(table[-1], numbers[goes_right], allowed[goes_right])
    return edges, table
