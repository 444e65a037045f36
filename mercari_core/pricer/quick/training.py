"""Fit the default model's two stages, each on rows that the one before it did not see."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.listings import Listings, Target
from mercari_core.pricer.past.past_sales import PastSales
from mercari_core.pricer.quick.crossed import FEW_ROWS, MANY_ROWS, CrossedFeatures, ListingTokens
from mercari_core.pricer.quick.learners import Learners, steps_down
from mercari_core.pricer.quick.ridge import fit_ridge
from mercari_core.pricer.quick.sparse_net import BINS, Floats, NetOutput, SparseNet
from mercari_core.pricer.quick.sparse_net_training import TrainingData, sparse_sums, train_net
from mercari_core.pricer.quick.stack import (
    UNCALIBRATED_MARGIN,
    Stack,
    listing_facts,
    neighbour_facts,
    stack_inputs,
)
from mercari_core.runtime.heap import release_free_memory
from mercari_core.runtime.progress import Progress
from mercari_core.runtime.threads import in_threads

# These shares of the rows are learnt again as a bare title: more where the range is measured.
BARE_SHARE, HELD_OUT_BARE_SHARE = 0.04, 0.12
# Of those copies, this share has its category inferred from the title. The rest keep theirs, or the
# networks would learn to distrust categories.
LOSES_CATEGORY = 0.5
# A category needs about this many rows for its own prices to count as much as the whole data's.
CATEGORY_PRIOR = 10
MAX_HELD_OUT_ROWS = 100_000
RIDGE_PRIOR = 5.0
# The histogram reaches this far past the data, or its ends would pull dear items down.
PAD = 0.8


@dataclass(frozen=True)
class EngineSize:
    """How much model the data deserves. Each network leaves out one fold of its own."""

    nets: int
    folds: int
    width: int
    with_ridge: bool

    @classmethod
    def for_size(cls, rows: int, distinct: int) -> EngineSize:
        """Several small networks for a sample; two wide ones, each on nearly all, for more."""
        nets = min(distinct, 6) if rows < MANY_ROWS else 2
        folds = max(nets, round(nets * rows / MAX_HELD_OUT_ROWS))
        return cls(nets, folds, 32 if rows < MANY_ROWS else 64, rows <= FEW_ROWS)


def train_stages(
    listings: Listings, past: PastSales, levels: Floats, scale: float, seed: int, progress: Progress
) -> tuple[Learners, Stack]:
    """Learn `levels`, the detrended target in units of `scale`."""
    random = np.random.default_rng(seed)
    distinct = int(past.groups.max()) + 1
    plan = EngineSize.for_size(len(listings), distinct)
    folds = (random.permutation(distinct) % plan.folds)[past.groups]
    shares = np.where(folds < plan.nets, HELD_OUT_BARE_SHARE, BARE_SHARE)
    draws = random.random(len(listings)) / shares
    loses_category = draws < LOSES_CATEGORY
    is_copied = draws < LOSES_CATEGORY + _need_of_bare_copies(listings, levels)
    sources = np.concatenate([np.arange(len(listings)), np.flatnonzero(is_copied)])
    folds, groups, target = folds[sources], past.groups[sources], levels[sources]

    progress(0.1, "Reading the words")
    bare = listings.take(is_copied).without("description", "brand")
    bare = bare.assign(category=bare.column("category").mask(loses_category[is_copied]))
    chunks = listings.chunks() + (bare.chunks() if len(bare) else [])
    ends = np.cumsum([len(chunk) for chunk in chunks])
    spans = [slice(end - len(chunk), end) for chunk, end in zip(chunks, ends, strict=True)]
    features = CrossedFeatures.for_columns_of(listings)

    def read(number: int) -> tuple[ListingTokens, Floats]:
        chunk, shares = past.complete(chunks[number], groups[spans[number]])
        fields = ListingTokens(chunk, features)
        held_out = np.flatnonzero(folds[spans[number]] < plan.nets)
        asked = chunk.take(held_out)
        near = past.nearest(asked, groups[spans[number]][held_out])
        from_others = neighbour_facts(near, levels, past.in_category(asked, near))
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
    data = TrainingData(
        matrix, len(listings), target, learners.centred_steps(listings)[sources], centres, huber
    )
    output = _fit_learners(learners, data, folds, plan, random)

    progress(0.85, "Measuring the range")
    held_out = folds < plan.nets
    errors = target[held_out] - output.level - output.condition_effect
    del data, matrix
    inputs = stack_inputs(output, np.concatenate(facts))
    is_whole = np.flatnonzero(held_out) < len(listings)
    return learners, Stack.fit(
        inputs, errors, groups[held_out], is_whole, seed, UNCALIBRATED_MARGIN / scale
    )


def _need_of_bare_copies(listings: Listings, levels: Floats) -> NDArray[np.float64]:
    """Higher in categories whose prices lie far from the average, such as phones.

    There the description carries much of the price, and a title without one would come out cheap.
    """
    squares = pd.Series(np.square(levels)).groupby(listings.column("category").array, dropna=False)
    total, count = (squares.transform(how).to_numpy() for how in ("sum", "size"))
    return np.square((total + CATEGORY_PRIOR) / (count + CATEGORY_PRIOR))


def _one_matrix(features: CrossedFeatures, fields: list[ListingTokens]) -> sparse.csr_array:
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
    data: TrainingData,
    folds: NDArray[np.intp],
    plan: EngineSize,
    random: np.random.Generator,
) -> NetOutput:
    """Fill in `learners`, and return each held-out row's output from those that did not see it."""
    streams = random.spawn(plan.nets)
    held_out_outputs = np.empty((len(NetOutput._fields), len(folds)), dtype=np.float32)

    def fit_fold(fold: int) -> SparseNet:
        fitted = np.flatnonzero(folds != fold)
        # Bare titles join the second pass only; in both, they would cost whole listings accuracy.
        epochs = [fitted[fitted < data.whole_rows], fitted]
        weights, head = train_net(data, epochs, plan.width, streams[fold])
        rows = np.flatnonzero(folds == fold)
        sums = sparse_sums(data.matrix, rows, weights)
        held_out_outputs[:, rows] = head.output(sums, data.steps[rows], data.centres)
        return SparseNet.compress(weights, head)

    learners.nets = list(in_threads(fit_fold, range(plan.nets)))
    output = NetOutput(*held_out_outputs[:, folds < plan.nets])
    if not plan.with_ridge:
        return output
    whole, is_label = slice(data.whole_rows), learners.features.is_label()
    wanted = (data.target - output.condition_effect)[whole]
    learners.ridge, by_fold = fit_ridge(data.matrix[whole], is_label, wanted, folds[whole])
    ridge_levels = (data.matrix @ by_fold.T)[np.arange(len(folds)), folds]
    gap = (ridge_levels - output.level)[whole]
    # Least squares, drawn towards ridge alone until enough rows say otherwise.
    share = (gap @ (wanted - output.level[whole]) + RIDGE_PRIOR) / (gap @ gap + RIDGE_PRIOR)
    learners.ridge_share = float(np.clip(share, 0, 1))
    return learners.blend(output, ridge_levels)
