"""Which row of the stock is open."""

import streamlit as st

OPEN_ROW = "_stock_open_row"


def open_row(row: int | None) -> None:
    """Open this row of the sheet, or with None close it."""
    st.session_state[OPEN_ROW] = row


def opened_row() -> int | None:
    """The row that is open, if one is."""
    return st.session_state.get(OPEN_ROW)
