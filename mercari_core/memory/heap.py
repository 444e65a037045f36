"""Hold little memory, and hand what is freed back to the system."""

import ctypes
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import numpy as np
from numpy.typing import NDArray

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


@cache
def tune_allocators() -> None:
    """What `FRUGAL_VARIABLES` does, as far as it can be done to a process that is running."""
    # Arrays this large go back as they are freed.
    _use_one_heap({_M_MMAP_THRESHOLD: 2**20})


def reuse_memory() -> None:
    """For a command that goes through chunks: keep what one freed for the next.

    Handing it back, only to have each page faulted in again, takes a tenth of the time.
    """
    os.environ["_RJEM_MALLOC_CONF"] = "dirty_decay_ms:4000,narenas:1"  # Polars reads it on import.
    _use_one_heap({_M_MMAP_THRESHOLD: 2**25, _M_TRIM_THRESHOLD: 2**30})


def _use_one_heap(settings: dict[int, int]) -> None:
    import pyarrow as pa

    pa.set_memory_pool(pa.system_memory_pool())
    with suppress(AttributeError, OSError, TypeError):
        for setting in (settings | {_M_ARENA_MAX: 1}).items():
            ctypes.CDLL(None).mallopt(*setting)


def end_to_end(pieces: Iterable[NDArray], count: int) -> NDArray:
    """Join `count` arrays of about one length, without ever holding them all twice.

    Room that is left over is never touched, so it takes no memory.
    """
    whole, end = np.empty(0), 0
    for piece in pieces:
        if not end or end + len(piece) > len(whole):
            room = np.empty(int(1.3 * (end + max(count, 1) * len(piece))), piece.dtype)
            room[:end], whole = whole[:end], room
        whole[end : end + len(piece)] = piece
        end, count = end + len(piece), count - 1
    return whole[:end]


def release_free_memory() -> None:
    """Allocators keep what many small arrays used, though a large one can never reuse it."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    with suppress(AttributeError, OSError, TypeError):  # Only glibc has this, or needs it.
        ctypes.CDLL(None).malloc_trim(0)
