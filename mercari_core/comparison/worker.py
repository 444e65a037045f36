"""The process behind a `comparison_job.Job`: a request on stdin, one JSON event a line out."""

import json
import os
import pickle
import sys
import threading
from functools import partial

from mercari_core.errors import InputError


def main() -> None:
    """Run the comparison that the parent process sends."""
    if "--low-priority" in sys.argv and hasattr(os, "nice"):
        os.nice(19)
    events = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever libraries print must not land among the events.

    def send(*event: object) -> None:
        print(json.dumps(event), file=events, flush=True)

    listings, plan = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    from mercari_core.comparison.run import Watcher
    from mercari_core.comparison.scores import compare

    watcher = Watcher(*(partial(send, kind) for kind in ("progress", "loss", "scored")))
    try:
        send("result", compare(listings, plan, watcher).to_json())
    except InputError as error:
        send("problem", str(error))
    except Exception as error:
        send("problem", f"The comparison failed with {type(error).__name__}: {error}")


def _exit_with_parent() -> None:
    os.read(0, 1)  # The parent sends nothing more, so this returns when it is gone.
    os._exit(1)


if __name__ == "__main__":
    main()
