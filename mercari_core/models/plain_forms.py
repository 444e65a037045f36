"""Take what a library's learner has learnt out of it, so that it can be saved without pickle."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mercari_core.pricer.catalog.learners import LEAF, CategoryLevels, Linear, Trees


class Nodes(NamedTuple):
    """One tree. A leaf has a negative `left`."""

    left: ArrayLike
    right: ArrayLike
    columns: ArrayLike
    thresholds: ArrayLike
    values: ArrayLike


def baseline(learner: Any) -> CategoryLevels:
    return learner.levels


def linear(learner: Any) -> Linear:
    return Linear(learner.model.coef_, float(np.sum(learner.model.intercept_) + learner.mean))


def tree(learner: Any) -> Trees:
    return _joined([_of_scikit_learn(learner)])


def forest(learner: Any) -> Trees:
    trees = learner.estimators_
    return _joined(_of_scikit_learn(each, 1 / len(trees)) for each in trees)


def adaboost(learner: Any) -> Trees:
    trees = _joined(map(_of_scikit_learn, learner.estimators_))
    trees.votes = learner.estimator_weights_[: len(learner.estimators_)]
    return trees


def lightgbm(learner: Any) -> Trees:
    def add(node: dict[str, Any], rows: list[list[float]]) -> int:
        place = len(rows)
        split = [node.get(name, 0) for name in ("split_feature", "threshold", "leaf_value")]
        rows.append([LEAF, LEAF, *split])
        if "left_child" in node:
            rows[place][:2] = add(node["left_child"], rows), add(node["right_child"], rows)
        return place

    def nodes(root: dict[str, Any]) -> Nodes:
        rows: list[list[float]] = []
        add(root, rows)
        return Nodes(*np.transpose(rows))

    return _joined(
        nodes(each["tree_structure"]) for each in learner.model.dump_model()["tree_info"]
    )


def xgboost(learner: Any) -> Trees:
    def nodes(tree: dict[str, Any]) -> Nodes:
        numbers = np.array(tree["split_conditions"], np.float32)
        # XGBoost sends a value that equals the threshold to the right.
        below = np.nextafter(numbers, np.float32(-np.inf))
        children = tree["left_children"], tree["right_children"]
        return Nodes(*children, tree["split_indices"], below, numbers)

    best = learner.model.get_booster()[: learner.model.best_iteration + 1]
    trees = json.loads(best.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    return _joined(map(nodes, trees), float(learner.model.intercept_[0]))


def _of_scikit_learn(regressor: Any, weight: float = 1) -> Nodes:
    own = regressor.tree_
    values = weight * own.value.ravel()
    return Nodes(own.children_left, own.children_right, own.feature, own.threshold, values)


def _joined(trees: Iterable[Nodes], intercept: float = 0.0) -> Trees:
    tables = [np.array(nodes, dtype=np.float64) for nodes in trees]
    sizes = np.array([table.shape[1] for table in tables])
    left, right, columns, thresholds, values = np.hstack(tables)
    starts, is_leaf = np.repeat(sizes.cumsum() - sizes, sizes), left < 0
    return Trees(
        np.where(is_leaf, LEAF, columns).astype(np.int32),
        np.where(is_leaf, values, thresholds),
        np.column_stack([left + starts, right + starts]).astype(np.int32),
        intercept,
    )
