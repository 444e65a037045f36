"""Findings on how prices have moved, like for like."""

from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.analysis.hedonic import (
    FEWEST_IN_A_CATEGORY,
    INDEX_SAMPLE,
    PeriodChange,
    PriceIndex,
    category_indexes,
    fit_index,
)
from mercari_core.analysis.trends import PERIODS
from mercari_core.analysis.view import View
from mercari_core.charts.intervals import change_chart, is_clear, with_interval
from mercari_core.charts.phrasing import percent_change, price_heading, readable, short_name
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import band
from mercari_core.charts.style import BENCHMARK, PALETTE, SUBJECT, label, new_figure
from mercari_core.charts.trends import date_axis
from mercari_core.errors import InputError
from mercari_core.money import counted

INDEX_TITLE, SPLIT_TITLE = "Prices, like for like", "Price or mix?"
_USELESS_WIDTH = np.log(8)


def index_or_none(view: View, period: str | None) -> PriceIndex | None:
    """The index, where these rows allow one. `index_section` says why not."""
    try:
        return fit_index(view, period)
    except InputError:
        return None


def _when(index: PriceIndex, at: int) -> str:
    return PERIODS[index.period].words.format(index.periods.index[at])


def _says_nothing(change: PeriodChange) -> bool:
    return not is_clear(change) and change.high - change.low > _USELESS_WIDTH


def _movement(index: PriceIndex) -> str:
    """`fell from March 2024 to May 2024: −12.0% (−15.1% to −8.8%)`."""
    change = index.change(*index.headline_ends)
    span = "from " + " to ".join(_when(index, at) for at in index.headline_ends)
    if _says_nothing(change):
        return f"cannot be compared {span}: too few of the goods are alike"
    if not is_clear(change):
        return f"show no clear change {span}: {with_interval(change)}"
    return f"{'rose' if change.slope > 0 else 'fell'} {span}: {with_interval(change)}"


def _line(table: pd.DataFrame, name: str, colour: str) -> go.Scatter:
    return go.Scatter(
        x=table.index.to_numpy(),
        y=table["index"].to_numpy(),
        name=name,
        mode="lines+markers",
        line={"color": colour},
        customdata=table[["low", "high", "listings"]].to_numpy(),
        hovertemplate="%{x}: %{y:.1f} (%{customdata[0]:.1f} to %{customdata[1]:.1f}), from "
        "%{customdata[2]:,} listings<extra>%{fullData.name}</extra>",
    )


def _index_table(view: View, table: pd.DataFrame, period: str) -> pd.DataFrame:
    headings = {
        "category": "Category",
        "period": period.capitalize(),
        "index": "Index",
        "low": "Low",
        "high": "High",
        "median": price_heading(view, "median"),
        "listings": "Listings",
    }
    return readable(table, None, headings)


def _describe(view: View, index: PriceIndex, title: str) -> Section:
    table = index.table()
    medians = table["median"]
    raw = go.Scatter(
        x=table.index.to_numpy(),
        y=(100 * medians / medians.iloc[0]).to_numpy(),
        name="Raw median",
        mode="lines+markers",
        line={"color": BENCHMARK, "dash": "dot"},
        hovertext=list(map(view.money, medians)),
        hovertemplate="%{x}: median %{hovertext}<extra></extra>",
    )
    # One thin period's interval would otherwise flatten both lines.
    ends = np.concatenate([table["low"], table["high"], raw.y])
    ceiling = min(ends.max(), 2 * max(table["index"].max(), raw.y.max()))
    first, last = (view.money(medians.iloc[at]) for at in index.headline_ends)
    median = f"stayed at {first}" if first == last else f"went from {first} to {last}"
    return Section(
        title,
        f"Like for like, prices {_movement(index)}. The raw median {median}.",
        new_figure(
            *band(table.index.to_numpy(), table["low"], table["high"], "95% interval"),
            raw,
            _line(table, "Like for like", SUBJECT),
            xaxis=date_axis(table.index, index.period),
            yaxis={"title": f"{index.keys[0]} = 100", "range": [0.98 * ends.min(), 1.02 * ceiling]},
        ),
        _index_table(view, table, index.period),
    )


def index_section(view: View, period: str | None = None) -> Section | None:
    """The index with its interval, beside the raw median."""
    if not view.priced().has("date"):
        return None
    try:
        index = fit_index(view, period)
    except InputError as error:
        return Section(INDEX_TITLE, str(error))
    note = (
        "Like for like holds the title's words, the labels and the numbers equal. It cannot see "
        "differences in quality that no listing states."
    )
    if index.left_out:
        note += (
            f" It leaves out {counted(index.left_out)} with no date or in a thin {index.period}."
        )
    if index.periods["listings"].sum() > INDEX_SAMPLE:
        note += f" From a random sample of up to {INDEX_SAMPLE:,} listings."
    return replace(_describe(view, index, INDEX_TITLE), note=note)


def category_section(view: View, period: str | None = None) -> Section | None:
    """An index for each of the largest categories."""
    overall = index_or_none(view, period)
    indexes = category_indexes(view, overall.period) if overall else {}
    if overall is None or not indexes:
        return None
    names = {path: short_name("category_3", path) for path in indexes}
    tables = {path: index.table() for path, index in indexes.items()}
    changes = {path: index.change(*index.headline_ends) for path, index in indexes.items()}
    surest = max(changes, key=lambda path: max(changes[path].low, -changes[path].high))
    finding = "No category with listings enough to index shows a clear change, like for like."
    if is_clear(changes[surest]):
        finding = f"The clearest move is in {names[surest]}, where prices "
        finding += f"{_movement(indexes[surest])}."
    lines = zip(tables.items(), PALETTE, strict=False)
    rows = pd.concat(tables, names=["category"]).reset_index("category")
    return Section(
        "Like for like, by category",
        finding,
        new_figure(
            *(_line(table, label(names[path], 30), colour) for (path, table), colour in lines),
            xaxis=date_axis(overall.periods.index, overall.period),
            yaxis={"title": f"Each one's first {overall.period} = 100"},
            showlegend=True,
        ),
        _index_table(view, rows, overall.period),
        f"The largest categories with at least {FEWEST_IN_A_CATEGORY} listings each have a fit of "
        "their own. Filter by category for any other.",
        detail=tuple(
            replace(_describe(view, index, names[path]), table=None)
            for path, index in indexes.items()
        ),
    )


def first_compared(index: PriceIndex) -> tuple[str, str]:
    """The two periods to compare before anyone has chosen."""
    first, last = index.headline_ends
    return index.keys[first], index.keys[last]


def split_section(
    view: View, period: str | None = None, before: str | None = None, after: str | None = None
) -> Section | None:
    """The change between two periods, split into price and the mix of goods."""
    if (index := index_or_none(view, period)) is None:
        return None
    start, end = (
        index.position(chosen if chosen in index.keys else default)
        for chosen, default in zip((before, after), first_compared(index), strict=True)
    )
    if start == end:
        return Section(SPLIT_TITLE, "Choose two different periods to compare.")
    change = index.change(start, end)
    parts = pd.DataFrame(
        {
            "Typical price": [change.total] * 3,
            "Price, like for like": [change.slope, change.low, change.high],
            "Mix of goods": [change.mix, change.total - change.high, change.total - change.low],
        },
        ["slope", "low", "high"],
    ).T
    first, last = (
        f"{view.money(np.exp(index.periods['mean'].iloc[at]))} "
        f"{PERIODS[index.period].preposition} {_when(index, at)} "
        f"({counted(index.periods['listings'].iloc[at])})"
        for at in (start, end)
    )
    went = f"The typical {view.price_name} went from {first} to {last}."
    if _says_nothing(change):
        return Section(SPLIT_TITLE, f"{went} Too few of the goods are alike to say why.")
    return Section(
        SPLIT_TITLE,
        f"{went} The same goods changed by "
        f"{with_interval(change)}, and the mix of goods moved it by {percent_change(change.mix)}.",
        change_chart(list(parts.index), {"Change": parts}, "Change"),
        note="Typical is the geometric mean. The two parts multiply to the whole change.",
    )
