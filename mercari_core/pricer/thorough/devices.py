"""Where PyTorch runs."""

import warnings
from functools import cache

PROCESSOR = "cpu"
DEVICE_NAMES = {PROCESSOR: "the processor", "cuda": "the graphics card", "mps": "Apple's GPU"}


class GpuError(RuntimeError):
    """A GPU failed at its work. The libraries raise a plain `RuntimeError` for most of that."""


def best_device() -> str:
    """The fastest device that is here and works."""
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return next((gpu for gpu, is_here in present.items() if is_here and _computes(gpu)), PROCESSOR)


@cache
def _computes(device: str) -> bool:
    """An old card is "available" though the wheel has no kernels for it, so it is tried."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones((2, 2), device=device)
            return (ones @ ones).sum().item() == 8
    except RuntimeError:
        return False
