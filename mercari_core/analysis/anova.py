"""One-way analysis of variance of log price, from each group's count, mean and variance."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mercari_core.analysis.view import View, column_title, remembered_for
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
    """Whether groups differ in log price, and how much of its variance they explain."""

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
    remedy = (
        f"choose from {', '.join(choices)}" if choices else "name one with --map category=COLUMN"
    )
    raise InputError(f"{view.listings.name} has no column of groups called {typed!r}; {remedy}.")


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


def _f_test(summary: pd.DataFrame, variances: str) -> tuple[float, int, float, float]:
    from statsmodels.stats.oneway import anova_generic

    columns = (summary[name].to_numpy(np.float64) for name in ("mean", "variance", "count"))
    with np.errstate(divide="ignore"):
        test = anova_generic(*columns, use_var=variances)
    return float(test.statistic), int(test.df_num), float(test.df_denom), float(test.pvalue)


def anova(summary: pd.DataFrame) -> Anova:
    """Test a `group_summary`. Groups that cannot be compared raise an InputError that says why."""
    groups, listings = len(summary), int(summary["count"].sum())
    if groups == 0:
        raise InputError("No listing has a price; name its column with --map price=COLUMN.")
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
    f, df_between, df_within, p = _f_test(summary, "equal")
    noise = within / df_within
    varied = summary[(summary["count"] >= WELCH_MINIMUM) & (summary["variance"] > 0)]
    return Anova(
        groups=groups,
        listings=listings,
        f=f,
        df_between=df_between,
        df_within=int(df_within),
        p=p,
        eta_squared=between / (between + within),
        omega_squared=(between - df_between * noise) / (between + within + noise),
        welch=Welch(*_f_test(varied, "unequal")) if len(varied) > 1 else None,
        welch_groups_left_out=groups - len(varied),
    )


@remembered_for
def rank_factors(view: View) -> dict[str, Anova]:
    """Every factor that can be tested, the largest adjusted effect first."""
    priced = view.priced()
    results: dict[str, Anova] = {}
    # The third level is the full path but for a handful of deeper categories.
    for name in (name for name in factors(priced) if name != "category_3"):
        try:
            result = anova(group_summary(priced, name))
        except InputError:
            continue
        levels = (results[level] for level in ("category", "category_1") if level in results)
        repeats_a_level = name in ("category_1", "category_2") and any(
            level.groups == result.groups for level in levels
        )
        if not repeats_a_level:
            results[name] = result
    return dict(sorted(results.items(), key=lambda item: -item[1].omega_squared))


def margin(error: np.ndarray, freedom: np.ndarray | int, comparisons: int = 1) -> np.ndarray:
    """Half the width of Student intervals that all hold together 95% of the time (Bonferroni)."""
    from scipy.special import stdtrit

    return stdtrit(np.asarray(freedom, dtype=np.float64), 1 - 0.025 / comparisons) * error


def cautious_variance(summary: pd.DataFrame) -> pd.Series:
    """Each group's variance, raised to the pooled one where a few prices may agree by luck."""
    pooled = summary["squares"].sum() / max(summary["count"].sum() - len(summary), 1)
    few = summary["count"] < WELCH_MINIMUM
    return summary["variance"].mask(few, summary["variance"].clip(lower=pooled))


def pairwise(summary: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Welch's t-test of each pair of these groups, with Bonferroni-adjusted p and intervals.

    `gap` is the first group's mean log price less the second's. Groups whose prices do not vary
    are left out.
    """
    from scipy.special import stdtr

    usable = summary.index.isin(labels) & (summary["variance"] > 0)
    chosen = summary.assign(variance=cautious_variance(summary))[usable]
    chosen = chosen.sort_values("mean", ascending=False)
    pairs = np.array(list(itertools.combinations(range(len(chosen)), 2)), int).reshape(-1, 2).T
    count, mean, variance = (
        chosen[name].to_numpy()[pairs] for name in ("count", "mean", "variance")
    )
    gap, error = mean[0] - mean[1], np.sqrt((variance / count).sum(axis=0))
    freedom = error**4 / ((variance / count) ** 2 / (count - 1)).sum(axis=0)
    half = margin(error, freedom, max(len(gap), 1))
    return pd.DataFrame(
        {
            "first": chosen.index[pairs[0]],
            "second": chosen.index[pairs[1]],
            "gap": gap,
            "low": gap - half,
            "high": gap + half,
            "p": np.minimum(2 * stdtr(freedom, -np.abs(gap) / error) * len(gap), 1),
        }
    )
