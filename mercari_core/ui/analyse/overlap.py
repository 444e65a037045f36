"""A second file, uploaded only to be compared with the active data."""

import streamlit as st

from mercari_core.analysis.view import View
from mercari_core.charts.quality import train_test_overlap
from mercari_core.data.files.archives import SUFFIXES
from mercari_core.data.options import MB, ReadOptions
from mercari_core.data.reader import read_sales
from mercari_core.ui.analyse.sections import show_section
from mercari_core.ui.memory import admitted, room_to_read
from mercari_core.ui.state import kept
from mercari_core.ui.uploads import upload_limits
from mercari_core.ui.widgets import plain, stop_on_input_error

_TEST_FILE = "_overlap_test_file"


def forget_test_file() -> None:
    """Let go of this visitor's test file, if there is one."""
    kept().pop(_TEST_FILE, None)


def show_overlap(view: View) -> None:
    """Take a test file and show how many of its values the view has."""
    limits = upload_limits()
    state = kept()
    upload = st.file_uploader(
        "Add a test file to see how many of its users, places and titles occur in this data",
        type=list(SUFFIXES),
        max_upload_size=limits.file_bytes // MB,
        key=f"test_file_{view.listings.key}",
        on_change=forget_test_file,
    )
    # The uploader empties when its tab closes, so the table is kept. It is never given to
    # `cached`, which on the server's own data is shared by every visitor.
    if upload is not None and _TEST_FILE not in state:
        # Only labels and text are compared, so an odd price or date must cost no row.
        options = ReadOptions({"price": "", "date": ""}, limits=limits)
        with stop_on_input_error(), room_to_read(upload):
            state[_TEST_FILE] = admitted(read_sales(upload, options).listings)
    if _TEST_FILE in state:
        test = state[_TEST_FILE]
        st.caption(plain(f"Test file: {test.name}"))
        show_section(train_test_overlap(view, View.of(test)))
