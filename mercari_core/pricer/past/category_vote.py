"""A listing's category, voted for by the nearest titles and weighed by naive Bayes."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.tokens import Keys, Tokens, in_sorted, label_keys, mix, word_tokens
from mercari_core.pricer.past.query import Query
from mercari_core.pricer.past.title_search import Neighbours, TitleIndex

Codes = NDArray[np.intp]
Shares = NDArray[np.float64]

# Each word that a known category shares with an unknown one multiplies its votes by this.
SHARED_WORD_BONUS = 4.0
# The neighbours and naive Bayes read the same words, so their product alone is too sure of itself.
VOTE_POWER = 0.7


class Votes(NamedTuple):
    """Each neighbour's category and, at the first neighbour in it, its share of the row's votes."""

    codes: Codes
    shares: Shares

    def winners(self) -> tuple[Codes, Shares]:
        """Each row's category with the most votes, and its share."""
        winner = np.arange(len(self.codes)), self.shares.argmax(axis=1)
        return self.codes[winner], self.shares[winner]


class CategoryVote:
    """The past sales' categories, numbered. Position -1 and code -1 stand for none."""

    def __init__(self, categories: pd.Series, groups: NDArray[np.int32], index: TitleIndex) -> None:
        codes, paths = categories.factorize()
        self.codes, self.paths = np.append(codes, -1), pd.Series(paths)
        self.keys = np.append(label_keys(self.paths), np.uint64(0))
        self._groups, self._index = groups, index
        self._sorted_keys = np.sort(self.keys[:-1])

    def knows(self, keys: Keys) -> NDArray[np.bool_]:
        """Whether each is the key of a category of the sales."""
        return in_sorted(keys, self._sorted_keys)

    def count(self, query: Query, near: Neighbours, own_groups: NDArray | None = None) -> Votes:
        """The votes of each listing's neighbours. In training, its own copies teach nothing."""
        codes = self.codes[near.positions]
        weights = np.where(codes >= 0, near.likeness.astype(np.float64) ** 3, 0)
        ballots = np.arange(len(codes))[:, None] * (codes.max() + 2) + codes + 1
        _, firsts, boxes = np.unique(ballots, return_index=True, return_inverse=True)
        totals = np.bincount(boxes.ravel(), weights.ravel())
        firsts, totals = firsts[totals > 0], totals[totals > 0]
        if kinds := self._index.kinds:
            rows, voted = firsts // codes.shape[1], codes.ravel()[firsts]
            own = np.zeros(len(rows), dtype=np.intp)
            if own_groups is not None:
                group_codes, sizes = (each[own_groups[rows]] for each in self._of_groups)
                own = sizes * (group_codes == voted)
            log_odds = kinds.log_odds(self._index.has_word(query)[rows], voted, own)
            best = np.full(len(codes), -np.inf)
            np.maximum.at(best, rows, log_odds)
            totals = (totals * np.exp(log_odds - best[rows])) ** VOTE_POWER
        votes = np.zeros(codes.shape)
        votes.flat[firsts] = totals
        return Votes(codes, _as_shares(votes))

    def steer(self, votes: Votes, hints: pd.Series) -> Votes:
        """Lean towards the words of a category that the sales lack: "Shoes", another site's."""
        if hints.array.isna().all():
            return votes
        words = word_tokens(hints).distinct()
        asked = mix(votes.codes[words.rows].astype(np.uint64), words.keys[:, None])
        known = mix(self._path_words.rows.astype(np.uint64), self._path_words.keys)
        shared = np.zeros(votes.codes.shape, dtype=np.intp)
        np.add.at(shared, words.rows, np.isin(asked, known))
        return Votes(votes.codes, _as_shares(votes.shares * SHARED_WORD_BONUS**shared))

    def most_like(self, hints: pd.Series) -> Keys:
        """For each hint, the key of the largest category among those with most of its words."""
        numbers, distinct = hints.factorize()
        known, words = self._path_words, word_tokens(pd.Series(distinct, dtype="str")).distinct()
        keys = np.unique(np.concatenate([known.keys, words.keys]))

        def matrix(tokens: Tokens, rows: int) -> sparse.csr_array:
            places = tokens.rows, np.searchsorted(keys, tokens.keys)
            return sparse.csr_array((np.ones(len(tokens.keys)), places), (rows, len(keys)))

        shared = matrix(words, len(distinct) + 1) @ matrix(known, len(self.paths)).T
        sizes = np.bincount(self.codes[self.codes >= 0])
        shared.data += sizes[shared.indices] / len(self.codes)
        return self.keys[np.where(np.diff(shared.indptr), shared.argmax(axis=1), -1)][numbers]

    @cached_property
    def _path_words(self) -> Tokens:
        return word_tokens(self.paths).distinct()

    @cached_property
    def _of_groups(self) -> tuple[Codes, NDArray[np.intp]]:
        """The category and the number of rows of each group of identical listings."""
        _, firsts, sizes = np.unique(self._groups, return_index=True, return_counts=True)
        return self.codes[firsts], sizes


def _as_shares(votes: Shares) -> Shares:
    return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-12)
