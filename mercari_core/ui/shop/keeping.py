"""Undo, backup, restore and delete."""

from datetime import date, timedelta, timezone

import streamlit as st

from mercari_core.data.options import MB
from mercari_core.errors import InputError
from mercari_core.shop.changes import Change, pack
from mercari_core.shop.history import Shop
from mercari_core.shop.naming import change_names
from mercari_core.ui.memory import room_to_read
from mercari_core.ui.shop.adding import forget_report, restore
from mercari_core.ui.shop.owners import where_the_owners_is
from mercari_core.ui.shop.session import say, shop_store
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
    return where_the_owners_is()


def show_keeping(shop: Shop) -> None:
    """Everything that acts on the shop as a whole."""
    names, store = change_names(shop), shop_store()
    # A select box tells its options apart by their labels, so each has its number.
    numbers = {id: number for number, id in enumerate(names, 1)}
    labels = {
        change.id: f"{numbers[change.id]}. {names[change.id]} ({_time(change)})"
        for change in (*shop.changes, *shop.undone)
    }
    for title, changes, verb, act in (
        ("Imports and corrections", shop.changes, "Undo", store.undo),
        ("Undone", shop.undone, "Redo", store.redo),
    ):
        if not changes:
            continue
        ids, key = [change.id for change in reversed(changes)], f"{verb}_{shop.version}"
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.selectbox(title, ids, format_func=labels.__getitem__, key=key)
            if st.button(verb, icon=f":material/{verb.lower()}:", key=f"{key}_button"):
                act(chosen)
                forget_report()
                say(f"{verb}ne: {names[chosen]}.")
                st.rerun()
    st.divider()
    st.caption(plain(where_it_is_kept()))
    with st.container(horizontal=True):
        st.download_button(
            "Download a backup",
            lambda: pack(shop.log),
            file_name=f"my-shop-{date.today()}.json.gz",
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
            restore(file)
    except InputError as error:
        st.error(plain(f"{error} Nothing was changed."), icon=":material/error:")
        return
    st.session_state[_ROUND] = round_ + 1
    st.rerun()


def _time(change: Change) -> str:
    """In the browser's time zone, which a hosted server's is not."""
    minutes = st.context.timezone_offset
    zone = None if minutes is None else timezone(-timedelta(minutes=minutes))
    return f"{change.at.astimezone(zone):%b %d, %Y, %I:%M %p}"


@st.dialog("Delete everything?")
def _confirm_deletion() -> None:
    st.markdown("All sales, inventory and settings go for good. Only a backup can bring them back.")
    if st.button("Delete my shop", type="primary"):
        shop_store().delete_everything()
        forget_report()
        st.rerun()
