"""The button that hands the key to a phone, replaces it, or takes it typed in."""

from urllib.parse import quote, urlsplit

import streamlit as st

from mercari_core.errors import InputError
from mercari_core.runtime.owner_key import KEY_VARIABLE, ensure_key, is_given, is_key
from mercari_core.ui.navigation import PAGES
from mercari_core.ui.owner.gate import (
    can_sign_in,
    is_local_app,
    is_on_this_machine,
    is_owner,
    keep_in_browser,
    offered_a_key,
)
from mercari_core.ui.owner.reach import is_loopback, phone_addresses
from mercari_core.ui.widgets import (
    plain,
    show_error,
)

_TITLE, _REPLACED = "Use on my phone", "_key_replaced"
_CLOUD_FRAME = "/~/+"  # Where Community Cloud serves the app, inside its own page.


def offer_phone() -> None:
    """The sidebar's button: the code for the owner, and for others a box for the key."""
    if is_owner():
        if st.sidebar.button(_TITLE, icon=":material/qr_code_2:"):
            _show_code()
    elif can_sign_in() and st.sidebar.button(
        "Owner's sign-in", icon=":material/key:", type="tertiary"
    ):
        _ask_for_key()


@st.dialog(_TITLE)
def _show_code() -> None:
    if not is_owner():
        st.rerun()
    here = _this_address()
    is_private = is_local_app() and is_loopback(urlsplit(here).hostname or "localhost")
    if addresses := phone_addresses() if is_private else [here]:
        _show_link(addresses)
    else:
        st.info(
            "Only this computer can reach the app now. To let your phone in, start it again for "
            "your home Wi-Fi: the terminal where it runs shows the command. The code will then "
            "be here.",
            icon=":material/wifi_off:",
        )
    if not is_on_this_machine():
        if st.button("Sign this device out", icon=":material/logout:"):
            keep_in_browser("")
    elif not is_given():
        st.button(
            "Replace the key and sign every device out",
            icon=":material/lock_reset:",
            on_click=_replace_key,
        )
    if is_given():
        st.caption(plain(f"To sign every device out, change the secret {KEY_VARIABLE}."))
    if st.session_state.pop(_REPLACED, False):
        st.success("Every device is signed out. Scan the new code on each that you still use.")


def _show_link(addresses: list[str]) -> None:
    import segno

    try:
        key = ensure_key()
    except (InputError, OSError) as error:
        show_error(error)
        return
    st.markdown("Scan this with your phone's camera, then add the page to your home screen.")
    address = addresses[0]
    if len(addresses) > 1:
        address = st.selectbox("If it does not open, try another address", addresses)
    code = segno.make_qr(f"{address}/#key={quote(key, safe='')}", error="m")
    with st.container(horizontal_alignment="center"):
        # As part of the page: Streamlit would serve a file to anyone who had its address.
        st.image(code.png_data_uri(scale=8), width=260, alt="A QR code that holds your key")
        st.caption(plain(address), text_alignment="center")
    warning = "Whoever sees this code can read and change your shop, so show it to no one."
    if not address.startswith("https"):
        warning += " This address is not encrypted: use it only on Wi-Fi that you trust."
    st.caption(warning)
    with st.expander("No camera? Copy the key", type="compact"):
        st.code(key, language=None, wrap_lines=True)
        st.caption("Open the address above, and paste it under Owner's sign-in in the menu.")


def _replace_key() -> None:
    ensure_key(replace=True)
    st.session_state[_REPLACED] = True


def _this_address() -> str:
    """The app's address as this browser has it, without the page."""
    url = (st.context.url or "").rstrip("/")
    base, _, last = url.rpartition("/")
    is_page = urlsplit(url).path and any(last == p[0] for pages in PAGES.values() for p in pages)
    return (base if is_page else url).removesuffix(_CLOUD_FRAME)


@st.dialog("Owner's sign-in")
def _ask_for_key() -> None:
    st.markdown(
        "If this is your app, enter its key to see your shop on this device. Anyone else keeps "
        "a shop of their own, in their browser."
    )
    with st.form("owner_key", border=False, clear_on_submit=True):
        typed = st.text_input("Key", type="password", autocomplete="current-password").strip()
        if st.form_submit_button("Sign in", type="primary"):
            if is_key(typed):
                keep_in_browser(typed)
            show_error("That is not this app's key.")
    if offered_a_key() and st.button("Forget this device's old key", type="tertiary"):
        keep_in_browser("")
