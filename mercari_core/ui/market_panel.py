"""The 2023 market in the app: the button, both scores, the way back, and the credit."""

import streamlit as st

from mercari_core.data import merrec_facts as facts
from mercari_core.markets.from_merrec import kept_verdict
from mercari_core.markets.in_use import MERREC, choose_market, chosen_market, fixed_market
from mercari_core.markets.validation import Verdict
from mercari_core.ui.market_job import market_job
from mercari_core.ui.owner.gate import for_owner
from mercari_core.ui.state import is_hosted
from mercari_core.ui.widgets import plain

_LICENCE = f"non-commercial use only ([{facts.LICENCE}]({facts.LICENCE_PAGE}))"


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
            _show_running(can_cancel=can_change)
        else:
            if job.worker and (problem := job.worker.problem):
                # The reason can name the server's folders. A host finds it in the log.
                shown = "The 2023 market could not be made." if is_hosted() else problem
                st.error(plain(shown), icon=":material/error:")
            if can_change:
                _show_buttons(verdict, in_use)
        st.caption(
            f"{facts.CREDIT} It is for {_LICENCE}, and is kept here as one row an item, without "
            f"user ids. [About the data]({facts.PAGE})"
        )


def _show_verdict(verdict: Verdict) -> None:
    st.markdown(plain(verdict.finding))
    st.table(verdict.table.map(plain), hide_index=True)
    st.caption(plain(f"A lower error score is better. {verdict.method}"))


@st.fragment(run_every=1)
def _show_running(can_cancel: bool) -> None:
    job = market_job()
    if not (worker := job.running):
        st.rerun()
    st.progress(worker.share, plain(worker.step))
    if can_cancel:
        st.caption("This takes a few minutes. You can use the other pages meanwhile.")
        st.button("Cancel", icon=":material/stop_circle:", on_click=for_owner(job.cancel))


def _show_buttons(verdict: Verdict | None, in_use: bool) -> None:
    job = market_job()
    if in_use:
        st.button(
            "Go back to the sample's prices",
            icon=":material/undo:",
            on_click=for_owner(choose_market),
            args=[None],
        )
    elif verdict and verdict.wins:
        # The job fetches nothing, and learns again only if the kept model is damaged.
        st.button(
            "Price with MerRec",
            icon=":material/update:",
            on_click=for_owner(job.start),
            args=[verdict.shards],
        )
    else:
        kept = verdict.shards if verdict else 0
        shards = min(max(2 * kept, facts.DEFAULT_SHARDS), facts.MAX_SHARDS)
        action = "Try more of MerRec" if verdict else "Get the 2023 market"
        st.button(
            f"{action} ({(shards - kept) * facts.SHARD_MB:,} MB)",
            icon=":material/download:",
            on_click=for_owner(job.start),
            args=[shards],
        )
