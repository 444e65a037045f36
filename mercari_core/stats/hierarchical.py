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
    """The target's mean and standard deviation, and that of its residuals."""

    mean: float
    sd: float
    pooled_noise: float
    noise: Floats  # Each group's standard deviation about its own line.

    @classmethod
    def of(cls, sums: GroupSums) -> Scale:
        listings = sums.listings.sum()
        mean = sums.xy[:, 0].sum() / listings
        variance = max(sums.yy.sum() / listings - mean**2, 1e-6)
        inverse = np.linalg.pinv(sums.xx * sums.varies[:, None], rtol=1e-12)
        explained = np.einsum("gi,gij,gj->g", sums.xy, inverse, sums.xy)
        left = np.maximum(sums.yy - explained, 0)
        dof = sums.dof - np.einsum("gij,gji->g", inverse, sums.xx).round()
        # One listing's worth of the total variance keeps a perfect fit from claiming no noise.
        pooled = (left.sum() + variance) / (dof.sum() + 1)
        own = (left + NOISE_PRIOR_LISTINGS * pooled) / (dof + NOISE_PRIOR_LISTINGS)
        return cls(mean, variance**0.5, pooled**0.5, np.sqrt(own))


@dataclass(frozen=True)
class PooledFit:
    """The normal posterior of TERMS, given how far the groups spread and each one's noise."""

    overall: Floats
    terms: Floats
    covariance: Floats
    squared_effects: Floats  # The expected square of each group's distance from the overall value.
    log_likelihood: float  # Of that spread and noise, with the terms integrated out.

    @classmethod
    def given(cls, sums: GroupSums, scale: Scale, spread: Floats, noise: Floats) -> PooledFit:
        identity, prior_mean = np.eye(len(spread)), np.append(scale.mean, np.zeros(len(spread) - 1))
        precision = sums.xx / noise[:, None, None] ** 2
        signal = (sums.xy - sums.xx @ prior_mean) / noise[:, None] ** 2
        inner = identity + precision * (spread[:, None] * spread)
        inverse = np.linalg.inv(inner)
        own_covariance = inverse * (spread[:, None] * spread)
        own = np.matvec(own_covariance, signal)
        # The share of each group's estimate that is borrowed from the overall one.
        shrinkage = inverse * (spread[:, None] / spread)
        prior_precision = identity / (OVERALL_SD * scale.sd) ** 2
        overall_precision = prior_precision + (precision @ shrinkage).sum(axis=0)
        overall_signal = np.vecmat(signal, shrinkage).sum(axis=0)
        overall_covariance = np.linalg.inv(overall_precision)
        overall = overall_covariance @ overall_signal
        terms, kept = own + shrinkage @ overall, identity - shrinkage
        effect_covariance = own_covariance + kept @ overall_covariance @ kept.mT
        explained = (own * signal).sum() + overall @ overall_signal
        total = (sums.squared_errors(prior_mean) / noise**2).sum()
        log_det = np.linalg.slogdet(inner)[1].sum() + np.linalg.slogdet(overall_precision)[1]
        return cls(
            overall=prior_mean + overall,
            terms=prior_mean + terms,
            covariance=own_covariance + shrinkage @ overall_covariance @ shrinkage.mT,
            squared_effects=(terms - overall) ** 2 + effect_covariance.diagonal(0, 1, 2),
            log_likelihood=(explained - total - log_det) / 2 - sums.dof @ np.log(noise),
        )

    @property
    def errors(self) -> Floats:
        """The standard error of each group's terms."""
        return np.sqrt(self.covariance.diagonal(0, 1, 2))

    def gradients(self, sums: GroupSums, spread: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """The gradient of `log_likelihood` in the spread and in the noise, by Fisher's identity."""
        squares = sums.squared_errors(self.terms) + (sums.xx * self.covariance).sum((1, 2))
        return (
            (self.squared_effects / spread**2 - 1).sum(axis=0) / spread,
            (squares / noise**2 - sums.dof) / noise,
        )


def fit_pooled(sums: GroupSums) -> PooledFit:
    """Fit the mixed model by restricted maximum likelihood, in time that depends on no row count.

    statsmodels' MixedLM needs every row, so it is given the same likelihood in terms of sums.
    The prior on the spread keeps it from collapsing to zero where there are few groups.
    """
    from statsmodels.base.model import GenericLikelihoodModel

    scale = Scale.of(sums)
    prior_sd = np.array(SPREAD_SD) * scale.sd

    def fit_at(logs: Floats) -> PooledFit:
        return PooledFit.given(sums, scale, prior_sd * np.exp(logs.clip(-9, 3)), scale.noise)

    def log_posterior(logs: Floats) -> float:
        return fit_at(logs).log_likelihood + (logs - np.exp(2 * logs.clip(max=3)) / 2).sum()

    model = GenericLikelihoodModel(
        sums.listings, loglike=log_posterior, extra_params_names=list(TERMS)
    )
    best = model.fit(np.full(len(TERMS), -1.0), "nm", disp=False, skip_hessian=True, xtol=0.01)
    return fit_at(best.params)


def pool_means(means: Floats, errors: Floats, least_spread: float) -> tuple[PooledFit, float]:
    """The same model with only a base, for means whose standard errors are known, and its spread.

    A floor on the spread keeps one group that stands out from being pooled away by many that do
    not.
    """
    ones = np.ones(len(means))
    sums = GroupSums(ones[:, None, None], means[:, None], means**2, ones)
    scale, spreads = Scale(0, 1, 1, errors), least_spread * 1.3 ** np.arange(7)
    fits = [PooledFit.given(sums, scale, spread[None], errors) for spread in spreads]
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
