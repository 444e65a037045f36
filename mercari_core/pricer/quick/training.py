"""Fit the default model's two stages, each on rows that the one before it did not see."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mercari_core.listings import Listings, Target
from mercari_core.pricer.past.past_sales import PastSales
from mercari_core.pricer.quick.crossed import (
    BLOCKS,
    TITLE_BLOCKS,
    Blocks,
    CrossedFeatures,
    ListingTokens,
)
from mercari_core.pricer.quick.learners import Learners, steps_down
from mercari_core.pricer.quick.net_fitting import NetFitting, fit_together, one_matrix
from mercari_core.pricer.quick.sparse_net import BINS, Floats
from mercari_core.pricer.quick.sparse_net_training import TrainingData
from mercari_core.pricer.quick.stack import UNCALIBRATED_MARGIN, Stack, match_facts, stack_inputs
from mercari_core.pricer.quick.title_nets import TitleNets, situations
from mercari_core.pricer.quick.training_rows import EngineSize, TrainingRows
from mercari_core.runtime.heap import release_free_memory
from mercari_core.runtime.progress import Progress
from mercari_core.runtime.threads import in_threads

# The histogram reaches this far past the data, or its ends would pull dear items down.
PAD = 0.8


class HeldOut(NamedTuple):
    """What past sales say of the rows in the measured folds."""

    facts: Floats
    situations: Floats
    is_confirmed: NDArray[np.bool_]  # Given the very category that its title suggests.


def train_stages(
    listings: Listings, past: PastSales, levels: Floats, scale: float, seed: int, progress: Progress
) -> tuple[Learners, Stack, TitleNets | None]:
    """Learn `levels`, the detrended target in units of `scale`."""
    random = np.random.default_rng(seed)
    size = EngineSize.for_size(len(listings), int(past.groups.max()) + 1)
    rows = TrainingRows.draw(listings, past.groups, levels, size, random)
    measured = np.flatnonzero(rows.folds < size.measured)
    sources = rows.sources[measured]

    progress(0.1, "Reading the words")
    features = CrossedFeatures.for_columns_of(listings)
    fields, held_out = _read(rows, past, features, levels, size)
    learners = _unfitted_learners(listings, features, levels)
    # Probabilities are mostly zero, and a robust loss would ignore the rest.
    huber = 1.0 if listings.target is Target.PRICE else np.inf
    steps = learners.centred_steps(listings)[rows.sources]

    def prepare(
        part: Learners, blocks: Blocks, chunks: list[ListingTokens], nets: int
    ) -> NetFitting:
        part.features.learn_vocabularies(chunks[: len(rows.whole)], blocks)
        matrix = one_matrix(part.features, chunks)
        data = TrainingData(matrix, len(listings), levels[rows.sources], steps, part.centres, huber)
        return NetFitting(part, data, rows.folds[: matrix.shape[0]], size, random.spawn(nets))

    progress(0.3, "Crossing words with brands and categories")
    fittings = []
    # On few rows the ridge carries the model, and networks on titles would add nothing to it.
    if past.index.kinds and not size.with_ridge:
        title_learners = replace(learners, features=features.without_numbers())
        fittings = [prepare(title_learners, TITLE_BLOCKS, fields[: len(rows.whole)], size.measured)]
    fittings.insert(0, prepare(learners, BLOCKS, fields, size.nets))
    release_free_memory()

    progress(0.5, "Learning prices")
    output, *by_title = fit_together(fittings)
    output = output.take(measured)
    del fittings

    progress(0.85, "Measuring the range")
    title_nets, blend_facts = None, []
    if by_title:
        own = by_title[0].take(sources)
        # A category that was given is always right. One that is picked because it was suggested
        # must get the same price as when it was assumed, so only assumed ones set the share.
        gaps = (own.total - output.total) * ~held_out.is_confirmed
        errors = levels[sources] - output.total
        title_nets = TitleNets.weigh(title_learners, held_out.situations, gaps, errors)
        output, *blend_facts = title_nets.blend(output, own, held_out.situations)
    stack = Stack.fit(
        stack_inputs(output, held_out.facts, *blend_facts),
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
        asked = np.flatnonzero(rows.folds[span] < size.measured)
        chunk, match = past.complete_and_match(chunk, past.groups[rows.sources[span]], asked)
        fields = ListingTokens(chunk, features)
        is_confirmed = np.isnan(match.category_shares) & (match.title_shares > 0)
        facts = match_facts(match, fields, levels, asked)
        return fields, HeldOut(facts, situations(match), is_confirmed)

    fields, held_out = zip(*in_threads(read, rows.spans()), strict=True)
    return list(fields), HeldOut(*map(np.concatenate, zip(*held_out, strict=True)))


def _unfitted_learners(listings: Listings, features: CrossedFeatures, levels: Floats) -> Learners:
    usual_steps = pd.DataFrame(steps_down(listings)).mean().to_numpy(np.float32)
    low, high = np.quantile(levels, [0.001, 0.999])
    centres = np.linspace(low - PAD, high + PAD, BINS, dtype=np.float32)
    return Learners(features, [], centres, usual_steps, None, 0.0)
