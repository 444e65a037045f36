"""The optional parts of an installation: whether each is there, and how to get it."""

from importlib.util import find_spec

from mercari_core.runtime.paths import APP_DIR

EXTRA_MODULES = {
    "bayes": ("pymc",),
    "boost": ("xgboost", "catboost"),
    "cluster": ("distributed",),
    "deep": ("torch",),
}


def has_extra(extra: str, *other_modules: str) -> bool:
    """Whether an extra is installed. Nothing is imported."""
    return all(map(find_spec, (*EXTRA_MODULES[extra], *other_modules)))


def needs_extra(extra: str) -> str:
    """The end of a sentence that says how to install an extra."""
    if (APP_DIR / "pyproject.toml").is_file():
        return f'needs the {extra} extra: in the project\'s folder, run pip install -e ".[{extra}]"'
    # The project is on no index, but pip reads the extras of the copy that is installed.
    return f'needs the {extra} extra: run pip install "mercari-core[{extra}]"'
