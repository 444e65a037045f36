"""Downloads that are built only when they are asked for."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from mercari_core.data.files.export import excel_bytes, excel_obstacle
from mercari_core.memory.budget import SERVER
from mercari_core.memory.weight import weigh
from mercari_core.ui.widgets import plain

# While a workbook is built, each cell is an object and then a piece of markup.
_MEMORY_PER_CELL = 300


def excel_download(parts: Sequence[pd.DataFrame], file_name: str, key: str | None = None) -> None:
    """A button for these tables' rows as one sheet or, if Excel cannot hold them, the reason.

    That must be known beforehand: a download that fails can tell the page nothing.
    """

    def build() -> bytes:
        with SERVER.claim(sum(_MEMORY_PER_CELL * part.size + 4 * weigh(part) for part in parts)):
            return excel_bytes(pd.concat(parts, ignore_index=True))

    obstacle = excel_obstacle(parts)
    st.download_button(
        "Download Excel",
        build,
        file_name,
        key=key,
        on_click="ignore",
        icon=":material/download:",
        disabled=obstacle is not None,
    )
    if obstacle:
        st.warning(plain(obstacle), icon=":material/warning:")
