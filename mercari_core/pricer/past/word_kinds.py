"""What each word of the past titles says about the kind of thing that was sold."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float32]
Codes = NDArray[np.intp]

# Dirichlet priors, in titles: on a word's categories, and on a category's words.
WORD_PRIOR, CATEGORY_PRIOR = 3.0, 30.0
# How much each term of naive Bayes counts, beside a neighbours' vote that counts 1.
SIZE_POWER, PRESENT_POWER, ABSENT_POWER = 0.7, 0.7, 0.45
# The log odds that a department gains from a title with a word of its name, at most.
NAME_BONUS = 8.0
# A title's noun is taken to be its last word with at least this share of its top divergence.
NOUN_SHARE = 0.6
# A word names a thing if it is the noun of this share of the titles that have it.
NAMING_SHARE = 0.1


@dataclass
class WordKinds:
    """Words are the title index's columns, and categories are numbered by first appearance."""

    counts: sparse.csr_array  # The titles with each word, in each category.
    sizes: NDArray[np.int64]  # The titles in each category.
    divergence: Floats  # KL divergence of each word's categories from the overall ones.
    names_a_thing: NDArray[np.bool_]  # "Cooker" does; "microwave", only ever before one, does not.
    name_bonus: float = 0.0  # Format 2 had none.

    @classmethod
    def count(
        cls, has_word: sparse.csr_array, categories: Codes, rows: NDArray, words: Codes
    ) -> WordKinds:
        """Learn from each sale's words and category, and its title's `words` in their order."""
        labelled = np.flatnonzero(categories >= 0)
        is_in = sparse.csr_array(
            (np.ones(len(labelled), np.float32), (labelled, categories[labelled])),
            shape=(len(categories), categories.max() + 1),
        )
        counts, sizes = (has_word.T @ is_in).tocsr(), np.bincount(categories[labelled])
        counts.sort_indices()
        divergence = _kl_divergence(counts, sizes / sizes.sum())
        uses = np.bincount(words, minlength=len(divergence))
        as_noun = np.bincount(
            words[_noun_places(rows, words, divergence)], minlength=len(divergence)
        )
        return cls(counts, sizes, divergence, as_noun > NAMING_SHARE * uses, NAME_BONUS)

    def nouns(self, rows: NDArray, words: Codes, count: int) -> Codes:
        """The word that names each of `count` titles' thing, or -1 if none of its words can."""
        rows, words = rows[self.names_a_thing[words]], words[self.names_a_thing[words]]
        nouns, places = np.full(count, -1), _noun_places(rows, words, self.divergence)
        nouns[rows[places]] = words[places]
        return nouns

    @cached_property
    def _word_shares(self) -> NDArray[np.float64]:
        return np.maximum(self.counts.sum(axis=1), 1) / self.sizes.sum()

    @cached_property
    def _all_absent(self) -> NDArray[np.float64]:
        """For each category, the log chance of a title with none of its words."""
        counts = self.counts
        shares = counts.data / (self.sizes[counts.indices] + CATEGORY_PRIOR)
        return np.bincount(counts.indices, np.log1p(-shares), len(self.sizes)).astype(np.float64)

    def log_odds(
        self, has_word: sparse.csr_array, categories: Codes, own: NDArray[np.integer]
    ) -> NDArray[np.float64]:
        """Naive Bayes for each row's category, given its words, less `own` copies of the row.

        Words that are missing count too: a title without "case" is seldom a case.
        """
        count, words = len(categories), has_word.indices
        rows = np.repeat(np.arange(count), np.diff(has_word.indptr))
        if not len(rows):
            return np.zeros(count)
        sizes = self.sizes[categories] - own
        seen = np.maximum(self.counts[words, categories[rows]] - own[rows] * has_word.data, 0)
        room = sizes[rows] + CATEGORY_PRIOR
        weights = self.divergence[words] * has_word.data
        weights = weights / np.sqrt(np.bincount(rows, weights * weights, count) + 1e-9)[rows]
        chances = (seen + CATEGORY_PRIOR * self._word_shares[words]) / room
        present = np.bincount(rows, weights * np.log(chances), count)
        absent = self._all_absent[categories] - np.bincount(rows, np.log1p(-seen / room), count)
        return SIZE_POWER * np.log(sizes + 0.5) + PRESENT_POWER * present + ABSENT_POWER * absent


def _kl_divergence(counts: sparse.csr_array, overall: NDArray[np.float64]) -> Floats:
    """Kullback-Leibler, with one term for all the categories that a word was never seen in."""
    word_count = counts.shape[0]
    words = np.repeat(np.arange(word_count), np.diff(counts.indptr))
    totals, usual = counts.sum(axis=1) + WORD_PRIOR, overall[counts.indices]
    shares = (counts.data + WORD_PRIOR * usual) / totals[words]
    seen = np.bincount(words, shares * np.log(shares / usual), word_count)
    ratio = WORD_PRIOR / totals
    unseen = (1 - np.bincount(words, usual, word_count)) * ratio * np.log(ratio)
    return np.maximum(seen + unseen, 0).astype(np.float32)


def _noun_places(rows: NDArray, words: Codes, divergence: Floats) -> Codes:
    """Where among `words` the noun of each title lies."""
    most = np.zeros(rows.max(initial=0) + 1, dtype=np.float32)
    np.maximum.at(most, rows, divergence[words])
    places = np.flatnonzero(divergence[words] >= NOUN_SHARE * most[rows])
    return places[np.diff(rows[places], append=-1) != 0]
