"""How far estimates are from what happened. All take money or probabilities, as models give."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mercari_core.listings import Target

RANGE_COVERAGE = 0.8
RESAMPLES = 1000
# Beyond this many, groups are pooled into equal batches, which leaves the interval as it is.
MOST_RESAMPLED_GROUPS = 5000


def residuals(
    actual: ArrayLike, estimate: ArrayLike, target: Target = Target.PRICE
) -> NDArray[np.float64]:
    """Estimate less actual on the learning scale: above 0 is too high."""
    return target.to_scale(estimate) - target.to_scale(actual)


def error(actual: ArrayLike, estimate: ArrayLike, target: Target = Target.PRICE) -> float:
    """RMSLE for prices and RMSE for probabilities."""
    return float(np.sqrt(np.mean(residuals(actual, estimate, target) ** 2)))


def contest_score(rmsle: float) -> float:
    """The book contest's score, 1 − RMSE of log10(price + 1)."""
    return 1 - rmsle / math.log(10)


def scores(
    actual: ArrayLike, estimate: ArrayLike, target: Target = Target.PRICE
) -> dict[str, float]:
    """The headline error, MAE, median error, R² on the learning scale and the share within 25%."""
    truth = np.asarray(actual, dtype=np.float64)
    misses = np.abs(np.asarray(estimate) - truth)
    headline, variance = error(truth, estimate, target), float(target.to_scale(truth).var())
    found = {
        target.metric: headline,
        "mae": float(misses.mean()),
        "median_error": float(np.median(misses)),
        "r2": 1 - headline**2 / variance if variance > 1e-12 else math.nan,
    }
    if target is Target.PRICE:  # Most probabilities are 0, and nothing is within 25% of that.
        found["within_25"] = float(np.mean(misses <= 0.25 * truth))
    return found


def coverage(actual: ArrayLike, low: ArrayLike, high: ArrayLike) -> float:
    """The share of rows inside their range."""
    truth = np.asarray(actual)
    return float(np.mean((truth >= np.asarray(low)) & (truth <= np.asarray(high))))


def interval_score(
    actual: ArrayLike, low: ArrayLike, high: ArrayLike, target: Target = Target.PRICE
) -> float:
    """An 80% range's width plus a penalty for each miss, on the learning scale. Lower is better."""
    truth, bottom, top = (target.to_scale(values) for values in (actual, low, high))
    outside = np.maximum(bottom - truth, 0) + np.maximum(truth - top, 0)
    return float(np.mean(top - bottom + outside * 2 / (1 - RANGE_COVERAGE)))


def bootstrap_errors(misses: pd.DataFrame, groups: ArrayLike, seed: int = 0) -> pd.DataFrame:
    """Each column's root mean square on the same resamples, so that gaps between them are paired.

    Rows of one group are drawn together: copies of a listing are not fresh evidence.
    """
    units = pd.factorize(np.asarray(groups))[0] % MOST_RESAMPLED_GROUPS
    squares, sizes = (misses**2).groupby(units).sum().to_numpy(), np.bincount(units)
    even = np.full(len(sizes), 1 / len(sizes))
    draws = np.random.default_rng(seed).multinomial(len(sizes), even, size=RESAMPLES)
    return pd.DataFrame(np.sqrt(draws @ squares / (draws @ sizes)[:, None]), columns=misses.columns)
