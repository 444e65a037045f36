"""Networks for listings without a description, and their weights in the blend.

The main networks lean on the description and on a brand being named. Of these two sets, one reads
the title alone, and is best where the category is only a guess. The other adds the category.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.listings import Listings
from mercari_core.pricer.past.past_sales import Match
from mercari_core.pricer.quick.learners import Learners
from mercari_core.pricer.quick.listing_tokens import ListingTokens
from mercari_core.pricer.quick.sparse_net import Floats, NetOutput

RIDGE_PENALTY = 3.0


class Gating(NamedTuple):
    """What the blend's weights depend on. Whether a category was picked or assumed is not here."""

    is_bare: NDArray[np.bool_]  # It has no description.
    adds_brand: NDArray[np.bool_]  # Its brand is not in its title.
    is_suggested: NDArray[np.bool_]  # Its title is all it has, and suggests its category.
    doubt: NDArray[np.float64]  # The share of the votes against that category.

    @classmethod
    def of(cls, match: Match, fields: ListingTokens, rows: NDArray) -> Gating:
        """That of the listings matched, which are these `rows` of `fields`."""
        is_bare = np.asarray(match.listings.column("description").array.isna())
        adds_brand = is_bare & fields.adds_brand()[rows] if is_bare.any() else is_bare
        is_suggested = (match.title_shares > 0) & ~adds_brand
        return cls(is_bare, adds_brand, is_suggested, is_suggested * (1 - match.title_shares))


@dataclass
class TitleNets:
    """The sets of networks. Each one's weight is linear in the `Gating`."""

    learners: list[Learners]  # Each one's features are the first of the last one's.
    slopes: NDArray[np.float64]  # A row for each set, which starts with the intercept.

    @classmethod
    def fit(
        cls, learners: list[Learners], gating: Gating, gaps: list[Floats], residuals: Floats
    ) -> TitleNets:
        """Regress the main networks' `residuals` on each set's `gaps` to them.

        The intercept is 0: beside a description the sets add nothing, so they need not be run.
        """
        design = np.hstack([np.array(gating, float).T * gap[:, None] for gap in gaps])
        penalty = RIDGE_PENALTY * np.eye(design.shape[1])
        slopes = np.linalg.solve(design.T @ design + penalty, design.T @ residuals)
        return cls(learners, np.pad(slopes.reshape(len(learners), -1), [(0, 0), (1, 0)]))

    def weights(self, gating: Gating) -> NDArray[np.float64]:
        """A row for each set. None is negative, which keeps the order of conditions."""
        weights = (self.slopes[:, :1] + self.slopes[:, 1:] @ np.array(gating)).clip(min=0)
        return weights / np.maximum(weights.sum(axis=0), 1)

    def outputs(self, listings: Listings, fields: ListingTokens, is_needed: NDArray) -> Floats:
        """Each set's `NetOutput`, for the listings that need it."""
        outputs = np.zeros((len(self.learners), len(NetOutput._fields), len(listings)), "f4")
        if not is_needed.any():
            return outputs
        features = self.learners[-1].features
        if not is_needed.all():
            listings = listings.take(is_needed)
            fields = ListingTokens(listings, features, fields.origins[is_needed])
        inputs = features.transform(fields)
        for output, each in zip(outputs, self.learners, strict=True):
            output[:, is_needed] = each.output(listings, inputs)
        return outputs


def blend(main: NetOutput, outputs: Floats, weights: NDArray) -> tuple[NetOutput, Floats]:
    """The weighted mean of the main and the title networks, and the trees' inputs about it."""
    gaps = (outputs - main) * weights.any(axis=0)
    blended = NetOutput(*(main + (weights[:, None] * gaps).sum(axis=0)).astype(np.float32))
    return blended, np.vstack([gaps[:, 0], weights]).T.astype(np.float32)
