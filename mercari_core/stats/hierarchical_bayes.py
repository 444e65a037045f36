"""Run the PyMC fits in a process of their own, which takes PyMC's memory with it when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass

from mercari_core.errors import InputError
from mercari_core.runtime.optional import has_extra, needs_extra
from mercari_core.runtime.worker import JobQueue, Worker
from mercari_core.stats.group_moments import Floats, GroupSums

TIME_LIMIT_MINUTES = 10

_FITTER = "mercari_core.stats.hierarchical_pymc:sample"
# Compiling the graph takes longer than sampling it as it is, and many machines have no compiler.
_NO_COMPILER = "cxx=,linker=vm,optimizer_excluding=fusion"
_turns = JobQueue()


@dataclass(frozen=True)
class Draws:
    """One method's posterior. The axes are draw, GroupSums, group and, for `terms`, term."""

    terms: Floats
    noise: Floats
    seconds: float


@dataclass(frozen=True)
class BayesFit:
    """The draws of ADVI and of NUTS, with ADVI's ELBO at each step and NUTS's diagnostics."""

    draws: dict[str, Draws]
    elbo: Floats
    r_hat: float  # The largest of any parameter.
    divergences: int


def fit_bayes(sums: Sequence[GroupSums]) -> BayesFit:
    """Fit the model to each of `sums`, all of the same groups. Callers take turns."""
    if not has_extra("bayes"):
        raise InputError(f"Fitting by ADVI and NUTS {needs_extra('bayes')}")
    return Worker[BayesFit](
        _FITTER,
        [list(sums)],
        name="PyMC",
        variables={"PYTENSOR_FLAGS": _NO_COMPILER, "OMP_NUM_THREADS": "1"},
        minutes=TIME_LIMIT_MINUTES,
        queue=_turns,
    ).wait()
