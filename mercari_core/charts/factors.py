"""Findings from the analysis of variance."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mercari_core.analysis.anova import (
    WELCH_MINIMUM,
    Anova,
    anova,
    clear_factors,
    factor_title,
    group_means,
    group_summary,
    p_text,
    pairwise,
    rank_factors,
)
from mercari_core.analysis.summaries import well_founded
from mercari_core.analysis.view import FEWEST_TO_NAME, MISSING, View
from mercari_core.charts.intervals import CHARTED_GROUPS, percent, price_chart
from mercari_core.charts.phrasing import price_heading, share, short_name
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import ranked_bars
from mercari_core.errors import InputError
from mercari_core.money import counted

DEFAULT_GROUPS = 6
_SIGNIFICANT = 0.05


def _p(value: float) -> str:
    return p_text(value).lstrip("p =")


def _anova_row(result: Anova) -> dict[str, object]:
    """A test under the headings that people read."""
    welch = result.welch
    return {
        "Groups": result.groups,
        "ω²": round(result.omega_squared, 4),
        "η²": round(result.eta_squared, 4),
        "F": round(result.f, 1),
        "df between": result.df_between,
        "df within": result.df_within,
        "p": _p(result.p),
        "Welch's F": welch and round(welch.f, 1),
        "Welch's df between": welch and welch.df_between,
        "Welch's df within": welch and round(welch.df_within, 1),
        "Welch's p": welch and _p(welch.p),
        "Groups left out of Welch's": result.welch_groups_left_out,
    }


def _anova_table(results: Mapping[str, Anova]) -> pd.DataFrame:
    return pd.DataFrame(
        {"Factor": factor_title(name), **_anova_row(result)} for name, result in results.items()
    )


def ranking_section(view: View) -> Section:
    """Which columns explain the most of the variation in price."""
    title = "Each column alone"
    ranked = rank_factors(view)
    if not ranked:
        return Section(
            title,
            "Nothing here sorts these listings into groups whose prices can be compared. That "
            "takes a column such as category, brand or condition with at least two groups, "
            "and prices that differ.",
        )
    names = [factor_title(name) for name in ranked]
    sizes = [max(result.omega_squared, 0) for result in ranked.values()]
    clear = [list(ranked).index(name) for name in clear_factors(view)]
    finding = f"No column explains more of the variation in {view.price_name} than chance would."
    if clear:
        first, *others = clear
        finding = f"{names[first]} explains {share(sizes[first])} of the variation in "
        finding += view.price_name
        finding += "".join(f", and {names[n].lower()} {share(sizes[n])}" for n in others[:1]) + "."
    axis = {"title": "Share explained (ω²)", "tickformat": ".1~%", "rangemode": "nonnegative"}
    return Section(
        title,
        finding,
        ranked_bars(names, {"Explains": sizes}, axis) if any(sizes) else None,
        _anova_table(ranked),
        note="One-way ANOVA of log price, less what so many groups would explain by chance. "
        "Each column is tested alone, so the shares overlap. Blanks earn no share, and an item "
        "that repeats counts for less.",
    )


def first_factor(view: View, chosen: str | None = None) -> str | None:
    """The chosen factor if its groups can be compared, or else the one that explains most."""
    ranked = rank_factors(view)
    return chosen if chosen in ranked else next(iter(ranked), None)


def commonest_groups(view: View, factor: str) -> list[str]:
    """The labels of a factor that have a price, largest group first."""
    return group_summary(view, factor).index.tolist()


def first_groups(view: View, factor: str) -> list[str]:
    """The groups to compare before anyone has chosen."""
    return well_founded(group_summary(view, factor), "count").index[:DEFAULT_GROUPS].tolist()


def groups_section(view: View, factor: str, chosen: tuple[str, ...] = ()) -> Section:
    """How the chosen groups of one factor differ; with none chosen, the largest."""
    title = "Which groups differ"
    summary = group_summary(view, factor)
    try:
        result = anova(view, factor)
    except InputError as error:
        return Section(title, str(error))
    labels = summary.index[summary.index.isin(chosen)][:CHARTED_GROUPS].tolist()
    shown = group_means(view, factor, labels or first_groups(view, factor)).clip(lower=0)
    shown = shown.assign(middle=shown["mean"], high=shown["high"].clip(upper=40))
    level = "category_3" if factor == "category" else factor
    names = [short_name(level, name) for name in shown.index]
    typical = np.expm1(shown["mean"])
    prices = [view.money(price) for price in typical.round(2 if typical.min() < 10 else 0)]
    texts = [f"{price}, from {counted(n)}" for price, n in zip(prices, shown["count"], strict=True)]
    unknown = f"listings with no {factor_title(factor).lower()} given"
    spoken = [unknown if name == MISSING else f"“{name}”" for name in names]
    spoken = [
        f"{name} (only {counted(count)})" if count < FEWEST_TO_NAME else name
        for name, count in zip(spoken, shown["count"], strict=True)
    ]
    pairs = pairwise(view, factor, shown.index)
    finding = f"The typical {view.price_name} is {prices[0]} for {spoken[0]}"
    finding += f" and {prices[-1]} for {spoken[-1]}." if len(shown) > 1 else "."
    if len(pairs):
        differ = (pairs["p"] < _SIGNIFICANT).sum()
        finding += f" Pairs that differ beyond chance: {differ} of {len(pairs)}."
    return Section(
        title,
        finding,
        price_chart(view, names, {"Typical price": shown.assign(text=texts)}),
        note=f"Showing {len(shown)} of {counted(len(summary), 'group')}. Typical is the mean on "
        "the log scale; lines are its 95% interval, not the spread of prices.",
        detail=(
            _test_section(factor, result),
            _pairs_section(pairs),
            _every_group_section(view, factor, summary),
        ),
    )


def _test_section(factor: str, result: Anova) -> Section:
    finding = (
        f"Over all {result.groups:,} groups, F({result.df_between:,}, {result.df_within:,}) = "
        f"{result.f:,.1f}, {p_text(result.p)}. {result.allowance}"
    )
    if np.isinf(result.f):
        finding = "No group's prices vary, so F is infinite and its p should not be relied on."
    return Section(
        "ANOVA",
        finding,
        table=_anova_table({factor: result}),
        note=f"Welch's test allows unequal variances. It uses groups of {WELCH_MINIMUM} or more "
        f"whose prices vary, which leaves out {counted(result.welch_groups_left_out, 'group')}.",
    )


def _pairs_section(pairs: pd.DataFrame) -> Section:
    title = "Pairwise comparisons"
    if pairs.empty:
        return Section(title, "Choose at least two groups whose prices vary to compare them.")
    table = pd.DataFrame(
        {
            "Dearer": pairs["first"],
            "Cheaper": pairs["second"],
            "Gap (%)": percent(pairs["gap"]),
            "Low (%)": percent(pairs["low"]),
            "High (%)": percent(pairs["high"]),
            "Adjusted p": pairs["p"].map(_p),
        }
    )
    return Section(
        title,
        "Welch's t-tests, clustered where items repeat, with p and 95% intervals adjusted by "
        f"Bonferroni's method for {counted(len(pairs), 'comparison')}.",
        table=table,
    )


def _every_group_section(view: View, factor: str, summary: pd.DataFrame) -> Section:
    table = pd.DataFrame(
        {
            "Group": summary.index,
            "Listings": summary["count"],
            price_heading(view, "typical"): np.expm1(summary["mean"]).round(2),
            "Mean log price": summary["mean"].round(4),
            "Variance": summary["variance"].where(summary["count"] > 1).round(4),
        }
    )
    return Section(
        "Every group",
        f"The counts, means and variances behind the test by {factor_title(factor).lower()}.",
        table=table.reset_index(drop=True),
    )
