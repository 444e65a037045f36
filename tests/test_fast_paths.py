"""Each shortcut that pricing takes, against the plain way to the same answer."""

import operator

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mercari_core.features.tokens import Tokens, text_keys
from mercari_core.features.words import WORDS, read_text
from mercari_core.memory.heap import end_to_end
from mercari_core.pricer import products
from mercari_core.pricer.products import (
    ROWS_WORTH_COMPILING,
    ColumnBlock,
    products_at,
    times,
    times_each,
    top_columns,
)
from mercari_core.pricer.quick.forest import MOST_LEAVES, Forest
from mercari_core.pricer.vocabulary import Vocabulary
from mercari_core.runtime.threads import even_size, one_ahead, task_runner, thread_count

SIZES = [0, 1, 150, ROWS_WORTH_COMPILING]


def random_matrix(rows, columns, share=0.1):
    return sparse.random_array((rows, columns), density=share, dtype=np.float32, rng=0).tocsr()


@pytest.mark.parametrize("has_library", [True, False])
@pytest.mark.parametrize("rows", SIZES)
def test_the_top_columns_are_those_of_the_whole_product(rows, has_library, monkeypatch):
    if not has_library:
        monkeypatch.setattr(products, "sp_matmul_topn", None)
    left, right = random_matrix(rows, 40), random_matrix(40, 90)
    product = (left @ right).toarray()
    order = np.argsort(-product)[:, :5]
    expected = np.where(np.take_along_axis(product, order, 1) > 0.12, order, -1)
    assert np.array_equal(top_columns(left, right, 5, 0.12, any_ties=True), expected)


def test_a_likeness_is_the_same_to_the_last_bit_in_a_long_file():
    left, right = random_matrix(ROWS_WORTH_COMPILING, 40, 0.5), random_matrix(90, 40, 0.5)
    pairs = -np.sort(-np.random.default_rng(0).integers(-1, 90, (left.shape[0], 6), np.int32))
    found = products_at(left, right, pairs)
    expected = np.take_along_axis((left @ right.T).toarray(), pairs, 1) * (pairs >= 0)
    assert found == pytest.approx(expected, rel=1e-5)
    assert np.array_equal(found[:150], products_at(left[:150], right, pairs[:150]))


def test_a_vocabulary_finds_the_same_keys_in_a_long_file():
    random = np.random.default_rng(0)
    keys = text_keys([str(number) for number in random.integers(0, 9000, 20_000)])
    tokens = Tokens(np.sort(random.integers(0, ROWS_WORTH_COMPILING, len(keys), np.int32)), keys)
    vocabulary = Vocabulary.count([tokens], ROWS_WORTH_COMPILING, 3)
    found, norms = vocabulary.matrix(tokens, ROWS_WORTH_COMPILING)
    assert vocabulary.keys[found.indices].tolist() == keys[np.isin(keys, vocabulary.keys)].tolist()
    assert norms == pytest.approx(
        [np.linalg.norm(row) for row in np.split(found.data, found.indptr[1:-1])]
    )
    few, their_norms = vocabulary.matrix(tokens.where(tokens.rows < 150), 150)
    assert not (found[:150] != few).nnz and np.array_equal(norms[:150], their_norms)


@pytest.mark.parametrize("width", [32, 64])
@pytest.mark.parametrize("rows", SIZES)
def test_weights_in_bytes_multiply_as_floats_do(rows, width):
    random, matrix = np.random.default_rng(0), random_matrix(rows, 70)
    weights, scales = random.integers(-127, 128, (70, width), np.int8), random.random(70, "f4")
    factors = random.random((2, rows), "f4")

    def blocks(count):
        return [
            ColumnBlock(first, matrix[:count, first : first + 30], its[:count])
            for first, its in zip((5, 40), factors, strict=True)
        ]

    gap = np.zeros(rows)
    whole = matrix.toarray() * np.repeat([gap, factors[0], gap, factors[1]], [5, 30] * 2, axis=0).T
    [found] = times_each(blocks(rows), [(weights, scales)])
    assert found == pytest.approx(whole @ (weights * scales[:, None]), abs=1e-3)
    assert times(blocks(rows), scales) == pytest.approx(whole @ scales, abs=1e-5)
    assert found[:150] == pytest.approx(times_each(blocks(150), [(weights, scales)])[0], abs=1e-4)
    with pytest.raises(ValueError, match="do not fit"):
        times_each(blocks(rows), [(weights[1:], scales[1:])])


@pytest.mark.parametrize("leaves", [2, 20, MOST_LEAVES])
def test_a_forest_answers_as_lightgbm_does(leaves):
    random = np.random.default_rng(leaves)
    inputs = random.normal(size=(2500, 5)).round(1).astype(np.float32)
    inputs[:, 1][random.random(2500) < 0.3] = np.nan
    target = np.sin(3 * inputs[:, 0]) * inputs[:, 2] + np.nan_to_num(inputs[:, 1], nan=-0.5) ** 2
    settings = {"num_leaves": leaves, "verbose": -1, "num_threads": 1}
    boosters = [
        lightgbm.train(settings | more, lightgbm.Dataset(inputs, target), 12)
        for more in ({}, {"objective": "quantile"}, {"min_data_in_leaf": 5000})
    ]
    # Gaps and extremes in inputs that had none to learn from, too.
    for odd in (np.nan, np.inf, -np.inf):
        inputs[random.random(inputs.shape) < 0.05] = odd
    found = Forest([booster.model_to_string() for booster in boosters]).predict(inputs)
    assert found == pytest.approx(np.array([each.predict(inputs) for each in boosters]), abs=1e-12)


@given(st.lists(st.sampled_from([None, "", "Red hat", "red HAT 7.5", "!!", "hat & hat"])))
def test_texts_that_recur_are_read_as_each_is_alone(cells):
    texts = pd.Series(cells, dtype="str")
    rows, codes, words = WORDS(texts)
    each = read_text(texts, WORDS.expression).to_list()
    expected = [(row, word) for row, its in enumerate(each) for word in its]
    assert [(row, words[code]) for row, code in zip(rows, codes, strict=True)] == expected


def test_reading_ahead_keeps_the_order_and_raises_where_the_source_did():
    def source():
        yield from (None, 1, 2)
        raise KeyError("row 4")

    items = one_ahead(source())
    assert [next(items) for _ in range(3)] == [None, 1, 2]
    with pytest.raises(KeyError, match="row 4"):
        next(items)


def test_tasks_keep_their_order_and_raise_where_their_result_is_asked_for():
    with task_runner(operator.truediv, 6) as start:
        first, second = start([3, 2, 1]), start([6, 0])
        assert list(first) == [2, 3, 6] and next(second) == 1
        with pytest.raises(ZeroDivisionError):
            next(second)


@given(st.lists(st.lists(st.integers(0, 9)), min_size=1), st.integers(0, 9))
def test_pieces_are_joined_whatever_their_count_was_thought_to_be(pieces, count):
    joined = end_to_end((np.array(piece, np.int32) for piece in pieces), count)
    assert joined.dtype == np.int32 and joined.tolist() == [n for piece in pieces for n in piece]


@pytest.mark.parametrize("fields", [(), ("description", "brand")])
def test_a_copy_with_other_shipping_gets_the_price_that_it_would_alone(market, sample, fields):
    listings = sample.take(range(60)).without(*fields)
    again = np.arange(1, 60, 3)
    shipping = np.append(np.zeros(60), np.ones(len(again)))
    together = market.appraise_shipped(listings, again, shipping)
    alone = market.appraise(listings.take([*range(60), *again]).assign(shipping=shipping))
    assert np.array(together[:3]) == pytest.approx(np.array(alone[:3]), rel=1e-5)
    assert (together.estimate[60:] != together.estimate[again]).all()


@given(st.integers(10_000, 200_000))
def test_even_parts_keep_every_thread_busy(count):
    size = even_size(count, 10_000)
    assert size <= 10_000 and -(-count // size) % thread_count() == 0
