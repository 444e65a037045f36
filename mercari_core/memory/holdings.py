"""What one visitor keeps in a server's memory, in a form that can be weighed and let go."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple, TypeVar

from mercari_core.memory.weight import weigh

Value = TypeVar("Value")

MOST_RESULTS = 128
_UNFINISHED = object()


@dataclass
class Result:
    """Something that can be worked out again from the visitor's data."""

    value: Any
    inputs: Hashable
    weight: int
    used: float = field(default_factory=time.monotonic)


class HeldFile(NamedTuple):
    """An upload as it arrived, which the web server keeps until it is told to `discard` it."""

    content: IO[bytes]
    discard: Callable[[], None]
    erase: Callable[[], None]  # Also empties the copies that the web server holds for the page.


@dataclass(eq=False)
class Holdings:
    """A visitor's `data` and `files`, which only they can replace, and `results` from those."""

    data: dict[str, Any] = field(default_factory=dict)
    files: dict[str, HeldFile] = field(default_factory=dict)
    results: dict[Hashable, Result] = field(default_factory=dict)
    data_weight: int = 0  # Of the data and the files, as last weighed.
    reserved: int = 0  # Set aside for what an upload will become.
    seen: float = field(default_factory=time.monotonic)
    runs: set[int] = field(default_factory=set)  # The threads that are drawing their pages.
    was_released: bool = False
    _computing: dict[Hashable, threading.Lock] = field(
        default_factory=lambda: defaultdict(threading.Lock)
    )

    @property
    def used(self) -> int:
        """The bytes that are really held."""
        return self.data_weight + sum(result.weight for result in list(self.results.values()))

    @property
    def weight(self) -> int:
        """The bytes that count against the budget: those used or reserved."""
        return max(self.used, self.reserved)

    def reweigh(self) -> None:
        """Weigh the data and the files."""
        files = [file.content for file in list(self.files.values())]
        self.data_weight = weigh([self.data, files])

    def result(self, key: Hashable, inputs: Hashable, compute: Callable[[], Value]) -> Value:
        """What is kept under `key`, computed first unless it came of the same inputs."""
        # A rerun starts beside the run that it interrupts, and must not repeat that one's work.
        with self._computing[key]:
            result = self.results.get(key)
            if result is None or result.inputs != inputs:
                result = self.results[key] = Result(None, _UNFINISHED, 0)  # Lets the old one go.
                value = compute()
                weight = weigh(value, besides=list(self.data.values()))
                result = self.results[key] = Result(value, inputs, weight)
            result.used = time.monotonic()
        if len(self.results) > MOST_RESULTS:
            self.release_results(min(each.used for each in list(self.results.values())))
        return result.value

    def release_results(self, until: float) -> None:
        """Let go of the results that have not been used since a moment of `time.monotonic`."""
        for key, result in list(self.results.items()):
            if result.used <= until:
                self.results.pop(key, None)
                self._computing.pop(key, None)

    def take_over(self, earlier: "Holdings", name: str) -> None:
        """Move one piece of data, and the results, here from a session that has ended.

        The rest stays, as the new session may yet claim a comparison from it.
        """
        if name in earlier.data:
            self.data[name] = earlier.data.pop(name)
            self.results, earlier.results, earlier.reserved = earlier.results, {}, 0
            earlier.reweigh()

    def release(self) -> None:
        """Let go of everything, and note that the visitor has yet to be told."""
        self.was_released = bool(self.files) or any(v is not None for v in self.data.values())
        for file in self.files.values():
            file.erase()
        self.data.clear()
        self.files, self.results = {}, {}
        self.data_weight = self.reserved = 0
