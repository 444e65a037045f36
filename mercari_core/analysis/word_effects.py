"""Which listings use which words, and which words set groups, prices and tiers apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.analysis.absorber import dummies
from mercari_core.analysis.inference import (
    ALPHA,
    ESTIMATES,
    PRIOR_DOF,
    one_of_each,
    p_value,
    t_tests,
)
from mercari_core.analysis.phrases import common_words, runs_of, split_words
from mercari_core.analysis.view import View
from mercari_core.features.tiers import TIERS, price_tiers

FALSE_DISCOVERY_RATE = 0.05
_PRIOR_WORDS = 500
_SHUFFLES = 30
# In Japanese, kanji and katakana carry the names of things, and hiragana the grammar between them.
_NO_MEANING = r"^(?:.|[\p{N}\p{M}.]+|\p{Hiragana}+)$"


def _incidence(rows: NDArray, columns: NDArray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


@dataclass(frozen=True)
class WordMatrix:
    """Which listings use which words: 1 where row `i` uses `words[j]`."""

    uses: sparse.csr_array
    words: NDArray[np.object_]

    @classmethod
    def of(cls, view: View, names: Sequence[str]) -> "WordMatrix":
        """The words of these text columns, less common words, bare numbers and signs."""
        joined = pl.concat_str(map(view.text, names), separator=" ", ignore_nulls=True)
        rows, run_codes, runs = runs_of(pl.select(joined).to_series())
        within, codes, words = split_words(runs)
        spelling = _incidence(within, codes, (len(runs), len(words)))
        kept = ~(words.is_in(common_words()) | words.str.contains(_NO_MEANING))
        uses = _incidence(rows, run_codes, (len(view), len(runs))) @ spelling[:, kept.to_numpy()]
        return cls(uses.sign(), words.filter(kept).to_numpy())

    def counts(self, rows: NDArray[np.bool_] | slice = slice(None)) -> pd.Series:
        """How many of these rows use each word that any of them uses, commonest first."""
        counts = pd.Series(self.uses[rows].sum(axis=0).astype(int), index=self.words)
        return counts[counts > 0].sort_values(ascending=False, kind="stable")


def distinctiveness(counts: pd.Series, others: pd.Series) -> pd.Series:
    """Z-scores of the words that a group uses more than the others do, highest first.

    These are log odds ratios under an informative Dirichlet prior (Monroe, Colaresi and Quinn,
    2008), which keeps a word seen twice from topping the list.
    """
    own, rest = counts.to_numpy(), others.reindex(counts.index, fill_value=0).to_numpy()
    prior = _PRIOR_WORDS * (own + rest) / (counts.sum() + others.sum() + 1)

    def log_odds(uses: np.ndarray, total: float) -> np.ndarray:
        return np.log(uses + prior) - np.log(total + _PRIOR_WORDS - uses - prior)

    gap = log_odds(own, counts.sum()) - log_odds(rest, others.sum())
    scores = pd.Series(gap / np.sqrt(1 / (own + prior) + 1 / (rest + prior)), index=counts.index)
    return scores[scores > 0].sort_values(ascending=False, kind="stable")


def within_category_effects(view: View, uses: sparse.csr_array) -> pd.DataFrame:
    """For each 0/1 column by position: its `count`, and the ESTIMATES of its effect on log price.

    Each is its own least-squares fit with one intercept a category, a 95% interval and a `p`
    value. An item counts once. A column that varies within no category is left out.
    """
    counted = one_of_each(view) & (view.price > 0)
    if counted.sum() < 2:
        return pd.DataFrame(columns=[*ESTIMATES, "count"], dtype=float)
    view, uses = view.where(counted), uses[counted]
    membership = dummies(view.groups("category").codes).T
    sizes, logs = membership.sum(axis=1), np.log(view.price)
    residuals = logs - membership.T @ (membership @ logs / sizes)
    shares = sparse.diags_array(1 / sizes) @ (membership @ uses)

    def total(power: int, values: np.ndarray) -> np.ndarray:
        """The sum of `values` times each column's distance from its category's mean, to a power."""
        inside, sums = (membership * values) @ uses, membership @ values
        used, unused = shares.copy(), shares.copy()
        used.data, unused.data = (1 - shares.data) ** power, (-shares.data) ** power
        return ((used - unused) * inside).sum(axis=0) + unused.T @ sums

    ones = np.ones(len(view))
    spread, fourths, dof = total(2, ones), total(4, ones), len(view) - len(sizes) - 1
    usable = np.flatnonzero((spread > 1e-6) & (dof > 0))
    spread, fourths = spread[usable], fourths[usable]
    effects = (uses.T @ residuals)[usable] / spread
    # As in `VarianceComponents.errors`: the larger of the classical and the robust variance.
    classical = (residuals @ residuals - effects**2 * spread) * spread
    robust = total(2, residuals**2)[usable] - 2 * effects * total(3, residuals)[usable]
    robust = (robust + effects**2 * fourths) / (1 - fourths / spread**2) ** 2 * len(view)
    errors = np.sqrt(np.maximum(classical, robust).clip(min=0) / max(dof, 1)) / spread
    dofs = np.minimum(dof, spread**2 / fourths + PRIOR_DOF)
    counts = uses.sum(axis=0)[usable].astype(int)
    return t_tests(effects, errors, dofs).assign(count=counts).set_axis(usable)


def word_effects(view: View, minimum_count: int) -> pd.DataFrame:
    """The words with a clear effect, from the surest rise down to the surest fall.

    Thousands are tried, so they must pass Benjamini and Hochberg's control of false discoveries.
    """
    matrix = WordMatrix.of(view, view.text_columns())
    common = np.flatnonzero(matrix.uses[one_of_each(view)].sum(axis=0) >= minimum_count)
    table = within_category_effects(view, matrix.uses[:, common])
    table.index = pd.Index(matrix.words[common][table.index])
    # Importing scipy.stats for these two lines would take longer than the whole analysis.
    p = table["p"]
    table = table[p <= p[p <= FALSE_DISCOVERY_RATE * p.rank(method="max", pct=True)].max()]
    at_least = table["low"].clip(lower=0) + table["high"].clip(upper=0)
    return table.loc[at_least.sort_values(ascending=False).index]


def phrase_effect(view: View, says_it: NDArray[np.bool_]) -> pd.DataFrame:
    """`within_category_effects` of one phrase: one row, or none if it cannot be measured."""
    return within_category_effects(view, sparse.csr_array(says_it[:, None].astype(np.float32)))


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    norms = np.sqrt(matrix.power(2).sum(axis=1))
    return sparse.diags_array(1 / np.where(norms > 0, norms, 1)) @ matrix


def tier_distances(view: View) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """How far apart each pair of tiers is worded, and the words that mark each tier.

    `distance` is the cosine distance between two tiers' mean TF-IDF vectors. Small groups differ
    by chance, so `chance` is the same after shuffling the items among the tiers, and a pair is
    `clear` where its distance is beyond that. An item counts once.
    """
    view = view.where(one_of_each(view))
    matrix = WordMatrix.of(view, view.text_columns())
    tiers = price_tiers(view.price)
    idf = 1 + np.log((1 + len(view)) / (1 + matrix.uses.sum(axis=0)))
    tfidf = _unit_rows(matrix.uses @ sparse.diags_array(idf))

    def distances(shuffled: NDArray[np.int8]) -> np.ndarray:
        members = sparse.csr_array(np.equal.outer(range(len(TIERS)), shuffled).astype(float))
        centres = _unit_rows(members @ tfidf)
        return (1 - (centres @ centres.T).toarray()).clip(0, 1)

    random = np.random.default_rng(0)
    real = distances(tiers)
    shuffled = np.array([distances(random.permutation(tiers)) for _ in range(_SHUFFLES)])
    chance = shuffled.mean(axis=0)
    p = p_value(np.maximum(real - chance, 0), shuffled.std(axis=0, ddof=1), _SHUFFLES - 1)
    clear = p < ALPHA / len(TIERS)
    worded = [int(tier) for tier in np.unique(tiers[matrix.uses.sum(axis=1) > 0])]
    pairs = [
        (TIERS[a], TIERS[b], real[a, b], chance[a, b], clear[a, b])
        for a, b in combinations(worded, 2)
    ]
    marks = {
        TIERS[tier]: distinctiveness(matrix.counts(tiers == tier), matrix.counts(tiers != tier))
        for tier in worded
    }
    return (
        pd.DataFrame(pairs, columns=["first", "second", "distance", "chance", "clear"]),
        {tier: scores.index[:10].tolist() for tier, scores in marks.items()},
    )
