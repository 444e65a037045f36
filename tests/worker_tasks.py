"""Tasks for workers, in a module that is quick to import."""

import os
import time


def count(to, progress):
    for number in range(to):
        print("noise", flush=True)
        progress(number / to, f"Number {number}")
        progress.event("saw", number)
    return list(range(to))


def fail(error, progress):
    raise error


def rest_of_stdin(progress):
    return os.read(0, 1)


def linger(progress):
    progress.event(os.getpid())
    time.sleep(60)
