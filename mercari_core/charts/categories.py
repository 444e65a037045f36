"""Findings on categories, brands and other labels: the tree, rankings and boxes."""

import numpy as np
import plotly.graph_objects as go

from mercari_core.analysis.summaries import category_tree, dearest, leading_level, price_summary
from mercari_core.analysis.view import View, column_title
from mercari_core.charts.phrasing import axis_names, counted, price_heading, price_table, share
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import (
    INK,
    ROW_HEIGHT,
    SEQUENTIAL,
    log_money_axis,
    money_axis,
    name_axis,
    ranked_bars,
)
from mercari_core.charts.style import CONTRAST, SUBJECT, label, new_figure

TOP = 20
# Tables list more than charts do, but not every label of a column such as the author.
TABLE_ROWS = 5000


def treemap(view: View) -> Section | None:
    """Every category as a tile, sized by listings and shaded by price."""
    if not view.has("category"):
        return None
    tree = category_tree(view)
    parents = tree.index.get_indexer(tree["parent"])
    tree = tree.rename(index={"": "All categories"})
    hover = [f"{label(path, 120)}<br>{counted(count)}" for path, count in tree["count"].items()]
    marker: dict[str, object] = {"colors": [SEQUENTIAL[0][1]] * len(tree)}
    note = "Click a tile to drill down, and the bar above the tiles to come back. Size is listings"
    if tree["valued"].any():
        said = {m: f", median {view.money(m)}" for m in tree["median"].dropna().unique()}
        hover = [text + said.get(m, "") for text, m in zip(hover, tree["median"], strict=True)]
        logs = np.log1p(tree["median"].fillna(tree["median"].median()))
        low, high = logs.quantile([0.05, 0.95])
        marker = {"colors": logs.to_numpy(), "colorscale": SEQUENTIAL, "cmin": low, "cmax": high}
        note += f"; a darker tile has a higher median {view.price_name}"
    # Plotly checks a list item by item, and an array at once.
    tiles = go.Treemap(
        ids=np.array([f"tile{at}" for at in range(len(tree))]),
        parents=np.array([f"tile{at}" if at >= 0 else "" for at in parents]),
        labels=np.array([label(path.rpartition("/")[2]) for path in tree.index]),
        values=tree["count"].to_numpy(),
        branchvalues="total",
        maxdepth=3,
        tiling={"pad": 2},
        marker={**marker, "line": {"color": "#FFFFFF", "width": 1}},
        textfont={"color": INK},
        pathbar={"textfont": {"color": INK}},
        hovertext=np.array(hover),
        hoverinfo="text",
    )
    leading = view.groups(leading_level(view))
    largest = share(leading.counts()[1:].max() / tree["count"].iloc[0])
    return Section(
        "The market by category",
        f"{leading.commonest(1)[0]} is the largest category, with {largest} of the listings "
        "that have one.",
        new_figure(tiles, height=480, margin={"l": 0, "r": 0, "b": 0}),
        price_table(view, tree, "category"),
        f"{note}.",
    )


def most_listed(view: View, name: str) -> Section | None:
    """The top values of a column by count."""
    if not view.has(name):
        return None
    title, noun = f"{column_title(name)}: most listed", column_title(name).lower()
    summary = price_summary(view, name)
    top = summary.head(TOP)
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
        (f"The top {TOP} of {len(summary):,}." if len(summary) > TOP else f"All {len(top)}.")
        + f" The table lists the top {TABLE_ROWS:,}." * (len(summary) > TABLE_ROWS),
    )


def highest_priced(view: View, name: str, minimum_count: int) -> Section | None:
    """The top values of a column by median price, among those with enough listings."""
    if not view.has(name) or not view.has("price"):
        return None
    title = f"{column_title(name)}: highest priced"
    summary = price_summary(view, name)
    if len(summary) == 1:
        return None
    ranked = dearest(summary, minimum_count)
    if len(ranked) < 2:
        finding = f"Fewer than two have {minimum_count:,} priced listings, too few to rank."
        return Section(title, f"{finding} Lower the minimum count or loosen a filter.")
    top = ranked.head(TOP)
    names = axis_names(name, top.index, summary.index)
    hover = [f"{value}, {counted(count)}" for value, count in top["valued"].items()]
    series = {price_heading(view, "median"): top["median"]}
    return Section(
        title,
        f"{top.index[0]} leads, with a median of {view.money(top['median'].iloc[0])}.",
        ranked_bars(
            names,
            series,
            money_axis(view, "median"),
            hover=hover,
            colours=[CONTRAST],
            texts=list(map(view.money, top["median"])),
        ),
        price_table(view, ranked.head(TABLE_ROWS), name),
        f"Among the {len(ranked):,} with at least {minimum_count:,} priced listings.",
    )


def price_boxes(view: View, name: str) -> Section | None:
    """The spread of prices within the largest groups of a column."""
    summary = price_summary(view.priced(), name)
    if summary.empty:
        return None
    top = dearest(summary.head(TOP), 1)
    names = axis_names(name, top.index, summary.index)
    logs = np.log1p(top[["p5", "q1", "median", "q3", "p95"]]).to_numpy()
    parts = dict(zip(["lowerfence", "q1", "median", "q3", "upperfence"], logs.T, strict=True))
    rows = list(range(len(top)))
    boxes = go.Box(y=rows, orientation="h", line={"color": SUBJECT}, hoverinfo="skip", **parts)
    # A box's own hover would show the logs.
    medians = go.Scatter(
        x=parts["median"],
        y=rows,
        mode="markers",
        marker={"color": SUBJECT, "size": 4},
        hovertext=[
            f"{label(row.Index, 120)}<br>Median {view.money(row.median)}, "
            f"middle half {view.money(row.q1)} to {view.money(row.q3)}"
            for row in top.itertuples()
        ],
        hoverinfo="text",
    )
    low, high = (f"{view.money(top['median'].iloc[end])} in {top.index[end]}" for end in (-1, 0))
    spread = f"runs from {low} to {high}" if len(top) > 1 else f"is {high}, the only group here"
    return Section(
        f"{column_title(name)}: spread of prices",
        f"The median {view.price_name} {spread}.",
        new_figure(
            boxes,
            medians,
            height=110 + (ROW_HEIGHT + 4) * len(top),
            xaxis={**log_money_axis(view, logs), "showgrid": True},
            yaxis=name_axis(names),
            showlegend=False,
        ),
        price_table(view, top, name),
        f"The {TOP} largest of {len(summary):,}. " * (len(summary) > TOP)
        + "Boxes hold the middle half; whiskers reach the 5th and 95th percentiles.",
    )
