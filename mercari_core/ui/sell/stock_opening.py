"""Which row of the inventory is open."""

import pandas as pd
import streamlit as st

OPEN_ROW, _LAST_DRAWN = "_stock_open_row", "_stock_last_drawn"


def open_row(row: int | None) -> None:
    """Open this row of the sheet as it was last drawn, or with None close it."""
    st.session_state[OPEN_ROW] = row


def opened_row(labels: pd.Series) -> int | None:
    """The open item's row in the sheet about to be drawn. Another device may have moved it."""
    row, before = st.session_state.get(OPEN_ROW), st.session_state.get(_LAST_DRAWN, labels)
    st.session_state[_LAST_DRAWN] = labels
    if row is not None:
        row = next(iter(labels.index[labels == before.get(row)].tolist()), None)
        open_row(row)
    return row
