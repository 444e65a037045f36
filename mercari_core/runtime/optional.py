"""The optional parts of an installation: whether each is there, and how to get it."""

import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from mercari_core.errors import InputError
from mercari_core.runtime.paths import APP_DIR

EXTRA_MODULES = {
    "bayes": ("pymc",),
    "boost": ("xgboost", "catboost"),
    "cluster": ("distributed",),
    "deep": ("torch",),
}


_OPENMP_ADVICE = {
    "darwin": "run `brew install libomp`",
    "win32": "install Microsoft's Visual C++ Redistributable",
}


class MissingLibraryError(InputError):
    """This machine lacks a library. The message says how to install it."""


def load_lightgbm() -> Any:
    """The library, whose wheels leave OpenMP to the system."""
    try:
        return import_module("lightgbm")
    except OSError as error:
        advice = _OPENMP_ADVICE.get(sys.platform, "install libgomp1 (libgomp on Fedora)")
        raise MissingLibraryError(
            f"LightGBM cannot be loaded, most likely because OpenMP is missing; {advice}."
        ) from error


@contextmanager
def without_scikit_learn() -> Iterator[None]:
    """Hide it unless it is loaded. LightGBM would import it, for 0.7 s and 60 MB.

    LightGBM then lacks its scikit-learn classes, so this is only for a process of our own.
    """
    is_hidden = sys.modules.setdefault("sklearn", None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if is_hidden:
            del sys.modules["sklearn"]


def boosting_threads() -> int:
    """How many threads LightGBM or XGBoost may use, where 0 is all.

    On macOS, PyTorch brings an OpenMP of its own, and the process crashes if both start threads.
    It may be imported later, so being installed is enough.
    """
    return 1 if sys.platform == "darwin" and has_extra("deep") else 0


def has_extra(extra: str, *other_modules: str) -> bool:
    """Whether an extra is installed. Nothing is imported."""
    return all(map(find_spec, (*EXTRA_MODULES[extra], *other_modules)))


def needs_extra(extra: str) -> str:
    """The end of a sentence that says how to install an extra."""
    if extra == "deep" and (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        return (
            "needs the deep extra, which an Intel Mac cannot have: PyTorch is not made for it now"
        )
    if (APP_DIR / "pyproject.toml").is_file():
        return f'needs the {extra} extra: in the project\'s folder, run pip install -e ".[{extra}]"'
    # The project is on no index, but pip reads the extras of the copy that is installed.
    return f'needs the {extra} extra: run pip install "mercari-core[{extra}]"'
