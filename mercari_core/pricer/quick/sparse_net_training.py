"""Train one sparse network.

The first layer touches just the features that a listing has, with one Adagrad accumulator for
each feature. That, rather than a dense optimiser over every feature, is what makes it fast.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mercari_core.pricer.compiled import BLAS, aligned_rows
from mercari_core.pricer.quick.descent import FlatHead, Workspace, learn
from mercari_core.pricer.quick.factored_matrix import FactoredMatrix
from mercari_core.pricer.quick.kernels import add_up, multiply_out
from mercari_core.pricer.quick.sparse_net import (
    BIN_OUTPUTS,
    BINS,
    HIDDEN,
    STEP_OUTPUTS,
    Floats,
    Head,
)

Rows = NDArray[np.intp]

ACCUMULATOR_START = 0.3
START_WEIGHT, _START_ROWS = 0.007, 4096
_ROWS_AT_ONCE = 2000
# A batch's weights must still be in the processor's cache when they are updated.
_BATCH_UNITS = 8192


@dataclass(frozen=True)
class TrainingData:
    """What every network learns from."""

    matrix: FactoredMatrix
    whole_rows: int  # The rows after these are bare titles.
    target: Floats  # Standardised.
    steps: Floats
    centres: Floats
    huber: float


def sparse_sums(matrix: FactoredMatrix, rows: Rows, weights: Floats) -> Floats:
    """`matrix[rows] @ weights`, multiplying out only some of the rows at a time."""
    sums = np.empty((len(rows), weights.shape[1]), np.float32)
    batch = matrix.room_for(rows, _ROWS_AT_ONCE)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        multiply_out(matrix.arrays, rows[some], batch)
        add_up(batch, weights, sums[some])
    return sums


def train_net(
    data: TrainingData, epochs: list[Rows], width: int, random: np.random.Generator
) -> tuple[Floats, Head]:
    """Fit the sparse layer's weights and the head, in one pass over each set of rows."""
    weights = aligned_rows(data.matrix.shape[1], width)
    # A random start only has to tell the units apart, so one block of it serves every feature.
    block = (random.random((_START_ROWS, width), dtype=np.float32) - 0.5) * START_WEIGHT
    for first in range(0, len(weights), _START_ROWS):
        weights[first : first + _START_ROWS] = block[: len(weights) - first]
    accumulators = np.full(len(weights), ACCUMULATOR_START, dtype=np.float32)
    flat = flat_head(width)
    head = Head(*flat[1:])
    head.hidden_weights[:] = random.normal(0, np.sqrt(2 / width), head.hidden_weights.shape)
    head.output_weights[:] = random.normal(0, np.sqrt(1 / HIDDEN), head.output_weights.shape)
    head.output_weights[:, STEP_OUTPUTS] *= 0.3
    head.output_bias[STEP_OUTPUTS] = -1.5

    order = np.concatenate([random.permutation(rows) for rows in epochs])
    size = min(max(len(epochs[0]) // 200, 16), _BATCH_UNITS // width)
    labels = data.target, np.ascontiguousarray(data.steps), data.centres, np.float32(data.huber)
    moments, sparse_layer = np.zeros((2, len(flat[0])), np.float32), (weights, accumulators)
    batch, work = data.matrix.room_for(order, size), workspace(size, width)
    learn(data.matrix.arrays, order, labels, sparse_layer, flat, moments, batch, work)
    return weights, head


def workspace(rows: int, width: int) -> Workspace:
    """Room for a step on so many rows."""
    widths = width, HIDDEN, BIN_OUTPUTS.stop, width, HIDDEN
    layers = [np.empty((rows, each), np.float32) for each in widths]
    return Workspace._make([BLAS, *layers, np.empty(BINS, np.float32), flat_head(width)])


def flat_head(width: int) -> FlatHead:
    """A head of zeros, which the optimiser updates in one go."""
    outputs = BIN_OUTPUTS.stop
    shapes = [(width,), (width, HIDDEN), (HIDDEN,), (HIDDEN, outputs), (outputs,)]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    flat = np.zeros(ends[-1], dtype=np.float32)
    parts = zip(np.split(flat, ends[:-1]), shapes, strict=True)
    return flat, *(part.reshape(shape) for part, shape in parts)
