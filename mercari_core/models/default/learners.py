"""The first stage: sparse networks, joined by ridge regression where rows are few."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mercari_core.features.crossed import CrossedFeatures, Fields
from mercari_core.listings import Listings
from mercari_core.models.default.net import STEPS, Floats, Net, Opinion, average_opinion


def steps_down(listings: Listings) -> Floats:
    """For each step from one condition to the next, whether the listing is below it."""
    conditions = listings.column("condition").to_numpy()[:, None]
    return np.where(np.isnan(conditions), np.nan, conditions > np.arange(1, STEPS + 1)).astype("f4")


@dataclass
class Learners:
    """The fitted first stage, which works in standard deviations of the detrended target."""

    features: CrossedFeatures
    nets: list[Net]
    centres: Floats
    usual_steps: Floats  # NaN where the data has no conditions.
    ridge: Floats | None
    ridge_share: float

    def centred_steps(self, listings: Listings) -> Floats:
        """Steps measured from the data's average, which is where an unknown condition sits."""
        return np.nan_to_num(steps_down(listings) - self.usual_steps)

    def opinion(self, listings: Listings, fields: Fields) -> Opinion:
        """The mean opinion of the networks, blended with the ridge's."""
        matrix = self.features.transform(fields)
        opinion = average_opinion(self.nets, matrix, self.centred_steps(listings), self.centres)
        return opinion if self.ridge is None else self.blend(opinion, matrix @ self.ridge)

    def blend(self, opinion: Opinion, ridge_levels: NDArray) -> Opinion:
        """Give the ridge its share of the level."""
        return opinion._replace(
            level=opinion.level + self.ridge_share * (ridge_levels - opinion.level)
        )
