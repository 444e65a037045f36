"""The thorough model in the app: the button, its progress, the way back, and who answers."""

import streamlit as st

from mercari_core.errors import InputError
from mercari_core.markets.in_use import chosen_market, market_model, thorough_path, uses_thorough
from mercari_core.markets.thorough_market import (
    adopt_in_background,
    discard_half_saved,
    use_thorough,
)
from mercari_core.pricer.thorough.recipe import can_be_thorough
from mercari_core.runtime.optional import needs_extra
from mercari_core.selling.today.provenance import describe_encoder
from mercari_core.ui.owner.gate import for_owner
from mercari_core.ui.server_job import ServerJob, show_running
from mercari_core.ui.state import is_hosted
from mercari_core.ui.widgets import (
    plain,
    show_error,
)

_PITCH = (
    "A language model has read about things that these sales never held. Taught their prices and "
    "blended with the quick model, it comes closer, most of all on newer goods."
)


@st.cache_resource(show_spinner=False)
def thorough_job() -> ServerJob[None]:
    """Trains the thorough model, and switches to it."""
    return ServerJob("Training", adopt_in_background, discard_half_saved)


def announce_thorough() -> None:
    """On every page: say so while the thorough model trains, and when it answers."""
    if thorough_job().running:
        with st.sidebar:
            _show_share()
    elif uses_thorough():
        st.sidebar.caption("Market prices come from the thorough model.")


def show_thorough_panel() -> None:
    """The Data page's card. Only the owner has buttons, since they act for every visitor."""
    in_use, job = uses_thorough(), thorough_job()
    if is_hosted() and not in_use:
        return
    with st.container(border=True):
        st.subheader("A thorough model", anchor=False)
        if in_use:
            _show_in_use()
        else:
            st.markdown(_PITCH)
        if is_hosted():
            return
        if not can_be_thorough():
            st.caption(plain(f"It {needs_extra('deep')}"))
        elif job.running:
            advice = "Every page keeps answering meanwhile. Closing this tab does not stop it."
            show_running(job, advice)
        else:
            if job.worker and job.worker.problem:
                show_error(job.worker.problem)
            _show_buttons(in_use)


def _show_in_use() -> None:
    try:
        with st.spinner("Opening the thorough model…"):
            model = market_model()
    except InputError as error:
        st.error("The thorough model cannot be read." if is_hosted() else plain(error))
        return
    st.markdown("**Market prices come from the thorough model.**")
    st.caption(
        plain(
            f"It learnt from {len(model.sales):,} listings of {model.sales.name}. "
            f"{describe_encoder(model)}"
        )
    )


@st.fragment(run_every=5)
def _show_share() -> None:
    if not (worker := thorough_job().running):
        st.rerun()
    st.caption(f"Training the thorough model: {worker.share:.0%}")


def _show_buttons(in_use: bool) -> None:
    is_kept = thorough_path(chosen_market()).is_file()
    with st.container(horizontal=True):
        if is_kept:
            st.button(
                "Go back to the quick model" if in_use else "Price with the thorough model",
                icon=":material/undo:" if in_use else ":material/psychology:",
                on_click=for_owner(use_thorough),
                args=[not in_use],
            )
        st.button(
            "Train it again" if is_kept else "Train the thorough model",
            icon=":material/model_training:",
            on_click=for_owner(thorough_job().start),
        )
    if not is_kept:
        st.caption(
            "It downloads 90 MB (440 MB with a GPU) and trains in the background, for about 15 "
            "minutes on two cores."
        )
