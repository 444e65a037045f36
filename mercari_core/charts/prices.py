"""Findings on the market's key figures and the shape of its prices."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mercari_core.analysis.distributions import (
    Numbers,
    histogram,
    log_edges,
    probability_points,
    round_edges,
    skewness,
)
from mercari_core.analysis.quality import MOSTLY_MISSING
from mercari_core.analysis.summaries import price_summary
from mercari_core.analysis.view import View
from mercari_core.charts.phrasing import median_of, price_heading, price_table, share
from mercari_core.charts.section import Section
from mercari_core.charts.shapes import histograms, log_money_axis, money_axis, probability_plot
from mercari_core.charts.style import CONTRAST, marked_at
from mercari_core.listings import SHIPPING
from mercari_core.money import counted
from mercari_core.postage import DEFAULT_POSTAGE

_KEY_FIGURES, _LOG_SCALE_RATIO, _MOST_OFF_THE_CHART = 5, 10, 0.1
_MEDIAN_LINE = {"color": CONTRAST, "width": 2, "dash": "dot"}
_MEDIAN_TEXT = {"xanchor": "left", "xshift": -8, "font": {"color": CONTRAST}}


def price_basis(view: View) -> str:
    """What a price holds, where that is not plain from its name."""
    if not view.listings.includes_postage or not view.has("price"):
        return ""
    if view.filters.list_prices:
        postage = view.money(DEFAULT_POSTAGE)
        return f"A list price is the buyer's total, less {postage} where the buyer paid shipping."
    return "A price here is the buyer's total: it includes shipping where the buyer paid it."


def key_figures(view: View) -> Section:
    """How many listings there are, and what a typical one costs."""
    numbers = {"Listings": f"{len(view):,}"}
    finding = "These listings have no prices, so only their counts and words are shown."
    if view.has("price"):
        prices = view.priced().price
        numbers[f"Median {view.price_name}"] = view.money(np.median(prices))
        finding = price_basis(view)
        if unpriced := len(view) - len(prices):
            finding += f" Price charts leave out {counted(unpriced)} with no price."
    for name, title in [("category", "Categories"), ("brand", "Brands"), ("user", "Users")]:
        if (distinct := np.count_nonzero(view.groups(name).counts()[1:])) > 1:
            numbers[title] = f"{distinct:,}"
    for name, title in [("shipping", "Free shipping"), ("deal_probability", "Chance of a deal")]:
        # A share of a few known rows would pass for the share of all of them.
        if view.filled(name).mean() > 1 - MOSTLY_MISSING:
            numbers[title] = share(view.column(name).mean())
    if view.has("price") and len(numbers) < _KEY_FIGURES:
        numbers["Mean price"] = view.money(view.priced().price.mean())
    return Section("Key figures", finding.strip(), numbers=numbers)


def _distribution(
    view: View, prices: dict[str, Numbers], *, log: bool
) -> tuple[go.Figure, pd.DataFrame]:
    """Histograms of one or two sets of prices over shared bins, and their table."""
    scaled = {name: np.log1p(values) if log else values for name, values in prices.items()}
    pooled = np.concatenate(list(scaled.values()))
    edges = log_edges(pooled) if log else round_edges(pooled)
    amounts = np.expm1(edges) if log else edges
    bins = {name: histogram(values, edges) for name, values in scaled.items()}
    ends = [view.money(amount) for amount in amounts]
    hover = [f"{low} to {high}" for low, high in pairwise(ends)]
    axis = log_money_axis(view, edges, 6) if log else money_axis(view)
    table = {f"{price_heading(view)} from": amounts[:-1].round(2), "Up to": amounts[1:].round(2)}
    counts = {name: table["count"] for name, table in bins.items()}
    return histograms(bins, hover, axis), pd.DataFrame(table | counts)


def _probability(view: View, prices: dict[str, Numbers], *, log: bool) -> Section:
    scaled = {name: np.log1p(values) if log else values for name, values in prices.items()}
    points = {name: probability_points(values) for name, values in scaled.items()}
    observed = np.concatenate([table["observed"] for table in points.values()])
    skews = "; ".join(
        f"{skewness(values):.2f}" + f" where the {name.lower()}" * (len(scaled) > 1)
        for name, values in scaled.items()
    )
    return Section(
        f"Probability plot of {'log price' if log else 'price'}",
        f"A normal shape follows the dashed line and has a skewness of 0. Here it is {skews}.",
        probability_plot(points, log_money_axis(view, observed) if log else money_axis(view)),
    )


def _one_price(view: View, title: str) -> Section:
    return Section(title, f"Every price here is {view.money(view.priced().price[0])}.")


def price_distribution(view: View) -> Section | None:
    """Prices as they are."""
    prices = view.priced().price
    if not len(prices):
        return None
    if not np.ptp(prices):
        return _one_price(view, "Price")
    lower, median, upper = np.quantile(prices, [0.25, 0.5, 0.75])
    # Where prices span many orders of magnitude, a plain scale puts most of them in one bar,
    # or many of them off the chart.
    off_the_chart = np.mean(prices > round_edges(prices)[-1])
    log = bool(upper > _LOG_SCALE_RATIO * lower or off_the_chart > _MOST_OFF_THE_CHART)
    figure, table = _distribution(view, {"Listings": prices}, log=log)
    at = np.log1p(median) if log else median
    text = f"Median {view.money(median)}"
    figure.update_layout(marked_at(at, text, _MEDIAN_LINE, **_MEDIAN_TEXT))
    beyond = len(prices) - int(table["Listings"].sum())
    return Section(
        "Price",
        f"The middle half run from {view.money(lower)} to {view.money(upper)}. "
        f"The highest is {view.money(prices.max())}.",
        figure,
        table,
        f"The chart leaves out {counted(beyond)} above its range." if beyond else "",
    )


def log_price_distribution(view: View) -> Section | None:
    """Prices on the scale that models learn on."""
    prices = view.priced().price
    if not len(prices) or not np.ptp(prices):
        return None
    logs = np.log1p(prices)
    return Section(
        "Log price",
        f"On a log scale the prices center on {view.money(np.expm1(logs.mean()))}, and their "
        f"skewness goes from {skewness(prices):.1f} to {skewness(logs):.1f} (0 is symmetric).",
        *_distribution(view, {"Listings": prices}, log=True),
        "Log price is log(1 + price).",
    )


def probability_plots(view: View) -> list[Section]:
    """Price and log price against a normal shape, and log price again by who pays shipping."""
    priced = view.priced()
    if not len(priced) or not np.ptp(priced.price):
        return []
    plots = [_probability(view, {"Listings": priced.price}, log=log) for log in (False, True)]
    if len(by_payer := _by_payer(priced)) > 1:
        split = _probability(view, by_payer, log=True)
        plots.append(replace(split, title=f"{split.title}, by who pays shipping"))
    return plots


def _by_payer(priced: View) -> dict[str, Numbers]:
    payers = priced.groups("shipping")
    prices = {payer: priced.price[payers.among([payer])] for payer in SHIPPING.values()}
    return {payer: values for payer, values in prices.items() if len(values)}


def price_by_shipping(view: View) -> Section | None:
    """The same distributions, split by who pays for shipping."""
    title = "Price by who pays shipping"
    known = view.where(view.filled("shipping")).priced()
    if not len(known):
        return None
    prices, priced = _by_payer(known), len(view.priced())
    few = f" Only {len(known):,} of {priced:,} say who pays." if len(known) < priced else ""
    if len(present := list(prices)) == 1:
        finding = f"The {present[0].lower()} shipping throughout, so there is no split to show."
        return Section(title, finding + few)
    if not np.ptp(known.price):
        return _one_price(known, title)
    summary = price_summary(known, "shipping")
    buyer, seller = (median_of(view, summary.loc[payer]) for payer in prices)
    as_they_are = Section(
        "Prices as they are",
        "The same two sets of listings on a plain scale, without the long tail.",
        *_distribution(view, prices, log=False),
    )
    return Section(
        title,
        f"The median {view.price_name} is {buyer} where the buyer pays shipping and {seller} "
        f"where the seller does.{few}",
        _distribution(view, prices, log=True)[0],
        price_table(view, summary, "shipping"),
        "Different goods ship free, so this gap is not the effect of offering it. "
        "The price drivers compare like with like.",
        detail=(as_they_are,),
    )
