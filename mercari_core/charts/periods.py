"""This year against last, and where? Findings from comparing two ranges of dates."""

from datetime import date

import numpy as np
import pandas as pd

from mercari_core.analysis.hedonic import PeriodChange
from mercari_core.analysis.periods import (
    INFERRED,
    OTHERS,
    Span,
    compare_spans,
    contributions,
    default_spans,
    splits,
)
from mercari_core.analysis.trends import spike_words
from mercari_core.analysis.view import View, column_title
from mercari_core.charts.choices import one_of
from mercari_core.charts.intervals import (
    HOLLOW_NOTE,
    change_chart,
    change_columns,
    is_clear,
    with_interval,
)
from mercari_core.charts.phrasing import percent_change, short_name
from mercari_core.charts.price_index import (
    LIKE_FOR_LIKE_NOTE,
    headline_span,
    index_or_none,
    movement,
    price_caveats,
)
from mercari_core.charts.section import Section, picks_of
from mercari_core.charts.shapes import ranked_bars
from mercari_core.charts.style import BENCHMARK, SUBJECT
from mercari_core.errors import InputError
from mercari_core.money import counted

CHANGE_TITLE, WHERE_TITLE = "Then and now", "Where the change is"
# As chosen: the first and last day, or anything else for the usual.
Dates = tuple[date, ...] | None


def chosen_spans(view: View, before: Dates, after: Dates) -> tuple[Span, Span]:
    """The two ranges to compare."""
    first, second = (
        Span(*dates) if dates and len(dates) == 2 else default_spans(view)[side]
        for side, dates in enumerate([before, after])
    )
    return first, second


def _against_the_index(view: View, change: PeriodChange) -> str:
    """Why the index gives another verdict, if it does."""
    index = index_or_none(view, None)
    if index is None or index.ends_in_a_spike:
        return ""
    ends = index.change(*index.headline_ends)
    if np.sign(ends.slope) * ends.holds == np.sign(change.slope) * change.holds:
        return ""
    return f" The price trend's verdict differs, as it is {headline_span(index)}."


def change_section(view: View, before: Dates = None, after: Dates = None) -> Section | None:
    """The change between two ranges, split into price and the mix of goods."""
    if not view.priced().has("date"):
        return None
    try:
        spans = chosen_spans(view, before, after)
        found = compare_spans(view, *spans)
    except InputError as error:
        return Section(CHANGE_TITLE, str(error))
    change = found.change
    parts = {
        "Raw change": [change.total] * 3,
        "Price, like for like": [change.slope, change.low, change.high],
        "Mix of goods": [change.mix, change.total - change.high, change.total - change.low],
    }
    table = pd.DataFrame(parts, ["slope", "low", "high"]).T
    table["clear"] = [True, change.holds, is_clear(table.iloc[2])]
    first, last = (
        f"{view.money(round(price, 2 * (price < 100)))} ({counted(count)})"
        for price, count in zip(found.typical, found.listings, strict=True)
    )
    finding = movement(change, f"from {spans[0]} to {spans[1]}")
    finding += price_caveats(view, change) + _against_the_index(view, change)
    hollow = "" if table["clear"].all() else f" {HOLLOW_NOTE}"
    return Section(
        CHANGE_TITLE,
        f"{finding} {spike_words(found.spikes)}".strip(),
        change_chart(list(parts), {"Change": table}, "Change"),
        pd.DataFrame({"Part": list(parts), **change_columns(table, "Change")}),
        f"The typical {view.price_name}, a geometric mean, went from {first} to {last}. Price "
        f"and mix multiply to that change. {LIKE_FOR_LIKE_NOTE}{hollow}",
    )


def where_section(
    view: View, before: Dates = None, after: Dates = None, by: str | None = None
) -> Section | None:
    """The groups of one column, ranked by what each contributes to the change."""
    try:
        spans = chosen_spans(view, before, after)
        whole = compare_spans(view, *spans).change
    except InputError:
        return None
    name = one_of(choices := splits(view), by, choices[0])
    try:
        table = contributions(view, *spans, name)
    except InputError as error:
        return Section(WHERE_TITLE, f"{error} Split by another column, or widen the ranges.")
    names = [short_name("category_2" if name == INFERRED else name, each) for each in table.index]
    # Scaled so that the points add up to the whole change in per cent.
    points = table["contribution"] * (
        100 * np.expm1(whole.slope) / whole.slope if whole.slope else 100
    )
    noun, clear = column_title(name).lower(), np.flatnonzero(table["clear"])
    finding = f"No {noun} shows a clear change of its own, so this ranking could be chance."
    if len(clear):
        at = clear[0]
        part = f"{points.iloc[at]:+z.1f}".replace("-", "−")
        finding = (
            f"Of the clear changes, “{names[at]}” counts most: {with_interval(table.iloc[at])}, "
            f"which is {part} points of the whole {percent_change(whole.slope, 1)}."
        )
    columns = {column_title(name): table.index, "Contribution (points)": points.round(1)}
    columns |= change_columns(table, "Like for like")
    columns |= {"Listings before": table["before"], "Listings after": table["after"]}
    is_filter = name not in (INFERRED, "title", *view.listings.extras_of("number"))
    return Section(
        WHERE_TITLE,
        finding,
        ranked_bars(
            names,
            {"Contribution": points},
            {"title": "Contribution, in percentage points", "tickformat": ".2~f"},
            hover=[
                f"{n}: {with_interval(r)}" for n, r in zip(names, table.itertuples(), strict=True)
            ],
            colours=[np.where(table["clear"], SUBJECT, BENCHMARK).tolist()],
        ),
        pd.DataFrame(columns).reset_index(drop=True),
        "Blue is beyond chance and gray is not. A contribution is a group's like-for-like change "
        "times its weight in both ranges, and they add up to the whole."
        + " The market's model infers each category from the listing's words."
        * (name == INFERRED),
        picks=[p if OTHERS not in p.values() else {} for p in picks_of(name, table.index)]
        * is_filter,
    )
