"""Start a command a second sooner."""

import sys
from importlib import import_module


def import_lightgbm_alone() -> None:
    """Import LightGBM without its scikit-learn wrappers, which this package never uses.

    They would stay unusable, so this is for our own processes only, before any thread starts.
    """
    if "sklearn" in sys.modules:
        return
    sys.modules["sklearn"] = None  # type: ignore[assignment]
    try:
        import_module("lightgbm")
    finally:
        del sys.modules["sklearn"]
