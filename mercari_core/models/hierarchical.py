"""Target = base + condition slope + shipping slope, each partially pooled by top category."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mercari_core.listings import Listings
from mercari_core.models.hierarchical_cells import (
    SLOPES,
    Evidence,
    Floats,
    cell_table,
    combinations,
    set_means,
)

TERMS = ("base", *SLOPES)

# Priors, shared with the PyMC fit, in standard deviations of the target so as to suit any target:
# normal for each term's overall value, half-normal for how far the groups spread around it.
OVERALL_SD = 5.0
SPREAD_SD = (1.0, 0.5, 0.5)
NOISE_PRIOR_LISTINGS = 10  # The weight of the pooled noise in each group's own.


@dataclass(frozen=True)
class Scale:
    """Where the target lies, how widely, and how much of it is noise."""

    mean: float
    sd: float
    pooled_noise: float
    noise: Floats  # Each group's standard deviation about its own line.

    @classmethod
    def of(cls, evidence: Evidence) -> Scale:
        listings = evidence.listings.sum()
        mean = evidence.xy[:, 0].sum() / listings
        variance = max(evidence.yy.sum() / listings - mean**2, 1e-6)
        inverse = np.linalg.pinv(evidence.xx * evidence.varies[:, None], rtol=1e-12)
        explained = np.einsum("gi,gij,gj->g", evidence.xy, inverse, evidence.xy)
        left = np.maximum(evidence.yy - explained, 0)
        freedom = evidence.freedom - np.einsum("gij,gji->g", inverse, evidence.xx).round()
        # One listing's worth of the total variance keeps a perfect fit from claiming no noise.
        pooled = (left.sum() + variance) / (freedom.sum() + 1)
        own = (left + NOISE_PRIOR_LISTINGS * pooled) / (freedom + NOISE_PRIOR_LISTINGS)
        return cls(mean, variance**0.5, pooled**0.5, np.sqrt(own))


@dataclass(frozen=True)
class PooledFit:
    """Estimates of TERMS: overall, and for each group with their covariance."""

    overall: Floats
    spread: Floats
    terms: Floats
    covariance: Floats
    noise: Floats

    @property
    def errors(self) -> Floats:
        """The standard error of each group's terms."""
        return np.sqrt(np.diagonal(self.covariance, axis1=1, axis2=2))


def _given_spread(evidence: Evidence, scale: Scale, spread: Floats) -> tuple[float, PooledFit]:
    """The restricted log-likelihood of a spread, and the estimates that follow from it."""
    prior_mean = np.array([scale.mean, 0, 0])
    precision = evidence.xx / scale.noise[:, None, None] ** 2
    signal = (evidence.xy - evidence.xx @ prior_mean) / scale.noise[:, None] ** 2
    inner = np.eye(len(TERMS)) + precision * np.outer(spread, spread)
    inverse = np.linalg.inv(inner)
    own_covariance = inverse * np.outer(spread, spread)
    own = np.einsum("gij,gj->gi", own_covariance, signal)
    # The share of each group's estimate that is borrowed from the overall one.
    borrowed = inverse * np.outer(spread, 1 / spread)
    overall_precision = (precision @ borrowed).sum(axis=0)
    overall_precision += np.eye(len(TERMS)) / (OVERALL_SD * scale.sd) ** 2
    overall_signal = np.einsum("gji,gj->i", borrowed, signal)
    overall_covariance = np.linalg.inv(overall_precision)
    overall = overall_covariance @ overall_signal
    fit = (own * signal).sum() + overall @ overall_signal
    volume = np.linalg.slogdet(inner)[1].sum() + np.linalg.slogdet(overall_precision)[1]
    return (fit - volume) / 2, PooledFit(
        overall=prior_mean + overall,
        spread=spread,
        terms=prior_mean + own + borrowed @ overall,
        covariance=own_covariance + borrowed @ overall_covariance @ borrowed.mT,
        noise=scale.noise,
    )


def fit_pooled(evidence: Evidence) -> PooledFit:
    """Fit the mixed model by restricted maximum likelihood, in time that depends on no row count.

    statsmodels' MixedLM needs every row, so it is given the same likelihood in terms of sums.
    The prior on the spread keeps it from collapsing to zero where there are few groups.
    """
    from statsmodels.base.model import GenericLikelihoodModel

    scale = Scale.of(evidence)
    prior_sd = np.array(SPREAD_SD) * scale.sd

    def spread_of(logs: Floats) -> Floats:
        return prior_sd * np.exp(logs.clip(-9, 3))

    def log_posterior(logs: Floats) -> float:
        likelihood, _ = _given_spread(evidence, scale, spread_of(logs))
        return likelihood + (logs - np.exp(2 * logs.clip(max=3)) / 2).sum()

    model = GenericLikelihoodModel(
        evidence.listings, loglike=log_posterior, extra_params_names=list(TERMS)
    )
    best = model.fit(np.full(len(TERMS), -1.0), "nm", disp=False, skip_hessian=True, xtol=0.01)
    return _given_spread(evidence, scale, spread_of(best.params))[1]


class HierarchicalModel:
    """The price-drivers model as a predictor.

    Whatever a listing lacks is taken to be average, and an unseen category gets the overall line.
    """

    def fit(self, listings: Listings) -> HierarchicalModel:
        """Fit on the listings' own target."""
        self.target_ = listings.target
        codes, self.categories_ = _top_categories(listings).factorize()
        keys = pd.DataFrame({"top": codes, **{name: listings.column(name) for name in SLOPES}})
        cells = cell_table(*combinations(keys), listings.learning_target())
        groups = cells["top"].to_numpy()
        self.fit_ = fit_pooled(Evidence.of(cells, groups, groups))
        self.centres_ = centres(cells, groups)
        return self

    def predict(self, listings: Listings) -> Floats:
        """Prices or probabilities."""
        groups = self.categories_.get_indexer(_top_categories(listings))
        terms = np.vstack([self.fit_.terms, self.fit_.overall])[groups]
        values = np.column_stack([listings.column(name) for name in SLOPES])
        steps = np.nan_to_num(values - self.centres_[groups])
        return self.target_.decode(terms[:, 0] + (terms[:, 1:] * steps).sum(axis=1))


def centres(cells: pd.DataFrame, groups: np.ndarray) -> Floats:
    """Each group's average of SLOPES, NaN where it has none, and last the average of all."""
    columns = []
    for name in SLOPES:
        for sets in (groups, np.zeros_like(groups)):
            known = np.bincount(sets, cells[name].notna()) > 0
            columns.append(np.where(known, set_means(cells, name, sets), np.nan))
    return np.concatenate(columns).reshape(len(SLOPES), -1).T


def _top_categories(listings: Listings) -> pd.Series:
    return listings.category_path(1).astype("str").fillna("")
