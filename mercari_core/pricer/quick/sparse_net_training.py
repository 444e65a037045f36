"""Train one sparse network.

The first layer touches just the features that a listing has, with one Adagrad accumulator for
each feature. That, rather than a dense optimiser over every feature, is what makes it fast.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.pricer.quick.factored_matrix import FactoredMatrix
from mercari_core.pricer.quick.kernels import add_up, aligned_rows, descend
from mercari_core.pricer.quick.sparse_net import (
    BIN_OUTPUTS,
    HIDDEN,
    STEP_OUTPUTS,
    Floats,
    Head,
    condition_effect,
    softmax,
)

Rows = NDArray[np.intp]

SPARSE_RATE, ACCUMULATOR_START = 0.35, 0.3
DENSE_RATE = 8e-3
START_WEIGHT, _START_ROWS = 0.007, 4096
# A listing's histogram target is a bell this wide, in bins.
BELL_WIDTH = 1.3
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
    parts = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
    return np.vstack([_times(matrix[part], weights) for part in parts])


def _times(matrix: sparse.csr_array, weights: Floats) -> Floats:
    sums = aligned_rows(matrix.shape[0], weights.shape[1])
    sums[:] = 0
    add_up(matrix.indptr, matrix.indices, matrix.data, weights, sums)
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
    for count, start in enumerate(range(0, len(order), batch_size), start=1):
        batch, decay = order[start : start + batch_size], 1 - start / len(order)
        matrix = data.matrix[batch]
        at_sums, gradient = backpropagate(data, batch, _times(matrix, weights), head)
        squares = np.einsum("ij,ij->i", at_sums, at_sums)
        rate = np.float32(SPARSE_RATE * decay)
        descend(
            matrix.indptr,
            matrix.indices,
            matrix.data,
            weights,
            accumulators,
            at_sums,
            squares,
            rate,
        )
        # Adam, for the dense layers.
        momentum += 0.1 * (gradient - momentum)
        variance += 0.01 * (gradient * gradient - variance)
        step = DENSE_RATE * decay * (1 - 0.99**count) ** 0.5 / (1 - 0.9**count)
        parameters -= step * momentum / (np.sqrt(variance) + 1e-6)
    return weights, head


def backpropagate(
    data: TrainingData, batch: Rows, sums: Floats, head: Head
) -> tuple[Floats, Floats]:
    """The gradient at the sparse layer, and the head's as one vector.

    The loss is Huber on the estimate plus cross-entropy on the histogram.
    """
    first, hidden, outputs = head.layers(sums)
    steps, centres = data.steps[batch], data.centres
    level = data.target[batch] - condition_effect(outputs, steps)
    error = (outputs[:, :1] - level[:, None]).clip(-data.huber, data.huber)
    bins_away = (level[:, None] - centres) / (BELL_WIDTH * (centres[1] - centres[0]))
    at_outputs = np.hstack(
        [
            error,
            -error * steps * (1 + np.tanh(outputs[:, STEP_OUTPUTS] / 2)) / 2,
            softmax(outputs[:, BIN_OUTPUTS]) - softmax(-0.5 * bins_away * bins_away),
        ]
    )
    at_hidden = (at_outputs @ head.output_weights.T) * (hidden > 0)
    at_sums = (at_hidden @ head.hidden_weights.T) * (first > 0)
    parts = [
        at_sums.sum(axis=0),
        first.T @ at_hidden,
        at_hidden.sum(axis=0),
        hidden.T @ at_outputs,
        at_outputs.sum(axis=0),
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
