"""The owner's shop as one session sees it, and what the page says while it is out of reach."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import streamlit as st

from mercari_core.errors import InputError
from mercari_core.shop.history import Shop
from mercari_core.shop.local import URL_VARIABLE, open_shop, shop_path, shop_url
from mercari_core.shop.store import ShopStore, UnavailableError
from mercari_core.ui.internals import error_that_reruns
from mercari_core.ui.owner.gate import is_local_app
from mercari_core.ui.widgets import plain

_STORE = "_owners_store"
# A silent database costs a long wait each time that it is asked.
_SECONDS_BETWEEN_TRIES = 10


class OwnersStore(ShopStore):
    """Asks the database once a run. While that fails, the shop stands as it was last read."""

    def __init__(self) -> None:
        self._outage: str | None = None
        self._unsaved: str | None = None
        self._next_try = 0.0
        self._asked_in: threading.Thread | None = None  # Each click's run has its own thread.

    @property
    def shop(self) -> Shop:
        """The shop as it stood when this run began, with the run's own changes."""
        if self._asked_in is not threading.current_thread():
            self._ask()
        if (shop := open_shop().last_read) is None:
            raise UnavailableError("This page needs your shop, which cannot be opened just now.")
        return shop

    def show_state(self) -> None:
        """At the top of every page: catch up with other devices, or say why that failed."""
        with st.empty():
            with st.spinner("Opening your shop…") if shop_url() else nullcontext():
                self._ask()
            problem, self._unsaved = self._unsaved or self._outage, None
            if problem:
                self._show(problem)

    def _show(self, problem: str) -> None:
        if self._outage and open_shop().last_read:
            problem += " Meanwhile, pages and prices use your shop as it was last read."
        with st.container():
            st.error(plain(problem), icon=":material/cloud_off:")
            if self._outage:
                st.button("Try again", on_click=setattr, args=(self, "_next_try", 0.0))

    def _ask(self) -> None:
        if time.monotonic() >= self._next_try:
            try:
                open_shop().shop  # noqa: B018
                self._outage = None
            except UnavailableError as error:
                self._fail(error)
        self._asked_in = threading.current_thread()

    def _fail(self, error: UnavailableError) -> None:
        self._outage, self._next_try = str(error), time.monotonic() + _SECONDS_BETWEEN_TRIES

    def delete_everything(self) -> None:
        """Forget all sales, stock and settings."""
        with self._saving():
            open_shop().delete_everything()

    def _update(self, edit: Callable[[Shop], Shop]) -> None:
        with self._saving():
            open_shop()._update(edit)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except UnavailableError as error:
            self._fail(error)
            self._unsaved = str(error)
            # A form that catches this shows it in place and keeps what was typed. From anywhere
            # else, such as a callback, the page is drawn again with the message at its top.
            raise error_that_reruns(str(error)) from None
        self._outage, self._unsaved, self._next_try = None, None, 0.0


def owners_store() -> OwnersStore:
    """For a session that is the owner's."""
    if not (is_local_app() or shop_url() or os.environ.get("MERCARI_HOME") or shop_path().exists()):
        raise InputError(
            f"Your shop has no lasting place here, as a host may wipe its disk. Set the secret "
            f"{URL_VARIABLE} to a PostgreSQL database, or MERCARI_HOME to a folder that is kept."
        )
    return st.session_state.setdefault(_STORE, OwnersStore())
