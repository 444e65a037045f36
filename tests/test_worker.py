import subprocess
import sys

import psutil
import pytest

from mercari_core.errors import InputError
from mercari_core.runtime.worker import Worker
from tests.workers import wait_for


def start(task, *arguments, **options):
    return Worker(f"tests.worker_tasks:{task}", arguments, name="Counting", **options)


def test_progress_events_and_the_result_arrive_whatever_the_task_prints():
    events = []
    worker = start("count", 3, on_event=lambda *event: events.append(event))
    assert worker.wait() == [0, 1, 2]
    assert events == [("saw", 0), ("saw", 1), ("saw", 2)] and worker.step == "Number 2"
    worker.cancel()
    assert worker.problem is None


@pytest.mark.parametrize(
    ("error", "problem"),
    [
        (InputError("No prices."), "No prices."),
        (OSError("disk\nfull"), "Counting failed with OSError: disk full"),
    ],
)
def test_a_problem_is_one_line(error, problem):
    with pytest.raises(InputError) as raised:
        start("fail", error).wait()
    assert str(raised.value) == problem


def test_stdin_is_at_its_end_while_the_task_runs():
    """So no thread can be waiting on it, which deadlocks Windows."""
    assert start("rest_of_stdin", minutes=1).wait() == b""


def test_a_worker_ends_with_its_owner():
    code = (
        "import os; from mercari_core.runtime.worker import Worker;"
        "Worker('tests.worker_tasks:linger', name='', "
        "on_event=lambda pid: (print(pid, flush=True), os._exit(0))).wait()"
    )
    pid = int(subprocess.check_output([sys.executable, "-c", code]))

    def has_ended():
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended, seconds=20)
