"""Fit the default model's two stages, each on rows that the one before it did not see."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.crossed import FEW_ROWS, MANY_ROWS, CrossedFeatures, Fields
from mercari_core.heap import release_free_memory
from mercari_core.listings import Listings, Target
from mercari_core.models.default.learners import Learners, steps_down
from mercari_core.models.default.memory import Memory
from mercari_core.models.default.net import BINS, Floats, Net, Opinion
from mercari_core.models.default.net_training import Lesson, sparse_sums, train_net
from mercari_core.models.default.ridge import fit_ridge
from mercari_core.models.default.stack import (
    UNCALIBRATED_MARGIN,
    Stack,
    listing_facts,
    neighbour_facts,
    stack_inputs,
)
from mercari_core.progress import Progress
from mercari_core.threads import in_threads

# These shares of the rows are learnt again as a bare title: more where the range is measured.
BARE_SHARE, HELD_OUT_BARE_SHARE = 0.04, 0.12
# These have theirs inferred. With only those, the networks would learn to distrust categories.
LOSES_CATEGORY = 0.5
# A category needs about this many rows for its own prices to count as much as the whole data's.
CATEGORY_PRIOR = 10
MAX_HELD_OUT_ROWS = 100_000
RIDGE_PRIOR = 5.0
# The histogram reaches this far past the data, or its ends would pull dear items down.
PAD = 0.8


@dataclass(frozen=True)
class Plan:
    """How much model the data deserves. Each network leaves out one fold of its own."""

    nets: int
    folds: int
    width: int
    with_ridge: bool

    @classmethod
    def for_size(cls, rows: int, distinct: int) -> Plan:
        """Several small networks for a sample; two wide ones, each on nearly all, for more."""
        nets = min(distinct, 6) if rows < MANY_ROWS else 2
        folds = max(nets, round(nets * rows / MAX_HELD_OUT_ROWS))
        return cls(nets, folds, 32 if rows < MANY_ROWS else 64, rows <= FEW_ROWS)


def train_stages(
    listings: Listings, memory: Memory, levels: Floats, scale: float, seed: int, progress: Progress
) -> tuple[Learners, Stack]:
    """Learn `levels`, the detrended target in units of `scale`."""
    random = np.random.default_rng(seed)
    distinct = int(memory.groups.max()) + 1
    plan = Plan.for_size(len(listings), distinct)
    folds = (random.permutation(distinct) % plan.folds)[memory.groups]
    shares = np.where(folds < plan.nets, HELD_OUT_BARE_SHARE, BARE_SHARE)
    draws = random.random(len(listings)) / shares
    loses_category = draws < LOSES_CATEGORY
    is_copied = draws < LOSES_CATEGORY + _need_of_bare_copies(listings, levels)
    sources = np.concatenate([np.arange(len(listings)), np.flatnonzero(is_copied)])
    folds, groups, target = folds[sources], memory.groups[sources], levels[sources]

    progress(0.1, "Reading the words")
    bare = listings.take(is_copied).without("description", "brand")
    bare = bare.assign(category=bare.column("category").mask(loses_category[is_copied]))
    chunks = listings.chunks() + (bare.chunks() if len(bare) else [])
    ends = np.cumsum([len(chunk) for chunk in chunks])
    spans = [slice(end - len(chunk), end) for chunk, end in zip(chunks, ends, strict=True)]
    features = CrossedFeatures.for_columns_of(listings)

    def read(number: int) -> tuple[Fields, Floats]:
        chunk, shares = memory.complete(chunks[number], groups[spans[number]])
        fields = Fields(chunk, features)
        held_out = np.flatnonzero(folds[spans[number]] < plan.nets)
        asked = chunk.take(held_out)
        near = memory.nearest(asked, groups[spans[number]][held_out])
        from_others = neighbour_facts(near, levels, memory.in_category(asked, near))
        return fields, np.hstack([from_others, listing_facts(chunk, fields, shares)[held_out]])

    fields, facts = map(list, zip(*in_threads(read, range(len(chunks))), strict=True))
    progress(0.3, "Crossing words with brands and categories")
    features.learn_vocabularies(fields[: len(listings.chunks())])
    matrix = _one_matrix(features, fields)
    release_free_memory()

    progress(0.5, "Learning prices")
    usual_steps = pd.DataFrame(steps_down(listings)).mean().to_numpy(np.float32)
    low, high = np.quantile(levels, [0.001, 0.999])
    centres = np.linspace(low - PAD, high + PAD, BINS, dtype=np.float32)
    learners = Learners(features, [], centres, usual_steps, None, 0.0)
    # Probabilities are mostly zero, and a robust loss would ignore the rest.
    huber = 1.0 if listings.target is Target.PRICE else np.inf
    lesson = Lesson(
        matrix, len(listings), target, learners.centred_steps(listings)[sources], centres, huber
    )
    opinion = _fit_learners(learners, lesson, folds, plan, random)

    progress(0.85, "Measuring the range")
    held_out = folds < plan.nets
    errors = target[held_out] - opinion.level - opinion.condition_effect
    del lesson, matrix
    inputs = stack_inputs(opinion, np.concatenate(facts))
    return learners, Stack.fit(inputs, errors, groups[held_out], seed, UNCALIBRATED_MARGIN / scale)


def _need_of_bare_copies(listings: Listings, levels: Floats) -> NDArray[np.float64]:
    """Higher in categories whose prices lie far from the average, such as phones.

    There the description carries much of the price, and a title without one would come out cheap.
    """
    squares = pd.Series(np.square(levels)).groupby(listings.column("category").array, dropna=False)
    total, count = (squares.transform(how).to_numpy() for how in ("sum", "size"))
    return np.square((total + CATEGORY_PRIOR) / (count + CATEGORY_PRIOR))


def _one_matrix(features: CrossedFeatures, fields: list[Fields]) -> sparse.csr_array:
    """Stack the chunks into arrays that grow in place, so that the matrix never exists twice."""
    values, columns, counts = (
        np.empty(0, np.float32),
        np.empty(0, np.int32),
        [np.zeros(1, np.int32)],
    )
    waiting = dict(enumerate(fields))
    fields.clear()
    for part in in_threads(lambda number: features.transform(waiting.pop(number)), list(waiting)):
        start = len(values)
        for whole, piece in ((values, part.data), (columns, part.indices)):
            whole.resize(start + part.nnz, refcheck=False)
            whole[start:] = piece
        counts.append(np.diff(part.indptr))
        if len(counts) % 16 == 0:
            release_free_memory()
    starts = np.concatenate(counts).cumsum(dtype=np.int32 if len(values) < 2**31 else np.int64)
    return sparse.csr_array((values, columns, starts), shape=(len(starts) - 1, part.shape[1]))


def _fit_learners(
    learners: Learners,
    lesson: Lesson,
    folds: NDArray[np.intp],
    plan: Plan,
    random: np.random.Generator,
) -> Opinion:
    """Fill in `learners`, and return each held-out row's opinion from those that did not see it."""
    streams = random.spawn(plan.nets)
    opinions = np.empty((len(Opinion._fields), len(folds)), dtype=np.float32)

    def fit_fold(fold: int) -> Net:
        fitted = np.flatnonzero(folds != fold)
        # Bare titles join the second pass only; in both, they would cost whole listings accuracy.
        epochs = [fitted[fitted < lesson.whole_rows], fitted]
        weights, head = train_net(lesson, epochs, plan.width, streams[fold])
        rows = np.flatnonzero(folds == fold)
        sums = sparse_sums(lesson.matrix, rows, weights)
        opinions[:, rows] = head.opinion(sums, lesson.steps[rows], lesson.centres)
        return Net.compress(weights, head)

    learners.nets = list(in_threads(fit_fold, range(plan.nets)))
    opinion = Opinion(*opinions[:, folds < plan.nets])
    if not plan.with_ridge:
        return opinion
    whole, is_label = slice(lesson.whole_rows), learners.features.is_label()
    wanted = (lesson.target - opinion.condition_effect)[whole]
    learners.ridge, by_fold = fit_ridge(lesson.matrix[whole], is_label, wanted, folds[whole])
    ridge_levels = (lesson.matrix @ by_fold.T)[np.arange(len(folds)), folds]
    gap = (ridge_levels - opinion.level)[whole]
    # Least squares, drawn towards ridge alone until enough rows say otherwise.
    share = (gap @ (wanted - opinion.level[whole]) + RIDGE_PRIOR) / (gap @ gap + RIDGE_PRIOR)
    learners.ridge_share = float(np.clip(share, 0, 1))
    return learners.blend(opinion, ridge_levels)
