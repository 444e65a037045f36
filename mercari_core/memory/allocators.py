"""Settings that memory allocators read as they are loaded. This imports no library."""

import os

# For a new process: Arrow's, glibc's and Polars' allocators then keep little that was freed.
FRUGAL_VARIABLES = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_ARENA_MAX": "1",
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0",
}


def use_frugal_allocators() -> None:
    """Apply them to the libraries that this process has yet to import."""
    os.environ.update(FRUGAL_VARIABLES)
