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
from mercari_core.analysis.summaries import by_median, large_enough, quantiles_by
from mercari_core.analysis.view import MISSING, View
from mercari_core.charts.intervals import CHARTED_GROUPS, change_columns, price_chart
from mercari_core.charts.phrasing import axis_names, price_heading, price_table, share
from mercari_core.charts.section import Section, picks_of
from mercari_core.charts.shapes import BOX_NOTE, box_plots, ranked_bars
from mercari_core.errors import InputError
from mercari_core.money import counted

GROUPS_TITLE = "Which groups differ"
DEFAULT_GROUPS = 10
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
        "that repeats counts for less. “What drives price” pools rare labels and holds the date "
        "equal, so its shares can be smaller.",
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
    summary = group_summary(view, factor)
    stated = summary.drop(MISSING, errors="ignore")
    enough = large_enough(stated if len(stated) > 1 else summary, "count")
    return enough.index[:DEFAULT_GROUPS].tolist()


def _verdict(view: View, factor: str, result: Anova) -> str:
    name = factor_title(factor)
    if factor not in clear_factors(view):
        return f"{name} explains no more of the variation in {view.price_name} than chance could."
    size = share(max(result.omega_squared, 0))
    return f"{name} explains {size} of the variation in {view.price_name}, beyond chance."


def groups_section(view: View, factor: str, chosen: tuple[str, ...] = ()) -> Section:
    """The test of one factor, over the boxes of its chosen groups or of its largest."""
    summary = group_summary(view, factor)
    try:
        result = anova(view, factor)
    except InputError as error:
        return Section(GROUPS_TITLE, str(error))
    labels = summary.index[summary.index.isin(chosen)][:CHARTED_GROUPS].tolist()
    labels = labels or first_groups(view, factor)
    rows = view.priced().labelled(factor, labels)
    groups = rows.groups(factor)
    boxes = quantiles_by(groups.codes, rows.price)
    boxes = boxes.set_axis(groups.labels[boxes.index])
    boxes = boxes if factor == "condition" else by_median(boxes, 1)
    finding, pairs = _verdict(view, factor, result), pairwise(view, factor, labels)
    if factor in clear_factors(view) and len(labels) > 2 and len(pairs):
        differ = (pairs["p"] < _SIGNIFICANT).sum()
        finding += f" Among the groups shown, {differ} of {counted(len(pairs), 'pair')} differ."
    tested = f"The test is of log price over all {result.groups:,} groups"
    tested += f", of which {len(labels)} are shown." if len(labels) < result.groups else "."
    return Section(
        GROUPS_TITLE,
        finding,
        box_plots(view, _names(factor, boxes.index), boxes),
        price_table(view, boxes, factor),
        " ".join(filter(None, [tested, result.allowance, BOX_NOTE])),
        numbers={
            "F": f"{result.f:,.1f}",
            "p": _p(result.p),
            "Effect size, ω²": f"{max(result.omega_squared, 0):.3f}",
        },
        detail=(
            _means_section(view, factor, labels),
            _test_section(factor, result),
            _pairs_section(pairs),
            _every_group_section(view, factor, summary),
        ),
        picks=picks_of(factor, boxes.index),
    )


def _names(factor: str, labels: pd.Index) -> list[str]:
    return axis_names("category_3" if factor == "category" else factor, labels, labels)


def _means_section(view: View, factor: str, labels: list[str]) -> Section:
    means = group_means(view, factor, labels).clip(lower=0)
    texts = [view.money(np.expm1(mean)) for mean in means["mean"]]
    means = means.assign(middle=means["mean"], high=means["high"].clip(upper=40), text=texts)
    return Section(
        "Means",
        "Each group's mean on the log scale, which is what the test compares, with its 95% "
        "interval.",
        price_chart(view, _names(factor, means.index), {"Typical price": means}),
        picks=picks_of(factor, means.index),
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
    columns = {"Pricier": pairs["first"], "Cheaper": pairs["second"]} | change_columns(pairs, "Gap")
    table = pd.DataFrame(columns | {"Adjusted p": pairs["p"].map(_p)})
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
