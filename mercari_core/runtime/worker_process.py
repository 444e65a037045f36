"""The process behind a `Worker`: pickled arguments on stdin, pickled messages on stdout."""

import os
import pickle
import pkgutil
import sys
import threading
import time

from mercari_core.errors import InputError

_PULSE_SECONDS = 0.5
_LONGEST_FAILURE = 300


class Reporter:
    """A `Progress` that reaches the worker's owner, and can carry other events too."""

    def __init__(self) -> None:
        self._pipe = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # Whatever libraries print must not land among the messages.
        self._one_at_a_time = threading.Lock()

    def __call__(self, share: float, step: str) -> None:
        self.send("progress", share, step)

    def event(self, *details: object) -> None:
        """Call the owner's `on_event` with these."""
        self.send("event", *details)

    def send(self, *message: object) -> None:
        """Write one message whole, or end the process if nobody is left to read it."""
        packed = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        with self._one_at_a_time:
            try:
                self._pipe.write(packed)
                self._pipe.flush()
            except OSError:
                os._exit(1)


def _pulse(reporter: Reporter) -> None:
    """Notice that the owner has gone by writing to it.

    Waiting on stdin instead would deadlock Windows while libraries load (numpy#24290).
    """
    while True:
        time.sleep(_PULSE_SECONDS)
        reporter.send("pulse")


def main() -> None:
    """Run the task that the command line names."""
    if "--low-priority" in sys.argv and hasattr(os, "nice"):
        os.nice(19)
    reporter = Reporter()
    threading.Thread(target=_pulse, args=[reporter], daemon=True).start()
    try:
        arguments = pickle.load(sys.stdin.buffer)
        reporter.send("result", pkgutil.resolve_name(sys.argv[1])(*arguments, progress=reporter))
    except InputError as error:
        reporter.send("problem", str(error))
    except Exception as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        reporter.send("failure", reason[:_LONGEST_FAILURE])


if __name__ == "__main__":
    main()
