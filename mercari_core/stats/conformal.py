"""Split-conformal calibration: the one rule by which every range is widened or narrowed."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mercari_core.stats.metrics import RANGE_COVERAGE

TAIL = (1 - RANGE_COVERAGE) / 2


def conformal_margins(
    below: ArrayLike, above: ArrayLike, prior: float = 0, prior_rows: float = 0
) -> NDArray[np.float64]:
    """How far to move each end of a range outwards, so that `TAIL` of new rows lie beyond it.

    `below` and `above` say how far each held-out row lay beyond that end, negative if inside.
    Few rows give a noisy quantile, which is shrunk towards `prior` as if by `prior_rows` more.
    """
    scores = np.sort(np.array([below, above], np.float64))
    if not (count := scores.shape[1]):
        return np.full(2, float(prior))
    rank = min(math.ceil((count + 1) * (1 - TAIL)), count)
    return prior + (scores[:, rank - 1] - prior) * count / (count + prior_rows)


def widened(levels: NDArray[np.float64], margins: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows of estimates, lows and highs, given each listing's two margins. No end crosses over."""
    (centre, low, high), (below, above) = levels, margins.T
    return np.array([centre, np.minimum(low - below, centre), np.maximum(high + above, centre)])
