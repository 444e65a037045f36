"""Which words set listings apart: from other groups, in price, and between price tiers."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mercari_core.analysis.anova import margin
from mercari_core.analysis.view import View
from mercari_core.analysis.word_matrix import WordMatrix
from mercari_core.features.tiers import TIERS, price_tiers

FALSE_DISCOVERY_RATE = 0.05
_PRIOR_WORDS = 500
_SHUFFLES = 5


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
    """For each 0/1 column by position: `count`, and its `effect` on log price from `low` to `high`.

    Each is its own least-squares fit with one intercept a category, a 95% interval and a `p`
    value. A column that varies within no category is left out.
    """
    from scipy import special

    categories = np.unique(view.groups("category").codes, return_inverse=True)[1]
    sizes = np.bincount(categories)
    logs = view.log_price
    residuals = logs - (np.bincount(categories, logs) / sizes)[categories]
    membership = sparse.csr_array((np.ones(len(view)), (categories, np.arange(len(view)))))
    by_category = membership @ uses
    counts = by_category.sum(axis=0)
    spread = counts - by_category.power(2).T @ (1 / sizes)
    freedom = len(view) - len(sizes) - 1
    usable = np.flatnonzero((spread > 1e-6) & (freedom > 0))
    spread = spread[usable]
    effects = (uses.T @ residuals)[usable] / spread
    # The floor keeps rounding error from passing for a sure effect where nothing varies.
    noise = np.maximum(residuals @ residuals - effects**2 * spread, 1e-12) / freedom
    errors = np.sqrt(noise / spread)
    margins = margin(errors, freedom)
    p_values = 2 * special.stdtr(freedom, -np.abs(effects) / errors)
    bounds = {"low": effects - margins, "high": effects + margins, "p": p_values}
    return pd.DataFrame({"count": counts[usable].astype(int), "effect": effects, **bounds}, usable)


def word_effects(view: View, minimum_count: int) -> pd.DataFrame:
    """The words with a clear effect, from the surest rise down to the surest fall.

    Thousands are tried, so they must pass Benjamini and Hochberg's control of false discoveries.
    """
    matrix = WordMatrix.of(view, view.text_columns())
    common = np.flatnonzero(matrix.uses.sum(axis=0) >= minimum_count)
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
    by luck, so `chance` is the same after dealing the listings into tiers at random.
    """
    matrix = WordMatrix.of(view, view.text_columns())
    tiers = price_tiers(view.price)
    idf = 1 + np.log((1 + len(view)) / (1 + matrix.uses.sum(axis=0)))
    tfidf = _unit_rows(matrix.uses @ sparse.diags_array(idf))

    def distances(dealt: NDArray[np.int8]) -> np.ndarray:
        members = sparse.csr_array(np.equal.outer(range(len(TIERS)), dealt).astype(float))
        centres = _unit_rows(members @ tfidf)
        return (1 - (centres @ centres.T).toarray()).clip(0, 1)

    random = np.random.default_rng(0)
    real = distances(tiers)
    chance = np.mean([distances(random.permutation(tiers)) for _ in range(_SHUFFLES)], axis=0)
    worded = [int(tier) for tier in np.unique(tiers[matrix.uses.sum(axis=1) > 0])]
    pairs = [(TIERS[a], TIERS[b], real[a, b], chance[a, b]) for a, b in combinations(worded, 2)]
    marks = {
        TIERS[tier]: distinctiveness(matrix.counts(tiers == tier), matrix.counts(tiers != tier))
        for tier in worded
    }
    return (
        pd.DataFrame(pairs, columns=["first", "second", "distance", "chance"]),
        {tier: scores.index[:10].tolist() for tier, scores in marks.items()},
    )
