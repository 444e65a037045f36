"""Where each model goes wrong, as counts and group figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mercari_core.comparison.predictions import Predictions
from mercari_core.comparison.segments import Levels, categories, fifths
from mercari_core.listings import Listings

DENSITY_BINS, RESIDUAL_BINS = 24, 31
WORST_MISSES = 15
# The chance that any group of one way is called worse than the rest by chance.
FAMILYWISE_ALPHA = 0.05


def error_tables(
    predictions: Predictions, ranges: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """The tables `density`, `residuals`, `slices`, `residuals` and `coverage`, for every model."""
    test, estimates, residuals = predictions.test, predictions.estimates, predictions.residuals
    actual, groups = test.learning_target(), predictions.segments
    units = {
        (by, level): _effective_count(predictions.groups[rows])
        for by, levels in groups.items()
        for level, rows in levels.items()
    }
    # The same bins for all, so that switching model does not move the axes.
    edges = np.histogram_bin_edges(actual, DENSITY_BINS)
    limit = max(np.quantile(residuals.abs(), 0.995), 0.01)
    by_model = {
        "density": {m: _density(actual, actual + residuals[m], edges) for m in residuals},
        "residuals": {m: _histogram(residuals[m], limit) for m in residuals},
        "slices": {m: _slices(residuals[m], groups, units) for m in residuals},
        "misses": {m: _worst(test, estimates[m], residuals[m]) for m in residuals},
        "coverage": {m: _coverage(test, estimates[m], ends) for m, ends in ranges.items()},
    }
    return {
        name: pd.concat(parts, names=["model"]).reset_index("model").reset_index(drop=True)
        for name, parts in by_model.items()
        if parts
    }


def _density(actual: np.ndarray, estimated: pd.Series, edges: np.ndarray) -> pd.DataFrame:
    """Rows in each occupied cell of actual against estimate, by the cell's centre."""
    counts = np.histogram2d(actual, estimated.clip(edges[0], edges[-1]), edges)[0]
    across, up = counts.nonzero()
    centres = (edges[:-1] + edges[1:]) / 2
    cells = {"actual": centres[across], "estimate": centres[up], "rows": counts[across, up]}
    return pd.DataFrame(cells).astype({"rows": int})


def _histogram(residuals: pd.Series, limit: float) -> pd.DataFrame:
    """The rows in each bin, and the sum of their residuals. Outer bins hold all beyond them."""
    binning = residuals.clip(-limit, limit), RESIDUAL_BINS, (-limit, limit)
    (counts, edges), (sums, _) = np.histogram(*binning), np.histogram(*binning, weights=residuals)
    return pd.DataFrame({"residual": (edges[:-1] + edges[1:]) / 2, "rows": counts, "sum": sums})


def _effective_count(groups: np.ndarray) -> float:
    """Kish's effective sample size, if copies of a listing share one residual."""
    sizes = np.unique(groups, return_counts=True)[1]
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def _slices(
    residuals: pd.Series, groups: Mapping[str, Levels], units: Mapping[tuple[str, str], float]
) -> pd.DataFrame:
    """Each group's error with its 95% interval, and whether it is significantly worse.

    That test is on normal scores, which one wild price cannot sway, with Bonferroni's bound.
    """
    signed, squares = residuals.to_numpy(), residuals.to_numpy() ** 2
    ranks = ndtri(residuals.abs().rank().to_numpy() / (len(residuals) + 1))
    # A small group's own spread is too noisy to set its interval, so that of all rows does.
    variation = squares.std() / max(squares.mean(), 1e-12)
    rows = []
    for by, levels in groups.items():
        for level, own in levels.items():
            error, count = np.sqrt(squares[own].mean()), units[by, level]
            factor = np.exp(ndtri(0.975) * variation / 2 / np.sqrt(count))
            deviation = np.sqrt((1 - len(own) / len(signed)) / count) + 1e-9
            is_worse = ranks[own].mean() / deviation > ndtri(1 - FAMILYWISE_ALPHA / len(levels))
            figures = error, error / factor, error * factor, signed[own].mean()
            rows.append((by, level, len(own), *figures, is_worse and error**2 > squares.mean()))
    columns = ["by", "level", "rows", "error", "low", "high", "bias", "beyond_noise"]
    return pd.DataFrame(rows, columns=columns)


def _worst(test: Listings, estimates: pd.Series, residuals: pd.Series) -> pd.DataFrame:
    """Only keys and estimates: the listings themselves are joined on when they are shown."""
    worst = residuals.abs().nlargest(WORST_MISSES).index
    return pd.DataFrame({"key": test.frame["id"][worst], "estimate": estimates[worst]})


def _coverage(test: Listings, estimates: pd.Series, ends: pd.DataFrame) -> pd.DataFrame:
    """How often the range held, with its mean width on the learning scale."""
    actual, target = test.frame[test.target], test.target
    widths = target.to_scale(ends["high"]) - target.to_scale(ends["low"])
    groups = {
        "all": {"All listings": np.arange(len(test))},
        "estimate": fifths(estimates, target, test.currency),
        "category": categories(test),
    }
    is_inside = actual.between(ends["low"], ends["high"]).to_numpy()
    rows = [
        (by, level, len(own), is_inside[own].mean(), widths[own].mean())
        for by, levels in groups.items()
        for level, own in levels.items()
    ]
    return pd.DataFrame(rows, columns=["by", "level", "rows", "coverage", "width"])
