"""A seller's sales over a market: how their prices depart from it, then their closest sales."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from mercari_core.features.forms import forms_and_counts
from mercari_core.listings import Listings
from mercari_core.pricer.engine import MarketAnswer, Numbers
from mercari_core.pricer.layer.departures import Departures, LayerRows
from mercari_core.pricer.layer.kriging import REACH, Priors, described, krige
from mercari_core.pricer.layer.layer_inputs import LayerInputs
from mercari_core.pricer.layer.likeness import ReadTitles
from mercari_core.pricer.past.past_sales import Match
from mercari_core.pricer.past.title_search import Neighbours, TitleIndex
from mercari_core.stats.metrics import RANGE_COVERAGE

# A thing is familiar with a title this alike, or with this share of the sales in its department.
FAMILIAR_LIKENESS, FAMILIAR_SHARE = 0.4, 0.2
# The latest sales are priced from the ones before them, in this many steps.
CHECKED_SHARE, CHECK_STEPS, MOST_IN_CHECK, FEWEST_BEFORE_CHECK = 0.6, 4, 6000, 5
TRUSTS = (1.0, 0.35, 3.0)
# The usual trust stays unless another saves this many sales' worth of squared error.
TRUST_MARGIN = 2.0
# Kriging's priors: the noise as a share of the departures' error, and the level's deviation.
NOISE_SHARE, LEVEL = 0.3, 0.04
# Defaults that are worth this many checked sales: the departures' error, how far the error after
# kriging exceeds its deviation, and the error on a thing unlike any sale.
USUAL_SALES, USUAL_ERROR, USUAL_EXCESS, STRANGER_ERROR = 8, 0.55, 1.3, 0.85
# However well a few sales agree, the next may differ by this much.
LEAST_DEVIATION = 0.1


class Check(NamedTuple):
    """Some sales, priced by the departures of earlier ones."""

    later: pd.DataFrame
    earlier: pd.DataFrame
    near: Neighbours

    @property
    def errors(self) -> Numbers:
        later = self.later
        return (later["price"] - later["expected"] - later["condition"].fillna(0)).to_numpy()


@dataclass(repr=False, eq=False)
class LayerEngine:
    """Estimates as of the seller's latest sale."""

    inputs: LayerInputs
    exchange: float  # Added to the market's log prices, where they are in another currency.
    departments: dict[str, float]  # The share of the sales in each of the market's top categories.
    departures: Departures
    sales: pd.DataFrame  # As kriging reads them.
    noise: float
    variances: Numbers  # For each unit of kriging's variance, and what a stranger adds.
    reaches: Numbers  # Of the range, below and above, in deviations.
    calibration_rows: int
    held_out_error: float | None

    @classmethod
    def fit(cls, sales: Listings, market: MarketAnswer, is_foreign: bool) -> LayerEngine:
        """Learn from sales in the order of `newest_first`."""
        prices, inputs = sales.learning_target(), LayerInputs.of(sales, market)
        exchange = float(np.mean(prices - market.levels)) if is_foreign else 0.0
        item, sale = inputs.of_item(sales, market), inputs.of_sale(sales)
        rows = LayerRows(item, sale, market.levels + exchange, np.ones(len(sales)))
        table = described(sales, prices).assign(
            price=prices, age=_ages(sales), is_looked_up=False, is_bare=False
        )
        departments = _departments(market)
        trust, checks = _check(sales, table, rows, departments)
        before = np.concatenate([np.full(USUAL_SALES, USUAL_ERROR), *(c.errors for c in checks)])
        noise = NOISE_SHARE * float(np.sqrt(np.mean(before**2)))
        errors, doubts = _kriged(checks, noise, market.read_titles)
        variances = _variances(errors, doubts)
        departures, table = _fit_departures(table, rows, trust)
        table["site_effect"] = inputs.site_effects(sales, departures.sale_weights)
        return cls(
            inputs,
            exchange,
            departments.value_counts(normalize=True).to_dict(),
            departures,
            table,
            noise,
            variances,
            _reaches(errors / np.sqrt(doubts @ variances)),
            len(errors),
            float(np.sqrt(np.mean(errors**2))) if len(errors) else None,
        )

    def levels(self, listings: Listings, match: Match, market: MarketAnswer | None) -> Numbers:
        assert market is not None
        expected, of_sale = self.expected(match, market)
        items, priors = described(listings, expected), _priors(self.noise)
        items["site_effect"] = self.inputs.site_effects(
            match.listings, self.departures.sale_weights
        )
        kriged = krige(items, self.sales, match.near.positions, priors, market.read_titles)
        deviation = np.sqrt(_doubts(kriged.deviation, match.near) @ self.variances)
        below, above = np.outer(self.reaches, deviation)
        centre = expected + of_sale + kriged.shift
        return np.array([centre, centre - below, centre + above])

    def of_same_form(self, match: Match) -> Match:
        """The match without sales of a lid, a lot or the like for an item that is none."""
        forms = forms_and_counts(match.listings.column("title"))[0]
        positions, likeness = match.near
        is_other = self.sales["form"].to_numpy()[positions] != forms[:, None]
        order = np.argsort(is_other, axis=1, kind="stable")
        positions, likeness, in_category = (
            np.take_along_axis(np.where(is_other, empty, part), order, 1)
            for part, empty in [(positions, -1), (likeness, 0), (match.in_category, False)]
        )
        return match._replace(near=Neighbours(positions, likeness), in_category=in_category)

    def expected(self, match: Match, market: MarketAnswer) -> tuple[Numbers, Numbers]:
        """Log prices before close sales and condition, and what the site and the like add."""
        shares = _departments(market).map(self.departments)
        rows = LayerRows(
            self.inputs.of_item(match.listings, market),
            self.inputs.of_sale(match.listings),
            market.levels + self.exchange,
            _familiarity(match.near, shares),
        )
        return self.departures.of_item(rows), self.departures.of_sale(rows)


def newest_first(sales: Listings) -> Listings:
    """The sales by date, and otherwise in the order given."""
    return sales.take(np.argsort(_ages(sales), kind="stable"))


def _ages(sales: Listings) -> Numbers:
    """Days before the latest sale. One without a date is of middling age."""
    dates = sales.column("date")
    days = (dates.max() - dates).dt.days
    return days.fillna(days.median() if days.count() else 0).to_numpy(float)


def _departments(market: MarketAnswer) -> pd.Series:
    return market.categories.str.replace(r"/.*", "", regex=True)


def _familiarity(near: Neighbours, department_shares: pd.Series) -> Numbers:
    by_department = department_shares.to_numpy(float, na_value=0) / FAMILIAR_SHARE
    return np.maximum(near.likeness[:, 0] / FAMILIAR_LIKENESS, by_department).clip(max=1)


def _fit_departures(
    table: pd.DataFrame, rows: LayerRows, trust: float
) -> tuple[Departures, pd.DataFrame]:
    """The departures, and the sales with what those expect of them, on one site and sold singly."""
    ages = (table["age"] - table["age"].min()).to_numpy()
    prices = (table["price"] - table["condition"].fillna(0)).to_numpy()
    departures, residuals = Departures.fit(rows, prices, ages, trust)
    of_sale = departures.of_sale(rows)
    expected = prices - residuals - of_sale
    return departures, table.assign(price=table["price"] - of_sale, expected=expected, age=ages)


def _check(
    sales: Listings, table: pd.DataFrame, rows: LayerRows, departments: pd.Series
) -> tuple[float, list[Check]]:
    """Price the latest sales from earlier ones. Returns the best trust, and how it did."""
    count = min(len(sales), MOST_IN_CHECK)
    latest = max(min(round(CHECKED_SHARE * count), count - FEWEST_BEFORE_CHECK), 0)
    cuts = np.unique(np.linspace(0, latest, CHECK_STEPS + 1).astype(int))
    checks: dict[float, list[Check]] = {trust: [] for trust in TRUSTS}
    for start, end in pairwise(cuts):
        later, earlier = slice(start, end), slice(end, count)
        index = TitleIndex.build(sales.take(np.arange(end, count)))
        near = index.search(index.read(sales.take(np.arange(start, end))))
        shares = departments[later].map(departments[earlier].value_counts(normalize=True))
        asked = rows.take(later)._replace(familiarity=_familiarity(near, shares))
        for trust, steps in checks.items():
            departures, known = _fit_departures(table[earlier], rows.take(earlier), trust)
            prices = table["price"][later] - departures.of_sale(asked)
            items = table[later].assign(price=prices, expected=departures.of_item(asked), age=0)
            steps.append(Check(items, known, near))

    def cost(trust: float) -> float:
        margin = (trust != TRUSTS[0]) * TRUST_MARGIN / max(latest, 1)
        return sum(np.square(check.errors).sum() for check in checks[trust]) * (1 + margin)

    best = min(TRUSTS, key=cost)
    return best, checks[best]


def _kriged(checks: list[Check], noise: float, read: ReadTitles) -> tuple[Numbers, Numbers]:
    """The checked sales' errors once their close sales are followed, and their `_doubts`."""
    errors, doubts = [np.empty(0)], [np.empty((0, 2))]
    for later, earlier, near in checks:
        kriged = krige(later, earlier, near.positions, _priors(noise), read)
        errors.append((later["price"] - later["expected"]).to_numpy() - kriged.shift)
        doubts.append(_doubts(kriged.deviation, near))
    return np.concatenate(errors), np.concatenate(doubts)


def _priors(noise: float) -> Priors:
    return Priors(noise, LEVEL, surprise=1.3, learns_words=False)


def _doubts(deviation: Numbers, near: Neighbours) -> Numbers:
    """Two columns: kriging's variance, and how unlike any sale each listing is."""
    return np.square(
        [np.hypot(deviation, LEAST_DEVIATION), 1 - near.likeness[:, 0].astype(float)]
    ).T


def _variances(errors: Numbers, doubts: Numbers) -> Numbers:
    """A plane through the squared errors, held by the usual ones for a known and a new thing."""
    from scipy.optimize import nnls  # It would add a third to every command's start-up.

    known = (USUAL_ERROR / USUAL_EXCESS) ** 2
    terms = np.vstack([doubts, np.array([[known, 0], [known, 1]]) * np.sqrt(USUAL_SALES)])
    usual = np.square([USUAL_ERROR, STRANGER_ERROR]) * np.sqrt(USUAL_SALES)
    return nnls(terms, np.append(np.square(errors), usual))[0].clip(min=[1, 0])


def _reaches(scores: Numbers) -> Numbers:
    """How many deviations the range reaches below and above, given errors in deviations."""
    if not len(scores):
        return np.full(2, REACH)
    tails = np.array([1 - RANGE_COVERAGE, 1 + RANGE_COVERAGE]) / 2
    # Far more sales are needed to place an end of the range than to find its usual width.
    share = len(scores) / (len(scores) + 10 * USUAL_SALES)
    return (share * np.quantile(scores, tails) * [-1, 1] + (1 - share) * REACH).clip(min=0.1)
