"""The hierarchical model in PyMC, by ADVI and by NUTS.

The terms have normal priors and a normal likelihood, so they are integrated out exactly. PyMC
samples the spreads and the noise, and the terms are then drawn given each sample. That leaves no
funnel to diverge in, whether a category has five listings or a million.

`hierarchical_bayes` runs `sample` in a worker, so that the server never imports PyMC.
"""

import time
from typing import Any

import arviz as az
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.op import Op

from mercari_core.runtime.progress import Progress
from mercari_core.stats.group_moments import Floats, GroupSums
from mercari_core.stats.hierarchical import NOISE_PRIOR_LISTINGS, SPREAD_SD, PooledFit, Scale
from mercari_core.stats.hierarchical_bayes import BayesFit, Draws

CHAINS, WARM_UP, DRAWS = 4, 100, 250
ADVI_STEPS = 1_500


class _Likelihood(Op):
    """The log-likelihood of each GroupSums' spread and noise, summed, and its two gradients."""

    itypes = (pt.dmatrix, pt.dmatrix)
    otypes = (pt.dscalar, pt.dmatrix, pt.dmatrix)

    def __init__(self, sums: list[GroupSums]) -> None:
        self.sums, self.scales = sums, [Scale.of(part) for part in sums]

    def fits(self, spread: Floats, noise: Floats) -> list[PooledFit]:
        return list(map(PooledFit.given, self.sums, self.scales, spread, noise))

    def perform(self, node: Any, inputs: list[Floats], outputs: list[list]) -> None:
        try:
            fits = self.fits(*inputs)
            gradients = zip(*map(PooledFit.gradients, fits, self.sums, *inputs), strict=True)
            results: list[Any] = [sum(fit.log_likelihood for fit in fits), *gradients]
        except np.linalg.LinAlgError:  # A wild step during warm-up, which NUTS will reject.
            results = [-np.inf, *map(np.zeros_like, inputs)]
        for output, result in zip(outputs, results, strict=True):
            output[0] = np.array(result)

    def L_op(self, inputs: list, outputs: list, output_gradients: list) -> list:
        return [output_gradients[0] * gradient for gradient in outputs[1:]]


def _build_model(likelihood: _Likelihood) -> pm.Model:
    """One model for each GroupSums, stacked along the first axis so that they are sampled once."""
    scales = likelihood.scales
    rough = np.log([scale.noise for scale in scales])
    pooled = np.log([[scale.pooled_noise] for scale in scales])
    dof = np.array([part.dof for part in likelihood.sums])
    # Log noise is sampled in standard errors from a rough estimate, so that one step size suits
    # every category. Its prior is normal about the pooled noise.
    error = (2 * (dof + NOISE_PRIOR_LISTINGS)) ** -0.5
    prior_sd = (2 * NOISE_PRIOR_LISTINGS) ** -0.5
    with pm.Model(check_bounds=False) as model:
        spread = pm.HalfNormal("spread", np.outer([scale.sd for scale in scales], SPREAD_SD))
        steps = pm.Normal(
            "steps", (pooled - rough) / error, prior_sd / error, initval=np.zeros_like(rough)
        )
        noise = pm.Deterministic("noise", pt.exp(rough + error * steps))
        pm.Potential("likelihood", likelihood(spread, noise)[0])
    return model


def _draws(posterior: Any, likelihood: _Likelihood, seconds: float, seed: int) -> Draws:
    spread, noise = (np.concatenate(posterior[name].values) for name in ("spread", "noise"))
    random = np.random.default_rng(seed)
    terms = [
        [
            fit.terms
            + np.matvec(np.linalg.cholesky(fit.covariance), random.normal(size=fit.terms.shape))
            for fit in fits
        ]
        for fits in map(likelihood.fits, spread, noise)
    ]
    return Draws(np.array(terms), noise, seconds)


def sample(sums: list[GroupSums], progress: Progress, seed: int = 0) -> BayesFit:
    """Each method's draws of `terms` and `noise`, its time, and how well it converged."""
    likelihood = _Likelihood(sums)
    with _build_model(likelihood):
        progress(0.1, "Fitting by ADVI")
        started = time.perf_counter()
        advi = pm.fit(
            ADVI_STEPS,
            "advi",
            obj_optimizer=pm.adam(learning_rate=0.01),
            random_seed=seed,
            progressbar=False,
        )
        approximate = advi.sample(CHAINS * DRAWS, random_seed=seed)
        halfway = time.perf_counter()
        progress(0.4, "Sampling by NUTS")
        nuts = pm.sample(
            DRAWS,
            # ADVI's widths scale the steps, which a warm-up would take far longer to learn.
            step=pm.NUTS(scaling=advi.std.eval() ** 2, is_cov=True),
            tune=WARM_UP,
            chains=CHAINS,
            cores=1,  # The other core is for the server.
            random_seed=seed,
            progressbar=False,
            compute_convergence_checks=False,
        )
        ended = time.perf_counter()
    r_hats = az.rhat(nuts)
    return BayesFit(
        draws={
            "ADVI": _draws(approximate.posterior, likelihood, halfway - started, seed),
            "NUTS": _draws(nuts.posterior, likelihood, ended - halfway, seed + 1),
        },
        elbo=-advi.hist,
        r_hat=max(float(r_hats[name].max()) for name in ("spread", "noise")),
        divergences=int(nuts.sample_stats["diverging"].sum()),
    )
