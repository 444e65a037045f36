"""`mercari app`."""

import os
import sys

import click

from mercari_core.paths import APP_DIR


@click.command("app", context_settings={"ignore_unknown_options": True})
@click.argument("streamlit_flags", nargs=-1, type=click.UNPROCESSED)
def command(streamlit_flags: tuple[str, ...]) -> None:
    """Open the app. Flags that are not listed here go to Streamlit."""
    os.environ["MERCARI_LOCAL"] = "1"
    script = str(APP_DIR / "streamlit_app.py")
    run = [sys.executable, "-m", "streamlit", "run", script, "--server.address=127.0.0.1"]
    os.execv(sys.executable, [*run, *streamlit_flags])
