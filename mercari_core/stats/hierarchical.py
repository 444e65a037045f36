"""Target = base + condition slope + shipping slope, each partially pooled by top category."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mercari_core.listings import Listings
from mercari_core.stats.group_moments import (
    SLOPES,
    Floats,
    GroupSums,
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
    def of(cls, evidence: GroupSums) -> Scale:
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
    """The normal posterior of TERMS, given how far the groups spread and each one's noise."""

    overall: Floats
    terms: Floats
    covariance: Floats
    departures: Floats  # The expected square of each group's distance from the overall value.
    log_likelihood: float  # Of that spread and noise, with the terms integrated out.

    @classmethod
    def given(cls, evidence: GroupSums, scale: Scale, spread: Floats, noise: Floats) -> PooledFit:
        identity, prior_mean = np.eye(len(spread)), np.append(scale.mean, np.zeros(len(spread) - 1))
        precision = evidence.xx / noise[:, None, None] ** 2
        signal = (evidence.xy - evidence.xx @ prior_mean) / noise[:, None] ** 2
        inner = identity + precision * (spread[:, None] * spread)
        inverse = np.linalg.inv(inner)
        own_covariance = inverse * (spread[:, None] * spread)
        own = np.matvec(own_covariance, signal)
        # The share of each group's estimate that is borrowed from the overall one.
        borrowed = inverse * (spread[:, None] / spread)
        prior_precision = identity / (OVERALL_SD * scale.sd) ** 2
        overall_precision = prior_precision + (precision @ borrowed).sum(axis=0)
        overall_signal = np.vecmat(signal, borrowed).sum(axis=0)
        overall_covariance = np.linalg.inv(overall_precision)
        overall = overall_covariance @ overall_signal
        terms, kept = own + borrowed @ overall, identity - borrowed
        departure_covariance = own_covariance + kept @ overall_covariance @ kept.mT
        explained = (own * signal).sum() + overall @ overall_signal
        total = (evidence.squared_errors(prior_mean) / noise**2).sum()
        volume = np.linalg.slogdet(inner)[1].sum() + np.linalg.slogdet(overall_precision)[1]
        return cls(
            overall=prior_mean + overall,
            terms=prior_mean + terms,
            covariance=own_covariance + borrowed @ overall_covariance @ borrowed.mT,
            departures=(terms - overall) ** 2 + departure_covariance.diagonal(0, 1, 2),
            log_likelihood=(explained - total - volume) / 2 - evidence.freedom @ np.log(noise),
        )

    @property
    def errors(self) -> Floats:
        """The standard error of each group's terms."""
        return np.sqrt(self.covariance.diagonal(0, 1, 2))

    def gradients(
        self, evidence: GroupSums, spread: Floats, noise: Floats
    ) -> tuple[Floats, Floats]:
        """The slope of `log_likelihood` in the spread and in the noise, by Fisher's identity."""
        squares = evidence.squared_errors(self.terms) + (evidence.xx * self.covariance).sum((1, 2))
        return (
            (self.departures / spread**2 - 1).sum(axis=0) / spread,
            (squares / noise**2 - evidence.freedom) / noise,
        )


def fit_pooled(evidence: GroupSums) -> PooledFit:
    """Fit the mixed model by restricted maximum likelihood, in time that depends on no row count.

    statsmodels' MixedLM needs every row, so it is given the same likelihood in terms of sums.
    The prior on the spread keeps it from collapsing to zero where there are few groups.
    """
    from statsmodels.base.model import GenericLikelihoodModel

    scale = Scale.of(evidence)
    prior_sd = np.array(SPREAD_SD) * scale.sd

    def fit_at(logs: Floats) -> PooledFit:
        return PooledFit.given(evidence, scale, prior_sd * np.exp(logs.clip(-9, 3)), scale.noise)

    def log_posterior(logs: Floats) -> float:
        return fit_at(logs).log_likelihood + (logs - np.exp(2 * logs.clip(max=3)) / 2).sum()

    model = GenericLikelihoodModel(
        evidence.listings, loglike=log_posterior, extra_params_names=list(TERMS)
    )
    best = model.fit(np.full(len(TERMS), -1.0), "nm", disp=False, skip_hessian=True, xtol=0.01)
    return fit_at(best.params)


def pool_means(means: Floats, errors: Floats, least_spread: float) -> tuple[PooledFit, float]:
    """The same model with only a base, for means whose standard errors are known, and its spread.

    A floor on the spread keeps one group that stands out from being pooled away by many that do
    not.
    """
    ones = np.ones(len(means))
    evidence = GroupSums(ones[:, None, None], means[:, None], means**2, ones)
    scale, spreads = Scale(0, 1, 1, errors), least_spread * 1.3 ** np.arange(7)
    fits = [PooledFit.given(evidence, scale, spread[None], errors) for spread in spreads]
    best = np.argmax([fit.log_likelihood for fit in fits])
    return fits[best], float(spreads[best])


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
        self.fit_ = fit_pooled(GroupSums.of(cells, groups, groups))
        self.centres_ = centres(cells, groups)
        return self

    def predict(self, listings: Listings) -> Floats:
        """Prices or probabilities."""
        groups = self.categories_.get_indexer(_top_categories(listings))
        terms = np.vstack([self.fit_.terms, self.fit_.overall])[groups]
        values = np.column_stack([listings.column(name) for name in SLOPES])
        steps = np.nan_to_num(values - self.centres_[groups])
        return self.target_.from_scale(terms[:, 0] + (terms[:, 1:] * steps).sum(axis=1))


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
