"""A listing's category, voted for by the nearest titles and weighed by naive Bayes."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.features.plain_words import plain_tokens
from mercari_core.features.tokens import Keys, Tokens, in_sorted, label_keys, mix, word_tokens
from mercari_core.pricer.past.query import Query
from mercari_core.pricer.past.title_search import Neighbours, TitleIndex
from mercari_core.pricer.past.word_kinds import WORD_PRIOR

Codes = NDArray[np.intp]
Shares = NDArray[np.float64]
Sparse: TypeAlias = sparse.csr_array

# Each word that a known category shares with an unknown one multiplies its votes by this.
SHARED_WORD_BONUS = 4.0
# The neighbours and naive Bayes read the same words, so their product alone is too sure of itself.
VOTE_POWER = 0.7
# A word names a department if over this share of its titles are there: "girls" does, "home" not.
RELIABLE_NAME = 0.55
# The neighbours miss a title's department if another would gain this much more from its name.
MISSED_BONUS = 2.0
# A department is the first levels of a category: "Women/Shoes".
DEPARTMENT_DEPTH = 2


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
        codes, kinds = self.codes[near.positions], self._index.kinds
        if kinds:
            has_word = self._index.has_word(query)
            bonus = kinds.name_bonus * (has_word @ self._names)
            self._nominate(codes, has_word, bonus, kinds.counts)
        weights = np.where(codes >= 0, near.likeness.astype(np.float64) ** 3, 0)
        ballots = np.arange(len(codes))[:, None] * (codes.max() + 2) + codes + 1
        _, firsts, boxes = np.unique(ballots, return_index=True, return_inverse=True)
        totals = np.bincount(boxes.ravel(), weights.ravel())
        firsts, totals = firsts[totals > 0], totals[totals > 0]
        if kinds:
            rows, voted = firsts // codes.shape[1], codes.ravel()[firsts]
            own = np.zeros(len(rows), dtype=np.intp)
            if own_groups is not None:
                group_codes, sizes = (each[own_groups[rows]] for each in self._of_groups)
                own = sizes * (group_codes == voted)
            log_odds = kinds.log_odds(has_word[rows], voted, own) + _at(bonus, rows, voted)
            best = np.full(len(codes), -np.inf)
            np.maximum.at(best, rows, log_odds)
            totals = (totals * np.exp(log_odds - best[rows])) ** VOTE_POWER
        votes = np.zeros(codes.shape)
        votes.flat[firsts] = totals
        return Votes(codes, _as_shares(votes))

    def _nominate(self, codes: Codes, has_word: Sparse, bonus: Sparse, counts: Sparse) -> None:
        """If no neighbour is in the department that a title names, let the last one vote there.

        The twenty titles nearest to "mens north face jacket" are all "North Face jacket".
        """
        most = bonus.max(axis=1).toarray()
        rows = np.flatnonzero(most > MISSED_BONUS)
        voted = _at(bonus, rows.repeat(codes.shape[1]), codes[rows].ravel())
        rows = rows[most[rows] - voted.reshape(-1, codes.shape[1]).max(axis=1) > MISSED_BONUS]
        if len(rows):
            words = np.unique(has_word[rows].indices)
            has, uses = has_word[rows][:, words].sign(), counts[words]
            # The category must have sold every word of the title.
            fits = (has @ uses.log1p()) * (has @ uses.sign() / has.sum(axis=1)[:, None] > 0.999)
            fits *= bonus[rows] / (most[rows, None] - MISSED_BONUS) > 1
            codes[rows, -1] = np.where(fits.sum(axis=1), fits.argmax(axis=1), codes[rows, -1])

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
    def _names(self) -> Sparse:
        """For each word that names a department, its reliability in the categories that it suits.

        Naive Bayes counts "mens" for little, as it fits a hundred categories, yet nine in ten of
        its titles are under "Men". It also suits others (cologne) as far as they use it.
        """
        kinds = self._index.kinds
        assert kinds is not None

        def words_of(depth: int | None) -> Sparse:
            names = [" ".join(path.split("/")[:depth]) for path in self.paths]
            words = plain_tokens(pd.Series(names, dtype="str")).distinct()
            columns = self._index.words.columns(words.keys)
            places = columns[columns >= 0], words.rows[columns >= 0]
            return Sparse((np.ones(len(places[0])), places), kinds.counts.shape)

        uses = kinds.counts.sum(axis=1) + WORD_PRIOR
        shares = (words_of(DEPARTMENT_DEPTH) * kinds.counts).sum(axis=1) / uses
        reliable = Sparse(sparse.diags_array(shares * (shares > RELIABLE_NAME)))
        lifts = reliable.sign() @ kinds.counts / uses[:, None] / (kinds.sizes / kinds.sizes.sum())
        return reliable @ (words_of(None) + lifts).minimum(1)

    @cached_property
    def _path_words(self) -> Tokens:
        return word_tokens(self.paths).distinct()

    @cached_property
    def _of_groups(self) -> tuple[Codes, NDArray[np.intp]]:
        """The category and the number of rows of each group of identical listings."""
        _, firsts, sizes = np.unique(self._groups, return_index=True, return_counts=True)
        return self.codes[firsts], sizes


def _at(matrix: Sparse, rows: NDArray, columns: NDArray) -> Shares:
    # SciPy answers an empty index with a sparse array.
    return matrix[rows, columns] if len(rows) else np.zeros(0)


def _as_shares(votes: Shares) -> Shares:
    return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-12)
