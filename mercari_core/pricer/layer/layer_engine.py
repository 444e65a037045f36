"""A seller's sales over a market: how their prices depart from it, then their closest sales."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mercari_core.listings import Listings
from mercari_core.pricer.engine import MarketAnswer, Numbers
from mercari_core.pricer.following import REACH, Followed, follow
from mercari_core.pricer.layer.departures import Departures, LayerRows
from mercari_core.pricer.layer.layer_inputs import LayerInputs
from mercari_core.pricer.past.past_sales import Match
from mercari_core.pricer.past.title_search import Neighbours, TitleIndex
from mercari_core.stats.metrics import RANGE_COVERAGE

# A close sale counts by its likeness to this power, and half when this many days old.
CLOSENESS_POWER, CLOSE_HALF_DAYS = 4, 90
# A thing is familiar with a title this alike, or with this share of the sales in its department.
FAMILIAR_LIKENESS, FAMILIAR_SHARE = 0.4, 0.2
# The latest sales are priced from the ones before them, in this many steps.
CHECKED_SHARE, CHECK_STEPS, MOST_IN_CHECK, FEWEST_BEFORE_CHECK = 0.6, 4, 6000, 5
TRUSTS = (1.0, 0.35, 3.0)
# The usual trust stays unless another saves this many sales' worth of squared error.
TRUST_MARGIN = 2.0
# How far off an estimate is for the very item and for a stranger, before the checks have their say,
# and how many checked sales that is worth.
USUAL_DEVIATIONS, USUAL_SALES = (0.45, 0.85), 8


class Checked(NamedTuple):
    """Sales priced from earlier ones, before their close sales are followed."""

    errors: Numbers
    near: Neighbours
    gaps: Numbers
    weights: Numbers


@dataclass(repr=False, eq=False)
class LayerEngine:
    """Estimates as of the seller's latest sale."""

    inputs: LayerInputs
    exchange: float  # Added to the market's log prices, where they are in another currency.
    departments: dict[str, float]  # The share of the sales in each of the market's top categories.
    departures: Departures
    gaps: Numbers  # What the departures leave of each sale's log price.
    recency: Numbers
    variances: Numbers  # For the very item, and what a stranger adds.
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
        ages, departments = _ages(sales), _departments(market)
        trust, checked = _check(sales, rows, ages, departments)
        departures, gaps = Departures.fit(rows, prices, ages, trust)
        engine = cls(
            inputs,
            exchange,
            departments.value_counts(normalize=True).to_dict(),
            departures,
            gaps,
            _recency(ages),
            _variances(checked),
            np.full(2, REACH),
            len(checked.errors),
            None,
        )
        if not len(checked.errors):
            return engine
        followed = engine._follow(checked.near, checked.gaps, checked.weights)
        errors = checked.errors - followed.shift
        tails = np.array([1 - RANGE_COVERAGE, 1 + RANGE_COVERAGE]) / 2
        measured = np.quantile(errors / followed.deviation, tails) * [-1, 1]
        # Far more sales are needed to place an end of the range than to find its usual width.
        share = len(errors) / (len(errors) + 10 * USUAL_SALES)
        reaches = (share * measured + (1 - share) * REACH).clip(min=0.1)
        return replace(engine, reaches=reaches, held_out_error=float(np.sqrt(np.mean(errors**2))))

    def levels(self, listings: Listings, match: Match, market: MarketAnswer | None) -> Numbers:
        assert market is not None
        near, read = match.near, match.listings
        shares = _departments(market).map(self.departments)
        rows = LayerRows(
            self.inputs.of_item(read, market),
            self.inputs.of_sale(read),
            market.levels + self.exchange,
            _familiarity(near, shares),
        )
        followed = self._follow(near, *_close_sales(near, self.gaps, self.recency))
        below, above = np.outer(self.reaches, followed.deviation)
        centre = self.departures.apply(rows) + followed.shift
        return np.array([centre, centre - below, centre + above])

    def _follow(self, near: Neighbours, gaps: Numbers, weights: Numbers) -> Followed:
        return follow(gaps, weights, np.sqrt(_strangeness(near) @ self.variances))


def newest_first(sales: Listings) -> Listings:
    """The sales by date, and otherwise in the order given."""
    return sales.take(np.argsort(_ages(sales), kind="stable"))


def _ages(sales: Listings) -> Numbers:
    """Days before the latest sale. One without a date is of middling age."""
    dates = sales.column("date")
    days = (dates.max() - dates).dt.days
    return days.fillna(days.median() if days.count() else 0).to_numpy(float)


def _recency(ages: Numbers) -> Numbers:
    return 1 / (1 + ((ages - ages.min()) / CLOSE_HALF_DAYS) ** 2)


def _departments(market: MarketAnswer) -> pd.Series:
    return market.categories.str.replace(r"/.*", "", regex=True)


def _familiarity(near: Neighbours, department_shares: pd.Series) -> Numbers:
    by_department = department_shares.to_numpy(float, na_value=0) / FAMILIAR_SHARE
    return np.maximum(near.likeness[:, 0] / FAMILIAR_LIKENESS, by_department).clip(max=1)


def _close_sales(near: Neighbours, gaps: Numbers, recency: Numbers) -> tuple[Numbers, Numbers]:
    return gaps[near.positions], near.likeness**CLOSENESS_POWER * recency[near.positions]


def _strangeness(near: Neighbours) -> Numbers:
    """Two columns: ones, and how unlike any sale each listing is."""
    unlike = (1 - near.likeness[:, 0].astype(float)) ** 2
    return np.column_stack([np.ones(len(unlike)), unlike])


def _check(
    sales: Listings, rows: LayerRows, ages: Numbers, departments: pd.Series
) -> tuple[float, Checked]:
    """Price the latest sales from earlier ones. Returns the best trust, and how it did."""
    prices, count = sales.learning_target(), min(len(sales), MOST_IN_CHECK)
    latest = max(min(round(CHECKED_SHARE * count), count - FEWEST_BEFORE_CHECK), 0)
    cuts = np.unique(np.linspace(0, latest, CHECK_STEPS + 1).astype(int))
    none: Any = np.empty((0, 1))
    steps: dict[float, list[tuple]] = {trust: [] for trust in TRUSTS}
    for start, end in pairwise(cuts):
        later, earlier = slice(start, end), slice(end, count)
        index = TitleIndex.build(sales.take(np.arange(end, count)))
        near = index.search(index.read(sales.take(np.arange(start, end))))
        shares = departments[later].map(departments[earlier].value_counts(normalize=True))
        asked = rows.take(later)._replace(familiarity=_familiarity(near, shares))
        known = rows.take(earlier)
        for trust, results in steps.items():
            departures, gaps = Departures.fit(known, prices[earlier], ages[earlier], trust)
            close = _close_sales(near, gaps, _recency(ages[earlier]))
            results.append((prices[later] - departures.apply(asked), *near, *close))
    if not latest:
        return TRUSTS[0], Checked(none[:, 0], Neighbours(none, none), none, none)

    def joined(trust: float) -> Checked:
        errors, positions, likeness, *close = map(np.concatenate, zip(*steps[trust], strict=True))
        return Checked(errors, Neighbours(positions, likeness), *close)

    def cost(trust: float) -> float:
        errors, _, gaps, weights = joined(trust)
        shifts = follow(gaps, weights, np.full(latest, max(errors.std(), 0.05))).shift
        return np.square(errors - shifts).sum() * (1 + (trust != TRUSTS[0]) * TRUST_MARGIN / latest)

    best = min(TRUSTS, key=cost)
    return best, joined(best)


def _variances(checked: Checked) -> Numbers:
    """A line through the squared errors by strangeness, held by the usual ones at both ends."""
    from scipy.optimize import nnls  # It would add a third to every command's start-up.

    usual, weight = np.square(USUAL_DEVIATIONS), np.sqrt(USUAL_SALES)
    terms = np.vstack([_strangeness(checked.near), np.array([[1, 0], [1, 1]]) * weight])
    squares = np.concatenate([np.square(checked.errors), usual * weight])
    return nnls(terms, squares)[0].clip(min=[0.05**2, 0])
