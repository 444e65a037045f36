"""Findings on categories, brands and other labels: the tree, rankings and boxes."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.analysis.summaries import (
    MAX_TILES,
    category_tree,
    dearest,
    price_summary,
    usual_minimum_count,
    well_founded,
)
from mercari_core.analysis.view import View, column_title
from mercari_core.charts.phrasing import axis_names, median_of, price_heading, price_table, share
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
from mercari_core.money import counted

TOP = 20
# Tables list more than charts do, but not every label of a column such as the author.
TABLE_ROWS = 5000


def _tiles(view: View) -> tuple[pd.DataFrame, str]:
    """The tree to draw and what its tiles are. Within one category they are its brands."""
    tree = category_tree(view)
    if len(tree) > 1 or len(brands := price_summary(view, "brand")) < 2:
        return tree, "category"
    branded = brands.head(MAX_TILES).assign(parent=tree.index[0])
    root = tree.assign(count=len(view))
    return pd.concat([root, branded[branded.index != tree.index[0]]]), "brand"


def _shading(view: View, tree: pd.DataFrame) -> dict[str, object]:
    """Tiles coloured by median price, with a legend in money."""
    logs = np.log1p(tree["median"].fillna(tree["median"].median()))
    low, high = np.log1p(well_founded(tree)["median"].quantile([0.05, 0.95]))
    if not high > low:
        return {"colors": [SEQUENTIAL[0][1]] * len(tree)}
    ticks = np.linspace(low, high, 4)
    legend = {
        "title": {"text": f"Median {view.price_name}", "side": "top"},
        "tickvals": ticks.tolist(),
        "ticktext": [view.money(float(f"{amount:.2g}")) for amount in np.expm1(ticks)],
        "orientation": "h",
        "thickness": 10,
        "len": 0.7,
        "y": 0,
        "yanchor": "top",
    }
    scale = {"colorscale": SEQUENTIAL, "cmin": low, "cmax": high, "showscale": True}
    return {"colors": logs.to_numpy(), "colorbar": legend, **scale}


def treemap(view: View) -> Section | None:
    """Every category as a tile, sized by listings and shaded by price."""
    title = "The market by category"
    if not view.has("category"):
        return None
    tree, kind = _tiles(view)
    if len(tree) == 1:
        return Section(title, f"Every one of these listings is in {tree.index[0]}.")
    parents = tree.index.get_indexer(tree["parent"])
    children = tree[parents == 0]
    names = [path.rpartition("/")[2] if kind == "category" else path for path in tree.index]
    names[0] = tree.index[0].replace("/", " › ") or "All categories"
    said = {median: view.money(median) for median in tree["median"].dropna().unique()}
    medians = [said.get(median, "") for median in tree["median"]]
    hover = [
        f"{label(path or names[0], 120)}<br>{counted(count)}{median and f', median {median}'}"
        for path, count, median in zip(tree.index, tree["count"], medians, strict=True)
    ]
    # Plotly checks a list item by item, and an array at once.
    tiles = go.Treemap(
        ids=np.array([f"tile{at}" for at in range(len(tree))]),
        parents=np.array([f"tile{at}" if at >= 0 else "" for at in parents]),
        labels=np.array([label(name) for name in names]),
        text=np.array(medians),
        values=tree["count"].to_numpy(),
        branchvalues="total",
        maxdepth=2,
        tiling={"pad": 2},
        marker={**_shading(view, tree), "line": {"color": "#FFFFFF", "width": 1}},
        textfont={"color": INK, "size": 14},
        pathbar={"textfont": {"color": INK}},
        hovertext=np.array(hover),
        hoverinfo="text",
    )
    largest = share(children["count"].max() / children["count"].sum())
    drill = " Click a tile to drill down, and the bar above to come back." if parents.max() else ""
    return Section(
        title,
        f"{children['count'].idxmax()} is the largest {kind} here, with {largest} of the listings "
        "that have one.",
        new_figure(
            tiles,
            height=500,
            margin={"l": 0, "r": 0, "b": 0},
            # A label that would have to shrink further is left to the hover.
            uniformtext={"minsize": 11, "mode": "hide"},
        ),
        price_table(view, tree.rename(index={"": names[0]}), kind),
        f"A tile's size is its number of listings.{drill}",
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


def highest_priced(view: View, name: str, minimum_count: int | None = None) -> Section | None:
    """The top values of a column by median price, among those with enough listings."""
    if not view.has(name) or not view.has("price"):
        return None
    title = f"{column_title(name)}: highest priced"
    summary = price_summary(view, name)
    if len(summary) == 1:
        return None
    minimum_count = minimum_count or usual_minimum_count(view, name)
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
        f"{top.index[0]} leads, with a median of {view.money(top['median'].iloc[0])} over "
        f"{counted(top['valued'].iloc[0])}.",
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
    top = dearest(well_founded(summary).head(TOP), 1)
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
    low, high = (f"{median_of(view, top.iloc[end])} in {top.index[end]}" for end in (-1, 0))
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
        f"The {len(top)} largest of {len(summary):,}. " * (len(summary) > len(top))
        + "Boxes hold the middle half; whiskers reach the 5th and 95th percentiles.",
    )
