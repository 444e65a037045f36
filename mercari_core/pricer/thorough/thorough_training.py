"""Make a thorough model: tune the encoder, and mix it with the quick model on held-out rows."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.memory.heap import release_free_memory
from mercari_core.pricer.engine import MIN_ROWS_TO_CALIBRATE
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.row_order import in_content_order
from mercari_core.pricer.thorough.devices import DEVICE_NAMES, PROCESSOR, GpuError, best_device
from mercari_core.pricer.thorough.mixing import BaseEstimates, Mixing
from mercari_core.pricer.thorough.recipe import choose_recipe
from mercari_core.pricer.thorough.thorough_engine import base_estimates
from mercari_core.pricer.thorough.tuned_encoder import TunedEncoder
from mercari_core.runtime.progress import Progress, silent, within
from mercari_core.stats.splits import Split, duplicate_groups, holdout

FEWEST_LISTINGS = 2 * MIN_ROWS_TO_CALIBRATE
MOST_HELD_OUT = 10_000


def fit_thorough(
    listings: Listings, encoder: str | None = None, seed: int = 0, progress: Progress = silent
) -> PriceModel:
    """The thorough model of these listings. `encoder` is a Hugging Face name or a folder."""
    recipe = choose_recipe(encoder)
    listings = in_content_order(listings)
    split = set_aside(listings, seed)
    progress(0, f"Fetching the encoder {recipe.encoder_name}")
    from mercari_core.pricer.thorough.fine_tuning import FineTuning

    tuning = FineTuning(recipe, seed, device := best_device())
    # The quick model comes first, as it refuses bad listings in seconds.
    quick = PriceModel(seed).fit(listings, within(progress, 0.01, 0.03))
    release_free_memory()
    train, tuning_progress, tuned = listings.take(split.train), within(progress, 0.03, 0.96), None
    with suppress(GpuError):
        tuned = tuning.run(train, tuning_progress)
    del tuning
    if tuned is None:
        recipe = choose_recipe(encoder, PROCESSOR)
        progress(0.03, f"Starting again on the processor, as {DEVICE_NAMES[device]} failed")
        tuned = FineTuning(recipe, seed).run(train, tuning_progress)
    progress(0.96, "Blending the two on listings that neither has seen")
    model = quick.with_encoder(recipe.encoder_name, tuned, fit_mixing(tuned, listings, split, seed))
    progress(1, f"Learnt from {len(listings):,} listings")
    return model


def set_aside(listings: Listings, seed: int) -> Split:
    """The rows that the encoder learns from, and those that set the blend and its range."""
    listings.learning_target()
    if (distinct := len(np.unique(duplicate_groups(listings)))) < FEWEST_LISTINGS:
        raise InputError(
            f"A thorough model needs at least {FEWEST_LISTINGS} different listings, and "
            f"{listings.name} has {distinct}; build on the market's.",
            "--with-market",
        )
    # A quarter of a few thousand, and 5% of the sample.
    rows = min(distinct / 4, 14 * math.sqrt(distinct), MOST_HELD_OUT)
    return holdout(listings, max(rows, MIN_ROWS_TO_CALIBRATE) / distinct, seed)


def fit_mixing(encoder: TunedEncoder, listings: Listings, split: Split, seed: int) -> Mixing:
    """Ask about the held-out rows as they were listed, and again as bare titles.

    A quick model that has not seen them stands in for the one that will answer.
    """
    stand_in, held_out = PriceModel(seed).fit(listings.take(split.train)), listings.take(split.test)
    views = [held_out.without(listings.target)]
    if details := list(filter(held_out.has, ("description", "brand", "category"))):
        views.append(views[0].without(*details))
    parts = []
    for chunk in (chunk for view in views for chunk in view.chunks()):
        answer = stand_in.appraise(chunk)
        parts.append(base_estimates(answer.match, listings.target.to_scale(answer[:3]), encoder))
    base = BaseEstimates(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))
    actual = np.tile(held_out.learning_target(), len(views))
    groups = np.tile(duplicate_groups(held_out), len(views))
    return Mixing.fit(base, actual, groups, np.arange(len(actual)) < len(held_out))


class ThoroughLearner:
    """The thorough model as the catalog builds its entries."""

    def __init__(self, seed: int = 0, encoder: str | None = None) -> None:
        self.seed, self.encoder = seed, encoder

    def fit(self, listings: Listings) -> ThoroughLearner:
        self.model = fit_thorough(listings, self.encoder, self.seed)
        return self

    def predict(self, listings: Listings) -> NDArray[np.float64]:
        return self.model.predict(listings)
