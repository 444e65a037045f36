"""Networks that read nothing but the title, and how far to move towards what they say.

The main networks take a category on trust and lean on the description. Where the category is only
what the title suggests and there is no description, these know better.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mercari_core.pricer.past.past_sales import Match
from mercari_core.pricer.quick.learners import Learners
from mercari_core.pricer.quick.sparse_net import Floats, NetOutput

# Keeps a share near 0 until some rows speak for it.
SHARE_CAUTION = 3.0


def situations(match: Match) -> Floats:
    """What the title networks' share depends on: a column for each term of a straight line."""
    is_bare, is_suggested = (
        match.listings.column("description").array.isna(),
        match.title_shares > 0,
    )
    doubt = is_suggested * (1 - match.title_shares)
    return np.column_stack([np.ones(len(doubt)), is_bare, is_suggested, doubt]).astype(np.float32)


class Blend(NamedTuple):
    """The two kinds of network together, and what the trees are told of their difference."""

    output: NetOutput
    facts: Floats


@dataclass
class TitleNets:
    """The fitted networks, and the slopes of their share over `situations`."""

    learners: Learners
    slopes: NDArray[np.float64]

    @classmethod
    def weigh(
        cls, learners: Learners, situation: Floats, gaps: Floats, errors: Floats
    ) -> TitleNets:
        """Fit the share by which `gaps` to the main networks explain those networks' `errors`."""
        terms = (situation * gaps[:, None]).astype(np.float64)
        caution = SHARE_CAUTION * np.eye(terms.shape[1])
        return cls(learners, np.linalg.solve(terms.T @ terms + caution, terms.T @ errors))

    def blend(self, main: NetOutput, own: NetOutput, situation: Floats) -> Blend:
        """Move the main networks' output towards these networks' `own`."""
        shares = (situation @ self.slopes).clip(0, 1).astype(np.float32)
        output = NetOutput(*(a + shares * (b - a) for a, b in zip(main, own, strict=True)))
        return Blend(output, np.column_stack([own.level - main.level, shares]))
