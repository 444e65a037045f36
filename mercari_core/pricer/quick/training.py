"""Fit the default model's two stages, each on rows that the one before it did not see."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import Listings, Target
from mercari_core.memory.heap import release_free_memory
from mercari_core.pricer.past.past_sales import PastSales
from mercari_core.pricer.quick.blocks import (
    BLOCKS,
    BLOCKS_BESIDE_TITLE_NETS,
    TITLE_AND_CATEGORY_BLOCKS,
    TITLE_BLOCKS,
)
from mercari_core.pricer.quick.crossed import CrossedFeatures
from mercari_core.pricer.quick.factored_matrix import FactoredMatrix
from mercari_core.pricer.quick.learners import Learners, steps_down
from mercari_core.pricer.quick.listing_tokens import ListingTokens
from mercari_core.pricer.quick.net_fitting import NetFitting, fit_together
from mercari_core.pricer.quick.sparse_net import BINS, Floats, NetOutput
from mercari_core.pricer.quick.sparse_net_training import TrainingData
from mercari_core.pricer.quick.stack import (
    MIN_ROWS_FOR_TREES,
    UNCALIBRATED_MARGIN,
    Stack,
    match_inputs,
    stack_inputs,
)
from mercari_core.pricer.quick.title_nets import Gating, TitleNets, blend
from mercari_core.pricer.quick.training_rows import EngineSize, TrainingRows
from mercari_core.runtime.optional import load_lightgbm
from mercari_core.runtime.progress import Progress
from mercari_core.runtime.threads import in_threads

# The histogram reaches this far past the data, or its ends would pull expensive items down.
PAD = 0.8
TITLE_WIDTH = 32


class HeldOut(NamedTuple):
    """What past sales say of the rows in the measured folds."""

    facts: Floats
    gating: Gating
    is_given: NDArray[np.bool_]  # Whether the category was.


def train_stages(
    listings: Listings, past: PastSales, levels: Floats, scale: float, seed: int, progress: Progress
) -> tuple[Learners, Stack, TitleNets | None]:
    """Learn `levels`, the target standardised by `scale`."""
    random = np.random.default_rng(seed)
    size = EngineSize.for_size(len(listings), int(past.groups.max()) + 1)
    rows = TrainingRows.draw(listings, past.groups, levels, size, random)
    measured = np.flatnonzero(rows.folds < size.nets)
    sources = rows.sources[measured]

    progress(0.1, "Reading the words")
    features = CrossedFeatures.for_columns_of(listings)
    fields, held_out = _read(rows, past, features, levels, size)
    release_free_memory()
    learners = _unfitted_learners(listings, features, levels)
    # Probabilities are mostly zero, and a robust loss would ignore the rest.
    huber = 1.0 if listings.target is Target.PRICE else np.inf
    steps = learners.centred_steps(listings)[rows.sources]

    def fitting(part: Learners, matrix: FactoredMatrix) -> NetFitting:
        data = TrainingData(matrix, len(listings), levels[rows.sources], steps, part.centres, huber)
        is_learnt = rows.is_learnt if part is learners else np.arange(len(steps)) < len(listings)
        its_size = size if part is learners else replace(size, width=TITLE_WIDTH)
        return NetFitting(part, data, rows.folds, its_size, random.spawn(size.nets), is_learnt)

    def fit_title_nets() -> tuple[list[Learners], list[NetOutput]]:
        wide = features.without_numbers()
        wide.learn_vocabularies(fields[: len(rows.whole)], TITLE_AND_CATEGORY_BLOCKS)
        matrix, narrow = FactoredMatrix.of(wide, list(fields)), wide.only(TITLE_BLOCKS)
        parts = [replace(learners, features=each) for each in (narrow, wide)]
        matrices = matrix.first_columns(narrow.width), matrix
        fittings = list(map(fitting, parts, matrices))
        return parts, [each.take(measured) for each in fit_together(fittings)]

    # One after the other, so that their matrices are never held at once.
    progress(0.3, "Learning prices from titles")
    # On few rows the ridge carries the model, and networks on titles would add nothing to it.
    for_titles, by_title = (
        fit_title_nets() if past.index.kinds and not size.with_ridge else ([], [])
    )
    release_free_memory()

    progress(0.45, "Crossing words with brands and categories")
    features.learn_vocabularies(
        fields[: len(rows.whole)], BLOCKS_BESIDE_TITLE_NETS if by_title else BLOCKS
    )
    main = fitting(learners, FactoredMatrix.of(features, fields))
    release_free_memory()

    progress(0.55, "Learning prices")
    with ThreadPoolExecutor(1) as meanwhile:
        if len(measured) >= MIN_ROWS_FOR_TREES:
            meanwhile.submit(load_lightgbm)  # It takes a second, and the interpreter is free.
        output = fit_together([main])[0].take(measured)
    del main

    progress(0.85, "Measuring the range")
    title_nets, gating = None, held_out.gating
    blend_inputs: list[Floats] = []
    if by_title:
        # A category that was given is always right. One that is picked because it was suggested
        # must get the same price as when it was assumed, so only assumed ones set that share.
        counts = ~(held_out.is_given & gating.is_suggested)
        gaps = [(own.total - output.total) * counts for own in by_title]
        title_nets = TitleNets.fit(for_titles, gating, gaps, levels[sources] - output.total)
        output, *blend_inputs = blend(output, np.array(by_title), title_nets.weights(gating))
    stack = Stack.fit(
        stack_inputs(output, held_out.facts, *blend_inputs),
        levels[sources] - output.total,
        past.groups[sources],
        measured < len(listings),
        seed,
        UNCALIBRATED_MARGIN / scale,
    )
    return learners, stack, title_nets


def _read(
    rows: TrainingRows, past: PastSales, features: CrossedFeatures, levels: Floats, size: EngineSize
) -> tuple[list[ListingTokens], HeldOut]:
    """Each chunk's tokens, once completed as a new listing would be."""

    def read(part: tuple[Listings, slice]) -> tuple[ListingTokens, HeldOut]:
        chunk, span = part
        asked = np.flatnonzero(rows.folds[span] < size.nets)
        chunk, match = past.complete_and_match(chunk, past.groups[rows.sources[span]], asked)
        fields = ListingTokens(chunk, features)
        facts, gating = (
            match_inputs(match, fields, levels, asked),
            Gating.of(match, fields, asked),
        )
        return fields, HeldOut(facts, gating, np.isnan(match.category_shares))

    fields, parts = zip(*in_threads(read, rows.spans()), strict=True)
    facts, gatings, is_given = zip(*parts, strict=True)
    gating = Gating(*map(np.concatenate, zip(*gatings, strict=True)))
    return list(fields), HeldOut(np.concatenate(facts), gating, np.concatenate(is_given))


def _unfitted_learners(listings: Listings, features: CrossedFeatures, levels: Floats) -> Learners:
    usual_steps = pd.DataFrame(steps_down(listings)).mean().to_numpy(np.float32)
    low, high = np.quantile(levels, [0.001, 0.999])
    centres = np.linspace(low - PAD, high + PAD, BINS, dtype=np.float32)
    return Learners(features, [], centres, usual_steps, None, 0.0)
