"""Hold little memory, and hand what is freed back to the system."""

import ctypes
from contextlib import suppress
from functools import cache

from numpy.typing import NDArray

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


@cache
def tune_allocators() -> None:
    """What `FRUGAL_VARIABLES` does, as far as it can be done to a process that is running."""
    import pyarrow as pa

    pa.set_memory_pool(pa.system_memory_pool())
    with suppress(AttributeError, OSError, TypeError):
        glibc = ctypes.CDLL(None)
        glibc.mallopt(_M_ARENA_MAX, 1)
        glibc.mallopt(_M_MMAP_THRESHOLD, 2**20)  # Arrays this large go back as they are freed.


def append_in_place(whole: NDArray, piece: NDArray) -> None:
    """Lengthen an array that has no views. Joining the pieces at the end would hold them twice."""
    start = len(whole)
    whole.resize(start + len(piece), refcheck=False)
    whole[start:] = piece


def release_free_memory() -> None:
    """Allocators keep what many small arrays used, though a large one can never reuse it."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    with suppress(AttributeError, OSError, TypeError):  # Only glibc has this, or needs it.
        ctypes.CDLL(None).malloc_trim(0)
