"""Spread array work over the cores. NumPy, Polars and Numba all release the interpreter lock."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache, lru_cache, partial
from typing import Any, TypeVar, cast

from joblib import Parallel, cpu_count, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds a chunk or a network, so memory grows with this.
MAX_THREADS = 4


@cache
def thread_count() -> int:
    """How many threads are worth running here."""
    return min(cpu_count(), MAX_THREADS)


def one_blas_thread() -> AbstractContextManager:
    """Within the block, matrix products keep to the thread that asks for them."""
    return _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding the libraries takes 10 ms, and only an import can add one."""
    return ThreadpoolController()


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The results of `work` on each item, in order."""
    if len(items) == 1:
        yield work(items[0])
        return
    threads = Parallel(thread_count(), backend="threading", return_as="generator", batch_size=1)
    # These threads keep the cores busy, so BLAS's own would only spin.
    with one_blas_thread():
        yield from threads(delayed(work)(item) for item in items)


def as_tasks(work: Callable[..., Result], shared: Any, items: Sequence[Any]) -> Iterable[Result]:
    """`work(shared, item)` for each item: on the joblib backend in force, or else in threads."""
    if get_active_backend()[1] in (None, 1):
        return in_threads(partial(work, shared), items)
    return Parallel()(delayed(work)(shared, item) for item in items)


def one_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, each made in the background while the one before it is used."""
    source, end = iter(items), object()
    with ThreadPoolExecutor(1) as background:
        coming = background.submit(next, source, end)
        while (item := coming.result()) is not end:
            coming = background.submit(next, source, end)
            yield cast(Item, item)


@contextmanager
def one_behind(work: Callable[[Item], object]) -> Iterator[Callable[[Item], None]]:
    """A stand-in for `work` that returns once the call before has ended. The block awaits all."""
    pending: list[Future] = []

    def start(item: Item) -> None:
        finish()
        pending.append(background.submit(work, item))

    def finish() -> None:
        if pending:
            pending.pop().result()

    with ThreadPoolExecutor(1) as background:
        yield start
        finish()


def even_size(count: int, most: int) -> int:
    """A size of part, up to `most`, with which all the threads finish `count` items together."""
    rounds = max(math.ceil(count / most / thread_count()), 1)
    return max(math.ceil(count / rounds / thread_count()), most // 4)
