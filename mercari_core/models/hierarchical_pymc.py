"""The hierarchical model in PyMC, by ADVI and by NUTS.

`hierarchical_bayes` runs this as a program: evidence comes on stdin and draws go to stdout.
"""

import contextlib
import io
import sys
import time
from typing import Any

import arviz as az
import numpy as np
import pymc as pm
import pytensor.tensor as pt

from mercari_core.models.hierarchical import NOISE_PRIOR_LISTINGS, OVERALL_SD, SPREAD_SD, Scale
from mercari_core.models.hierarchical_cells import Evidence

CHAINS, WARM_UP, DRAWS = 4, 250, 500
ADVI_STEPS = 3_000
_KEPT = ["terms", "noise", "overall", "spread"]


def build_model(evidence: list[Evidence]) -> pm.Model:
    """One model for each evidence, stacked along the first axis so that they compile once.

    Numbers from listings enter as data, never as constants, so that none reaches the compiler's
    cache on disk.
    """
    scales = [Scale.of(part) for part in evidence]
    log_noise_sd = (2 * NOISE_PRIOR_LISTINGS) ** -0.5

    def data(name: str, values: list) -> Any:
        return pm.Data(name, np.array(values, dtype=np.float64))

    def of_scale(name: str) -> Any:
        return data(f"scale_{name}", [getattr(scale, name) for scale in scales])

    with pm.Model() as model:
        xx, xy, yy, freedom = (
            data(name, [getattr(part, name) for part in evidence])
            for name in ("xx", "xy", "yy", "freedom")
        )
        sd = of_scale("sd")[:, None, None]
        shape = (len(evidence), *evidence[0].xy.shape)
        shared_shape = (shape[0], 1, shape[2])
        # Samplers move in steps near the size of each posterior, which a million listings make
        # tiny and five make wide. These changes of variable leave the model as it is.
        spread = pm.Deterministic(
            "spread", sd * pm.HalfNormal("spread_in_sds", np.array(SPREAD_SD), shape=shared_shape)
        )
        noise_step = pm.Flat("noise_step", shape=shape[:2])
        log_noise = pt.log(of_scale("noise")) + noise_step / pt.sqrt(
            2 * (freedom + NOISE_PRIOR_LISTINGS)
        )
        noise = pm.Deterministic("noise", pt.exp(log_noise))
        own_precision = data("diagonal", [np.diagonal(part.xx, 0, 1, 2) for part in evidence])
        own_precision = own_precision / noise[..., None] ** 2
        own_signal = xy / noise[..., None] ** 2
        width = (own_precision + spread**-2) ** -0.5
        borrowed = (width / spread) ** 2
        prior_mean = of_scale("mean")[:, None, None] * np.array([1.0, 0, 0])
        prior_precision = (OVERALL_SD * sd) ** -2
        overall_width = (
            (own_precision * borrowed).sum(axis=1, keepdims=True) + prior_precision
        ) ** -0.5
        overall_signal = (own_signal * borrowed).sum(axis=1, keepdims=True)
        overall = pm.Deterministic(
            "overall",
            (overall_signal + prior_mean * prior_precision) * overall_width**2
            + overall_width * pm.Flat("overall_step", shape=shared_shape),
        )
        terms = pm.Deterministic(
            "terms",
            own_signal * width**2 + borrowed * overall + width * pm.Flat("step", shape=shape),
        )
        pm.Potential("change_of_variables", pt.log(width).sum() + pt.log(overall_width).sum())

        pm.Potential("overall_prior", pm.Normal.logp(overall, prior_mean, OVERALL_SD * sd))
        pm.Potential("terms_prior", pm.Normal.logp(terms, overall, spread))
        pooled_noise = of_scale("pooled_noise")[:, None]
        pm.Potential("noise_prior", pm.Normal.logp(log_noise, pt.log(pooled_noise), log_noise_sd))
        fitted = (xx * terms[..., None, :]).sum(axis=-1)
        squares = yy + (terms * (fitted - 2 * xy)).sum(axis=-1)
        pm.Potential("likelihood", -freedom * log_noise - squares / (2 * noise**2))
    return model


def _draws(method: str, posterior: Any) -> dict[str, np.ndarray]:
    return {f"{method}_{name}": np.concatenate(posterior[name].values) for name in _KEPT[:2]}


def sample(evidence: list[Evidence], seed: int = 0) -> dict[str, Any]:
    """Each method's draws of `terms` and `noise`, its time, and how well it converged."""
    with build_model(evidence):
        started = time.perf_counter()
        advi = pm.fit(
            ADVI_STEPS,
            "advi",
            obj_optimizer=pm.adam(learning_rate=0.008),
            random_seed=seed,
            progressbar=False,
        )
        approximate = advi.sample(CHAINS * DRAWS, random_seed=seed)
        halfway = time.perf_counter()
        nuts = pm.sample(
            DRAWS,
            tune=WARM_UP,
            chains=CHAINS,
            cores=1,  # The other core is for the server.
            random_seed=seed,
            progressbar=False,
            compute_convergence_checks=False,
        )
    r_hats = az.rhat(nuts, var_names=_KEPT)
    return {
        **_draws("ADVI", approximate.posterior),
        **_draws("NUTS", nuts.posterior),
        "ADVI_seconds": halfway - started,
        "NUTS_seconds": time.perf_counter() - halfway,
        "elbo": -advi.hist,
        "r_hat": max(float(r_hats[name].max()) for name in _KEPT),
        "divergences": int(nuts.sample_stats["diverging"].sum()),
    }


def main() -> None:
    given = np.load(io.BytesIO(sys.stdin.buffer.read()))
    evidence = [Evidence(*sums) for sums in zip(*given.values(), strict=True)]
    with contextlib.redirect_stdout(sys.stderr):
        result = sample(evidence)
    packed = io.BytesIO()
    np.savez(packed, **result)
    sys.stdout.buffer.write(packed.getvalue())


if __name__ == "__main__":
    main()
