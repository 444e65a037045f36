"""Watch the processes that comparisons run in."""

import time
from contextlib import suppress

import psutil

from mercari_core.comparison.job import run_job

WORKER = f"{run_job.__module__}:{run_job.__name__}"


def workers():
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * (WORKER in child.cmdline())
    return found


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
