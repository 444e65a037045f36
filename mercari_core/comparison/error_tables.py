"""Where each model goes wrong, as counts and group figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mercari_core.comparison.predictions import Predictions
from mercari_core.comparison.segments import categories, fifths
from mercari_core.listings import Listings
from mercari_core.stats import metrics

DENSITY_BINS, RESIDUAL_BINS = 24, 31
WORST_MISSES = 15


def error_tables(
    predictions: Predictions, ranges: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """The tables `density`, `residuals`, `slices`, `misses` and `coverage`, for every model."""
    test, estimates, misses = predictions.test, predictions.estimates, predictions.misses
    actual, groups = test.learning_target(), predictions.segments
    # The same bins for all, so that switching model does not move the axes.
    edges = np.histogram_bin_edges(actual, DENSITY_BINS)
    reach = max(np.quantile(misses.abs(), 0.995), 0.01)
    by_model = {
        "density": {m: _density(actual, actual + misses[m], edges) for m in misses},
        "residuals": {m: _histogram(misses[m], reach) for m in misses},
        "slices": {m: _slices(misses[m], groups) for m in misses},
        "misses": {m: _worst(test, estimates[m], misses[m]) for m in misses},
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


def _histogram(misses: pd.Series, reach: float) -> pd.DataFrame:
    """The rows in each bin, and the sum of their misses. The outer bins hold all beyond them."""
    binning = misses.clip(-reach, reach), RESIDUAL_BINS, (-reach, reach)
    (counts, edges), (sums, _) = np.histogram(*binning), np.histogram(*binning, weights=misses)
    return pd.DataFrame({"residual": (edges[:-1] + edges[1:]) / 2, "rows": counts, "sum": sums})


def _slices(misses: pd.Series, groups: Mapping[str, Mapping[str, pd.Series]]) -> pd.DataFrame:
    rows = [
        (by, level, mask.sum(), np.sqrt((misses[mask] ** 2).mean()), misses[mask].mean())
        for by, levels in groups.items()
        for level, mask in levels.items()
        if mask.any()
    ]
    return pd.DataFrame(rows, columns=["by", "level", "rows", "error", "bias"])


def _worst(test: Listings, estimates: pd.Series, misses: pd.Series) -> pd.DataFrame:
    """Only keys and estimates: the listings themselves are joined on when they are shown."""
    worst = misses.abs().nlargest(WORST_MISSES).index
    return pd.DataFrame({"key": test.frame["id"][worst], "estimate": estimates[worst]})


def _coverage(test: Listings, estimates: pd.Series, ends: pd.DataFrame) -> pd.DataFrame:
    """How often the range held, with its mean width on the learning scale."""
    actual, target = test.frame[test.target], test.target
    widths = target.to_scale(ends["high"]) - target.to_scale(ends["low"])
    groups = {
        "all": {"All listings": actual.notna()},
        "estimate": fifths(estimates, target, test.currency),
        "category": categories(test),
    }
    rows = [
        (
            by,
            level,
            mask.sum(),
            metrics.coverage(actual[mask], ends["low"][mask], ends["high"][mask]),
            widths[mask].mean(),
        )
        for by, levels in groups.items()
        for level, mask in levels.items()
        if mask.any()
    ]
    return pd.DataFrame(rows, columns=["by", "level", "rows", "coverage", "width"])
