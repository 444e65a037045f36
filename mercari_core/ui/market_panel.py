"""The 2023 market in the app: the job that makes it, its card on the Data page, and its credit."""

import logging
import os
import threading
from collections.abc import Callable

import streamlit as st

from mercari_core.data import merrec_facts as facts
from mercari_core.errors import InputError
from mercari_core.markets.from_merrec import adopt_merrec, build_merrec, kept_verdict, tidy_up
from mercari_core.markets.in_use import MERREC, choose_market, chosen_market, fixed_market
from mercari_core.markets.validation import Verdict
from mercari_core.runtime.worker import Worker
from mercari_core.ui.owner.gate import for_owner
from mercari_core.ui.server_job import ServerJob, show_running
from mercari_core.ui.state import is_hosted
from mercari_core.ui.widgets import plain, show_error

_LICENCE = f"non-commercial use only ([{facts.LICENCE}]({facts.LICENCE_PAGE}))"
SHARDS_VARIABLE = "MERCARI_MERREC_SHARDS"
# Learning from more takes all the memory that Community Cloud can give.
HOSTED_SHARDS = 1


class MarketJob(ServerJob[Verdict]):
    """Makes the market from so many shards, and switches to it if it wins."""

    def __init__(self) -> None:
        super().__init__("Making the 2023 market", adopt_merrec, tidy_up)

    def follow_host_setting(self) -> None:
        """Make the market if the host asks for it: once a start, and not if it was tried before."""
        if self.worker or fixed_market() != MERREC:
            return
        shards, verdict = _host_shards(), kept_verdict()
        with self._guard:
            if not self.worker and not (verdict and verdict.shards == shards):
                self.worker = Worker(build_merrec, [shards], name=self.name, low_priority=True)
                threading.Thread(target=_log_outcome, args=[self.worker], daemon=True).start()


@st.cache_resource(show_spinner=False)
def market_job() -> MarketJob:
    """This server's job."""
    return MarketJob()


def _host_shards() -> int:
    shards = os.environ.get(SHARDS_VARIABLE, "").strip() or str(HOSTED_SHARDS)
    if not (shards.isdecimal() and 1 <= int(shards) <= facts.MAX_SHARDS):
        raise InputError(f"{SHARDS_VARIABLE} must be a whole number from 1 to {facts.MAX_SHARDS}.")
    return int(shards)


def _log_outcome(worker: Worker[Verdict]) -> None:
    try:
        outcome = worker.wait().finding
    except InputError as error:
        outcome = str(error)
    logging.getLogger(__name__).warning(outcome)


def announce_market(layout: str) -> None:
    """On every page: follow the host's setting, and credit MerRec if it is the market or data."""
    market_job().follow_host_setting()
    source = f"[{facts.NAME}]({facts.PAGE}), by Mercari, for {_LICENCE}"
    if chosen_market() == MERREC:
        st.sidebar.caption(f"Market prices: {source}")
    elif layout == MERREC:
        st.sidebar.caption(f"From {source}")


def show_market_panel() -> None:
    """The Data page's card. Only the owner has buttons, since they act for every visitor."""
    can_change = not is_hosted() and not fixed_market()
    in_use = chosen_market() == MERREC
    if not (can_change or in_use or fixed_market() == MERREC):
        return
    job, verdict = market_job(), kept_verdict()
    with st.container(border=True):
        st.subheader("A newer market", anchor=False)
        if in_use:
            st.markdown("**Market prices come from MerRec**, Mercari's listings of 2023.")
        elif verdict:
            st.markdown("**Market prices come from the sample**, Mercari's sales of 2017.")
        else:
            st.markdown(
                "The sample's sales are from 2017. Mercari also publishes listings from 2023, as "
                "MerRec. They become the market only if they price real purchases better."
            )
        if verdict:
            _show_verdict(verdict)
        if job.running:
            advice = "This takes a few minutes. You can use the other pages meanwhile."
            show_running(job, advice, can_cancel=can_change)
        else:
            if job.worker and (problem := job.worker.problem):
                # The reason can name the server's folders. A host finds it in the log.
                show_error("The 2023 market could not be made." if is_hosted() else problem)
            if can_change:
                _show_button(verdict, in_use)
        st.caption(
            f"{facts.CREDIT} It is for {_LICENCE}, and is kept here as one row an item, without "
            f"user ids. [About the data]({facts.PAGE})"
        )


def _show_verdict(verdict: Verdict) -> None:
    st.markdown(plain(verdict.finding))
    st.table(verdict.table.map(plain), hide_index=True)
    st.caption(plain(f"A lower error score is better. {verdict.method}"))


def _show_button(verdict: Verdict | None, in_use: bool) -> None:
    act: Callable[..., object] = market_job().start
    if in_use:
        label, icon, act, shards = "Go back to the sample's prices", "undo", choose_market, None
    elif verdict and verdict.wins:
        # The job fetches nothing, and learns again only if the kept model is damaged.
        label, icon, shards = "Price with MerRec", "update", verdict.shards
    else:
        kept = verdict.shards if verdict else 0
        shards = min(max(2 * kept, facts.DEFAULT_SHARDS), facts.MAX_SHARDS)
        action = "Try more of MerRec" if verdict else "Get the 2023 market"
        label, icon = f"{action} ({(shards - kept) * facts.SHARD_MB:,} MB)", "download"
    st.button(label, icon=f":material/{icon}:", on_click=for_owner(act), args=[shards])
