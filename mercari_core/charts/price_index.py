"""Findings on how prices have moved, like for like."""

from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.analysis.hedonic import INDEX_SAMPLE, PriceIndex, category_indexes, fit_index
from mercari_core.analysis.trends import PERIODS
from mercari_core.analysis.view import View
from mercari_core.charts.intervals import change_chart, is_clear, precise_change, with_interval
from mercari_core.charts.phrasing import counted, price_heading, readable, short_name
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import band
from mercari_core.charts.style import BENCHMARK, PALETTE, SUBJECT, label, new_figure
from mercari_core.charts.trends import date_axis
from mercari_core.errors import InputError

INDEX_TITLE, SPLIT_TITLE = "Prices, like for like", "Price or mix?"


def index_or_none(view: View, period: str | None) -> PriceIndex | None:
    """The index, where these rows allow one. `index_section` says why not."""
    try:
        return fit_index(view, period)
    except InputError:
        return None


def _when(index: PriceIndex, at: int) -> str:
    return PERIODS[index.period].words.format(index.periods.index[at])


def _movement(index: PriceIndex) -> str:
    """`fell 12% (…) from March 2024 to May 2024`."""
    change = index.change(0, index.last_well_filled)
    span = f"from {_when(index, 0)} to {_when(index, index.last_well_filled)}"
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
    first, last = (view.money(medians.iloc[at]) for at in (0, index.last_well_filled))
    median = f"stayed at {first}" if first == last else f"went from {first} to {last}"
    return Section(
        title,
        f"Like for like, prices {_movement(index)}. The raw median {median}.",
        new_figure(
            *band(table.index.to_numpy(), table["low"], table["high"], "95% interval"),
            raw,
            _line(table, "Like for like", SUBJECT),
            xaxis=date_axis(table.index, index.period),
            yaxis={"title": f"{index.keys[0]} = 100"},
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
    if overall is None or len(indexes) < 2:
        return None
    names = {path: short_name("category_3", path) for path in indexes}
    tables = {path: index.table() for path, index in indexes.items()}
    changes = {path: index.change(0, index.last_well_filled) for path, index in indexes.items()}
    surest = max(changes, key=lambda path: max(changes[path].low, -changes[path].high))
    finding = f"None of these {len(indexes)} categories shows a clear change, like for like."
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
        ),
        _index_table(view, rows, overall.period),
        "Each of the largest categories has a fit of its own. Filter by category for any other.",
        detail=tuple(
            replace(_describe(view, index, names[path]), table=None)
            for path, index in indexes.items()
        ),
    )


def first_compared(index: PriceIndex) -> tuple[str, str]:
    """The two periods to compare before anyone has chosen."""
    return index.keys[0], index.keys[index.last_well_filled]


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
        f"{view.money(np.exp(index.periods['mean'].iloc[at]))} in {_when(index, at)} "
        f"({counted(index.periods['listings'].iloc[at])})"
        for at in (start, end)
    )
    return Section(
        SPLIT_TITLE,
        f"The typical {view.price_name} went from {first} to {last}. The same goods changed by "
        f"{with_interval(change)}, and a different mix of goods made {precise_change(change.mix)}.",
        change_chart(list(parts.index), {"Change": parts}, "Change"),
        note="Typical is the geometric mean. The two parts multiply to the whole change.",
    )
