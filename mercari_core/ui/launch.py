"""Start the Streamlit server for `mercari app`."""

import os
import threading
import webbrowser
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import distribution
from pathlib import Path

import click
import streamlit as st

from mercari_core.data.options import ReadOptions
from mercari_core.runtime.paths import APP_DIR
from mercari_core.ui.owner.reach import Reach, own_address, phone_addresses
from mercari_core.ui.warm_up import start_on_sample

LOCAL_VARIABLE = "MERCARI_LOCAL"  # A server without it is a host's.
DATA_VARIABLE, OPTIONS_VARIABLE = "MERCARI_DATA", "MERCARI_OPTIONS"
LOCAL_UPLOAD_MB = 1000
EVERYWHERE = ("0.0.0.0", "::")


def launch(
    address: str, reach: Reach, data: Path | None, options: ReadOptions, flags: Sequence[str]
) -> None:
    """Serve until stopped. Later flags win, so the caller's override these defaults."""
    reach.announce()
    os.environ[LOCAL_VARIABLE] = "1"
    os.environ[OPTIONS_VARIABLE] = options.to_json()
    if data:
        os.environ[DATA_VARIABLE] = str(data.resolve())
    else:
        start_on_sample()
    defaults = [
        f"--server.address={address}",
        "--browser.gatherUsageStats=false",
        "--server.showEmailPrompt=false",
        "--logger.hideWelcomeMessage=true",
    ]
    if reach.tunnel:  # Some proxies put their target in Host, which then differs from Origin.
        defaults.append(f"--server.corsAllowedOrigins={reach.tunnel}")
    if reach == Reach():  # Streamlit takes a file into memory before asking whose it is.
        defaults.append(f"--server.maxUploadSize={LOCAL_UPLOAD_MB}")
    script = str(APP_DIR / "local_app.py")
    _streamlit("run", script, *defaults, *flags)


def _streamlit(*arguments: str) -> None:
    """Run the `streamlit` command in this process."""
    command = distribution("streamlit").entry_points["streamlit"].load()
    command(list(arguments), "streamlit", standalone_mode=False)


@asynccontextmanager
async def greeting(app: st.App) -> AsyncIterator[None]:
    """Once the port is known, say where the app is and open it."""
    address = st.get_option("server.address")
    url = own_address("localhost" if address in EVERYWHERE else address)
    click.echo(f"The app is at {url}. Ctrl+C stops it.")
    if others := phone_addresses():
        click.echo(f"Others reach it at {others[0]}. For your shop there, press Use on my phone.")
    else:
        click.echo("To use it on your phone, start it with `mercari app --phone`.")
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    yield
