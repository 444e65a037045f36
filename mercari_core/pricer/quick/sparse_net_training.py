"""Train one sparse network.

The first layer touches just the features that a listing has, with one Adagrad accumulator for
each feature. That, rather than a dense optimiser over every feature, is what makes it fast.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mercari_core.pricer.quick.factored_matrix import FactoredMatrix
from mercari_core.pricer.quick.kernels import Batch, add_up, descend, to_slopes
from mercari_core.pricer.quick.sparse_net import BIN_OUTPUTS, HIDDEN, STEP_OUTPUTS, Floats, Head
from mercari_core.runtime.compiled import aligned_rows

Rows = NDArray[np.intp]

SPARSE_RATE, ACCUMULATOR_START = 0.35, 0.3
DENSE_RATE = 8e-3
START_WEIGHT, _START_ROWS = 0.007, 4096
_ROWS_AT_ONCE = 2000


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
    return np.vstack([_times(batch, weights) for _, batch in matrix.batches(rows, _ROWS_AT_ONCE)])


def _times(batch: Batch, weights: Floats) -> Floats:
    sums = np.empty((len(batch[0]) - 1, weights.shape[1]), np.float32)
    add_up(batch, weights, sums)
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
    parameters, head = flat_head(width)
    head.hidden_weights[:] = random.normal(0, np.sqrt(2 / width), head.hidden_weights.shape)
    head.output_weights[:] = random.normal(0, np.sqrt(1 / HIDDEN), head.output_weights.shape)
    head.output_weights[:, STEP_OUTPUTS] *= 0.3
    head.output_bias[STEP_OUTPUTS] = -1.5
    momentum, variance = np.zeros_like(parameters), np.zeros_like(parameters)

    batch_size = min(max(len(epochs[0]) // 200, 16), 256)
    order = np.concatenate([random.permutation(rows) for rows in epochs])
    for count, (rows, batch) in enumerate(data.matrix.batches(order, batch_size), start=1):
        decay = 1 - (count - 1) * batch_size / len(order)
        at_sums, gradient = backpropagate(data, rows, _times(batch, weights), head)
        descend(batch, weights, accumulators, at_sums, np.float32(SPARSE_RATE * decay))
        # Adam, for the dense layers.
        momentum += 0.1 * (gradient - momentum)
        variance += 0.01 * (gradient * gradient - variance)
        step = DENSE_RATE * decay * (1 - 0.99**count) ** 0.5 / (1 - 0.9**count)
        parameters -= step * momentum / (np.sqrt(variance) + 1e-6)
    return weights, head


def backpropagate(
    data: TrainingData, rows: Rows, sums: Floats, head: Head
) -> tuple[Floats, Floats]:
    """The gradient at the sparse layer, and the head's as one vector."""
    first, hidden, at_outputs = head.layers(sums)
    to_slopes(at_outputs, data.target[rows], data.steps.take(rows, 0), data.centres, data.huber)
    at_hidden = (at_outputs @ head.output_weights.T) * (hidden > 0)
    at_sums = (at_hidden @ head.hidden_weights.T) * (first > 0)
    ones = np.ones(len(rows), np.float32)  # A product adds up columns faster than `sum` does.
    parts = [
        ones @ at_sums,
        first.T @ at_hidden,
        ones @ at_hidden,
        hidden.T @ at_outputs,
        ones @ at_outputs,
    ]
    return at_sums, np.concatenate([part.ravel() for part in parts])


def flat_head(width: int) -> tuple[Floats, Head]:
    """A head whose arrays are views of one vector, which the optimiser updates in one go."""
    outputs = BIN_OUTPUTS.stop
    shapes = [(width,), (width, HIDDEN), (HIDDEN,), (HIDDEN, outputs), (outputs,)]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    flat = np.zeros(ends[-1], dtype=np.float32)
    parts = np.split(flat, ends[:-1])
    return flat, Head(*(part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)))
