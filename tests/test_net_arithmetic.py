"""The hand-written gradients against finite differences, and the kernels against SciPy."""

import numpy as np
import pytest
from scipy import sparse, special

from mercari_core.pricer.quick.crossed import BLOCKS, CrossedFeatures, ListingTokens
from mercari_core.pricer.quick.factored_matrix import FactoredMatrix
from mercari_core.pricer.quick.kernels import BELL_WIDTH, add_up, descend
from mercari_core.pricer.quick.sparse_net import BIN_OUTPUTS, BINS, STEP_OUTPUTS, STEPS, Head
from mercari_core.pricer.quick.sparse_net_training import TrainingData, backpropagate, flat_head
from mercari_core.runtime.compiled import LANES, aligned_rows
from tests.shop import shop

ROWS = np.array([7, 0, 3, 3, 29, 11])


def slopes(loss, values, places):
    found = []
    for place in places:
        start, ends = values.flat[place], []
        for step in (1e-6, -1e-6):
            values.flat[place] = start + step
            ends.append(loss())
        values.flat[place] = start
        found.append((ends[0] - ends[1]) / 2e-6)
    return found


@pytest.mark.parametrize("huber", [1.0, np.inf])
def test_the_gradients_are_the_slopes_of_the_loss(huber):
    random, count = np.random.default_rng(0), 12
    parts = [random.normal(0, 0.3, part.shape) for part in vars(flat_head(LANES)[1]).values()]
    head, sums = Head(*parts), random.normal(size=(count, LANES))
    target, steps = random.normal(0, 2, count), random.normal(size=(count, STEPS))
    centres = np.linspace(-3, 3, BINS)

    def outputs_and_levels():
        outputs = head.layers(sums)[2]
        return outputs, target + (np.log1p(np.exp(outputs[:, STEP_OUTPUTS])) * steps).sum(axis=1)

    # The histogram's target is a constant of each step, though the condition's drops place it.
    bins_away = (outputs_and_levels()[1][:, None] - centres) / (centres[1] - centres[0])
    bell = special.softmax(-0.5 * (bins_away / BELL_WIDTH) ** 2, axis=1)

    def loss():
        outputs, levels = outputs_and_levels()
        entropy = -(bell * special.log_softmax(outputs[:, BIN_OUTPUTS], axis=1)).sum()
        return special.huber(huber, outputs[:, 0] - levels).sum() + entropy

    data = TrainingData(None, count, target, steps, centres, huber)
    at_sums, gradient = backpropagate(data, np.arange(count), sums, head)
    assert at_sums.ravel() == pytest.approx(slopes(loss, sums, range(sums.size)), abs=1e-5)
    numerical = np.concatenate([slopes(loss, part, range(part.size)) for part in parts])
    assert gradient == pytest.approx(numerical, abs=1e-5)


@pytest.fixture(params=[LANES, 2 * LANES])
def layer(request):
    """A matrix with an empty row and rows longer than the kernels look ahead, and weights."""
    random = np.random.default_rng(1)
    cells = random.normal(size=(30, 80)) * (
        random.random((30, 80)) < np.linspace(0, 1, 30)[:, None]
    )
    weights = aligned_rows(80, request.param)
    weights[:] = random.normal(size=weights.shape)
    return sparse.csr_array(cells.astype(np.float32)), weights


def as_batch(matrix):
    return matrix.indptr, matrix.indices, matrix.data


def test_the_sums_are_scipys_product(layer):
    matrix, weights = layer
    sums = np.empty((len(ROWS), weights.shape[1]), np.float32)
    add_up(as_batch(matrix[ROWS]), weights, sums)
    assert sums == pytest.approx(matrix[ROWS] @ weights, abs=1e-4)


def test_a_factored_matrix_gives_the_rows_that_are_served():
    listings = shop(30)
    features = CrossedFeatures.for_columns_of(listings)
    chunks = [ListingTokens(chunk, features) for chunk in listings.chunks(20)]
    features.learn_vocabularies(chunks, BLOCKS)
    served = sparse.vstack([*map(features.transform, chunks)], format="csr")[ROWS].toarray()
    matrix = FactoredMatrix.of(features, chunks)
    assert np.array_equal(matrix.whole()[ROWS].toarray(), served)
    width = matrix.block_ends[3]
    assert np.array_equal(matrix.first_columns(width).whole()[ROWS].toarray(), served[:, :width])
    batches = [
        sparse.csr_array(batch[::-1], shape=(len(rows), matrix.shape[1])).toarray()
        for rows, batch in matrix.batches(ROWS, 4)
    ]
    assert np.array_equal(np.vstack(batches), served)


def test_a_descent_is_adagrad_row_by_row(layer):
    matrix, weights = layer
    gradients = np.random.default_rng(2).normal(size=(len(ROWS), weights.shape[1])).astype("f4")
    squares, accumulators = np.square(gradients).sum(axis=1), np.full(len(weights), 0.3, "f4")
    cells = matrix[ROWS].toarray()
    totals = accumulators + np.cumsum(cells**2 * squares[:, None], axis=0)
    expected = weights - 0.25 * sparse.csr_array(cells / np.sqrt(totals)).T @ gradients
    descend(as_batch(matrix[ROWS]), weights, accumulators, gradients, np.float32(0.25))
    assert weights == pytest.approx(expected, abs=1e-4)
    assert accumulators == pytest.approx(totals[-1], rel=1e-4)
