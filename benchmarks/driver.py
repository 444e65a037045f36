"""Start the app and drive it in Chromium, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import psutil
from playwright.sync_api import Browser, Page, WebSocket, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from mercari_core.runtime.paths import APP_DIR

PATIENCE_MS = 180_000
sockets: WeakKeyDictionary[Page, WebSocket] = WeakKeyDictionary()


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process


@contextmanager
def serve(
    flags: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    *,
    port: int = 0,
    hosted: bool = False,
) -> Iterator[Server]:
    """Run `mercari app`, or the app as a host starts it, on loopback; by default on a free port."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    as_host = ["streamlit", "run", str(APP_DIR / "streamlit_app.py"), "--server.address=127.0.0.1"]
    module = [*as_host, "--browser.gatherUsageStats=false"] if hosted else ["mercari_core", "app"]
    command = [sys.executable, "-m", *module, *flags, f"--server.port={port}"]
    process = psutil.Popen(
        [*command, "--server.headless=true"],
        env={**os.environ, **(env or {})},
        stdout=subprocess.DEVNULL,
    )
    try:
        while not _is_listening(port):
            if process.poll() is not None:
                raise RuntimeError("The app stopped before it began to listen.")
            time.sleep(0.05)
        yield Server(f"http://127.0.0.1:{port}", process)
    finally:
        if process.poll() is None:
            for running in [*process.children(recursive=True), process]:
                running.kill()
        process.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def chromium_path(*preferred: str) -> str | None:
    """The browser named by the variable CHROMIUM, or the first one on PATH."""
    usual = ["chromium", "chromium-browser", "google-chrome"]
    names = [*filter(None, [os.environ.get("CHROMIUM")]), *preferred, *usual]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium(*preferred: str, flags: Sequence[str] = ()) -> Iterator[Browser]:
    """A headless browser."""
    path = chromium_path(*preferred)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *flags])


def wait_until_drawn(page: Page) -> None:
    """Wait for the script to finish and for its elements to be on screen."""
    page.wait_for_function(
        """() => document.querySelector('[data-test-script-state="notRunning"]')
            && document.querySelector('h1')
            && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')""",
        timeout=PATIENCE_MS,
    )


def follow_messages(page: Page) -> None:
    """Call this before opening the app, for `next_run`."""
    page.on("websocket", lambda socket: sockets.update({page: socket}))


def ends_a_run(frame: Any) -> bool:
    """Whether a message from the server says that a run has reached its end."""
    message = ForwardMsg.FromString(frame)
    is_cut_short = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
    return message.HasField("script_finished") and not is_cut_short


@contextmanager
def next_run(page: Page) -> Iterator[None]:
    """Act, then wait for the run that the action causes to end.

    The page's own state cannot tell a run that is over from one that has not begun, and a busy
    browser never shows a short one. So this follows the messages to and from the server.
    """
    is_asked = False

    def sent(frame: Any) -> None:
        nonlocal is_asked
        message = BackMsg.FromString(frame)
        is_asked |= message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun

    def ends_the_run(frame: Any) -> bool:
        return is_asked and ends_a_run(frame)

    wait_until_drawn(page)
    (socket := sockets[page]).on("framesent", sent)
    with socket.expect_event("framereceived", ends_the_run, timeout=PATIENCE_MS):
        yield
    socket.remove_listener("framesent", sent)
