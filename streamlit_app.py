"""The app's entry point."""

import streamlit as st

from mercari_core.runtime.paths import ASSETS_DIR
from mercari_core.ui.navigation import current_page
from mercari_core.ui.warm_up import wait_for_first_model

st.set_page_config(page_icon=str(ASSETS_DIR / "icon.svg"), layout="wide")
st.logo(str(ASSETS_DIR / "logo.svg"), icon_image=str(ASSETS_DIR / "icon.svg"), size="large")
page = current_page()
wait_for_first_model(page)

from mercari_core.ui.shell import run_page  # noqa: E402  # It loads the pages' libraries.

run_page(page)
