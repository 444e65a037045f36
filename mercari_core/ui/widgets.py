"""The pieces that every page draws the same way."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mercari_core.data.files.export import csv_bytes
from mercari_core.errors import InputError
from mercari_core.ui.navigation import enter_through_the_app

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
        state[key] = state[f"known_{key}"] = known
    options |= {"width": AMOUNT_WIDTH, "persist_state": "page"}
    amount = st.number_input(label, least, 1e12, None, 1.0, "%.2f", key, **options)
    return amount and round(amount, 2)


def show_chart(figure: go.Figure, finding: str, *, key: str) -> None:
    """A chart under its one sentence of finding, which is also its alt text."""
    st.markdown(plain(finding))
    st.plotly_chart(figure, key=key, alt=finding, config={"displayModeBar": False})


def show_table(table: pd.DataFrame, name: str, *, key: str, **options: Any) -> None:
    """A table with a download that spreadsheets open as plain text."""
    st.dataframe(table, hide_index=True, alt=name, **options)
    st.download_button(
        "Download CSV",
        lambda: csv_bytes(table),
        file_name=f"{key}.csv",
        mime="text/csv",
        key=f"download_{key}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


@contextmanager
def stop_on_input_error() -> Iterator[None]:
    """End the page with the message of a visitor's mistake in place of a traceback."""
    try:
        yield
    except InputError as error:
        st.error(plain(error), icon=":material/error:")
        st.stop()
