"""Price second-hand goods from real sales."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# ruff: noqa: F401
if TYPE_CHECKING:
    from mercari_core.analysis.frames import anova, brands, drivers, price_index
    from mercari_core.api import predict, read, suggest, train
    from mercari_core.comparison.frames import compare, evaluate
    from mercari_core.data.options import ReadOptions
    from mercari_core.errors import InputError
    from mercari_core.estimator import PriceRegressor
    from mercari_core.pricer.storage import load_model, save_model
    from mercari_core.shop.local import open_shop

__version__ = "0.2.0"
# Where each public name lives. It is imported on first use, so that a command loads only the
# libraries it needs.
_HOMES = {
    "InputError": "errors",
    "PriceRegressor": "estimator",
    "ReadOptions": "data.options",
    "compare": "comparison.frames",
    "evaluate": "comparison.frames",
    "anova": "analysis.frames",
    "brands": "analysis.frames",
    "drivers": "analysis.frames",
    "price_index": "analysis.frames",
    "load_model": "pricer.storage",
    "open_shop": "shop.local",
    "predict": "api",
    "read": "api",
    "save_model": "pricer.storage",
    "suggest": "api",
    "train": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
