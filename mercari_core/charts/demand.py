"""Findings on demand: the chance of a deal, and where ads and their users are."""

import numpy as np

from mercari_core.analysis.distributions import histogram
from mercari_core.analysis.summaries import demand_summary
from mercari_core.analysis.view import View, column_title
from mercari_core.charts.categories import TOP
from mercari_core.charts.phrasing import axis_names, readable, share, short_name
from mercari_core.charts.section import Section, picks_of
from mercari_core.charts.shapes import histograms, ranked_bars

_GROUPINGS = ["region", "city", "category_1", "category_2", "user_type"]
_HEADINGS = {
    "count": "Ads",
    "share": "Share of ads (%)",
    "users": "Distinct users",
    "user_share": "Share of users (%)",
    "deal": "Mean chance of a deal (%)",
}


def demand_groupings(view: View) -> list[str]:
    """The columns to break ads down by, where the data knows of deals, users or places."""
    if not any(map(view.has, ["deal_probability", "user", "region", "city"])):
        return []
    return [name for name in _GROUPINGS if view.has(name)]


def deal_distribution(view: View) -> Section | None:
    """The distribution of deal probability."""
    if not view.has("deal_probability"):
        return None
    chances = view.column("deal_probability").dropna().to_numpy()
    bins = histogram(chances, np.arange(21) / 20)
    hover = [f"{row.low:.0%} to {row.high:.0%}" for row in bins.itertuples()]
    return Section(
        "Chance of a deal",
        f"The mean chance of a deal is {share(chances.mean())}. It is exactly zero for "
        f"{share(np.mean(chances == 0))} of ads and over a half for "
        f"{share(np.mean(chances > 0.5))}.",
        histograms({"Ads": bins}, hover, {"title": "Deal probability", "tickformat": ".0%"}),
        readable(bins, None, {"low": "Deal probability from", "high": "Up to", "count": "Ads"}),
    )


def ads_by(view: View, name: str) -> Section:
    """The top values of a column, with their shares of ads and of distinct users."""
    title = f"Ads by {column_title(name).lower()}"
    summary = demand_summary(view, name)
    top, first = summary.head(TOP), summary.iloc[0]
    finding = f"{short_name(name, summary.index[0])} has {share(first['share'])} of ads"
    series, note = {"Ads": top["share"]}, ""
    if "users" in summary:
        finding += f" and {share(first['user_share'])} of distinct users"
        series["Distinct users"] = top["user_share"]
        note = "A user counts once in every group that they post in."
    if first.notna().get("deal", False):
        finding += f", with a mean chance of a deal of {share(first['deal'])}"
    if len(summary) == 1:
        return Section(title, f"There is only one group here. {finding}.")
    names = axis_names(name, top.index, summary.index)
    hover = [f"{value}: {count:,} ads" for value, count in top["count"].items()]
    return Section(
        title,
        f"{finding}.",
        ranked_bars(names, series, {"title": "Share", "tickformat": ".1~%"}, hover=hover),
        readable(summary, name, _HEADINGS),
        f"The top {TOP} of {len(summary):,}. " * (len(summary) > TOP) + note,
        picks=picks_of(name, top.index),
    )
