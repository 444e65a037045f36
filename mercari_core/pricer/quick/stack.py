"""The second stage: boosted trees correct the first stage and say how far off it may be."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mercari_core.pricer.engine import MIN_ROWS_TO_CALIBRATE
from mercari_core.pricer.past.past_sales import Match
from mercari_core.pricer.quick.forest import Forest
from mercari_core.pricer.quick.listing_tokens import ListingTokens
from mercari_core.pricer.quick.sparse_net import Floats, NetOutput
from mercari_core.runtime.optional import load_lightgbm
from mercari_core.runtime.threads import in_threads
from mercari_core.stats.conformal import TAIL, conformal_margins, widened

CALIBRATION_SHARE = 0.25
MIN_ROWS_FOR_TREES = 1000
# With too few rows the range is at least this far either way: in log price, a factor of 2.5.
UNCALIBRATED_MARGIN = 0.92
# The trees learn to correct single networks. The mean of several errs less, so it gets this share.
SHRINKAGE = 0.75
# On few rows, trees are added only until the cross-validated loss is within this share of its best.
LOSS_TOLERANCE = 0.005
_MEAN_LEVELS = slice(0, 3)
_CATEGORY_SHARE, _HAS_DESCRIPTION = -2, -1


def match_inputs(match: Match, fields: ListingTokens, past_levels: Floats, rows: NDArray) -> Floats:
    """The trees' inputs for the listings matched, which are these `rows` of `fields`."""
    return np.hstack([_neighbour_inputs(match, past_levels), _listing_inputs(match, fields, rows)])


def _neighbour_inputs(match: Match, past_levels: Floats) -> Floats:
    """What similar listings went for, how much they disagree, and how similar they are."""
    levels, likeness = past_levels[match.near.positions], match.near.likeness
    in_category = match.in_category
    means = []
    with np.errstate(invalid="ignore"):
        close = likeness**6
        for weights in (close * close, close * in_category, likeness * likeness):
            weights /= weights.sum(axis=1, keepdims=True)
            means.append((weights * levels).sum(axis=1))
        mean_likeness = likeness.sum(axis=1) / (likeness > 0).sum(axis=1)
    spread = np.sqrt((weights * np.square(levels - means[-1][:, None])).sum(axis=1))
    return np.column_stack(
        [*means, spread, likeness.max(axis=1), mean_likeness, (close * in_category).sum(axis=1)]
    ).astype("f4")


def _listing_inputs(match: Match, fields: ListingTokens, rows: NDArray) -> Floats:
    """How much each listing says. Condition stays out, so the trees cannot upset its order."""
    listings = match.listings
    columns = [
        fields.numbers[rows],
        listings.column("shipping").to_numpy(),
        listings.column("brand").isna().to_numpy(),
        fields.title_length[rows],
        fields.description_length[rows],
        np.nan_to_num(match.category_shares, nan=2),  # A given category ranks above any vote.
        fields.description_length[rows] > 0,
    ]
    return np.column_stack(columns).astype(np.float32)


def stack_inputs(output: NetOutput, facts: Floats, *blend_inputs: Floats) -> Floats:
    """What the trees see, given `match_inputs` and those of any blend with title networks."""
    facts[:, _MEAN_LEVELS] -= output.level[:, None]
    return np.column_stack([output.level, output.spread, output.skew, *blend_inputs, facts])


def range_inputs(match: Match, level: NDArray, past_levels: Floats) -> Floats:
    """What the trees see of a first stage that gives only a `level`, free of condition."""
    listings, facts = match.listings, _neighbour_inputs(match, past_levels)
    facts[:, _MEAN_LEVELS] -= level[:, None]
    columns = [
        listings.column("brand").isna(),
        listings.column("title").str.len(),
        np.nan_to_num(match.category_shares, nan=2),
        listings.column("description").str.len() > 0,
    ]
    return np.column_stack([level, facts, *columns]).astype(np.float32)


@dataclass
class Stack:
    """Trees for the correction and for both ends of the range, and the conformal margins."""

    # In LightGBM's text format: any correction, low and high. None where rows are few.
    trees: list[str]
    margins: NDArray[np.float64]  # For listings without and with a description: low, high.
    calibration_rows: int
    held_out_error: float | None = None  # On those rows, as they were listed.

    @classmethod
    def fit(
        cls,
        inputs: Floats,
        errors: Floats,
        groups: NDArray,
        is_whole: NDArray[np.bool_],
        seed: int,
        wide_margin: float,
        corrects: bool = True,
    ) -> Stack:
        """Learn from out-of-fold errors, then calibrate on listings that the trees did not see.

        Unless it `corrects`, the first stage's estimates stand and get only a range.
        """
        distinct = len(np.unique(groups))
        stack, is_calibration = cls([], np.zeros((2, 2)), distinct), np.full(len(errors), True)
        if distinct >= MIN_ROWS_FOR_TREES:
            # A stream of its own: with the folds' seed, these rows would follow the folds.
            draws = np.random.default_rng([seed, 1]).random(groups.max() + 1)
            is_calibration = draws[groups] < CALIBRATION_SHARE
            fitted = ~is_calibration
            trees = _grow(inputs[fitted], errors[fitted], groups[fitted], seed, corrects)
            stack = cls(trees, np.zeros((2, 2)), len(np.unique(groups[is_calibration])))
        inputs, errors = inputs[is_calibration], errors[is_calibration]
        centre, low, high = stack._raw(inputs)
        stack.held_out_error = float(
            np.sqrt(np.square(errors - centre)[is_whole[is_calibration]].mean())
        )
        for described in (0, 1):
            alike = inputs[:, _HAS_DESCRIPTION] == described
            if alike.sum() < 5 * MIN_ROWS_TO_CALIBRATE:  # Too few for margins of their own.
                alike[:] = True
            stack.margins[described] = conformal_margins(
                (low - errors)[alike], (errors - high)[alike]
            )
        if stack.calibration_rows < MIN_ROWS_TO_CALIBRATE:
            stack.margins = stack.margins.clip(min=wide_margin)
        return stack

    def shifts(self, inputs: Floats) -> NDArray[np.float64]:
        """How far the estimate and each end of the range lie from the first stage's estimate."""
        return widened(self._raw(inputs), self.margins[inputs[:, _HAS_DESCRIPTION].astype(int)])

    @cached_property
    def _forest(self) -> Forest:
        return Forest(self.trees)

    def _raw(self, inputs: Floats) -> NDArray[np.float64]:
        if not self.trees:
            return np.zeros((3, len(inputs)))
        *centre, low, high = self._forest.predict(inputs)
        return np.array([SHRINKAGE * sum(centre, np.zeros(len(low))), low, high])


def _grow(inputs: Floats, errors: Floats, groups: NDArray, seed: int, corrects: bool) -> list[str]:
    lightgbm = load_lightgbm()
    is_large = len(errors) > 20_000
    shared = {
        "num_leaves": 20 if is_large else 6,
        "min_data_in_leaf": 100 if is_large else 40,
        "lambda_l2": 50,
        "max_bin": 63,
        "bin_construct_sample_cnt": 20_000,
        "num_threads": 1,
        "force_row_wise": True,
        "seed": seed,
        "verbose": -1,
    }
    # Doubt about the category widens the range but never moves the estimate, so that picking
    # the assumed category gives the same price.
    usable = np.ones(inputs.shape[1])
    usable[_CATEGORY_SHARE] = 0
    centre = shared | {
        "learning_rate": 0.1 if is_large else 0.04,
        "feature_contri": usable.tolist(),
    }
    ends = shared | {"objective": "quantile", "learning_rate": 0.15 if is_large else 0.07}
    rounds = 60
    if corrects and not is_large:  # Few rows may have little or nothing left to teach.
        folds = [
            (np.flatnonzero(groups % 4 != k), np.flatnonzero(groups % 4 == k)) for k in range(4)
        ]
        tried = lightgbm.cv(centre | {"metric": "l2"}, lightgbm.Dataset(inputs, errors), 150, folds)
        losses = np.array(tried["valid l2-mean"])
        rounds = int(np.argmax(losses <= losses.min() * (1 + LOSS_TOLERANCE))) + 1

    def grow(job: tuple[dict[str, Any], int]) -> str:
        return lightgbm.train(job[0], lightgbm.Dataset(inputs, errors), job[1]).model_to_string()

    jobs = [(centre, rounds), (ends | {"alpha": TAIL}, 30), (ends | {"alpha": 1 - TAIL}, 30)]
    return list(in_threads(grow, jobs if corrects else jobs[1:]))
