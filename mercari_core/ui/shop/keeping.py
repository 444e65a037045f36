"""Undo, backup, restore and delete."""

import streamlit as st

from mercari_core.data.options import MB
from mercari_core.errors import InputError
from mercari_core.money import counted
from mercari_core.shop.changes import Change, pack
from mercari_core.shop.history import Shop
from mercari_core.shop.local import shop_path
from mercari_core.ui.memory import room_to_read
from mercari_core.ui.shop.adding import forget_report
from mercari_core.ui.shop.session import shop_store
from mercari_core.ui.state import is_hosted
from mercari_core.ui.uploads import upload_limits
from mercari_core.ui.widgets import plain

_ROUND = "_restore_round"


def where_it_is_kept() -> str:
    """One sentence on where the shop lives."""
    if is_hosted():
        return (
            "Your shop is kept in this browser and is never saved on the server. Clearing the "
            "browser's data deletes it, so download a backup now and then."
        )
    return f"Your shop is kept on this computer, in {shop_path()}."


def show_keeping(shop: Shop) -> None:
    """Everything that acts on the shop as a whole."""
    changes = {change.id: change for change in reversed(shop.changes)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Imports and corrections",
            list(changes),
            format_func=lambda id: _described(changes[id]),
            key=f"undo_{shop.version}",
        )
        if st.button("Undo", icon=":material/undo:", key=f"undo_it_{shop.version}"):
            shop_store().undo(chosen)
            forget_report()
            st.rerun()
    st.divider()
    st.caption(plain(where_it_is_kept()))
    with st.container(horizontal=True):
        st.download_button(
            "Download a backup",
            lambda: pack(shop.changes),
            file_name="my-shop.json.gz",
            mime="application/gzip",
            on_click="ignore",
            icon=":material/download:",
        )
        if st.button("Delete everything", icon=":material/delete:"):
            _confirm_deletion()
    show_restore()


def show_restore() -> None:
    """Take a backup. It adds to what is here, so restoring never loses anything."""
    round_ = st.session_state.get(_ROUND, 0)
    file = st.file_uploader(
        "Restore a backup",
        key=f"restore_{round_}",
        max_upload_size=upload_limits().file_bytes // MB,
        help="What the backup holds is added to what is here.",
    )
    if file is None:
        return
    try:
        with room_to_read(file):
            file.seek(0)
            restored = shop_store().restore(file)
    except InputError as error:
        st.error(plain(f"{error} Nothing was changed."), icon=":material/error:")
        return
    st.toast("Restored." if restored else "Everything in that backup is here already.")
    st.session_state[_ROUND] = round_ + 1
    st.rerun()


def _described(change: Change) -> str:
    rows = f", {counted(change.rows, 'row')}" if change.rows > 1 else ""
    return f"{change.name}{rows} ({change.at.astimezone():%d %b %Y})"


@st.dialog("Delete everything?")
def _confirm_deletion() -> None:
    st.markdown("All sales, stock and settings go for good. Only a backup can bring them back.")
    if st.button("Delete my shop", type="primary"):
        shop_store().delete_everything()
        forget_report()
        st.rerun()
