"""Clocks and memory gauges for the benchmarks."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil


def report(what: str, result: str) -> None:
    """Print one measurement."""
    print(f"{what:<62} {result}", flush=True)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    """How long a call takes."""
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def resident_mb(process: psutil.Process) -> float:
    """The resident memory of a process and its children."""
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            total += member.memory_info().rss
    return total / 1e6


@contextmanager
def memory_samples(process: psutil.Process, every: float = 0.1) -> Iterator[list[float]]:
    """Sample `resident_mb`, `every` so many seconds, while the block runs."""
    samples, done = [resident_mb(process)], threading.Event()

    def watch() -> None:
        while not done.wait(every):
            samples.append(resident_mb(process))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


@dataclass(frozen=True)
class Run:
    """A finished process."""

    started_at: float
    seconds: float
    peak_mb: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_mb:,.0f} MB"


def run_module(module: str, *arguments: object) -> Run:
    """Run `python -m module` from start to exit."""
    started = time.time()
    with tempfile.TemporaryFile("w+") as errors:
        command = [sys.executable, "-m", module, *map(str, arguments)]
        process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
        with memory_samples(process) as samples:
            output = process.communicate()[0]
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read()[-2000:]}")
    return Run(started, time.time() - started, max(samples), output)


def mercari(*arguments: object) -> Run:
    """Run the `mercari` command."""
    return run_module("mercari_core", *arguments)
