"""Prices from a seller's sales over a market: a ridge regression, then kriging of its residuals.

The ridge penalty and the range are chosen by forward validation on the seller's latest sales.
"""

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
from mercari_core.pricer.layer.kriging import Z_80, Priors, krige, kriging_table
from mercari_core.pricer.layer.layer_inputs import LayerInputs
from mercari_core.pricer.layer.likeness import ReadTitles
from mercari_core.pricer.past.past_sales import Match
from mercari_core.pricer.past.title_search import Neighbours, TitleIndex
from mercari_core.stats.conformal import conformal_margins

# An item is fully familiar if a sale's title is this similar, or if this share of the sales is in
# its top category.
FAMILIAR_LIKENESS, FAMILIAR_SHARE = 0.4, 0.2
# Forward validation: the latest sales are priced from earlier ones, in this many folds.
VALIDATED_SHARE, FOLDS, MOST_VALIDATION_SALES, FEWEST_TRAINING_SALES = 0.6, 4, 6000, 5
DATA_WEIGHTS = (1.0, 0.35, 3.0)
# The first weight stays unless another saves this many sales' worth of squared error.
WEIGHT_MARGIN = 2.0
# Kriging's priors: the noise as a share of the regression's RMSE, and the level's deviation.
NOISE_SHARE, LEVEL = 0.3, 0.04
# Priors, weighted as this many validated sales: the regression's RMSE, the ratio of kriging's error
# to its predicted deviation, and the RMSE on an item unlike any sale.
PRIOR_SALES, PRIOR_ERROR, PRIOR_EXCESS, NOVEL_ITEM_ERROR = 8, 0.55, 1.3, 0.85
USUAL_VARIANCE = (PRIOR_ERROR / PRIOR_EXCESS) ** 2  # As kriging predicts it.
# A floor on the standard deviation, since a few sales can agree by chance.
LEAST_DEVIATION = 0.1


class Fold(NamedTuple):
    """One validation fold: later sales, priced by the regression on earlier ones."""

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
    sales: pd.DataFrame  # A `kriging_table`.
    noise: float
    variances: Numbers  # Coefficients of `_variance_terms`.
    reaches: Numbers  # The range's half-widths below and above, in standard deviations.
    calibration_rows: int
    held_out_error: float | None

    @classmethod
    def fit(cls, sales: Listings, market: MarketAnswer, is_foreign: bool) -> LayerEngine:
        """Learn from sales in the order of `newest_first`."""
        prices, inputs = sales.learning_target(), LayerInputs.of(sales, market)
        exchange = float(np.mean(prices - market.levels)) if is_foreign else 0.0
        item, sale = inputs.of_item(sales, market), inputs.of_sale(sales)
        rows = LayerRows(item, sale, market.levels + exchange, np.ones(len(sales)))
        table = kriging_table(sales, prices).assign(
            price=prices, age=_ages(sales), is_looked_up=False, is_bare=False
        )
        departments = _departments(market)
        data_weight, folds = _validate(sales, table, rows, departments)
        before = np.concatenate([np.full(PRIOR_SALES, PRIOR_ERROR), *(c.errors for c in folds)])
        noise = NOISE_SHARE * float(np.sqrt(np.mean(before**2)))
        errors, terms = _kriging_errors(folds, noise, market.read_titles)
        variances = _fit_variances(errors, terms)
        departures, table = _fit_departures(table, rows, data_weight)
        table["site_effect"] = inputs.site_effects(sales, departures.sale_weights)
        return cls(
            inputs,
            exchange,
            departments.value_counts(normalize=True).to_dict(),
            departures,
            table,
            noise,
            variances,
            _half_widths(errors / np.sqrt(terms @ variances)),
            len(errors),
            float(np.sqrt(np.mean(errors**2))) if len(errors) else None,
        )

    def levels(self, listings: Listings, match: Match, market: MarketAnswer | None) -> Numbers:
        assert market is not None
        expected, of_sale = self.expected(match, market)
        items, priors = kriging_table(listings, expected), _priors(self.noise)
        items["site_effect"] = self.inputs.site_effects(
            match.listings, self.departures.sale_weights
        )
        kriged = krige(items, self.sales, match.near.positions, priors, market.read_titles)
        deviation = np.sqrt(_variance_terms(kriged.deviation, match.near) @ self.variances)
        below, above = np.outer(self.reaches, deviation)
        centre = expected + of_sale + kriged.shift
        return np.array([centre, centre - below, centre + above])

    def of_same_form(self, match: Match) -> Match:
        """The match without neighbours of another form, such as a lid or a lot."""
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
        """Log prices before kriging and condition, and the effects of site, flags and numbers."""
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
    """Days before the latest sale. An undated sale gets the median."""
    dates = sales.column("date")
    days = (dates.max() - dates).dt.days
    return days.fillna(days.median() if days.count() else 0).to_numpy(float)


def _departments(market: MarketAnswer) -> pd.Series:
    return market.categories.str.replace(r"/.*", "", regex=True)


def _familiarity(near: Neighbours, department_shares: pd.Series) -> Numbers:
    by_department = department_shares.to_numpy(float, na_value=0) / FAMILIAR_SHARE
    return np.maximum(near.likeness[:, 0] / FAMILIAR_LIKENESS, by_department).clip(max=1)


def _fit_departures(
    table: pd.DataFrame, rows: LayerRows, data_weight: float
) -> tuple[Departures, pd.DataFrame]:
    """The regression, and the sales with its fitted values, net of site and flag effects."""
    ages = (table["age"] - table["age"].min()).to_numpy()
    prices = (table["price"] - table["condition"].fillna(0)).to_numpy()
    departures, residuals = Departures.fit(rows, prices, ages, data_weight)
    of_sale = departures.of_sale(rows)
    expected = prices - residuals - of_sale
    return departures, table.assign(price=table["price"] - of_sale, expected=expected, age=ages)


def _validate(
    sales: Listings, table: pd.DataFrame, rows: LayerRows, departments: pd.Series
) -> tuple[float, list[Fold]]:
    """Price the latest sales from earlier ones. Returns the best data weight and its folds."""
    count = min(len(sales), MOST_VALIDATION_SALES)
    latest = max(min(round(VALIDATED_SHARE * count), count - FEWEST_TRAINING_SALES), 0)
    cuts = np.unique(np.linspace(0, latest, FOLDS + 1).astype(int))
    folds: dict[float, list[Fold]] = {data_weight: [] for data_weight in DATA_WEIGHTS}
    for start, end in pairwise(cuts):
        later, earlier = slice(start, end), slice(end, count)
        index = TitleIndex.build(sales.take(np.arange(end, count)))
        near = index.search(index.read(sales.take(np.arange(start, end))))
        shares = departments[later].map(departments[earlier].value_counts(normalize=True))
        asked = rows.take(later)._replace(familiarity=_familiarity(near, shares))
        for data_weight, steps in folds.items():
            departures, known = _fit_departures(table[earlier], rows.take(earlier), data_weight)
            prices = table["price"][later] - departures.of_sale(asked)
            items = table[later].assign(price=prices, expected=departures.of_item(asked), age=0)
            steps.append(Fold(items, known, near))

    def cost(data_weight: float) -> float:
        margin = (data_weight != DATA_WEIGHTS[0]) * WEIGHT_MARGIN / max(latest, 1)
        return sum(np.square(fold.errors).sum() for fold in folds[data_weight]) * (1 + margin)

    best = min(DATA_WEIGHTS, key=cost)
    return best, folds[best]


def _kriging_errors(folds: list[Fold], noise: float, read: ReadTitles) -> tuple[Numbers, Numbers]:
    """The validation sales' errors after kriging, and their `_variance_terms`."""
    errors, terms = [np.empty(0)], [np.empty((0, 2))]
    for later, earlier, near in folds:
        kriged = krige(later, earlier, near.positions, _priors(noise), read)
        errors.append((later["price"] - later["expected"]).to_numpy() - kriged.shift)
        terms.append(_variance_terms(kriged.deviation, near))
    return np.concatenate(errors), np.concatenate(terms)


def _priors(noise: float) -> Priors:
    return Priors(noise, LEVEL, tail_odds=1.3, learns_words=False)


def _variance_terms(deviation: Numbers, near: Neighbours) -> Numbers:
    """Two columns: kriging's variance, and (1 - similarity of the nearest sale) ** 2.

    Far from every sale, kriging's variance is only its own prior. The second column pays for that
    distance, so there the first falls back to its usual size.
    """
    variance = deviation**2 + LEAST_DEVIATION**2
    novelty = np.square(1 - near.likeness[:, 0].astype(float))
    excess = (variance - USUAL_VARIANCE).clip(min=0)
    return np.column_stack([variance - novelty * excess, novelty])


def _fit_variances(errors: Numbers, terms: Numbers) -> Numbers:
    """Non-negative least squares of the squared errors on the terms, with two prior rows."""
    from scipy.optimize import nnls  # It would add a third to every command's start-up.

    priors = np.array([[USUAL_VARIANCE, 0], [USUAL_VARIANCE, 1]])
    design = np.vstack([terms, priors * np.sqrt(PRIOR_SALES)])
    usual = np.square([PRIOR_ERROR, NOVEL_ITEM_ERROR]) * np.sqrt(PRIOR_SALES)
    return nnls(design, np.append(np.square(errors), usual))[0].clip(min=[1, 0])


def _half_widths(scores: Numbers) -> Numbers:
    """The range's half-widths: quantiles of the standardised errors, shrunk to the normal's."""
    # A tail quantile needs far more sales than a variance does, so its prior weighs more.
    return conformal_margins(-scores, scores, Z_80, 10 * PRIOR_SALES).clip(min=0.1)
