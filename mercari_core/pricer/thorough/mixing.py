"""How far to trust the encoder against the quick engine, and the range around the result."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.pricer.engine import Numbers
from mercari_core.stats.conformal import conformal_margins, widened

FOLDS = 5
# A share stays near 0, and a margin too, until the held-out rows outnumber this.
PRIOR_ROWS = 20


class BaseEstimates(NamedTuple):
    """What both engines make of some listings. Condition moves only the first two."""

    quick: Numbers  # Rows of estimates, lows and highs.
    encoder: Numbers
    is_described: NDArray[np.bool_]
    likeness: Numbers  # Of the nearest past title, from 0 to 1.

    @property
    def gap(self) -> Numbers:
        """How much costlier the encoder finds each listing."""
        return self.encoder - self.quick[0]

    @property
    def terms(self) -> Numbers:
        """What the encoder's share may depend on: a level and a slope for each kind of listing."""
        kinds = np.column_stack([~self.is_described, self.is_described]).astype(float)
        return np.hstack([kinds, kinds * (0.5 - self.likeness[:, None])])


@dataclass
class Mixing:
    """The encoder's share lies between 0 and 1, so the blend keeps both engines' order."""

    weights: Numbers  # One for each of `BaseEstimates.terms`.
    margins: Numbers  # For listings without and with a description: low, high.
    calibration_rows: int
    held_out_error: float

    @classmethod
    def fit(
        cls, base: BaseEstimates, actual: Numbers, groups: NDArray, is_whole: NDArray[np.bool_]
    ) -> Mixing:
        """Fit to listings that neither engine saw, scoring each by weights that it did not set."""
        from scipy.optimize import nnls

        inputs, misses = base.terms * base.gap[:, None], actual - base.quick[0]
        penalty = (PRIOR_ROWS * np.mean(base.gap**2) + 1e-9) * np.diag([1, 1, 0.5, 0.5])

        def weights_from(rows: NDArray[np.bool_] | slice) -> Numbers:
            # None may be negative, or noise could cut the encoder's say on unfamiliar titles.
            augmented = np.vstack([inputs[rows], np.sqrt(penalty)])
            return nnls(augmented, np.pad(misses[rows], (0, len(penalty))))[0]

        moved = np.empty_like(base.quick)
        for fold in range(FOLDS):
            scored = groups % FOLDS == fold
            moved[:, scored] = _moved(base, weights_from(~scored))[:, scored]
        margins = np.zeros((2, 2))
        for kind in np.unique(base.is_described):
            rows = base.is_described == kind
            beyond = np.array([moved[1] - actual, actual - moved[2]])[:, rows]
            margins[int(kind)] = conformal_margins(beyond[0], beyond[1], prior_rows=PRIOR_ROWS)
        error = float(np.sqrt(np.square(actual - moved[0])[is_whole].mean()))
        return cls(weights_from(slice(None)), margins, len(np.unique(groups)), error)

    def levels(self, base: BaseEstimates) -> Numbers:
        """Rows of estimates, lows and highs."""
        margins = self.margins[base.is_described.astype(int)]
        return widened(_moved(base, self.weights), margins)


def _moved(base: BaseEstimates, weights: Numbers) -> Numbers:
    """The quick engine's answer, taken part of the way to the encoder's."""
    return base.quick + (base.terms @ weights).clip(0, 1) * base.gap
