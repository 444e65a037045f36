"""The market as a map of two levels, sized by listings and coloured from cheap to costly."""

import textwrap
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.analysis.anova import rank_factors
from mercari_core.analysis.covariates import names_a_brand
from mercari_core.analysis.market_estimates import MarketEstimates
from mercari_core.analysis.summaries import (
    large_enough,
    leading_level,
    levels_from_leading,
    price_summary,
    quantiles_by,
)
from mercari_core.analysis.view import FEWEST_TO_NAME, LEVELS, Filters, View, column_title
from mercari_core.charts.phrasing import price_table, sample_note, share
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import CHEAP_TO_COSTLY, INK
from mercari_core.charts.style import label, new_figure
from mercari_core.money import counted

# Shares of the map under which a tile has no room for its name, or for tiles of its own.
_SMALLEST_TILE, _SMALLEST_PARENT = 0.01, 0.04
# Inner tiles are drawn where the named ones would cover this much of their parent.
_LEAST_NAMED = 0.2
_LEAST_REACH = np.log(1.25)
_HEIGHT, _INFERRED_SAMPLE = 530, 5000
_TITLE = "The market by category"
_NO_PRICE = "#D9DFE6"


def _columns(view: View) -> list[str]:
    """What the tiles are, outer then inner. Where categories run out, other labels follow."""

    def has_room(name: str) -> bool:
        counts = view.groups(name).counts()[1:]
        return counts[counts >= _SMALLEST_TILE * len(view)].sum() >= len(view) / 2

    # The label that tells most about price makes the most telling colours.
    labels = [*view.listings.extras_of("category"), "condition"]
    levels = levels_from_leading(view)
    names = list(filter(view.varies, [*levels, "brand"]))
    if names[1:] and names[1] in LEVELS:
        return names[:2]
    ranked = [name for name in rank_factors(view) if name in labels]
    others = list(filter(view.varies, dict.fromkeys([*ranked, *labels])))
    if not levels:
        # The file's own order is kept for the outer tiles, as a make comes before its models.
        roomy = (name for name in ["brand", *labels[:-1]] if view.varies(name) and has_room(name))
        names = list(islice(roomy, 1))
    inner = [*filter(has_room, [*names[1:], *others]), *names[1:]]
    return names and [names[0], *[name for name in inner if name != names[0]][:1]]


def _level(view: View, name: str, fewest: float) -> pd.DataFrame:
    """`quantiles_by` of each `label` with room for a tile, then of `others` labels together."""
    groups = view.groups(name)
    counts = groups.counts()
    is_named = counts >= max(fewest, 1)
    is_named[0] = False
    # A label that would be left alone among the others is named too.
    if not counts[0] and np.count_nonzero(counts[~is_named]) == 1:
        is_named = counts > 0
    level = quantiles_by(np.where(is_named[groups.codes], groups.codes, 0), view.price)
    others = np.count_nonzero(counts[1:][~is_named[1:]])
    rest = "Others" if counts[0] and others else f"{others:,} more" if others else "Not stated"
    labels = np.where(level.index > 0, groups.labels[level.index], "")
    shown = [(text.rpartition("/")[2] if name in LEVELS else text) or rest for text in labels]
    return level.assign(label=labels, name=shown).sort_values("count", ascending=False)


def map_tiles(view: View, columns: list[str]) -> pd.DataFrame:
    """Each tile's prices, `name`, `pick` and `parent`'s position. The first holds the others."""
    fewest = _SMALLEST_TILE * len(view)
    # The largest is named however small it is.
    outer = _level(view, columns[0], min(fewest, view.groups(columns[0]).counts()[1:].max()))
    picks = [{columns[0]: text} if text else {} for text in outer["label"]]
    whole = quantiles_by(np.zeros(len(view), np.int8), view.price)
    parts = [whole.assign(label="", name="All", parent=-1, pick=[{}])]
    parts.append(outer.assign(parent=0, pick=picks))
    for name in columns[1:]:
        for at, (pick, count) in enumerate(zip(picks, outer["count"], strict=True), start=1):
            if not pick or count < _SMALLEST_PARENT * len(view):
                continue
            inside = view.labelled(columns[0], pick.values())
            inner = _level(inside, name, fewest)
            # A path that ends at the outer level is repeated at the inner one.
            is_repeat = (inner["label"] == pick[columns[0]]) & (name in LEVELS)
            inner.loc[is_repeat, ["label", "name"]] = ["", "Not stated"]
            if inner["count"][inner["label"] != ""].sum() >= _LEAST_NAMED * count:
                own = [{**pick, name: text} if text else pick for text in inner["label"]]
                parts.append(inner.assign(parent=at, pick=own))
    return pd.concat(parts, ignore_index=True)


def _shading(view: View, tiles: pd.DataFrame) -> dict[str, Any]:
    """Colours that part at the median of the whole map, with a legend in money."""
    if not view.has("price"):
        return {"colors": [_NO_PRICE] * len(tiles)}
    middle = np.log1p(np.median(view.priced().price))
    # Each side has its own reach, or a few costly goods would leave the cheap ones all white.
    gaps = np.log1p(large_enough(tiles)["median"].dropna()) - middle
    down, up = (max((side * gaps).quantile(0.95), _LEAST_REACH) for side in (-1, 1))
    ends = [max(middle - down, 0), middle, middle + up]
    low, high = (view.money(float(f"{amount:.2g}")) for amount in np.expm1(ends[::2]))
    legend = {
        "tickvals": [-0.7, 0, 0.7],
        "ticktext": [f"{low} or less", view.money(np.expm1(middle)), f"{high} or more"],
        "orientation": "h",
        "thickness": 10,
        "outlinewidth": 0,
        "lenmode": "pixels",
        "len": 330,
        "y": 1,
        "yanchor": "bottom",
        "ypad": 2,
        "x": 1,
        "xanchor": "right",
        "tickangle": 0,
    }
    scale = {"colorscale": CHEAP_TO_COSTLY, "cmin": -1, "cmax": 1}
    colours = np.interp(np.log1p(tiles["median"]).fillna(middle), ends, [-1, 0, 1])
    return {"colors": colours, "colorbar": legend, "showscale": True, **scale}


def _figure(view: View, tiles: pd.DataFrame) -> go.Figure:
    medians = ["" if np.isnan(median) else view.money(median) for median in tiles["median"]]
    is_parent = tiles.index.isin(tiles["parent"])
    names, hover = [], []
    for at, name, count in tiles[["name", "count"]].itertuples():
        width = max(12, int(70 * np.sqrt(count / len(view))))
        lines = textwrap.wrap(name, width, max_lines=3, placeholder="…", break_long_words=False)
        heading = f"<b>{label(name, 30)}</b>  {medians[at]}"
        names.append(heading if is_parent[at] else "<br>".join(map(label, [*lines, medians[at]])))
        median = medians[at] and f", median {medians[at]}"
        hover.append(f"{label(name, 120)}<br>{counted(count)}{median}")
    # Plotly checks a list item by item, and an array at once.
    treemap = go.Treemap(
        ids=np.array([f"tile{at}" for at in tiles.index]),
        parents=np.array([f"tile{at}" if at >= 0 else "" for at in tiles["parent"]]),
        labels=np.array(names),
        values=tiles["count"].to_numpy(),
        branchvalues="total",
        tiling={"pad": 2},
        marker={
            **_shading(view, tiles),
            "line": {"color": "rgba(17, 22, 28, 0.25)", "width": 0.5},
            "pad": {"t": 24, "l": 3, "r": 3, "b": 3},
            "cornerradius": 3,
        },
        textfont={"color": INK, "size": 14},
        pathbar={"visible": False},
        hovertext=np.array(hover),
        hoverinfo="text",
    )
    return new_figure(treemap, height=_HEIGHT, margin={"l": 0, "r": 0, "b": 0, "t": 16})


def _finding(view: View, tiles: pd.DataFrame, kind: str) -> str:
    named = tiles[(tiles["parent"] == 0) & (tiles["label"] != "")]
    if kind == "brand" and (is_brand := named["label"].map(names_a_brand)).any():
        named = named[is_brand]
    largest = named.iloc[0]
    finding = f"{largest['name']} is the largest {kind}, with {share(largest['count'] / len(view))}"
    priced = large_enough(named).dropna(subset="median")
    if priced["median"].nunique() < 2:
        return f"{finding} of the listings on the map."
    priciest = priced.loc[priced["median"].idxmax()]
    also = "It also" if priciest.name == largest.name else priciest["name"]
    is_outdone = named["median"].max() > priciest["median"]
    among = f", of those with {FEWEST_TO_NAME} or more priced listings" if is_outdone else ""
    return (
        f"{finding} of the listings on the map. {also} has the highest median "
        f"{view.price_name}, {view.money(priciest['median'])}{among}."
    )


def _by_inferred_category(view: View) -> Section | None:
    """The map of listings that have no labels, by the categories that the market's model infers."""
    sample = view.sample(_INFERRED_SAMPLE)
    paths = pd.array(MarketEstimates.of(sample).paths, dtype="str")
    if pd.notna(paths).mean() < 0.5:
        return Section(_TITLE, "These listings have no categories. Name a column on the Data page.")
    listings = view.listings.take(sample.rows).assign(category=paths)
    section = treemap(View.of(listings, Filters(list_prices=view.filters.list_prices)))
    assert section is not None
    finding = f"The file has no categories, so these are guessed from titles. {section.finding}"
    note = f"{sample_note(len(sample), len(view))}{section.note} A guess cannot be filtered by."
    return replace(section, finding=finding, note=note, picks=())


def treemap(view: View) -> Section | None:
    """The first two levels at which these listings differ."""
    if view.has("category"):
        view = view.where(view.filled("category"))
    if not (columns := _columns(view)):
        if not view.has("category"):
            return _by_inferred_category(view) if view.has("title") else None
        path = view.groups(leading_level(view)).commonest()[0]
        return Section(_TITLE, f"Every one of these listings is in {path}.")
    kind = "category" if columns[0] in LEVELS else column_title(columns[0]).lower()
    view = view.where(view.filled(columns[0]))
    tiles = map_tiles(view, columns)
    listed = [price_summary(view, name) for name in columns if name in [*LEVELS, columns[0]]]
    every = pd.concat(listed)
    split = "".join(
        f" The inner tiles are by {column_title(name).lower()}."
        for name in columns[1:]
        if name not in LEVELS
    )
    shade = f", and color the median {view.price_name}" * view.has("price")
    return Section(
        f"The market by {kind}",
        _finding(view, tiles, kind),
        _figure(view, tiles),
        price_table(view, every[~every.index.duplicated()], kind),
        f"Size shows the number of listings{shade}. The smallest share a tile.{split}",
        picks=tiles["pick"].tolist(),
    )
