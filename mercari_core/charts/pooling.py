"""Findings from the hierarchical model as statsmodels fits it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mercari_core.analysis import pooling
from mercari_core.analysis.inference import ALPHA
from mercari_core.analysis.pooling import Pooling, misleading_mix, price_cells
from mercari_core.analysis.view import MISSING, View, memoized
from mercari_core.charts.intervals import CHARTED_GROUPS, change_chart, change_table, step_title
from mercari_core.charts.phrasing import listed, percent_change, price_heading, readable
from mercari_core.charts.section import Section, picks_of
from mercari_core.stats.group_moments import SLOPES

LIKE_FOR_LIKE, RAW = "Like for like", "Raw"


@memoized
def pooled_fits(view: View) -> dict[str, dict[str, pd.DataFrame]]:
    """The model's estimates like for like and raw, if there are categories and slopes to pool."""
    if not view.where(view.price > 0).has("category"):
        return {}
    model = Pooling.of(view)
    if len(model.labels) < 2 or not any(model.can_estimate(term, pooling.RAW) for term in SLOPES):
        return {}
    return {LIKE_FOR_LIKE: model.estimates(pooling.MATCHED), RAW: model.estimates(pooling.RAW)}


def _are_clear(slopes: pd.DataFrame) -> pd.Series:
    """Which groups' slopes are beyond chance, given how many were tried."""
    return slopes["p"] < ALPHA / len(slopes)


def slope_range(view: View, term: str, slopes: pd.DataFrame) -> str:
    """The lowest and highest of the groups' clear slopes, as the end of a sentence."""
    named = slopes["slope"][_are_clear(slopes)].drop(MISSING, errors="ignore")
    step = "a step down in condition" if term == "condition" else "free shipping"
    if named.empty:
        return f"{step} goes with no clear change in {view.price_name} in any one category."
    text = f"{step} goes with a change in {view.price_name} of "
    low, high = percent_change(named.min()), percent_change(named.max())
    if low == high:
        return f"{text}about {low} in {listed(named.index[:3])}."
    return f"{text}anything from {low} in {named.idxmin()} to {high} in {named.idxmax()}."


def explain_reversals(view: View, slopes: dict[str, pd.DataFrame]) -> str:
    """Where worn goods look costlier only until they are compared like for like, and why."""
    if LIKE_FOR_LIKE not in slopes or RAW not in slopes:
        return ""
    matched, raw = (slopes[kind].drop(MISSING, errors="ignore") for kind in (LIKE_FOR_LIKE, RAW))
    flipped = (raw["slope"] > 0) & (matched["slope"] < 0) & _are_clear(raw) & _are_clear(matched)
    if not flipped.any():
        return ""
    worst = (raw["slope"] - matched["slope"])[flipped].idxmax()
    text = (
        f" Raw slopes clearly point the wrong way in {flipped.sum()} of {len(raw)} top categories. "
        f"{worst} shows {percent_change(raw['slope'][worst])} raw but "
        f"{percent_change(matched['slope'][worst])} like for like, because the raw slope compares "
    )
    top = np.flatnonzero(view.groups("category_1").labels == worst)[0]
    mix = misleading_mix(view, price_cells(view), top)
    if mix is None:
        return text + "worn items of costly kinds with new items of cheap ones."
    return text + (
        f"more worn “{mix.worn.split('/')[-1]}” (typically {view.money(round(mix.worn_price))}) "
        f"with newer “{mix.newer.split('/')[-1]}” ({view.money(round(mix.newer_price))})."
    )


def pooled_section(view: View) -> Section | None:
    """Each top category's slopes, leaning on the other categories' where it has few listings."""
    title = "Each category, partially pooled"
    if not view.has("category") or not any(map(view.has, SLOPES)):
        return None
    if not (fits := pooled_fits(view)):
        return Section(
            title,
            "Pooling needs at least two top categories, and listings within them that differ in "
            "condition or shipping.",
        )
    lead, *others = (_term_section(view, term, fits) for term in SLOPES if term in fits[RAW])
    prices = np.exp(fits[RAW]["base"][["slope"]])
    bases = readable(prices, "category_1", {"slope": price_heading(view, "base")})
    base = Section(
        "Base prices", "The base is the price of each category's average listing.", table=bases
    )
    same = listed(filter(view.has, ("category", "brand")))
    terms = [f"{term} slope" for term in SLOPES if term in fits[RAW]]
    held = " Both hold the other slope's column equal." if others else ""
    return replace(
        lead,
        title=title,
        note=f"Log price = base + {' + '.join(terms)}, each drawn towards the other categories' "
        f"where listings are few. Like for like compares within the same {same}; raw, across the "
        f"whole top category.{held} Lines are 95% intervals.",
        detail=(*others, base),
    )


def _term_section(view: View, term: str, fits: dict[str, dict[str, pd.DataFrame]]) -> Section:
    series = {kind: fit[term] for kind, fit in fits.items() if term in fit}
    kind, leading = next(iter(series.items()))
    finding = f"{kind}, {slope_range(view, term, leading)}"
    if term == "condition":
        finding += explain_reversals(view, series)
    names = leading.index.tolist()
    return Section(
        f"{term.capitalize()} slopes",
        finding,
        change_chart(names[:CHARTED_GROUPS], series, step_title(view, term)),
        change_table("Top category", names, series),
        picks=picks_of("category", names),
    )
