"""What `mercari app` serves: the app, for the host names that it was started for."""

import streamlit as st
from starlette.middleware import Middleware

from mercari_core.ui.launch import greeting
from mercari_core.ui.owner.reach import refuse_foreign_hosts

app = st.App("streamlit_app.py", lifespan=greeting, middleware=[Middleware(refuse_foreign_hosts)])
