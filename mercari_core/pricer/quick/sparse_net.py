"""The small sparse networks as they are served. Training them is in `sparse_net_training`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.listings import CONDITIONS

Floats = NDArray[np.float32]

HIDDEN = 48
BINS = 16
# The layers of this many listings stay in the processor's cache.
_BLOCK_ROWS = 1000
STEPS = len(CONDITIONS) - 1
# The outputs: one estimate, the drop at each step down in condition, and a histogram.
STEP_OUTPUTS = slice(1, 1 + STEPS)
BIN_OUTPUTS = slice(1 + STEPS, 1 + STEPS + BINS)


class NetOutput(NamedTuple):
    """What a network makes of some listings, in standard deviations of the target."""

    level: Floats  # The estimate at the data's average condition.
    condition_effect: Floats
    spread: Floats
    skew: Floats

    @property
    def total(self) -> Floats:
        """The estimate in the listing's own condition."""
        return self.level + self.condition_effect

    def take(self, rows: NDArray[np.intp]) -> NetOutput:
        """The output for the listings at these positions."""
        return NetOutput(*(each[rows] for each in self))


@dataclass
class Head:
    """The dense layers after the sparse one."""

    first_bias: Floats
    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    def outputs(self, sums: Floats) -> Floats:
        """A row for each output and a column for each listing: NumPy is slow along short rows."""
        first = sums + self.first_bias
        hidden = self.hidden_weights.T @ np.maximum(first, 0, out=first).T
        hidden += self.hidden_bias[:, None]
        return self.output_weights.T @ np.maximum(hidden, 0, out=hidden) + self.output_bias[:, None]


def mean_output(heads: list[Head], sums: list[Floats], steps: Floats, centres: Floats) -> NetOutput:
    """What the heads make of their sums, given how far down each step of condition a listing is."""
    means = np.empty((len(NetOutput._fields), len(steps)), np.float32)
    for start in range(0, len(steps), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        each = [head.outputs(its[rows]) for head, its in zip(heads, sums, strict=True)]
        outputs = np.array(each)  # By head, output and listing.
        scores = outputs[:, BIN_OUTPUTS]
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        mean = centres @ shares
        gaps = centres[:, None] - mean[:, None]
        squares = shares * gaps * gaps
        # Every drop is positive, so a worse condition can never raise an estimate.
        raw = outputs[:, STEP_OUTPUTS]
        drops = np.maximum(raw, 0) + np.log1p(np.exp(-abs(raw)))
        by_head = NetOutput(
            (outputs[:, 0] + mean) / 2,
            -(drops * steps[rows].T).sum(axis=1),
            np.sqrt(squares.sum(axis=1)),
            np.cbrt((squares * gaps).sum(axis=1)),
        )
        means[:, rows] = np.mean(by_head, axis=1)
    return NetOutput(*means)


@dataclass
class SparseNet:
    """A trained network. Its sparse layer is kept in bytes, a quarter of the memory."""

    weights: NDArray[np.int8]
    weight_scales: Floats
    head: Head

    @classmethod
    def compress(cls, weights: Floats, head: Head) -> SparseNet:
        """Round each feature's weights to 255 levels, overwriting `weights`."""
        scales = np.sqrt(np.einsum("ij,ij->i", weights, weights)) / 127 + np.float32(1e-12)
        weights *= (1 / scales)[:, None]
        return cls(np.rint(weights, out=weights).astype(np.int8), scales, head)
