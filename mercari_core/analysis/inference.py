"""Standard errors and tests that allow for repeated items, and for asking many questions.

Listings with one title are one item. They share whatever makes it costly, so a hundred sales of it
are not a hundred pieces of evidence.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special

from mercari_core.analysis.absorber import Absorber, Codes, dense_codes, dummies
from mercari_core.analysis.view import View, derived
from mercari_core.stats.group_moments import Floats

# The family-wise significance level of a search through many columns, brands or words. It is
# under the usual 5% because one report holds several searches.
ALPHA = 0.01
# Multiplying the number of comparisons by this turns a 95% interval into such a test.
STRICT_FACTOR = 0.05 / ALPHA
# The pooled variance's prior weight beside an estimate's own, in degrees of freedom (`dof`).
PRIOR_DOF = 20
# An interval this wide that includes 0 is inconclusive, and no evidence of no effect.
TOO_WIDE = np.log(1.5)
ESTIMATES = ["slope", "low", "high", "p"]
_MOST_PROBES, _PROBE_CELLS = 48, 150_000
_MOST_LEVERAGE = 0.8
# Hashes sort ten times faster than titles, but their order changes between Polars' versions.
_MOST_SORTED_TITLES = 200_000
# With more items than this, random effects gain too little for their time.
_MAX_RANDOM_EFFECTS = 2000
# A random-effects F test assumes equal variances, which is risky with many small groups.
MAX_RANDOM_EFFECT_GROUPS = 12
# An item with this share of the influence on a test can decide it alone.
_DECISIVE_INFLUENCE = 0.1


def margin(error: ArrayLike, dof: ArrayLike, comparisons: ArrayLike = 1) -> NDArray[np.float64]:
    """Half the width of Student intervals that all hold together 95% of the time (Bonferroni)."""
    level = 1 - 0.025 / np.asarray(comparisons)
    return special.stdtrit(np.asarray(dof, dtype=np.float64), level) * np.asarray(error)


def p_value(estimate: ArrayLike, error: ArrayLike, dof: ArrayLike) -> NDArray[np.float64]:
    """Student's two-sided p. The floor keeps rounding error from passing for a sure effect."""
    return 2 * special.stdtr(dof, -np.abs(estimate) / np.maximum(error, 1e-7))


def t_tests(
    slope: Floats, error: Floats, dof: ArrayLike, comparisons: Floats | int = 1
) -> pd.DataFrame:
    """The ESTIMATES: each slope's 95% interval and p, with Bonferroni's correction."""
    half, p = margin(error, dof, comparisons), p_value(slope, error, dof) * comparisons
    return pd.DataFrame(np.c_[slope, slope - half, slope + half, p.clip(max=1)], columns=ESTIMATES)


def item_codes(view: View) -> Codes:
    """A number from 0 for each row, which rows of one title share, in any letter case."""

    def of_table() -> NDArray[np.int32]:
        titles = View.of(view.listings).text("title").str.to_lowercase().str.strip_chars()
        titles = titles.cast(pl.String).fill_null("")
        keys = titles if len(titles) <= _MOST_SORTED_TITLES else titles.hash()
        ranks = keys.rank("dense").to_numpy() * (titles != "").to_numpy()
        return np.where(ranks, ranks, len(ranks) + 1 + np.arange(len(ranks))).astype(np.int32)

    codes = dense_codes(derived(view.listings, "items", of_table)[view.rows])
    # A title that every row has tells none from another.
    return codes if codes.any() else np.arange(len(codes))


def one_of_each(view: View) -> NDArray[np.bool_]:
    """Marks each item's first listing. Those are independent of each other."""
    is_first = np.zeros(len(view), dtype=bool)
    is_first[np.unique(item_codes(view), return_index=True)[1]] = True
    return is_first


@dataclass(frozen=True)
class VarianceComponents:
    """A linear fit's residuals, split into the variance between items and that within them."""

    members: sparse.csr_array  # Items by rows.
    values: Floats
    residuals: Floats
    dof: float
    between: float
    between_dof: float
    within: float

    @classmethod
    def of(
        cls, items: Codes, values: Floats, residualize: Callable[[Floats], Floats], dof: float
    ) -> VarianceComponents:
        """`residualize` gives the fit's residuals for each column of a matrix."""
        members, dof = dummies(items).T.tocsr(), max(dof, 1)
        sizes = np.bincount(items)
        residuals = residualize(values[:, None])[:, 0]
        overall = float(residuals @ residuals / dof)
        if len(sizes) == len(items):
            return cls(members, values, residuals, dof, overall, dof, 0.0)
        means = members @ residuals / sizes
        spread = ((residuals - means[items]) ** 2).sum() / (len(items) - len(sizes))
        within = min(spread * len(items) / dof, overall)
        # The fit absorbs part of the items' effects. Random probes estimate how much (Hutchinson).
        count = np.clip(_PROBE_CELLS // len(items), 1, _MOST_PROBES)
        probes = np.eye(len(sizes)) if len(sizes) <= count else _signs(len(sizes), count)
        left = members @ residualize(probes[items]) / sizes[:, None]
        if (trace := (left**2).sum()) < 0.5:
            return cls(members, values, residuals, dof, np.var(members @ values / sizes), 1, within)
        between = max(means @ means / trace - within * np.mean(1 / sizes), 0)
        # With a probe for each item, Satterthwaite's degrees of freedom are known exactly.
        effective_df = trace**2 / ((left.T @ left) ** 2).sum() if len(sizes) <= count else trace
        return cls(members, values, residuals, dof, between, max(min(effective_df, dof), 1), within)

    @classmethod
    def about_means(cls, items: Codes, values: Floats, groups: Codes) -> VarianceComponents:
        """The same for a fit of one mean a group."""
        members = dummies(groups)
        sizes = np.bincount(members.indices)[:, None]
        return cls.of(
            items, values, lambda x: x - members @ (members.T @ x / sizes), len(values) - len(sizes)
        )

    @property
    def has_repeats(self) -> bool:
        """Whether any item has more than one row."""
        return self.members.shape[0] < self.members.shape[1]

    @property
    def item_penalty(self) -> float:
        """The ridge penalty that makes each item a random effect, or 0 where none is needed.

        One is where repeats at least double a mean's variance. Plain least squares would then hang
        on the few best-selling items, and could find little.
        """
        items, rows = self.members.shape
        extra_cluster_size = (np.diff(self.members.indptr) ** 2.0).sum() / rows - 1
        doubles_variance = self.between * extra_cluster_size > self.between + self.within
        if doubles_variance and items <= _MAX_RANDOM_EFFECTS and self.between_dof >= PRIOR_DOF:
            return max(self.within / self.between, 0.01)
        return 0

    def random_effects_p(self, restricted: Absorber, unrestricted: Absorber) -> float:
        """The F test between two fits in which items are random effects."""
        df, left = restricted.dof - unrestricted.dof, max(unrestricted.squares(self.values), 1e-12)
        f = max(restricted.squares(self.values) - left, 0) / max(df, 1) / (left / unrestricted.dof)
        return float(special.fdtrc(df, self.between_dof, f)) if df else 1

    def errors(self, weights: Floats) -> tuple[Floats, Floats]:
        """The standard error and degrees of freedom of each column's weighted sum of the values.

        The cluster-robust error suits unequal variances, but runs too small on few items. The
        one from the two variances does not, and the larger is taken.
        """
        shared = (self.members @ weights) ** 2
        own = self.members @ weights**2
        total = own.sum(axis=0)
        parts = self.between * shared + self.within * own
        model = parts.sum(axis=0)
        # An item that weighs much pulls the fit towards itself, which shrinks its residuals.
        scores = self.members @ (weights * self.residuals[:, None])
        scores /= 1 - np.minimum(own / total, _MOST_LEVERAGE)
        robust = np.einsum("ij,ij->j", scores, scores) * len(weights) / self.dof
        effective_items = model**2 / np.maximum(np.einsum("ij,ij->j", parts, parts), 1e-300)
        dof = self.satterthwaite(self.between * shared.sum(axis=0), self.within * total)
        return np.sqrt(np.maximum(model, robust)), np.minimum(dof, effective_items + PRIOR_DOF)

    def satterthwaite(self, between: ArrayLike, within: ArrayLike) -> Floats:
        """The degrees of freedom of a variance that has these two parts."""
        share = np.divide(between, np.maximum(np.add(between, within), 1e-300))
        return 1 / (share**2 / self.between_dof + (1 - share) ** 2 / self.dof)


def _signs(rows: int, columns: int) -> Floats:
    return np.random.default_rng(0).choice([-1, 1], (rows, columns)) / np.sqrt(columns)


@dataclass(frozen=True)
class DesignEffect:
    """What repeated items do to an F test of groups (Rao and Scott's second-order correction)."""

    inflation: float = 1.0  # The mean F under the null hypothesis.
    df_share: float = 1.0  # How much is left of the groups' degrees of freedom.
    df_within: float = np.inf

    @classmethod
    def of(cls, noise: VarianceComponents, groups: Codes) -> DesignEffect:
        """`noise` must come from a fit that includes the groups."""
        groups = dense_codes(groups)
        rows, df = len(groups), groups.max()
        if not noise.has_repeats or not df:
            return cls()
        root = np.sqrt(np.bincount(groups))
        cells = noise.members @ dummies(groups) @ sparse.diags_array(1 / root)
        sizes, leverage = np.diff(noise.members.indptr), (cells * cells) @ np.ones(df + 1)
        # How much of an item's own variance ends up in the squares between groups.
        influence = leverage - sizes**2 / rows
        own = (noise.members @ noise.residuals / sizes) ** 2 / np.maximum(1 - leverage / sizes, 0.1)
        # An item that is a whole group leaves no residual, yet proves nothing about its label.
        apart = (noise.members @ noise.values / sizes - noise.values.mean()) ** 2
        own = np.where(
            (leverage > _MOST_LEVERAGE * sizes)
            & (influence > _DECISIVE_INFLUENCE * influence.sum()),
            apart,
            own,
        )
        excess = (influence * (own - noise.within / sizes - noise.between))[sizes > 1].sum()
        between, within = (
            noise.between * influence.sum() + max(excess, 0),
            noise.within * df,
        )
        overlap, mean = cells.T @ cells, root / np.sqrt(rows)
        towards = overlap @ mean
        spread = overlap.power(2).sum() - 2 * towards @ towards + (towards @ mean) ** 2
        uneven = between**2 * spread / max(influence.sum() ** 2, 1e-12)
        squares = uneven + (2 * between + within) * noise.within
        pooled = noise.residuals @ noise.residuals / noise.dof
        if not between + within or not squares:
            return cls()
        return cls(
            max((between + within) / df / max(pooled, 1e-12), 1),
            min((between + within) ** 2 / squares / df, 1),
            float(noise.satterthwaite(between, within)),
        )

    def p(self, f: float, df_between: float, df_within: float) -> float:
        """The p of an F that took every row to be independent."""
        df = max(df_between * self.df_share, 1), min(df_within, self.df_within)
        return float(special.fdtrc(*df, max(f, 0) / self.inflation))
