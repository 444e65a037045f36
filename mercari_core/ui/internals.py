"""The only use of names that Streamlit does not document.

Each is looked up when it is needed, and has a safe answer for a version that has renamed it.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mercari_core.errors import InputError

if TYPE_CHECKING:
    from streamlit.delta_generator import DeltaGenerator as Container
else:
    Container = Any

__all__ = ["Container"]

_RUNTIME, _RUNNER = "streamlit.runtime", "streamlit.runtime.scriptrunner"


def has_no_browser() -> bool:
    """Under AppTest, or with no server. If in doubt there is one, which must prove who it is."""
    with suppress(Exception):
        is_test = import_module("streamlit.config").get_option("global.appTest")
        return is_test or not import_module(_RUNTIME).exists()
    return False


def session_id() -> str | None:
    """The session that this script runs for, if that can be told."""
    with suppress(Exception):
        return _run().session_id
    return None


def is_connected(session: str) -> bool:
    """Whether a session's browser is there. If in doubt it is, so that its work goes on."""
    with suppress(Exception):
        return import_module(_RUNTIME).get_instance().is_active_session(session)
    return True


def upload_remover(file_id: str) -> Callable[[], None]:
    """A call, for any thread, that frees an upload. Without it the session's end does that."""
    with suppress(Exception):
        return partial(_run().uploaded_file_mgr.remove_file, _run().session_id, file_id)
    return lambda: None


def error_that_reruns(message: str) -> InputError:
    """An error that draws the page again if nothing catches it, or else a plain one."""
    with suppress(Exception):
        runner, run = import_module(_RUNNER), _run()
        error = type("RerunError", (InputError, runner.RerunException), {})(None)
        error.args = (message,)
        error.rerun_data = runner.RerunData(
            run.query_string, page_script_hash=run.page_script_hash, context_info=run.context_info
        )
        return error
    return InputError(message)


def _run() -> Any:
    return import_module(_RUNNER).get_script_run_ctx()
