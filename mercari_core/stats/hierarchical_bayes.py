"""Run the PyMC fits in a process of their own, which takes PyMC's memory with it when it ends."""

import io
import subprocess
import threading
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from mercari_core.errors import InputError
from mercari_core.runtime.optional import has_extra, needs_extra
from mercari_core.runtime.processes import module_process
from mercari_core.stats.group_moments import Floats, GroupSums

METHODS = ("ADVI", "NUTS")
TIME_LIMIT_SECONDS = 600

_FITTER = "mercari_core.stats.hierarchical_pymc"
# Compiling the graph takes longer than sampling it as it is, and many machines have no compiler.
_NO_COMPILER = "cxx=,linker=vm,optimizer_excluding=fusion"
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Draws:
    """One method's posterior. The axes are draw, evidence, group and, for `terms`, term."""

    terms: Floats
    noise: Floats
    seconds: float


@dataclass(frozen=True)
class BayesFit:
    """The draws of each of METHODS, with ADVI's ELBO at each step and NUTS's diagnostics."""

    draws: dict[str, Draws]
    elbo: Floats
    r_hat: float  # The largest of any parameter.
    divergences: int


def fit_bayes(evidence: Sequence[GroupSums]) -> BayesFit:
    """Fit the model to each evidence, all of the same groups. Callers take turns."""
    if not has_extra("bayes"):
        raise InputError(f"Fitting by ADVI and NUTS {needs_extra('bayes')}")
    packed = io.BytesIO()
    np.savez(packed, *map(np.stack, zip(*map(astuple, evidence), strict=True)))
    try:
        with _one_at_a_time:
            done = subprocess.run(
                **module_process(_FITTER, PYTENSOR_FLAGS=_NO_COMPILER, OMP_NUM_THREADS="1"),
                input=packed.getvalue(),
                capture_output=True,
                timeout=TIME_LIMIT_SECONDS,
            )
    except subprocess.TimeoutExpired:
        raise InputError(
            f"PyMC did not finish in {TIME_LIMIT_SECONDS // 60} minutes; choose fewer categories."
        ) from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines() or ["no reason given"]
        raise InputError(f"PyMC stopped ({lines[-1][:200]}); check its installation and memory.")
    result = np.load(io.BytesIO(done.stdout))
    return BayesFit(
        draws={
            method: Draws(
                result[f"{method}_terms"],
                result[f"{method}_noise"],
                float(result[f"{method}_seconds"]),
            )
            for method in METHODS
        },
        elbo=result["elbo"],
        r_hat=float(result["r_hat"]),
        divergences=int(result["divergences"]),
    )
