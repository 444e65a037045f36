"""Findings on categories, brands and other labels: rankings and boxes."""

from mercari_core.analysis.covariates import names_a_brand
from mercari_core.analysis.summaries import (
    by_median,
    large_enough,
    price_summary,
    usual_minimum_count,
)
from mercari_core.analysis.view import View, column_title
from mercari_core.charts.phrasing import axis_names, median_of, price_heading, price_table, share
from mercari_core.charts.section import Section, picks_of
from mercari_core.charts.shapes import BOX_NOTE, box_plots, money_axis, ranked_bars
from mercari_core.listings import CONDITIONS
from mercari_core.money import counted

TOP = 20
# Tables list more than charts do, but not every label of a column such as the author.
TABLE_ROWS = 5000


def other_labels(view: View) -> list[str]:
    """The extra columns that sort these listings into groups."""
    return list(filter(view.has, view.listings.extras_of("category", "flag")))


def most_listed(view: View, name: str, limit: int = TOP) -> Section | None:
    """The top values of a column by count."""
    if not view.has(name):
        return None
    title, noun = f"{column_title(name)}: most listed", column_title(name).lower()
    summary = price_summary(view, name)
    top = summary.head(limit + 1)
    if name == "brand" and len(summary) > 2:
        top = top[list(map(names_a_brand, top.index))]
    top = top.head(limit)
    names = axis_names(name, top.index, summary.index)
    counts = [f"{count:,}" for count in top["count"]]
    if len(summary) == 1:
        return Section(
            title, f"{top.index[0]} is the only {noun} here, so there is nothing to rank."
        )
    return Section(
        title,
        f"{top.index[0]} has the most, with {counted(top['count'].iloc[0])} "
        f"({share(top['count'].iloc[0] / len(view))} of all).",
        ranked_bars(
            names,
            {"Listings": top["count"]},
            {"title": "Listings"},
            hover=list(top.index),
            texts=counts,
        ),
        price_table(view, summary.head(TABLE_ROWS), name),
        f"The top {len(top)} of {len(summary):,}."
        + f" The table lists the top {TABLE_ROWS:,}." * (len(summary) > TABLE_ROWS),
        picks=picks_of(name, top.index),
    )


def highest_priced(view: View, name: str, minimum_count: int | None = None) -> Section | None:
    """The top values of a column by median price, among those with enough listings."""
    if not view.has(name) or not view.has("price"):
        return None
    title = f"{column_title(name)}: highest priced"
    summary = price_summary(view, name)
    if len(summary) == 1:
        return None
    minimum_count = minimum_count or usual_minimum_count(view, name)
    ranked = by_median(summary, minimum_count)
    if len(ranked) < 2:
        finding = f"Fewer than two have {minimum_count:,} priced listings, too few to rank."
        return Section(title, f"{finding} Lower the minimum count or loosen a filter.")
    top = ranked.head(TOP)
    names = axis_names(name, top.index, summary.index)
    hover = [f"{value}, {counted(count)}" for value, count in top["valued"].items()]
    series = {price_heading(view, "median"): top["median"]}
    return Section(
        title,
        f"{top.index[0]} leads, with a median of {view.money(top['median'].iloc[0])} over "
        f"{counted(top['valued'].iloc[0])}.",
        ranked_bars(
            names,
            series,
            money_axis(view, "median"),
            hover=hover,
            texts=list(map(view.money, top["median"])),
        ),
        price_table(view, ranked.head(TABLE_ROWS), name),
        f"Among the {len(ranked):,} with at least {minimum_count:,} priced listings.",
        picks=picks_of(name, top.index),
    )


def price_boxes(view: View, name: str, limit: int = TOP) -> Section | None:
    """The spread of prices within the largest groups of a column."""
    summary = price_summary(view.priced(), name)
    if summary.empty:
        return None
    top = shown = by_median(large_enough(summary).head(limit), 1)
    # A handful of listings must not head a chart of thousands.
    if len(large := by_median(top, min(usual_minimum_count(view, name), len(view) // 100))) > 1:
        top = shown = top if name == "condition" else large
    if name == "condition":
        shown = top.loc[[grade for grade in CONDITIONS.values() if grade in top.index]]
    names = axis_names(name, shown.index, shown.index)
    spoken = dict(zip(shown.index, names, strict=True))
    low, high = (median_of(view, top.iloc[end]) for end in (-1, 0))
    among = f" of the top {len(top)}" * (len(top) < len(summary))
    finding = f"{spoken[top.index[0]]} has the highest median{among}, {high}."
    if len(top) == 1:
        finding = f"Only {spoken[top.index[0]]} is here, with a median of {high}."
    elif top["median"].nunique() == 1:
        finding = f"Each has a median of {view.money(top['median'].iloc[0])}."
    note = f"The {len(top)} largest of {len(summary):,}. " * (len(summary) > len(top)) + BOX_NOTE
    if name in ("condition", "shipping") and top["median"].nunique() > 1:
        finding = f"Medians run from {low} to {high}, but each group holds different goods."
        note += f" Price drivers has what {name} does to the same goods."
    return Section(
        f"{column_title(name)}: spread of prices",
        finding,
        box_plots(view, names, shown),
        price_table(view, summary.head(TABLE_ROWS), name),
        note,
        picks=picks_of(name, shown.index),
    )
