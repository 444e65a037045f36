"""Networks that do without the description, and how far to move towards what they say.

The main networks lean on the description and on a brand being named. Of these two sets, one reads
the title alone, and knows best where the category is only a guess. The other adds the category.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.listings import Listings
from mercari_core.pricer.past.past_sales import Match
from mercari_core.pricer.quick.crossed import ListingTokens
from mercari_core.pricer.quick.learners import Learners
from mercari_core.pricer.quick.sparse_net import Floats, NetOutput

# Keeps each slope near 0 until some rows speak for it.
SHARE_CAUTION = 3.0


class Situation(NamedTuple):
    """What the shares depend on, which is never whether a category was picked or assumed."""

    is_bare: NDArray[np.bool_]  # It has no description.
    adds_brand: NDArray[np.bool_]  # Its brand is not in its title.
    is_suggested: NDArray[np.bool_]  # Its title is all it has, and suggests its category.
    doubt: NDArray[np.float64]  # The votes against that suggestion.

    @classmethod
    def of(cls, match: Match, fields: ListingTokens, rows: NDArray | slice) -> Situation:
        """That of the listings matched, which are these `rows` of `fields`."""
        is_bare = np.asarray(match.listings.column("description").array.isna())
        adds_brand = is_bare & fields.adds_brand()[rows]
        is_suggested = (match.title_shares > 0) & ~adds_brand
        return cls(is_bare, adds_brand, is_suggested, is_suggested * (1 - match.title_shares))

    def terms(self) -> NDArray[np.float64]:
        """A row for each term of a straight line, the constant first."""
        return np.array([np.ones(len(self.doubt)), *self])


@dataclass
class TitleNets:
    """The sets of networks, and for each a row of the slopes of its share over a `Situation`."""

    learners: list[Learners]  # Each one's features are the first of the last one's.
    slopes: NDArray[np.float64]

    @classmethod
    def weigh(
        cls, learners: list[Learners], situation: Situation, gaps: list[Floats], errors: Floats
    ) -> TitleNets:
        """Fit the shares by which their `gaps` to the main networks explain those ones' errors."""
        terms = np.hstack([situation.terms().T * gap[:, None] for gap in gaps])
        caution = SHARE_CAUTION * np.eye(terms.shape[1])
        slopes = np.linalg.solve(terms.T @ terms + caution, terms.T @ errors)
        return cls(learners, slopes.reshape(len(learners), -1).astype(np.float64))

    def outputs(self, listings: Listings, fields: ListingTokens) -> list[NetOutput]:
        """What each set makes of the listings."""
        matrix = self.learners[-1].features.transform(fields)
        return [each.output(listings, matrix[:, : each.features.width]) for each in self.learners]

    def blend(
        self, main: NetOutput, outputs: list[NetOutput], situation: Situation
    ) -> tuple[NetOutput, Floats]:
        """A weighted mean with the main networks' output, and what the trees are told of it."""
        shares = (self.slopes @ situation.terms()).clip(min=0)
        # No weight is negative, which keeps the order of conditions.
        shares /= np.maximum(shares.sum(axis=0), 1)
        blended, gaps = np.array(main), np.zeros(shares.shape)
        for number, own in enumerate(outputs):
            blended += shares[number] * (np.array(own) - main)
            gaps[number] = own.level - main.level
        return NetOutput(*blended), np.vstack([gaps, shares]).T.astype(np.float32)
