"""The server's one background job that makes the 2023 market, and a host's setting for it."""

import logging
import os
import threading

import streamlit as st

from mercari_core.data.merrec_facts import MAX_SHARDS
from mercari_core.errors import InputError
from mercari_core.markets.from_merrec import adopt_merrec, build_merrec, kept_verdict, tidy_up
from mercari_core.markets.in_use import MERREC, fixed_market
from mercari_core.markets.validation import Verdict
from mercari_core.runtime.worker import Worker
from mercari_core.ui.server_job import ServerJob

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
                self.worker = Worker(build_merrec, [shards], name=self._name, low_priority=True)
                threading.Thread(target=_log_outcome, args=[self.worker], daemon=True).start()


@st.cache_resource(show_spinner=False)
def market_job() -> MarketJob:
    """This server's job."""
    return MarketJob()


def _host_shards() -> int:
    shards = os.environ.get(SHARDS_VARIABLE, "").strip() or str(HOSTED_SHARDS)
    if not (shards.isdecimal() and 1 <= int(shards) <= MAX_SHARDS):
        raise InputError(f"{SHARDS_VARIABLE} must be a whole number from 1 to {MAX_SHARDS}.")
    return int(shards)


def _log_outcome(worker: Worker[Verdict]) -> None:
    try:
        outcome = worker.wait().finding
    except InputError as error:
        outcome = str(error)
    logging.getLogger(__name__).warning(outcome)
