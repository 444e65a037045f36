"""Gradient descent on one network, compiled whole, so that threads never wait for each other."""

from typing import NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from mercari_core.pricer.compiled import compiled, compiled_part, multiply
from mercari_core.pricer.quick.kernels import Batch, add_up, descend, multiply_out
from mercari_core.pricer.quick.sparse_net import Floats

SPARSE_RATE, DENSE_RATE = 0.35, 0.012
# A listing's histogram target is a Gaussian with this deviation, in bins.
TARGET_SIGMA = 1.3

Labels = tuple[Floats, Floats, Floats, float32]
"""Each row's target and steps down in condition, the histogram's centres, and Huber's limit."""
FlatHead = tuple[Floats, ...]
"""A vector, and then the arrays of a `Head` as views of it."""


class Workspace(NamedTuple):
    """What one step writes. Each layer has a row for each row of the batch."""

    blas: int
    sums: Floats
    hidden: Floats
    outputs: Floats
    at_sums: Floats
    at_hidden: Floats
    gaussian: Floats
    gradients: FlatHead


@compiled
def learn(
    matrix: tuple,
    order: NDArray[np.intp],
    labels: Labels,
    sparse_layer: tuple[Floats, Floats],
    head: FlatHead,
    moments: Floats,
    batch: Batch,
    work: Workspace,
) -> None:
    """Go through these rows of a `FactoredMatrix`, as many at a time as `work` has room for.

    The sparse layer is its weights and Adagrad's accumulators. The head has Adam's two `moments`.
    """
    (weights, accumulators), size = sparse_layer, len(work.sums)
    parameters, gradient, fast, slow = head[0], work.gradients[0], 1.0, 1.0
    for start in range(0, len(order), size):
        rows, decay = order[start : start + size], 1 - start / len(order)
        sums = work.sums[: len(rows)]
        multiply_out(matrix, rows, batch)
        add_up(batch, weights, sums)
        backpropagate(sums, rows, labels, head, work)
        descend(batch, weights, accumulators, sums, float32(SPARSE_RATE * decay))
        fast, slow = 0.9 * fast, 0.99 * slow
        step = float32(DENSE_RATE * decay * np.sqrt(1 - slow) / (1 - fast))
        for k in range(len(parameters)):
            moments[0, k] += float32(0.1) * (gradient[k] - moments[0, k])
            moments[1, k] += float32(0.01) * (gradient[k] * gradient[k] - moments[1, k])
            parameters[k] -= step * moments[0, k] / (np.sqrt(moments[1, k]) + float32(1e-6))


@compiled_part
def backpropagate(
    sums: Floats, rows: NDArray[np.intp], labels: Labels, head: FlatHead, work: Workspace
) -> None:
    """Replace the sparse layer's sums with the loss's gradients there, and fill in the head's."""
    _, first_bias, hidden_weights, hidden_bias, output_weights, output_bias = head
    hidden, outputs = work.hidden[: len(rows)], work.outputs[: len(rows)]
    at_sums, at_hidden = work.at_sums[: len(rows)], work.at_hidden[: len(rows)]
    no_floor = float32(-1e30)
    _activate(sums, first_bias, float32(0))
    multiply(work.blas, sums, hidden_weights, hidden)
    _activate(hidden, hidden_bias, float32(0))
    multiply(work.blas, hidden, output_weights, outputs)
    _activate(outputs, output_bias, no_floor)

    _to_gradients(outputs, rows, labels, work.gaussian)
    _pass_back(outputs, outputs, no_floor, work.gradients[5])
    multiply(work.blas, hidden.T, outputs, work.gradients[4])
    multiply(work.blas, outputs, output_weights.T, at_hidden)
    _pass_back(hidden, at_hidden, float32(0), work.gradients[3])
    multiply(work.blas, sums.T, hidden, work.gradients[2])
    multiply(work.blas, hidden, hidden_weights.T, at_sums)
    _pass_back(sums, at_sums, float32(0), work.gradients[1])


@compiled_part
def _activate(layer: Floats, bias: Floats, floor: float32) -> None:
    for i in range(len(layer)):
        for unit in range(len(bias)):
            value = layer[i, unit] + bias[unit]
            layer[i, unit] = value if value > floor else floor


@compiled_part
def _pass_back(layer: Floats, gradients: Floats, floor: float32, at_bias: Floats) -> None:
    """Back through a ReLU, in place. The bias gets the sum of the gradients."""
    for unit in range(len(at_bias)):
        at_bias[unit] = 0
    for i in range(len(layer)):
        for unit in range(len(at_bias)):
            layer[i, unit] = gradients[i, unit] * float32(layer[i, unit] > floor)
            at_bias[unit] += layer[i, unit]


@compiled_part
def _to_gradients(
    outputs: Floats, rows: NDArray[np.intp], labels: Labels, gaussian: Floats
) -> None:
    """Replace each output with the gradient of the loss there.

    The loss is Huber on the estimate plus cross-entropy on the histogram.
    """
    target, steps, centres, huber = labels
    one, first_bin = float32(1), 1 + steps.shape[1]
    width = float32(TARGET_SIGMA) * (centres[1] - centres[0])
    for i in range(len(rows)):
        own, down, level = outputs[i], steps[rows[i]], target[rows[i]]
        for step in range(len(down)):
            raw = own[1 + step]
            small = np.exp(-abs(raw))
            level += down[step] * (max(raw, float32(0)) + np.log(one + small))
            own[1 + step] = (one if raw > 0 else small) / (one + small)
        error = own[0] = min(max(own[0] - level, -huber), huber)
        for step in range(len(down)):
            own[1 + step] *= -error * down[step]
        for k in range(len(gaussian)):
            away = (level - centres[k]) / width
            gaussian[k] = float32(-0.5) * away * away
        _softmax(gaussian)
        _softmax(own[first_bin:])
        for k in range(len(gaussian)):
            own[first_bin + k] -= gaussian[k]


@compiled_part
def _softmax(scores: Floats) -> None:
    """Softmax, stopping short of the tiny numbers that processors are slow with."""
    highest, total = scores[0], float32(0)
    for k in range(len(scores)):
        highest = max(highest, scores[k])
    for k in range(len(scores)):
        scores[k] = np.exp(max(scores[k] - highest, float32(-30)))
        total += scores[k]
    for k in range(len(scores)):
        scores[k] /= total
