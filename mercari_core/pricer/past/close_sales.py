"""Where the five sales closest to a listing agree on its price."""

import numpy as np
from numpy.typing import NDArray

from mercari_core.pricer.past.past_sales import Match

CLOSE_SALES = 5
# They agree if the middle three lie within this factor. A cracked phone among them spoils nothing.
AGREEMENT = 2.0
# An outer sale counts as at most this factor beyond those three.
REACH = 1.35
# From this likeness an estimate must lie among them. Less alike sales often share a price by
# chance, so each tenth of likeness that the fifth one lacks leaves a factor of 1.35 more room.
CLOSE_LIKENESS, ROOM = 0.75, 3.0


def agreed_span(match: Match, levels: NDArray, scale: float = 1.0) -> NDArray[np.float64]:
    """Rows of the lowest and highest level that the sales allow; endless where they disagree.

    `levels` has each past sale's log price, in units of `scale`.
    """
    is_candidate = match.in_category & (match.near.likeness > 0)
    rows = np.flatnonzero(is_candidate.sum(axis=1) >= CLOSE_SALES)
    is_first = (is_candidate & (is_candidate.cumsum(axis=1) <= CLOSE_SALES))[rows]
    positions, likeness = (each[rows][is_first].reshape(-1, CLOSE_SALES) for each in match.near)
    lowest, low, _, high, highest = np.sort(levels[positions] * scale, axis=1).T
    room = ROOM * np.maximum(CLOSE_LIKENESS - likeness.min(axis=1), 0)
    room[high - low > np.log(AGREEMENT)] = np.inf
    span = np.repeat([[-np.inf], [np.inf]], len(match.in_category), axis=1)
    span[0, rows] = np.maximum(lowest, low - np.log(REACH)) - room
    span[1, rows] = np.minimum(highest, high + np.log(REACH)) + room
    return span / scale
