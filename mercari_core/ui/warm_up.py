"""Get the model and the sample ready while the server and the browser start.

On a first launch the server waits for the trainer with only Streamlit loaded, as the pages'
libraries and the sample would add 270 MB to the peak. So this imports neither at the top.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from mercari_core.data.options import ReadOptions
from mercari_core.errors import InputError
from mercari_core.markets.in_use import chosen_market, market_model, uses_thorough
from mercari_core.pricer.cache import start_training
from mercari_core.runtime.worker import Worker

if TYPE_CHECKING:
    import streamlit as st

LEARNING = "Learning from the sales, which happens only once"
_trainer: Worker[None] | None = None


def start_on_market(options: ReadOptions) -> None:
    """Train or load the market's model in the background."""
    global _trainer
    with suppress(InputError):  # The page reports it.
        if chosen_market() is None and not uses_thorough():
            _trainer = start_training(options)
    if not _trainer:
        _load_market(options)


def start_on_sample() -> None:
    """Read the sample in the background, unless the trainer needs the memory."""
    if not _trainer:
        from mercari_core.ui.state import server_listings

        _in_background(server_listings)


def wait_for_first_model(page: "st.Page") -> None:
    """On the price page, draw the trainer's progress until only saving is left."""
    import streamlit as st

    slot = st.empty()  # Every run has it, or its going would move and rebuild the whole page.
    if page.url_path or not _trainer or _trainer.finished.is_set():
        return
    with slot.container():
        st.title("Price a listing", anchor=False)
        bar = st.empty()
    while _trainer.share < 1 and not _trainer.finished.wait(0.1):
        bar.progress(_trainer.share, f"{LEARNING}. {_trainer.step}…")
    from mercari_core.ui.state import server_source

    if not _trainer.problem:  # Otherwise the page tries once more, and reports it.
        _load_market(server_source()[1])
    slot.empty()


def _load_market(options: ReadOptions) -> None:
    import_module("mercari_core.pricer.storage")  # Two threads must not import at once.
    _in_background(lambda: market_model(sample_options=options))


def _in_background(prepare: Callable[[], object]) -> None:
    def quietly() -> None:
        with suppress(InputError):  # It comes up again when a page asks.
            prepare()

    threading.Thread(target=quietly, daemon=True).start()
