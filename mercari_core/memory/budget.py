"""One allowance of memory for all that a shared server's visitors keep, and all work for them.

Work waits until there is room. Data gets the room of idle visitors, or is refused.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakSet

from mercari_core.errors import InputError
from mercari_core.memory.heap import release_free_memory
from mercari_core.memory.holdings import Holdings

MB = 2**20
# After this long, a visitor's results may be dropped, to be worked out again if they return.
RESULTS_IDLE_SECONDS = 60
DATA_IDLE_MINUTES = 5
# Amounts under this are never evicted or queued.
SMALL = 2 * MB
# A few large uploads must not shut out sellers with small files, who get this share.
_TYPICAL_VISITOR, _RESERVED_SHARE = 20 * MB, 0.15
_MAX_RESERVATION = 0.6
_LARGE_WORK = 100 * MB
_POLL_SECONDS = 0.5
WAITING = "Waiting for other visitors' work to finish"


class ServerFullError(InputError):
    """There is no room to keep something, and nobody is idle."""

    def __init__(self) -> None:
        super().__init__(
            "This shared server has no room for more data while others are using it. Try again "
            "in a few minutes or with a smaller file, or run `mercari app` on your own computer."
        )


class Budget:
    """What is kept and what is being worked on stay within `total`, and the first within `kept`."""

    def __init__(self, total: float = math.inf, kept: float = math.inf) -> None:
        self.total, self.kept = total, kept
        self._visitors: WeakSet[Holdings] = WeakSet()
        self._claims: dict[int, int] = {}  # By thread.
        self._changed = threading.Condition()

    def new_holdings(self) -> Holdings:
        """A place for one visitor's things, which count for as long as it is referred to."""
        holdings = Holdings()
        with self._changed:
            self._visitors.add(holdings)
        return holdings

    def make_room(self, holdings: Holdings, more: int, later: int = 0) -> None:
        """Find room for a visitor to keep `more` bytes now and `later` ones soon, or refuse."""
        if holdings not in self._visitors:  # The owner's, who is never refused.
            return
        with self._changed:
            needed = holdings.used + more
            room = self.kept * (1 if needed + later <= _TYPICAL_VISITOR else 1 - _RESERVED_SHARE)
            # `later` is a guess, which must not by itself turn away the only large upload.
            wanted = int(max(needed, min(needed + later, _MAX_RESERVATION * self.kept)))

            def shortfall() -> float:
                return self._held() - holdings.weight + wanted - room

            if wanted > max(SMALL, holdings.weight) and not self._release(shortfall, holdings):
                raise ServerFullError
            holdings.reserved = max(holdings.reserved, wanted)

    def settle(self, holdings: Holdings, since: float) -> None:
        """If too much is kept, a visitor gives up the results that they have not used `since`."""
        with self._changed:
            if holdings in self._visitors and self._held() > self.kept:
                holdings.release_results(since)

    @contextmanager
    def claim(
        self, size: int, waiting: Callable[[], object] = lambda: None, *, at_once: bool = False
    ) -> Iterator[None]:
        """Wait for `size` bytes to work in. `waiting` is called meanwhile, and may raise to stop.

        A thread has one claim, so an inner one stands in for the outer: none waits while holding.
        """
        thread = threading.get_ident()
        with self._changed:
            outer = self._claims.pop(thread, 0)
            self._changed.notify_all()
        try:
            while not self._take(thread, size, at_once):
                waiting()
                with self._changed:
                    self._changed.wait(_POLL_SECONDS)
            yield
        finally:
            if size >= _LARGE_WORK and self.total < math.inf:
                release_free_memory()
            with self._changed:
                self._claims.pop(thread, None)
                if outer:
                    self._claims[thread] = outer
                self._changed.notify_all()

    def _take(self, thread: int, size: int, at_once: bool) -> bool:
        with self._changed:
            working = sum(self._claims.values())
            # Work that is alone always runs, or it would wait for ever.
            if size > SMALL and working and not at_once:
                used = sum(visitor.used for visitor in self._visitors)
                if used + working + size > self.total:
                    return False
            self._claims[thread] = size
            return True

    def _held(self) -> int:
        return sum(visitor.weight for visitor in self._visitors)

    def _release(self, shortfall: Callable[[], float], asker: Holdings) -> bool:
        """Make up a shortfall if that can be done: from results, then from data, oldest first."""
        now = time.monotonic()
        others = (each for each in self._visitors if each is not asker and not each.runs)
        idle = sorted(
            (each for each in others if now - each.seen >= RESULTS_IDLE_SECONDS),
            key=lambda each: each.seen,
        )
        for visitor in idle:
            if shortfall() > 0:
                visitor.release_results(now)
                visitor.reserved = 0
        away = [e for e in idle if now - e.seen >= 60 * DATA_IDLE_MINUTES and e.weight > SMALL]
        if shortfall() > sum(visitor.weight for visitor in away):
            return False
        for visitor in away:
            if shortfall() > 0:
                visitor.release()
        return True


SERVER = Budget()
"""This process's budget. It has no limits until an app finds that it is hosted."""
