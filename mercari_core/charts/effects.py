"""Findings on free shipping and on condition."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mercari_core.analysis.effects import matched_on, misleading_mix, price_cells, slopes
from mercari_core.analysis.view import MISSING, View
from mercari_core.charts.intervals import (
    CHARTED_GROUPS,
    change_chart,
    change_table,
    is_clear,
    precise_change,
    step_title,
    with_interval,
)
from mercari_core.charts.phrasing import listed, percent_change
from mercari_core.charts.section import Section, picks_of
from mercari_core.postage import DEFAULT_POSTAGE

LIKE_FOR_LIKE, RAW = "Like for like", "Raw"
ALL = "All listings"


def _on_footing(view: View, list_prices: bool) -> View:
    return replace(view, filters=replace(view.filters, list_prices=list_prices))


def _comparisons(view: View, term: str) -> dict[str, list[str]]:
    same = matched_on(view, term)
    return {LIKE_FOR_LIKE: same, RAW: []} if same else {RAW: []}


def _no_match(same: Sequence[str], term: str) -> str:
    if same:
        return f" Too few listings of the same {listed(same)} differ in {term} to compare fairly."
    return " The data has nothing to match listings on, so this may compare unlike things."


def shipping_section(view: View) -> Section | None:
    """The gap between free-shipping and buyer-pays listings, on both price footings."""
    title = "Does free shipping pay?"
    if not view.has("shipping"):
        return None
    footings = [_on_footing(view, False)]
    if view.listings.includes_postage:
        footings.append(_on_footing(view, True))
    names = [footing.price_name.capitalize() for footing in footings]
    cells = dict(zip(names, map(price_cells, footings), strict=True))
    gaps = {
        kind: pd.concat({name: slopes(cells[name], "shipping", same) for name in names}).droplevel(
            1
        )
        for kind, same in _comparisons(view, "shipping").items()
    }
    gaps = {kind: table for kind, table in gaps.items() if len(table)}
    if RAW not in gaps:
        return Section(title, "This needs several listings, some with free shipping and some not.")
    same, price = matched_on(view, "shipping"), footings[0].price_name
    finding = f"With free shipping the {price} differs by {with_interval(gaps[RAW].iloc[0])} raw"
    if LIKE_FOR_LIKE in gaps:
        matched = gaps[LIKE_FOR_LIKE].iloc[0]
        verdict = "No sign that it does" if matched.slope < 0 else "It goes with higher prices"
        finding = (
            f"{verdict if is_clear(matched) else 'There is no clear gap'}. {finding}, and by "
            f"{with_interval(matched)} between listings of the same {listed(same)}."
        )
    else:
        finding += "." + _no_match(same, "shipping")
    note = (
        "Lines and brackets are 95% intervals. Sellers choose what to ship free, so even a "
        "matched gap reflects which items those are, and is no advice to charge less or more."
    )
    if view.listings.includes_postage:
        note += (
            f" The second row is only the gap in list prices, with {view.money(DEFAULT_POSTAGE)} "
            "taken out where the buyer paid postage: it is not what buyers pay or sellers keep."
        )
    else:
        note += " These prices leave out any postage that the buyer paid on top."
    return Section(
        title,
        finding,
        change_chart(names, gaps, "Gap with free shipping"),
        change_table("Gap in", names, gaps),
        note,
        numbers={
            f"{kind}, {price}": precise_change(table["slope"].iloc[0])
            for kind, table in gaps.items()
        },
    )


def condition_section(view: View) -> Section | None:
    """What a step down in condition costs, like for like and raw, overall and by top category."""
    title = "What does condition cost?"
    if not view.has("condition"):
        return None
    cells, labels = price_cells(view), view.groups("category_1").labels
    sizes = cells.groupby("top")["count"].sum().sort_values(ascending=False, kind="stable")
    tops = labels[sizes.index].tolist() if len(sizes) > 1 else []
    series, by_top = {}, {}
    for kind, same in _comparisons(view, "condition").items():
        overall = slopes(cells, "condition", same)
        if len(overall):
            each = slopes(cells, "condition", same, by_top=True)
            by_top[kind] = each.set_axis(labels[each.index])
            series[kind] = pd.concat(
                [overall.set_axis([ALL]), by_top[kind].drop(ALL, errors="ignore")]
            )
    if RAW not in series:
        return Section(title, "This needs several listings in at least two conditions.")
    names = [ALL, *(top for top in tops if top in series[RAW].index)]
    same, raw = matched_on(view, "condition"), series[RAW].iloc[0]
    finding = f"Each step down in condition changes the {view.price_name} by "
    if LIKE_FOR_LIKE in series:
        finding += (
            f"{with_interval(series[LIKE_FOR_LIKE].iloc[0])} between listings of the same "
            f"{listed(same)}; the raw figure is {with_interval(raw)}."
        )
        finding += explain_reversals(view, cells, by_top[LIKE_FOR_LIKE], by_top[RAW])
    else:
        finding += f"{with_interval(raw)}, raw." + _no_match(same, "condition")
    return Section(
        title,
        finding,
        change_chart(names[: CHARTED_GROUPS + 1], series, step_title(view, "condition")),
        change_table("Top category", names, series),
        "The steps are new, like new, good, fair and poor. Lines and brackets are 95% intervals."
        + f" The chart shows the {CHARTED_GROUPS} largest categories."
        * (len(names) > CHARTED_GROUPS + 1),
        numbers={
            f"{kind}, per step": precise_change(table["slope"].iloc[0])
            for kind, table in series.items()
        },
        picks=picks_of("category", names),
    )


def explain_reversals(
    view: View, cells: pd.DataFrame, matched: pd.DataFrame, raw: pd.DataFrame
) -> str:
    """Where worn goods look dearer only until they are compared like for like, and why."""
    both = matched.index.intersection(raw.index).drop(MISSING, errors="ignore")
    matched, raw = matched.loc[both], raw.loc[both]
    flipped = (raw["slope"] > 0) & (matched["slope"] < 0)
    if not flipped.any():
        return ""
    text = (
        f" Raw slopes point the wrong way in {flipped.sum()} of "
        f"{len(both)} top {'category' if len(both) == 1 else 'categories'}."
    )
    beyond_chance = flipped & is_clear(raw) & is_clear(matched)
    if not beyond_chance.any():
        return text + " None of these reversals is beyond chance."
    worst = (raw["slope"] - matched["slope"])[beyond_chance].idxmax()
    text += (
        f" {worst} shows {percent_change(raw['slope'][worst])} raw but "
        f"{percent_change(matched['slope'][worst])} like for like, because the raw slope compares "
    )
    top = np.flatnonzero(view.groups("category_1").labels == worst)[0]
    mix = misleading_mix(view, cells, top)
    if mix is None:
        return text + "worn items of dear kinds with new items of cheap ones."
    return text + (
        f"more worn “{mix.worn.split('/')[-1]}” (typically {view.money(round(mix.worn_price))}) "
        f"with newer “{mix.newer.split('/')[-1]}” ({view.money(round(mix.newer_price))})."
    )
