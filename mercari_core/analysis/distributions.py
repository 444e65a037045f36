"""The shape of one column of numbers."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

Numbers = NDArray[np.float64]

PLOTTED_QUANTILES = 199
_MOST_LOG_BINS = 14
_WIDTHS_TRIED, _MOST_CLIMBING = 2, 1.4


def bin_count(row_count: int) -> int:
    """Few bins for few rows, and never so many that round prices leave a comb."""
    return int(np.clip(math.sqrt(row_count), 5, 20))


def round_edges(values: Numbers) -> Numbers:
    """Bins of a round width from zero, which stop before a long tail would squash the rest."""
    quartile, percentile = np.quantile(values, [0.75, 0.99])
    top = float(min(4 * quartile, percentile) or values.max() or 1)
    rough = top / bin_count(len(values))
    decade = 10 ** math.floor(math.log10(rough))
    widths = [step * decade for step in (1, 2, 5, 10, 20) if step * decade >= rough * 0.7]
    for width in widths[:_WIDTHS_TRIED]:
        edges = np.arange(top // width + 2) * float(width)
        # Prices gather on round amounts, which narrow bins catch by turns. One hill climbs once.
        counts = np.histogram(values, edges)[0]
        if np.diff(counts, prepend=0).clip(min=0).sum() <= _MOST_CLIMBING * counts.max():
            break
    # NumPy's last bin alone includes its upper edge, which would double it for whole numbers.
    edges[-1] = np.nextafter(edges[-1], 0)
    return edges


def log_edges(logs: Numbers) -> Numbers:
    """Bins of log prices, wide enough that whole and round prices leave no comb."""
    return np.histogram_bin_edges(logs, min(bin_count(len(logs)), _MOST_LOG_BINS))


def histogram(values: Numbers, edges: Numbers) -> pd.DataFrame:
    """Each bin's `low` and `high` edge, its `count`, and its `share` of all the values."""
    counts = np.histogram(values, edges)[0]
    return pd.DataFrame(
        {"low": edges[:-1], "high": edges[1:], "count": counts, "share": counts / len(values)}
    )


def skewness(values: Numbers) -> float:
    """Zero for a symmetric shape, and positive for a long upper tail."""
    centred = values - values.mean()
    return float((centred**2 * centred).mean() / centred.std() ** 3) if np.ptp(values) else 0.0


def probability_points(values: Numbers) -> pd.DataFrame:
    """At evenly spaced ranks: the normal score `z`, the `observed` value, and the `normal` one."""
    count = min(len(values), PLOTTED_QUANTILES)
    shares = (np.arange(count) + 0.5) / count
    scores = ndtri(shares)
    observed = np.sort(values)[(shares * len(values)).astype(int)]
    normal = values.mean() + values.std() * scores
    return pd.DataFrame({"z": scores, "observed": observed, "normal": normal})
