"""Price second-hand goods from real sales."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mercari_core.api import predict, read, suggest, train
    from mercari_core.data.options import ReadOptions
    from mercari_core.errors import InputError
    from mercari_core.pricer.storage import load_model, save_model

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "ReadOptions",
    "load_model",
    "predict",
    "read",
    "save_model",
    "suggest",
    "train",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a command loads only the libraries it needs.
    if name in __all__:
        for home in ("errors", "data.options", "pricer.storage", "api"):
            if found := getattr(import_module(f"{__name__}.{home}"), name, None):
                return found
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
