"""Spread array work over the cores. NumPy, Polars and Numba all release the interpreter lock."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds a chunk or a network, so memory grows with this.
MAX_THREADS = 4


@cache
def thread_count() -> int:
    """How many threads are worth running here."""
    return min(cpu_count(), MAX_THREADS)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The results of `work` on each item, in order."""
    if len(items) == 1:
        yield work(items[0])
        return
    threads = Parallel(thread_count(), backend="threading", return_as="generator", batch_size=1)
    # These threads keep the cores busy, so BLAS's own would only spin.
    with threadpool_limits(1, "blas"):
        yield from threads(delayed(work)(item) for item in items)


def as_tasks(work: Callable[..., Result], shared: Any, items: Sequence[Any]) -> Iterable[Result]:
    """`work(shared, item)` for each item: on the joblib backend in force, or else in threads."""
    if get_active_backend()[1] in (None, 1):
        return in_threads(partial(work, shared), items)
    return Parallel()(delayed(work)(shared, item) for item in items)
