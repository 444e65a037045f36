"""Where each model goes wrong, as counts and group figures."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from mercari_core.listings import Listings, Target
from mercari_core.money import money
from mercari_core.stats import metrics

DENSITY_BINS, RESIDUAL_BINS = 24, 31
SHOWN_LEVELS, WORST_MISSES = 12, 15
FEWEST_IN_LEVEL = 5
_OPTIONAL_FIELDS = ("description", "brand", "category", "condition", "price", "date")


def error_tables(
    test: Listings, estimates: pd.DataFrame, ranges: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """The tables `density`, `residuals`, `slices`, `misses` and `coverage`, for every model."""
    actual = test.learning_target()
    misses = estimates.apply(test.target.to_scale).sub(actual, axis=0)
    groups = _groups(test)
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
    return pd.DataFrame(cells).astype({"rows": int}).assign(width=edges[1] - edges[0])


def _histogram(misses: pd.Series, reach: float) -> pd.DataFrame:
    counts, edges = np.histogram(misses.clip(-reach, reach), RESIDUAL_BINS, (-reach, reach))
    return pd.DataFrame({"residual": (edges[:-1] + edges[1:]) / 2, "rows": counts})


def _groups(test: Listings) -> dict[str, dict[str, pd.Series]]:
    """For each way to slice the rows, each level's mask."""
    missing = {f"No {name}": test.frame[name].isna() for name in _OPTIONAL_FIELDS if test.has(name)}
    if test.has("photo_missing"):
        missing["No photo"] = test.frame["photo_missing"] == 1
    missing = {name: mask for name, mask in missing.items() if mask.any()}
    if missing:
        missing["Nothing missing"] = ~pd.DataFrame(missing).any(axis=1)
    return {
        "category": _commonest(test.category_path(1)),
        "brand": _commonest(test.column("brand")),
        "price band": _fifths(test.column("price"), Target.PRICE, test.currency),
        "missing fields": missing,
    }


def _commonest(labels: pd.Series) -> dict[str, pd.Series]:
    counts = labels.value_counts().head(SHOWN_LEVELS)
    return {str(level): labels == level for level in counts.index[counts >= FEWEST_IN_LEVEL]}


def _fifths(values: pd.Series, unit: Target, currency: str | None) -> dict[str, pd.Series]:
    """Up to five bands of about equal size, cut at the round figures that name them."""

    def named(value: float) -> str:
        return money(value, currency) if unit is Target.PRICE else f"{value:.0%}"

    quantiles = values.quantile([0.2, 0.4, 0.6, 0.8]).dropna()
    cuts = quantiles.round(0 if unit is Target.PRICE else 2).unique().tolist()
    if not cuts:
        return {}
    bands = {f"Under {named(cuts[0])}": values < cuts[0]}
    for low, high in pairwise(cuts):
        bands[f"{named(low)} to {named(high)}"] = values.between(low, high, inclusive="left")
    return bands | {f"{named(cuts[-1])} and over": values >= cuts[-1]}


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
        "estimate": _fifths(estimates, target, test.currency),
        "category": _commonest(test.category_path(1)),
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
