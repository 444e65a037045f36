"""A comparison's advice on the Models page, and putting one of its models to work."""

from functools import partial
from typing import Literal

import streamlit as st

from mercari_core.comparison.comparison_plan import entry_in_use
from mercari_core.comparison.job import HOSTED_LIMITS, Training
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.models.blend import USUAL_MEMBERS
from mercari_core.models.catalog import BLEND, CATALOG, OVER_MARKET, THOROUGH, title_of
from mercari_core.models.methods import Chosen, chosen_by, title_for
from mercari_core.money import counted
from mercari_core.pricer.storage import model_bytes
from mercari_core.ui.analyse.comparison_state import Choice, Runs
from mercari_core.ui.memory import room_to_learn
from mercari_core.ui.state import is_hosted, uploaded_listings
from mercari_core.ui.widgets import plain


def show_advice(board: Leaderboard, listings: Listings, runs: Runs) -> str:
    """The advice, and a button to use any of the models. Returns the entry that is picked."""
    names, usual = board.scores["model"].tolist(), entry_in_use(listings)
    first = names.index(board.pick) if board.pick not in (None, usual) else 0
    if choice := runs.choice:  # After a reload, the box has forgotten what was picked.
        in_use = next(iter(choice.members)) if len(choice.members) == 1 else BLEND
        first = names.index(in_use) if choice.members and in_use in names else first
    with st.container(border=True, gap="xsmall"):
        if board.advice:
            st.markdown(f":material/lightbulb: **{plain(board.advice)}**")
        with st.container(horizontal=True, vertical_alignment="center"):
            name = st.selectbox(
                "Model",
                names,
                first,
                title_of,
                key=f"picked_{'_'.join(names)}",
                label_visibility="collapsed",
                persist_state="session",
                width=250,
            )
            if runs.training and not runs.training.finished.is_set():
                _show_training(runs.training)
            else:
                _offer(board, name, listings, runs)
    return name


def _offer(board: Leaderboard, name: str, listings: Listings, runs: Runs) -> None:
    if why := _why_not(name):
        st.button("Use this model", disabled=True)
        _say(f"It cannot be used from here, as {why}.")
        return
    chosen, remark = _usable_members(board, name)
    is_usual = chosen == {entry_in_use(listings): {}}
    if chosen == runs.choice.members if runs.choice else is_usual:
        _show_in_use(runs.choice)
        return
    kind: Literal["primary", "secondary"] = "primary" if name == board.pick else "secondary"
    if st.button("Use this model", type=kind, icon=":material/check:"):
        try:
            if is_usual:
                runs.choose(None)
            else:
                _start(chosen, listings, runs)
            st.rerun()
        except InputError as error:
            st.error(plain(error), icon=":material/error:")
    elif runs.training and runs.training.problem:
        _say(f"{runs.training.title} is not in use. {runs.training.problem}")
    elif not is_usual:
        rows = min(len(listings), HOSTED_LIMITS.learnt_rows) if is_hosted() else len(listings)
        _say(f"Learns from {counted(rows)}, for the form and Inventory. {remark}")


def _say(remark: str) -> None:
    """Beside the button where there is room, and else under it."""
    st.caption(plain(remark), width=500)


def _why_not(name: str) -> str | None:
    if name == THOROUGH:
        return "it takes many minutes, and is trained on the Data page of your own computer"
    return CATALOG[name].why_not_saved or (CATALOG[name].obstacle() and "its library is missing")


def _usable_members(board: Leaderboard, name: str) -> tuple[Chosen, str]:
    """An entry, or a blend in which the usual members stand in for any that cannot be used."""
    members = board.members_of(name)
    usable = {member: settings for member, settings in members.items() if not _why_not(member)}
    if BLEND in members or usable == members:
        return chosen_by(members), ""
    chosen: Chosen = {member: board.settings.get(member, {}) for member in USUAL_MEMBERS} | usable
    return chosen, f"As not all members can be saved, it becomes a {title_for(chosen)}."


def _start(chosen: Chosen, listings: Listings, runs: Runs) -> None:
    limits = HOSTED_LIMITS if is_hosted() else None
    with room_to_learn("Starting…", limits.to_learn(listings) if limits else listings) as rows:
        runs.start(partial(Training, rows, chosen, limits), "training")


@st.fragment(run_every=1)
def _show_training(training: Training) -> None:
    if training.finished.is_set():
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        step = "Waiting for other visitors" if training.ahead else training.step
        st.progress(training.share, plain(f"{training.title}: {step}…"))
        st.button("Cancel", icon=":material/stop_circle:", on_click=training.cancel)


def _show_in_use(choice: Choice | None) -> None:
    st.badge("In use", icon=":material/check:", color="green")
    st.page_link("pages/price.py", icon=":material/sell:")
    st.page_link("pages/inventory.py", icon=":material/inventory_2:")
    if choice is None:
        return
    # A model holds its sales, and a host's are not for visitors to take away.
    if not is_hosted() or (uploaded_listings() is not None and OVER_MARKET not in choice.members):
        st.download_button(
            "Download this model",
            partial(model_bytes, choice.model),
            file_name="model.mercari",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
