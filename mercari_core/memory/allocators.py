"""Settings that memory allocators read as they are loaded. This imports no library."""

import os
import sys

# For a new process: Arrow's, glibc's and Polars' allocators then keep little that was freed.
FRUGAL_VARIABLES = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_ARENA_MAX": "1",
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0",
}


def use_frugal_allocators() -> None:
    """Apply them to the libraries that this process has yet to import."""
    os.environ.update(FRUGAL_VARIABLES)


def give_back_when_idle() -> None:
    """Have Polars, once imported, hand back what it freed a second ago. That costs less time."""
    if sys.platform == "linux":  # Elsewhere its allocator has no such thread, and says so.
        os.environ["_RJEM_MALLOC_CONF"] = "background_thread:true"
