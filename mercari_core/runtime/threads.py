"""Spread array work over the cores. NumPy, Polars and Numba all release the interpreter lock."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, lru_cache, partial
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds a chunk or a network, so memory grows with this.
MAX_THREADS = 4
_FEWEST_ROWS = 2500  # That are worth a thread of their own.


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
    with _background() as start:
        yield from start(work, items)


@contextmanager
def _background() -> Iterator[Callable[[Callable, Sequence], Iterator]]:
    """Yield a `map` that sets to work at once, in threads that last as long as the block."""
    with ExitStack() as stack:

        @cache
        def pool() -> ThreadPool:
            # These threads keep the cores busy, so BLAS's own would only spin.
            stack.enter_context(one_blas_thread())
            return stack.enter_context(ThreadPool(thread_count()))

        yield lambda work, items: pool().imap(work, items) if len(items) > 1 else map(work, items)


@contextmanager
def task_runner(work: Callable[..., Result], shared: Any) -> Iterator[Callable[[list], Iterable]]:
    """Yield a function that starts `work(shared, item)` for some items, and returns the results.

    They run on the joblib backend in force, or else in threads, behind those started before.
    """
    if get_active_backend()[1] not in (None, 1):
        yield lambda items: Parallel()(delayed(work)(shared, item) for item in items)
        return
    with _background() as start:
        yield partial(start, partial(work, shared))


def one_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, each made in the background: the first now, and the rest one ahead."""
    source, end, background = iter(items), object(), ThreadPoolExecutor(1)

    def each(coming: Future) -> Iterator[Item]:
        with background:
            while (item := coming.result()) is not end:
                coming = background.submit(next, source, end)
                yield item

    return each(background.submit(next, source, end))


def even_size(count: int, most: int) -> int:
    """A size of part, up to `most`, with which all the threads finish `count` items together."""
    rounds = max(math.ceil(count / most / thread_count()), 1)
    return max(math.ceil(count / rounds / thread_count()), _FEWEST_ROWS)
