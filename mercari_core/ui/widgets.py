"""The pieces that every page draws the same way."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mercari_core.data.files.export import csv_bytes
from mercari_core.errors import InputError
from mercari_core.ui.internals import Container
from mercari_core.ui.navigation import enter_through_the_app

Choice = TypeVar("Choice")

# Too narrow for the step buttons, which on a phone would hide the digits.
AMOUNT_WIDTH = 116


def plain(text: object) -> str:
    """Escape text so that Markdown shows it as typed: no images, links, maths or emoji codes."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    # Streamlit finds bare links and `:codes:` after unescaping; a word joiner hides them unseen.
    return re.sub(r"(\\[:@](?=\S)|www)", "\\1\u2060", escaped, flags=re.IGNORECASE)


def page_header(title: str, purpose: str) -> None:
    """A page's title and its one line of purpose. Every page starts with this."""
    enter_through_the_app()
    st.title(title, anchor=False)
    st.caption(plain(purpose))


def amount_input(
    label: str, known: float | None, key: str, least: float = 0.0, **options: Any
) -> float | None:
    """A box for an amount, which starts on the `known` one and can be emptied."""
    # A box with a default cannot be emptied. A value from the session's state is lost if a run
    # comes before the box has loaded, unless the box has `persist_state`.
    state = st.session_state
    if key not in state or state.get(f"known_{key}") != known:
        state[f"known_{key}"] = known
        state[key] = None if known is None else max(float(known), least)
    options |= {"width": AMOUNT_WIDTH, "persist_state": "page"}
    amount = st.number_input(label, least, 1e12, None, 1.0, "%.2f", key, **options)
    return amount and round(amount, 2)


def controlled(key: str, value: object, change: Callable[[Any], object]) -> dict[str, Any]:
    """Options for a widget that always shows `value`, and passes a new one to `change`."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: change(st.session_state[key])}


def resettable_key(name: str) -> str:
    """A widget's key until `reset_widgets`. Only a new key empties an uploader or a grid."""
    return f"{name}_{st.session_state.get(f'_resets_of_{name}', 0)}"


def reset_widgets(name: str) -> None:
    """Replace the widgets that have this `resettable_key` with new, empty ones."""
    st.session_state[f"_resets_of_{name}"] = st.session_state.get(f"_resets_of_{name}", 0) + 1


def switch(label: str, choices: Sequence[Choice], **options: Any) -> Choice:
    """A row of buttons of which one is always on, at first the first."""
    return st.segmented_control(
        label, choices, default=choices[0], required=True, label_visibility="collapsed", **options
    )


def open_tab(names: list[str], **options: Any) -> tuple[str, Container]:
    """Draw tabs and return the open one, so that only its content is worked out."""
    tabs = st.tabs(names, on_change="rerun", **options)
    return next((name, tab) for name, tab in zip(names, tabs, strict=True) if tab.open)


def show_metric(label: str, value: str, meaning: str | None = None, *, main: bool = False) -> None:
    """One of a row of key numbers. The `main` one is in colour."""
    shown = f":blue[**{plain(value)}**]" if main else plain(value)
    st.metric(label, shown, help=meaning and plain(meaning), width="content")


def show_chart(figure: go.Figure, finding: str, *, key: str) -> None:
    """A chart under its one sentence of finding, which is also its alt text."""
    st.markdown(plain(finding))
    st.plotly_chart(figure, key=key, alt=finding, config={"displayModeBar": False})


def show_table(table: pd.DataFrame, name: str, *, key: str, **options: Any) -> None:
    """A table with a download that spreadsheets open as plain text."""
    st.dataframe(table, hide_index=True, alt=name, **options)
    csv_download("Download CSV", lambda: table, key, key=f"download_{key}", type="tertiary")


def download_button(label: str, data: Any, file_name: str, **options: Any) -> None:
    """A download that does not rerun the page. `data` may be a function, called on a click."""
    st.download_button(
        label, data, file_name, on_click="ignore", icon=":material/download:", **options
    )


def csv_download(label: str, table: Callable[[], pd.DataFrame], name: str, **options: Any) -> None:
    """A download of a table that is made only on a click."""
    download_button(label, lambda: csv_bytes(table()), f"{name}.csv", mime="text/csv", **options)


def show_error(message: object) -> None:
    """Show a mistake or a failure in place."""
    st.error(plain(message), icon=":material/error:")


@contextmanager
def showing_errors(*, as_toast: bool = False) -> Iterator[None]:
    """End the block with the message of a user's mistake. A callback has no place but a toast."""
    try:
        yield
    except InputError as error:
        if as_toast:
            st.toast(plain(error), icon=":material/error:", duration="long")
        else:
            show_error(error)


@contextmanager
def stop_on_input_error() -> Iterator[None]:
    """End the page with the message of a visitor's mistake in place of a traceback."""
    try:
        yield
    except InputError as error:
        show_error(error)
        st.stop()
