"""Findings from the hierarchical model as statsmodels fits it."""

import numpy as np
import pandas as pd

from mercari_core.analysis import pooling
from mercari_core.analysis.effects import price_cells
from mercari_core.analysis.pooling import Pooling
from mercari_core.analysis.view import MISSING, View
from mercari_core.charts.effects import LIKE_FOR_LIKE, RAW, explain_reversals
from mercari_core.charts.intervals import CHARTED_GROUPS, change_chart, change_table, step_title
from mercari_core.charts.phrasing import listed, percent_change, price_heading
from mercari_core.charts.section import Section, picks_of
from mercari_core.stats.group_moments import SLOPES


def pooling_of(view: View) -> Pooling | None:
    """The model's input, or None where there are no categories to pool or no slopes to fit."""
    if not view.priced().has("category"):
        return None
    model = Pooling.of(view)
    has_slope = any(model.can_estimate(term, pooling.RAW) for term in SLOPES)
    return model if len(model.labels) > 1 and has_slope else None


def slope_range(view: View, term: str, slopes: pd.Series) -> str:
    """The lowest and highest of the groups' slopes, as the end of a sentence."""
    named = slopes.drop(MISSING, errors="ignore")
    step = "a step down in condition" if term == "condition" else "free shipping"
    text = f"{step} goes with a change in {view.price_name} of "
    low, high = percent_change(named.min()), percent_change(named.max())
    if low == high:
        return f"{text}about {low} in every category."
    return f"{text}anything from {low} in {named.idxmin()} to {high} in {named.idxmax()}."


def pooled_section(view: View) -> Section | None:
    """Each top category's slopes, leaning on the other categories' where it has few listings."""
    title = "Each category, partially pooled"
    if not view.has("category") or not any(map(view.has, SLOPES)):
        return None
    model = pooling_of(view)
    if model is None:
        return Section(
            title,
            "Pooling needs at least two top categories, and listings within them that differ in "
            "condition or shipping.",
        )
    fits = {LIKE_FOR_LIKE: model.estimates(pooling.MATCHED), RAW: model.estimates(pooling.RAW)}
    lead, *others = (_term_section(view, model, term, fits) for term in SLOPES if term in fits[RAW])
    bases = pd.DataFrame(
        {
            "Top category": model.labels,
            "Listings": model.evidence[pooling.RAW].listings.astype(int),
            price_heading(view, "base"): np.expm1(fits[RAW]["base"]["slope"].to_numpy()).round(2),
        }
    )
    base = Section(
        "Base prices", "The base is the price of each category's average listing.", table=bases
    )
    same = listed(filter(view.has, ("category", "brand")))
    terms = [f"{term} slope" for term in SLOPES if term in fits[RAW]]
    held = " Both hold the other slope's column equal." if others else ""
    return Section(
        title,
        lead.finding,
        lead.figure,
        lead.table,
        f"Log price = base + {' + '.join(terms)}, each drawn towards the other categories' "
        f"where listings are few. Like for like compares within the same {same}; raw, across the "
        f"whole top category.{held} Lines are 95% intervals.",
        detail=(*others, base),
        picks=lead.picks,
    )


def _term_section(
    view: View, model: Pooling, term: str, fits: dict[str, dict[str, pd.DataFrame]]
) -> Section:
    series = {kind: fit[term] for kind, fit in fits.items() if term in fit}
    kind, leading = next(iter(series.items()))
    finding = f"{kind}, {slope_range(view, term, leading['slope'])}"
    if term == "condition" and LIKE_FOR_LIKE in series:
        finding += explain_reversals(view, price_cells(view), leading, series[RAW])
    names = model.labels.tolist()
    return Section(
        f"{term.capitalize()} slopes",
        finding,
        change_chart(names[:CHARTED_GROUPS], series, step_title(view, term)),
        change_table("Top category", names, series),
        picks=picks_of("category", names),
    )
