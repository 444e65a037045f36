"""Undo, backup, restore and delete."""

from datetime import date, timedelta, timezone

import streamlit as st

from mercari_core.errors import InputError
from mercari_core.shop.changes import Change, pack
from mercari_core.shop.descriptions import change_names
from mercari_core.shop.history import Shop
from mercari_core.shop.local import open_shop, shop_path, shop_url
from mercari_core.ui.memory import room_to_read
from mercari_core.ui.shop.importing import forget_report, restore
from mercari_core.ui.shop.session import confirm, shop_store
from mercari_core.ui.state import is_hosted
from mercari_core.ui.uploads import upload_box
from mercari_core.ui.widgets import (
    download_button,
    plain,
    reset_widgets,
    resettable_key,
    show_error,
)


def where_it_is_kept() -> str:
    """Where the shop is kept, in words."""
    if is_hosted():
        return (
            "Your shop is kept in this browser and is never saved on the server. Clearing the "
            "browser's data deletes it, so download a backup now and then."
        )
    if not shop_url():
        return f"Your shop is kept on the computer that runs this app, in {shop_path()}."
    place = f"Your shop is kept in {open_shop().database.name}, for all your devices."
    if shop_path().exists():
        place += f" The one in {shop_path()} is set aside; a backup of it can be restored here."
    return place


def show_undo_and_backup(shop: Shop) -> None:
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
                confirm(f"{verb}ne: {names[chosen]}.")
                st.rerun()
    st.divider()
    st.caption(plain(where_it_is_kept()))
    with st.container(horizontal=True):
        name = f"my-shop-{date.today()}.json.gz"
        download_button("Download a backup", lambda: pack(shop.log), name, mime="application/gzip")
        if st.button("Delete everything", icon=":material/delete:"):
            _confirm_deletion()
    show_restore()


def show_restore() -> None:
    """Take a backup. It adds to what is here, so restoring never loses anything."""
    about = "What the backup holds is added to what is here."
    if (file := upload_box("Restore a backup", resettable_key("restore"), help=about)) is None:
        return
    try:
        with room_to_read(file):
            restore(file)
    except InputError as error:
        show_error(f"{error} Nothing was changed.")
        return
    reset_widgets("restore")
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
