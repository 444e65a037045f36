"""Findings on how prices have moved, like for like."""

from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.analysis.hedonic import INDEX_SAMPLE, PeriodChange
from mercari_core.analysis.inference import STRICT_FACTOR
from mercari_core.analysis.price_index import (
    FEWEST_IN_A_CATEGORY,
    PriceIndex,
    category_indexes,
    fit_index,
)
from mercari_core.analysis.trends import PERIODS, spike_words
from mercari_core.analysis.view import FEWEST_TO_NAME, View
from mercari_core.charts.intervals import with_interval
from mercari_core.charts.phrasing import price_heading, readable, short_name
from mercari_core.charts.section import Section, picks_of
from mercari_core.charts.shapes import band
from mercari_core.charts.style import BENCHMARK, PALETTE, SUBJECT, label, line, new_figure
from mercari_core.charts.trends import date_axis
from mercari_core.errors import InputError
from mercari_core.money import counted

_LOG_SCALE_RATIO = 10
INDEX_TITLE = "Prices, like for like"
LIKE_FOR_LIKE_NOTE = (
    "Like for like holds the title's words, the labels, the numbers and the market's estimate "
    "equal. The 95% interval is widened by what a change in the mix of goods may leave."
)


def index_or_none(view: View, period: str | None) -> PriceIndex | None:
    """The index, where these rows allow one. `index_section` says why not."""
    try:
        return fit_index(view, period)
    except InputError:
        return None


def movement(change: PeriodChange, when: str) -> str:
    """What may be said of a change, as a sentence. `when` is `from March to May` or the like."""
    if change.is_overturned:
        return (
            f"No reliable change {when}: what looks like one rests on a few extreme prices, and "
            "most of it goes when they are trimmed."
        )
    if change.is_vague:
        return f"Too few sales of like goods to tell whether prices moved {when}."
    verb = "show no clear change" if not change.holds else "rose" if change.slope > 0 else "fell"
    return f"Like for like, prices {verb} {when}: {with_interval(change)}."


def price_caveats(view: View, change: PeriodChange) -> str:
    """What to add to a change within a range of prices, or to a rise that nobody has paid."""
    caveats = ""
    if any(name == "price" and any(ends) for name, *ends in view.filters.ranges):
        caveats += " The price filter can hide a change, as goods that move far leave its range."
    if not view.listings.sold and change.holds and change.slope > 0:
        caveats += " These are asking prices, and older listings may have been marked down since."
    return caveats


def headline_span(index: PriceIndex) -> str:
    """`from March 2025 to May 2025`: the periods that the finding compares."""
    first, last = map(
        PERIODS[index.period].words.format, index.periods.index[[*index.headline_ends]]
    )
    return f"from {first} to {last}"


def index_finding(index: PriceIndex) -> str:
    """The `movement` between the first and last full periods, and any spike that is left out."""
    change = index.change(*index.headline_ends)
    finding = movement(change, headline_span(index))
    if len(index.full_periods) < 2 and not change.holds:
        finding = f"Too few sales a {index.period} to tell whether prices moved."
    elif len(index.full_periods) < 2:
        first, last = index.periods["listings"].iloc[[*index.headline_ends]]
        finding += f" That sets {counted(int(last))} against {first:,.0f}."
    if index.ends_in_a_spike:
        finding = "These dates are too doubtful to tell whether prices moved."
    return f"{finding} {spike_words(index.spikes)}".strip()


def _part_periods(view: View, index: PriceIndex) -> str:
    """A warning that a year or quarter in the finding lacks a month or more, and so a season."""
    months = {"quarter": 3, "year": 12}.get(index.period, 1)
    first, last = index.periods.index[[*index.headline_ends]].to_period("M")
    earliest, latest = view.column("date").agg(["min", "max"]).dt.to_period("M")
    if months == 1 or (earliest <= first and latest >= last + months - 1):
        return ""
    span = " to ".join(end.strftime("%B %Y") for end in (earliest, latest))
    return f" The dates run from {span}, so this counts part of a {index.period} as a whole one."


def _index_line(index: PriceIndex, table: pd.DataFrame, name: str, colour: str) -> go.Scatter:
    return line(
        table.index.to_numpy(),
        table["index"].to_numpy(),
        colour,
        name=name,
        marker_symbol=np.where(index.is_doubtful, "circle-open", "circle"),
        marker_size=7,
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


def _index_axis(table: pd.DataFrame, relative: np.ndarray) -> dict[str, object]:
    """An axis on which neither one thin period's interval nor one dear period flattens the rest."""
    lines = np.concatenate([table["index"], relative])
    ends = np.concatenate([table["low"], table["high"], relative])
    ceiling = 1.02 * min(ends.max(), 2 * lines.max())
    if lines.max() <= _LOG_SCALE_RATIO * lines.min():
        return {"range": [0.98 * ends.min(), ceiling]}
    floor = 0.98 * max(ends.min(), lines.min() / 2)
    return {"type": "log", "dtick": 1, "tickformat": ",", "range": np.log10([floor, ceiling])}


def _describe(view: View, index: PriceIndex, title: str) -> Section:
    table = index.table()
    medians = table["median"]
    starts, relative = table.index.to_numpy(), (100 * medians / medians.iloc[0]).to_numpy()
    raw = line(starts, relative, BENCHMARK, name="Raw median", line_dash="dot")
    raw.hovertext = list(map(view.money, medians))
    raw.hovertemplate = "%{x}: median %{hovertext}<extra></extra>"
    finding = index_finding(index)
    if not index.ends_in_a_spike:
        finding += _part_periods(view, index)
        finding += price_caveats(view, index.change(*index.headline_ends))
    if len(index.full_periods) > 1 and index.spikes.empty:
        first, last = (view.money(medians.iloc[at]) for at in index.headline_ends)
        median = f"stayed at {first}" if first == last else f"went from {first} to {last}"
        finding += f" The raw median {median}."
    return Section(
        title,
        finding,
        new_figure(
            *band(starts, table["low"], table["high"], "95% interval"),
            raw,
            _index_line(index, table, "Like for like", SUBJECT),
            xaxis=date_axis(table.index, index.period),
            yaxis={"title": f"{index.keys[0]} = 100", **_index_axis(table, relative)},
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
    note = LIKE_FOR_LIKE_NOTE
    if index.is_doubtful.any():
        note += f" A hollow dot is a {index.period} with few sales or doubtful dates."
    if index.left_out:
        few = f"in a {index.period} of under {FEWEST_TO_NAME}"
        note += f" It leaves out {counted(index.left_out)} with no date or {few}."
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
    tests = len(indexes) * STRICT_FACTOR
    changes = {path: index.change(*index.headline_ends, tests) for path, index in indexes.items()}
    clear = {
        path: max(each.low, -each.high)
        for path, each in changes.items()
        if each.holds and not indexes[path].ends_in_a_spike
    }
    finding = "No category with listings enough to index shows a clear change, like for like."
    if clear:
        surest = max(clear, key=clear.__getitem__)
        finding = f"The clearest move is in {names[surest]}. {index_finding(indexes[surest])}"
    lines = [
        _index_line(indexes[path], tables[path], label(name, 30), colour)
        for (path, name), colour in zip(names.items(), PALETTE, strict=False)
    ]
    rows = pd.concat(tables, names=["category"]).reset_index("category")
    return Section(
        "Like for like, by category",
        finding,
        new_figure(
            *lines,
            xaxis=date_axis(overall.periods.index, overall.period),
            yaxis={"title": f"Each one's first {overall.period} = 100"},
            showlegend=True,
        ),
        _index_table(view, rows, overall.period),
        f"The largest categories with at least {FEWEST_IN_A_CATEGORY} listings each have a fit of "
        "their own. Filter by category for any other. A hollow dot is a thin or doubtful period.",
        detail=tuple(
            replace(
                _describe(view, index, names[path]),
                table=None,
                finding=index_finding(index) if path in clear else "No clear change of its own.",
            )
            for path, index in indexes.items()
        ),
        picks=picks_of("category", indexes),
        picks_lines=True,
    )
