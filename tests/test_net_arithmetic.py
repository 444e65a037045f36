"""The hand-written gradients against finite differences, and the kernels against SciPy."""

import numba
import numpy as np
import pytest
from scipy import sparse, special

from mercari_core.pricer.compiled import LANES, aligned_rows
from mercari_core.pricer.products import joined
from mercari_core.pricer.quick.blocks import BLOCKS
from mercari_core.pricer.quick.crossed import CrossedFeatures
from mercari_core.pricer.quick.descent import TARGET_SIGMA, backpropagate
from mercari_core.pricer.quick.factored_matrix import FactoredMatrix
from mercari_core.pricer.quick.kernels import add_up, descend
from mercari_core.pricer.quick.listing_tokens import ListingTokens
from mercari_core.pricer.quick.sparse_net import BIN_OUTPUTS, BINS, STEP_OUTPUTS, STEPS, Head
from mercari_core.pricer.quick.sparse_net_training import flat_head, sparse_sums, workspace
from tests.shop import shop

ROWS = np.array([7, 0, 3, 3, 29, 11])


@numba.njit
def call_backpropagate(*arguments):
    backpropagate(*arguments)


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
    parts = [random.normal(0, 0.3, part.shape) for part in flat_head(LANES)[1:]]
    head, sums = Head(*parts), random.normal(size=(count, LANES))
    target, steps = random.normal(0, 2, count), random.normal(size=(count, STEPS))
    centres = np.linspace(-3, 3, BINS)

    def outputs_and_levels():
        outputs = head.outputs(sums).T
        return outputs, target + (np.log1p(np.exp(outputs[:, STEP_OUTPUTS])) * steps).sum(axis=1)

    # The histogram's target is a constant of each step, though the condition's drops place it.
    bins_away = (outputs_and_levels()[1][:, None] - centres) / (centres[1] - centres[0])
    bell = special.softmax(-0.5 * (bins_away / TARGET_SIGMA) ** 2, axis=1)

    def loss():
        outputs, levels = outputs_and_levels()
        entropy = -(bell * special.log_softmax(outputs[:, BIN_OUTPUTS], axis=1)).sum()
        return special.huber(huber, outputs[:, 0] - levels).sum() + entropy

    flat, work, at_sums = flat_head(LANES), workspace(count, LANES), sums.astype(np.float32)
    flat[0][:] = np.concatenate([part.ravel() for part in parts])
    labels = *(each.astype(np.float32) for each in (target, steps, centres)), np.float32(huber)
    call_backpropagate(at_sums, np.arange(count), labels, flat, work)
    assert at_sums.ravel() == pytest.approx(slopes(loss, sums, range(sums.size)), abs=2e-4)
    numerical = np.concatenate([slopes(loss, part, range(part.size)) for part in parts])
    assert work.gradients[0] == pytest.approx(numerical, abs=2e-4)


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


def test_a_factored_matrix_gives_the_rows_that_are_served(monkeypatch):
    listings = shop(30)
    features = CrossedFeatures.for_columns_of(listings)
    chunks = [ListingTokens(chunk, features) for chunk in listings.chunks(20)]
    features.learn_vocabularies(chunks, BLOCKS)
    inputs = map(features.transform, chunks)
    blocks = [sorted(each.shared + each.own, key=lambda block: block.first) for each in inputs]
    served = sparse.vstack([*map(joined, blocks)], format="csr")[ROWS].toarray()
    matrix = FactoredMatrix.of(features, chunks)
    assert np.array_equal(matrix.whole()[ROWS].toarray(), served)
    width = matrix.block_ends[3]
    assert np.array_equal(matrix.first_columns(width).whole()[ROWS].toarray(), served[:, :width])
    weights = np.random.default_rng(0).normal(size=(matrix.shape[1], LANES)).astype(np.float32)
    monkeypatch.setattr("mercari_core.pricer.quick.sparse_net_training._ROWS_AT_ONCE", 4)
    assert sparse_sums(matrix, ROWS, weights) == pytest.approx(served @ weights, abs=1e-4)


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
