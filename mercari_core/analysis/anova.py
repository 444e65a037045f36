"""One-way analysis of variance of log price, from each group's count, mean and variance."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from mercari_core.analysis.absorber import Absorber, dummies
from mercari_core.analysis.covariates import blanks
from mercari_core.analysis.inference import (
    ALPHA,
    MAX_RANDOM_EFFECT_GROUPS,
    DesignEffect,
    VarianceComponents,
    item_codes,
    margin,
    t_tests,
)
from mercari_core.analysis.view import View, column_title, memoized
from mercari_core.data.headers import squash
from mercari_core.errors import InputError
from mercari_core.stats.group_moments import moments

WELCH_MINIMUM = 5
_ROLES = ("category", "category_1", "category_2", "category_3", "brand", "condition", "shipping")


@dataclass(frozen=True)
class Welch:
    """The test that allows unequal variances, over groups of five or more that vary."""

    f: float
    df_between: int
    df_within: float
    p: float


@dataclass(frozen=True)
class Anova:
    """Whether groups differ in log price, and how much of its variance they explain.

    `f` and `eta_squared` describe the listings as they are. The p values and `omega_squared` are
    what holds: they allow for repeated items, and give blanks no credit.
    """

    groups: int
    listings: int
    f: float
    df_between: int
    df_within: int
    p: float
    eta_squared: float
    omega_squared: float  # Less what this many groups would explain by chance.
    welch: Welch | None
    welch_groups_left_out: int
    items: int  # Distinct titles.
    blanks: int

    @property
    def allowance(self) -> str:
        """Why p is not simply that of F, if so."""
        reasons = [f"counts {self.listings:,} listings as {self.items:,} distinct items"] * (
            self.items < self.listings
        ) + [f"gives no credit to the {self.blanks:,} left blank"] * bool(self.blanks)
        return f"The p {' and '.join(reasons)}." if reasons else ""


def factors(view: View) -> list[str]:
    """The categorical columns that the data fills."""
    names = [*_ROLES, *view.listings.extras_of("category", "flag")]
    return list(filter(view.has, names))


def factor_title(name: str) -> str:
    """A factor as a heading."""
    return "Full category" if name == "category" else column_title(name)


def factor_named(view: View, typed: str) -> str:
    """The factor that a person means by its name or its heading."""
    choices = factors(view)
    for name in choices:
        if squash(typed) in (squash(name), squash(factor_title(name))):
            return name
    lack = f"{view.listings.name} has no column of groups called {typed!r}"
    if not choices:
        raise InputError(f"{lack}; choose one.", "--map category=COLUMN")
    raise InputError(f"{lack}; choose from {', '.join(choices)}.")


def p_text(p: float) -> str:
    """`p = 0.0312` or `p < 0.0001`."""
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.4f}"


def group_summary(view: View, factor: str) -> pd.DataFrame:
    """The `count`, `mean`, `squares` and `variance` of log price by label, largest group first."""
    priced = view.priced()
    groups = priced.groups(factor)
    summary = moments(groups.codes, priced.log_price, len(groups.labels)).set_axis(groups.labels)
    summary = summary[summary["count"] > 0].sort_values("count", ascending=False, kind="stable")
    return summary.assign(variance=summary["squares"] / (summary["count"] - 1).clip(lower=1))


def _welch(summary: pd.DataFrame) -> Welch:
    count, mean = summary["count"].to_numpy(), summary["mean"].to_numpy()
    weights, df = count / summary["variance"].to_numpy(), len(summary) - 1
    correction = ((1 - weights / weights.sum()) ** 2 / (count - 1)).sum() / (df * (df + 2))
    between = weights @ (mean - np.average(mean, weights=weights)) ** 2 / df
    f, df_within = float(between / (1 + 2 * (df - 1) * correction)), float(1 / (3 * correction))
    return Welch(f, df, df_within, float(special.fdtrc(df, df_within, f)))


@memoized
def anova(view: View, factor: str) -> Anova:
    """Test a factor. Groups that cannot be compared raise an InputError that says why."""
    priced = view.priced()
    is_blank = blanks(priced, factor)
    whole = _tested(priced, factor)
    if not is_blank.any():
        return whole
    stated = priced.where(~is_blank)
    try:
        known = _tested(stated, factor)
        part = np.var(stated.log_price) * len(stated) / (np.var(priced.log_price) * len(priced))
        p, omega_squared = known.p, known.omega_squared * part
    except InputError:
        p, omega_squared = 1.0, 0.0
    return replace(
        whole,
        p=p,
        omega_squared=omega_squared,
        welch=whole.welch and replace(whole.welch, p=max(whole.welch.p, p)),
        blanks=int(is_blank.sum()),
    )


def _tested(priced: View, factor: str) -> Anova:
    summary = group_summary(priced, factor)
    groups, listings = len(summary), int(summary["count"].sum())
    if groups == 0:
        raise InputError("No listing has a price; choose its column.", "--map price=COLUMN")
    if groups == 1:
        raise InputError(
            "All these listings are in one group, so there is nothing to compare. "
            "Choose another column or more listings."
        )
    if groups == listings:
        raise InputError(
            "Every group has a single listing, so a difference cannot be told from chance. "
            "Choose a broader column or more listings."
        )
    grand_mean = np.average(summary["mean"], weights=summary["count"])
    between = float((summary["count"] * (summary["mean"] - grand_mean) ** 2).sum())
    within = float(summary["squares"].sum())
    if between + within < 1e-12:
        raise InputError("All these listings have the same price, so there is nothing to explain.")
    df_between, df_within = groups - 1, listings - groups
    noise = within / df_within
    f = between / df_between / noise if noise else np.inf
    p = float(special.fdtrc(df_between, df_within, f))
    varied = summary[(summary["count"] >= WELCH_MINIMUM) & (summary["variance"] > 0)]
    welch = _welch(varied) if len(varied) > 1 else None
    items = item_codes(priced)
    codes = priced.groups(factor).codes
    spread = VarianceComponents.about_means(items, priced.log_price, codes)
    repeats = DesignEffect.of(spread, codes)
    if groups <= MAX_RANDOM_EFFECT_GROUPS and (penalty := spread.item_penalty):
        fits = (
            Absorber(items, dummies(each), group_penalty=penalty) for each in (0 * codes, codes)
        )
        p = max(p, spread.random_effects_p(*fits))
    elif spread.has_repeats:
        p = max(p, repeats.p(f, df_between, df_within))
    if welch and spread.has_repeats:
        welch = replace(welch, p=max(welch.p, p))
    by_chance = df_between * noise
    if p >= ALPHA:
        by_chance = min(by_chance * repeats.inflation, max(between, by_chance))
    return Anova(
        groups=groups,
        listings=listings,
        f=f,
        df_between=df_between,
        df_within=df_within,
        p=p,
        eta_squared=between / (between + within),
        omega_squared=(between - by_chance) / (between + within + noise),
        welch=welch,
        welch_groups_left_out=groups - len(varied),
        items=int(items.max() + 1),
        blanks=0,
    )


@memoized
def rank_factors(view: View) -> dict[str, Anova]:
    """Every factor that can be tested, the largest adjusted effect first."""
    priced = view.priced()
    results: dict[str, Anova] = {}
    # The third level is the full path but for a handful of deeper categories.
    for name in (name for name in factors(priced) if name != "category_3"):
        try:
            result = anova(view, name)
        except InputError:
            continue
        levels = (results[level] for level in ("category", "category_1") if level in results)
        repeats_a_level = name in ("category_1", "category_2") and any(
            level.groups == result.groups for level in levels
        )
        if not repeats_a_level and result.groups - bool(result.blanks) > 1:
            results[name] = result
    return dict(sorted(results.items(), key=lambda item: -item[1].omega_squared))


def clear_factors(view: View) -> dict[str, Anova]:
    """Those of `rank_factors` that are beyond chance, given how many were tried."""
    ranked = rank_factors(view)
    return {name: each for name, each in ranked.items() if each.p < ALPHA / len(ranked)}


def _floored_variance(summary: pd.DataFrame) -> pd.Series:
    """Each group's variance, raised to the pooled one where a few prices may agree by chance."""
    pooled = summary["squares"].sum() / max(summary["count"].sum() - len(summary), 1)
    few = summary["count"] < WELCH_MINIMUM
    return summary["variance"].mask(few, summary["variance"].clip(lower=pooled))


def _errors(
    view: View, factor: str, chosen: pd.DataFrame, contrasts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The error and degrees of freedom of each column's sum of these groups' means.

    They are Welch's, or where items repeat and it gives a wider interval, the clustered ones.
    """
    parts = contrasts**2 * (chosen["variance"] / chosen["count"]).to_numpy()[:, None]
    error = np.sqrt(parts.sum(axis=0))
    correction = (parts**2 / chosen["dof"].to_numpy()[:, None]).sum(axis=0)
    dof = np.divide(error**4, correction, out=np.ones(len(error)), where=correction > 0)
    rows = view.priced().labelled(factor, chosen.index)
    items, groups = item_codes(rows), rows.groups(factor)
    if not len(error) or items.max() + 1 == len(rows):
        return error, dof
    places = chosen.index.get_indexer(groups.labels)[groups.codes]
    noise = VarianceComponents.about_means(items, rows.log_price, places)
    clustered = noise.errors((contrasts / chosen["count"].to_numpy()[:, None])[places])
    is_wider = margin(*clustered) > margin(error, dof)
    return np.where(is_wider, clustered[0], error), np.where(is_wider, clustered[1], dof)


def _chosen(view: View, factor: str, labels: Sequence[str]) -> tuple[pd.DataFrame, pd.Series]:
    """These groups' summary, costliest first and with cautious variances, and which ones vary."""
    summary = group_summary(view, factor)
    dof = (summary["count"] - 1).replace(0, max(summary["count"].sum() - len(summary), 1))
    chosen = summary.assign(variance=_floored_variance(summary), dof=dof)
    chosen = chosen[chosen.index.isin(labels)].sort_values("mean", ascending=False)
    return chosen, summary["variance"][chosen.index] > 0


def group_means(view: View, factor: str, labels: Sequence[str]) -> pd.DataFrame:
    """These groups' `count` and `mean` log price, from `low` to `high`, costliest first."""
    chosen, _ = _chosen(view, factor, labels)
    half = margin(*_errors(view, factor, chosen, np.eye(len(chosen))))
    return chosen[["count", "mean"]].assign(low=chosen["mean"] - half, high=chosen["mean"] + half)


def pairwise(view: View, factor: str, labels: Sequence[str]) -> pd.DataFrame:
    """A t-test of each pair of these groups, with Bonferroni-adjusted p and intervals.

    `slope` is the `first` group's mean log price less the `second`'s. Groups whose prices do not
    vary are left out.
    """
    chosen, varies = _chosen(view, factor, labels)
    chosen = chosen[varies]
    pairs = np.array(list(itertools.combinations(range(len(chosen)), 2)), int).reshape(-1, 2).T
    contrasts = np.eye(len(chosen))[:, pairs[0]] - np.eye(len(chosen))[:, pairs[1]]
    gap = chosen["mean"].to_numpy() @ contrasts
    table = t_tests(gap, *_errors(view, factor, chosen, contrasts), max(len(gap), 1))
    return table.assign(first=chosen.index[pairs[0]], second=chosen.index[pairs[1]])
