"""Findings on free shipping and on condition."""

from dataclasses import replace

import pandas as pd

from mercari_core.analysis.inference import TOO_WIDE
from mercari_core.analysis.joint_model import Slopes
from mercari_core.analysis.view import View
from mercari_core.charts.intervals import (
    CHARTED_GROUPS,
    change_chart,
    change_table,
    is_clear,
    step_title,
    with_interval,
)
from mercari_core.charts.phrasing import held_equal, percent_change
from mercari_core.charts.pooling import LIKE_FOR_LIKE, RAW, explain_reversals, pooled_fits
from mercari_core.charts.section import Section, picks_of
from mercari_core.postage import DEFAULT_POSTAGE

ALL = "All listings"


def _series(by_name: dict[str, Slopes]) -> dict[str, pd.DataFrame]:
    """The like-for-like and the raw slopes, where there are any, with a row for each name."""
    kinds = {
        LIKE_FOR_LIKE: {name: each.like_for_like for name, each in by_name.items()},
        RAW: {name: each.raw for name, each in by_name.items()},
    }
    tables = {kind: pd.concat(rows).droplevel(1) for kind, rows in kinds.items()}
    return {kind: table for kind, table in tables.items() if len(table)}


def _caveat(found: Slopes) -> str:
    """What comes before a slope that is not clear."""
    row = (found.like_for_like if len(found.like_for_like) else found.raw).iloc[0]
    if is_clear(row):
        return ""
    return "Too few sales to tell. " if row.high - row.low > TOO_WIDE else "There is no clear gap. "


def _both(found: Slopes) -> str:
    """The slope like for like and raw, as the end of a sentence."""
    raw = with_interval(found.raw.iloc[0])
    if len(found.like_for_like):
        matched = with_interval(found.like_for_like.iloc[0])
        return f"{matched} {held_equal(found.held)}; the raw figure is {raw}."
    if found.held:
        return f"{raw}, raw. Too few listings are otherwise alike to compare fairly."
    return f"{raw}. The data has nothing to hold equal, so this may compare unlike things."


def shipping_section(view: View) -> Section | None:
    """The gap between free-shipping and buyer-pays listings, in total and in list prices."""
    title = "Does free shipping pay?"
    if not view.has("shipping"):
        return None
    price_views = [
        replace(view, filters=replace(view.filters, list_prices=list_prices))
        for list_prices in [False, True][: 1 + view.listings.includes_postage]
    ]
    found = {each.price_name.capitalize(): Slopes.of(each, "shipping") for each in price_views}
    gaps, first, price = _series(found), next(iter(found.values())), price_views[0].price_name
    if first.raw.empty:
        return Section(title, "This needs several listings, some with free shipping and some not.")
    verdict = _caveat(first)
    if not verdict and len(first.like_for_like):
        is_lower = first.like_for_like["slope"].iloc[0] < 0
        verdict = "No sign that it does. " if is_lower else "It goes with higher prices. "
    note = (
        "Lines and brackets are 95% intervals. Sellers choose what to ship free, so even a "
        "matched gap reflects which items those are, and is no advice to charge less or more."
    )
    if view.listings.includes_postage:
        note += (
            f" The second row is only the gap in list prices, with {view.money(DEFAULT_POSTAGE)} "
            "taken out where the buyer paid shipping: it is not what buyers pay or sellers keep."
        )
    else:
        note += " These prices leave out any shipping that the buyer paid on top."
    return Section(
        title,
        f"{verdict}With free shipping the {price} differs by {_both(first)}",
        change_chart(list(found), gaps, "Gap with free shipping"),
        change_table("Gap in", list(found), gaps),
        note,
        numbers={
            f"{kind}, {price}": percent_change(table["slope"].iloc[0], 1)
            for kind, table in gaps.items()
        },
    )


def condition_section(view: View) -> Section | None:
    """What a step down in condition costs, like for like and raw, overall and by top category."""
    title = "What does condition cost?"
    if not view.has("condition"):
        return None
    found = Slopes.of(view, "condition")
    if found.raw.empty:
        return Section(title, "This needs several listings in at least two conditions.")
    overall = _series({ALL: found})
    by_top = {k: fit["condition"] for k, fit in pooled_fits(view).items() if "condition" in fit}
    series = {
        kind: pd.concat([table, by_top.get(kind, table).drop(ALL, errors="ignore")])
        for kind, table in overall.items()
    }
    names = series[RAW].index.tolist()
    finding = f"{_caveat(found)}Each step down in condition changes the {view.price_name} by "
    return Section(
        title,
        finding + _both(found) + explain_reversals(view, by_top),
        change_chart(names[: CHARTED_GROUPS + 1], series, step_title(view, "condition")),
        change_table("Top category", names, series),
        "The steps are new, like new, good, fair and poor. Lines and brackets are 95% intervals."
        + " A small category's slope is drawn towards the others'." * bool(by_top)
        + f" The chart shows the {CHARTED_GROUPS} largest categories."
        * (len(names) > CHARTED_GROUPS + 1),
        numbers={
            f"{kind}, per step": percent_change(table["slope"].iloc[0], 1)
            for kind, table in series.items()
        },
        picks=picks_of("category", names),
    )
