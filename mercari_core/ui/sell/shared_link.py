"""A link to the price page cannot carry the seller's own evidence, and says so."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from mercari_core.selling.listing import sentences
from mercari_core.selling.listing.suggestion import Suggestion
from mercari_core.ui.state import is_sample
from mercari_core.ui.widgets import plain

_LINK, _PRICE_PARAMETER = "_opened_link", "priced_at"
# A kept sale's ageing moves a price by less than this share.
SAME_PRICE = 0.05


def say_what_the_link_lacks(item: Mapping[str, Any], answer: Suggestion, has_shop: bool) -> str:
    """The price for the address, if it rests on private sales, so that its reader can be told."""
    if not is_sample():
        return ""
    described = {name: value for name, value in item.items() if name != "cost"}
    linked, opened_on = st.session_state.setdefault(_LINK, (_linked_price(), described))
    is_same = linked is None or math.isclose(answer.list_at or 0, linked, rel_tol=SAME_PRICE)
    if linked and not is_same and described == opened_on and not answer.looked_up["bears"].any():
        st.warning(
            plain(
                f"This link was priced at {sentences.amount(linked, answer)}, with sales that its "
                "sender made or looked up. A link does not carry those, so the answer here lacks "
                "them. Paste the sold listings below for today's price."
            ),
            icon=":material/link_off:",
        )
        return f"{linked:.0f}"
    st.session_state[_LINK] = None, None
    is_private = has_shop or answer.looked_up["bears"].any()
    return f"{answer.list_at:.0f}" if answer.list_at and is_private else ""


def hold_price_in_address() -> None:
    """A hidden box for the browser to fill. The server would write a late copy of the address."""
    if is_sample():
        box = st.container(key="address_price").text_input
        box("Priced at", key=_PRICE_PARAMETER, on_change="ignore", bind="query-params")


def _linked_price() -> float | None:
    with suppress(ValueError):
        price = float(st.query_params.get(_PRICE_PARAMETER, ""))
        return price if 0 < price < 1e12 else None
    return None
