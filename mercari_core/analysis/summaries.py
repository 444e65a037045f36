"""Counts and price quantiles by group: rankings, boxes, the category tree and trends."""

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import ArrayLike

from mercari_core.analysis.view import FEWEST_TO_NAME, LEVELS, Groups, View

QUANTILES = {"p5": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}


def quantiles_by(keys: ArrayLike, values: ArrayLike) -> pd.DataFrame:
    """By key, in order: `count` rows, of which `valued` have a value, and its QUANTILES."""
    rows = pl.DataFrame({"key": np.asarray(keys), "value": np.asarray(values)}, nan_to_null=True)
    value = pl.col("value")
    summary = rows.group_by("key").agg(
        count=pl.len().cast(pl.Int64),
        valued=value.count().cast(pl.Int64),
        **{name: value.quantile(share, "linear") for name, share in QUANTILES.items()},
    )
    return summary.sort("key").to_pandas().set_index("key")


def price_summary(view: View, name: str) -> pd.DataFrame:
    """`quantiles_by` for each label of a column, largest first, without the rows that lack one."""
    groups = view.groups(name)
    summary = quantiles_by(groups.codes, view.price).drop(index=0, errors="ignore")
    summary.index = pd.Index(groups.labels[summary.index], dtype="str")
    return summary.sort_values("count", ascending=False, kind="stable")


def by_median(summary: pd.DataFrame, minimum_count: int) -> pd.DataFrame:
    """The groups with enough prices, highest median first."""
    enough = summary[summary["valued"] >= minimum_count]
    return enough.sort_values("median", ascending=False, kind="stable")


def usual_minimum_count(view: View, name: str) -> int:
    """How many prices a label needs to be ranked: 30 where data is plentiful, and never a few.

    It falls where the filters would otherwise leave fewer than three labels to rank.
    """
    counts = np.sort(view.priced().groups(name).counts()[1:])
    third_largest = counts[-3] if len(counts) >= 3 else 0
    return int(np.clip(min(len(view.listings) // 200, third_largest), FEWEST_TO_NAME, 30))


def large_enough(summary: pd.DataFrame, counts: str = "valued") -> pd.DataFrame:
    """The groups with listings enough to be named in a finding, or all if under two have."""
    enough = summary[summary[counts] >= FEWEST_TO_NAME]
    return enough if len(enough) > 1 else summary


def filled_levels(view: View) -> list[str]:
    """The LEVELS that some category of these rows reaches."""
    depth = max((path.count("/") + 1 for path in view.groups("category").commonest()), default=0)
    return list(LEVELS)[:depth]


def category_paths(view: View) -> list[str]:
    """Every category path at every depth: shallow ones first, then by size."""
    names = [*LEVELS, "category"]
    return list(dict.fromkeys(path for name in names for path in view.groups(name).commonest()))


def leading_level(view: View) -> str:
    """The shallowest level at which these rows' categories differ, or else the deepest."""
    levels = filled_levels(view)
    return next(filter(view.varies, levels), levels[-1])


def levels_from_leading(view: View) -> list[str]:
    """The `leading_level`, and the filled levels below it."""
    levels = filled_levels(view)
    return levels[levels.index(leading_level(view)) :] if levels else []


def distinct_by(groups: Groups, members: Groups) -> np.ndarray:
    """How many different members, such as users, each group has."""
    pairs = pl.DataFrame({"group": groups.codes, "member": members.codes})
    distinct = pairs.filter(pl.col("member") > 0).unique()
    return np.bincount(distinct["group"].to_numpy(), minlength=len(groups.labels))


def demand_summary(view: View, name: str) -> pd.DataFrame:
    """By label, largest first: ads and distinct users, their shares, and mean deal probability."""
    groups = view.groups(name)
    summary = pd.DataFrame({"count": groups.counts()}, index=groups.labels)
    summary["share"] = summary["count"] / len(view)
    if view.has("user"):
        users = view.groups("user")
        summary["users"] = distinct_by(groups, users)
        summary["user_share"] = summary["users"] / np.count_nonzero(users.counts()[1:])
    if view.has("deal_probability"):
        means = view.column("deal_probability").groupby(groups.codes).mean()
        summary["deal"] = means.reindex(range(len(summary))).to_numpy()
    labelled = summary.iloc[1:]
    return labelled[labelled["count"] > 0].sort_values("count", ascending=False, kind="stable")
