"""Where the five sales closest to a listing agree on its price."""

import numpy as np
from numpy.typing import NDArray

from mercari_core.pricer.past.past_sales import Match
from mercari_core.pricer.past.title_search import Neighbours

CLOSE_SALES = 5
# They agree if the middle three lie within this factor. A cracked phone among them spoils nothing.
AGREEMENT = 2.0
# An outer sale counts as at most this factor beyond those three.
REACH = 1.35
# Less alike sales often share a price by chance, and the model knows better than they do.
# The bar is higher where the title alone suggests the category, which may then be a wrong guess.
CLOSE_LIKENESS, CLOSE_IF_GUESSED = 0.6, 0.75


def closest_sales(match: Match) -> tuple[NDArray[np.intp], Neighbours]:
    """The rows with five similar sales of their own category, and those sales."""
    is_candidate = match.in_category & (match.near.likeness > 0)
    rows = np.flatnonzero(is_candidate.sum(axis=1) >= CLOSE_SALES)
    is_first = (is_candidate & (is_candidate.cumsum(axis=1) <= CLOSE_SALES))[rows]
    return rows, Neighbours._make(a[rows][is_first].reshape(-1, CLOSE_SALES) for a in match.near)


def agreed_span(match: Match, levels: NDArray, scale: float = 1.0) -> NDArray[np.float64]:
    """Rows of the lowest and highest level that the sales allow; endless where they disagree.

    `levels` has each past sale's log price, in units of `scale`.
    """
    rows, (positions, likeness) = closest_sales(match)
    lowest, low, _, high, highest = np.sort(levels[positions] * scale, axis=1).T
    least = np.where(match.title_shares[rows] > 0, CLOSE_IF_GUESSED, CLOSE_LIKENESS)
    is_agreed = (high - low <= np.log(AGREEMENT)) & (likeness.min(axis=1) >= least)
    span = np.repeat([[-np.inf], [np.inf]], len(match.in_category), axis=1)
    span[0, rows[is_agreed]] = np.maximum(lowest, low - np.log(REACH))[is_agreed]
    span[1, rows[is_agreed]] = np.minimum(highest, high + np.log(REACH))[is_agreed]
    return span / scale
