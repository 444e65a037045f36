"""The small sparse networks as they are served. Training them is in `sparse_net_training`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.listings import CONDITIONS

Floats = NDArray[np.float32]

HIDDEN = 48
BINS = 16
# The unpacked weights of this many listings stay in the processor's cache.
BLOCK_ROWS = 200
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

    def layers(self, sums: Floats) -> tuple[Floats, Floats, Floats]:
        """Each layer's output, from the sparse layer's sums."""
        first = np.maximum(sums + self.first_bias, 0)
        hidden = np.maximum(first @ self.hidden_weights + self.hidden_bias, 0)
        return first, hidden, hidden @ self.output_weights + self.output_bias

    def output(self, sums: Floats, steps: Floats, centres: Floats) -> NetOutput:
        """Read the outputs, given how far down each step of condition the listings are."""
        outputs = self.layers(sums)[2]
        shares = softmax(outputs[:, BIN_OUTPUTS])
        mean = shares @ centres
        gaps = centres - mean[:, None]
        return NetOutput(
            np.mean([outputs[:, 0], mean], axis=0),
            condition_effect(outputs, steps),
            np.sqrt((shares * gaps * gaps).sum(axis=1)),
            np.cbrt((shares * gaps * gaps * gaps).sum(axis=1)),
        )


def softmax(scores: Floats) -> Floats:
    """Each row as shares that sum to 1."""
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def condition_effect(outputs: Floats, steps: Floats) -> Floats:
    """Every drop is positive, so a worse condition can never raise an estimate."""
    return -(np.logaddexp(0, outputs[:, STEP_OUTPUTS]) * steps).sum(axis=1)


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


def average_output(
    nets: list[SparseNet], matrix: sparse.csr_array, steps: Floats, centres: Floats
) -> NetOutput:
    """The mean of the networks' outputs, unpacking only the features in use."""
    if len(steps) > BLOCK_ROWS:
        blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, len(steps), BLOCK_ROWS)]
        parts = [average_output(nets, matrix[rows], steps[rows], centres) for rows in blocks]
        return NetOutput(*np.hstack(parts))
    is_used = np.zeros(matrix.shape[1], dtype=bool)
    is_used[matrix.indices] = True
    used = np.flatnonzero(is_used)
    renumbered = np.empty(matrix.shape[1], dtype=np.int32)
    renumbered[used] = np.arange(len(used))
    columns, shape = renumbered.take(matrix.indices), (matrix.shape[0], len(used))
    compact = sparse.csr_array((matrix.data, columns, matrix.indptr), shape=shape)

    def output(net: SparseNet) -> NetOutput:
        # Scaling the inputs costs far less than scaling every weight.
        compact.data = matrix.data * net.weight_scales.take(used).take(columns)
        sums = compact @ net.weights.take(used, axis=0).astype(np.float32)
        return net.head.output(sums, steps, centres)

    return NetOutput(*np.mean([output(net) for net in nets], axis=0))
