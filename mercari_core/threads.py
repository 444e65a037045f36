"""Spread array work over the cores. NumPy, Polars and Numba all release the interpreter lock."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds a chunk or a network, so memory grows with this.
MAX_THREADS = 4


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The results of `work` on each item, in order."""
    if len(items) == 1:
        return map(work, items)
    threads = Parallel(
        min(cpu_count(), MAX_THREADS), backend="threading", return_as="generator", batch_size=1
    )
    return threads(delayed(work)(item) for item in items)
