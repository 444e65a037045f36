"""Hand freed memory back to the system."""

import ctypes
from contextlib import suppress

import pyarrow as pa


def release_free_memory() -> None:
    """Allocators keep what many small arrays used, though a large one can never reuse it."""
    pa.default_memory_pool().release_unused()
    with suppress(AttributeError, OSError, TypeError):  # Only glibc has this, or needs it.
        ctypes.CDLL(None).malloc_trim(0)
