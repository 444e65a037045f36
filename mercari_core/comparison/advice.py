"""What to do about a comparison, in one sentence."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mercari_core.comparison.predictions import Predictions
from mercari_core.listings import Target
from mercari_core.models.catalog import CONSTANT, title_of


class Advice(NamedTuple):
    """The sentence, and the entry that it says to price with, if any."""

    sentence: str
    pick: str | None


def advise(
    predictions: Predictions, constant: np.ndarray, in_use: str, usable: Collection[str]
) -> Advice:
    """Change from the entry `in_use` only for a `usable` one that beats it beyond noise.

    `constant` is the training rows' mean for each test row, which any model must beat.
    """
    ranked = [name for name in predictions.residuals if name != CONSTANT]
    if not predictions.can_judge:
        return Advice("These are too few listings to choose a model by, so add more first.", None)
    if not ranked:
        return Advice("One figure for all is only a benchmark, so compare it with others.", None)
    if CONSTANT not in predictions.estimates:
        estimates = predictions.estimates.assign(**{CONSTANT: constant})
        predictions = replace(predictions, estimates=estimates)
    gains = _gains(predictions, CONSTANT)
    if gains.empty:
        is_price = predictions.test.target is Target.PRICE
        remedy = "price each item from its sold listings" if is_price else "trust none of them"
        return Advice(
            f"No model beats one figure for all by more than noise, so {remedy} until you have "
            "more rows or fuller ones.",
            None,
        )
    if in_use in ranked:
        return _against_the_one_in_use(predictions, gains, in_use, usable)
    best = next((name for name in gains.index if name in usable), None)
    name = best or gains.index[0]
    has = f"“{title_of(name)}” has {gains[name]:.0%} less error than one figure for all"
    if best is None:
        return Advice(f"{has} but cannot be saved, so compare others.", None)
    return Advice(f"{has}; compare it with {_in_use(in_use)}, before you switch.", best)


def _against_the_one_in_use(
    predictions: Predictions, over_constant: pd.Series, in_use: str, usable: Collection[str]
) -> Advice:
    gains, leader = _gains(predictions, in_use), predictions.residuals.columns[0]
    for name in over_constant.index:
        if name in usable and name in gains:
            saving = f"its error is {gains[name]:.0%} below that of {_in_use(in_use)}"
            return Advice(f"Use “{title_of(name)}”: {saving}, and that is beyond noise.", name)
    if leader == in_use:
        why = "nothing here has a lower error"
    elif leader not in gains:
        why = f"the lead of “{title_of(leader)}” over it is within noise"
    else:
        why = f"“{title_of(leader)}” does better, but cannot be saved as it is"
    return Advice(f"Keep {_in_use(in_use)}: {why}.", in_use)


def _in_use(name: str) -> str:
    return f"“{title_of(name)}”, the price form’s usual model"


def _gains(predictions: Predictions, versus: str) -> pd.Series:
    """The share of this model's error that others save beyond noise, best first."""
    scores = predictions.scores(versus).set_index("model")
    real = scores[scores["beyond_noise"] & (scores["gap"] < 0)]
    return -real["gap"] / scores.at[versus, predictions.test.target.metric]
