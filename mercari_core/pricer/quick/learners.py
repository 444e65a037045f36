"""The first stage: sparse networks, joined by ridge regression where rows are few."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mercari_core.listings import Listings
from mercari_core.pricer.products import times, times_each
from mercari_core.pricer.quick.crossed import CrossedFeatures, NetInput
from mercari_core.pricer.quick.sparse_net import STEPS, Floats, NetOutput, SparseNet, mean_output


def steps_down(listings: Listings) -> Floats:
    """For each step from one condition to the next, whether the listing is below it."""
    conditions = listings.column("condition").to_numpy()[:, None]
    return np.where(np.isnan(conditions), np.nan, conditions > np.arange(1, STEPS + 1)).astype("f4")


@dataclass
class Learners:
    """The fitted first stage, which works in standard deviations of the target."""

    features: CrossedFeatures
    nets: list[SparseNet]
    centres: Floats
    usual_steps: Floats  # NaN where the data has no conditions.
    ridge: Floats | None
    ridge_share: float

    def centred_steps(self, listings: Listings) -> Floats:
        """Steps measured from the data's average, which is where an unknown condition sits."""
        return np.nan_to_num(steps_down(listings) - self.usual_steps)

    def output(self, listings: Listings, inputs: NetInput) -> NetOutput:
        """The mean output of the networks on their features, blended with the ridge's."""
        shared, origins, own = inputs.within(self.features.width)
        layers = [(net.weights, net.weight_scales) for net in self.nets]
        pairs = zip(times_each(shared, layers), times_each(own, layers), strict=True)
        sums = [of_shared.take(origins, axis=0) + of_own for of_shared, of_own in pairs]
        heads = [net.head for net in self.nets]
        output = mean_output(heads, sums, self.centred_steps(listings), self.centres)
        if self.ridge is None:
            return output
        return self.blend(output, times(shared, self.ridge)[origins] + times(own, self.ridge))

    def blend(self, output: NetOutput, ridge_levels: NDArray) -> NetOutput:
        """Give the ridge its share of the level."""
        return output._replace(
            level=output.level + self.ridge_share * (ridge_levels - output.level)
        )
