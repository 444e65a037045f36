"""Start the Streamlit server for `mercari app`."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from streamlit.web import cli as streamlit_cli

from mercari_core.data.options import ReadOptions
from mercari_core.errors import InputError
from mercari_core.runtime.paths import APP_DIR
from mercari_core.ui.state import DATA_VARIABLE, LOCAL_VARIABLE, OPTIONS_VARIABLE, server_listings

LOOPBACK = ("127.0.0.1", "localhost", "::1")
LOCAL_UPLOAD_MB = 1000


def launch(address: str, data: Path | None, options: ReadOptions, flags: Sequence[str]) -> None:
    """Serve until stopped. Later flags win, so the caller's override these defaults."""
    is_local = address in LOOPBACK
    os.environ[LOCAL_VARIABLE] = str(int(is_local))
    os.environ[OPTIONS_VARIABLE] = options.to_json()
    if data:
        os.environ[DATA_VARIABLE] = str(data.resolve())
    else:
        threading.Thread(target=_read_the_sample, daemon=True).start()
    defaults = [
        f"--server.address={address}",
        "--browser.gatherUsageStats=false",
        "--server.showEmailPrompt=false",
    ]
    if is_local:
        defaults.append(f"--server.maxUploadSize={LOCAL_UPLOAD_MB}")
    script = str(APP_DIR / "streamlit_app.py")
    streamlit_cli.main(["run", script, *defaults, *flags], "streamlit", standalone_mode=False)


def _read_the_sample() -> None:
    """This is done while the browser starts. The page reports any failure."""
    with suppress(InputError):
        server_listings()
