"""How long jobs tell their caller where they are."""

from collections.abc import Callable

Progress = Callable[[float, str], object]
"""Called with the share done, from 0 to 1, and a few words on the current step."""


def silent(share: float, step: str) -> None:
    """Report nothing."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one part of a job, which takes it from `start` to `end`."""
    return lambda share, step: progress(start + share * (end - start), step)
