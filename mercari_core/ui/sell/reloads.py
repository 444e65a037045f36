"""What the price page's address cannot carry: the tag price, and the seller's own evidence."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import streamlit as st

from mercari_core.selling import sentences
from mercari_core.selling.suggestion import Suggestion
from mercari_core.ui.sell.form_state import field_key
from mercari_core.ui.state import is_sample
from mercari_core.ui.widgets import plain

_SCRIPT = Path(__file__).with_name("tag_keeper.js").read_text(encoding="utf-8")
_KEEPER, _LINK, _PRICE_PARAMETER = "_tag_keeper", "_opened_link", "priced_at"
# A kept sale's ageing moves a price by less than this share.
SAME_PRICE = 0.05


def keep_tag_price(item: Mapping[str, Any]) -> None:
    """Have the browser's tab hand the item's tag price back after a reload."""

    def restore() -> None:
        kept = st.session_state[_KEEPER].get("kept")
        if isinstance(kept, int | float) and 0 <= kept <= 1e7:
            st.session_state[field_key("cost")] = float(kept)
            st.rerun()  # The box lies outside the answer's fragment.

    if "cost" in item:
        st.components.v2.component("tag_keeper", js=_SCRIPT)(
            key=_KEEPER, data={"title": item["title"], "cost": item["cost"]}, on_kept_change=restore
        )


def say_what_the_link_lacks(item: Mapping[str, Any], answer: Suggestion, has_shop: bool) -> None:
    """The address names a price that rests on private sales, so that its reader can be told."""
    if not is_sample():
        return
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
        return
    st.session_state[_LINK] = None, None
    if answer.list_at and (has_shop or answer.looked_up["bears"].any()):
        st.query_params[_PRICE_PARAMETER] = f"{answer.list_at:.0f}"
    else:
        st.query_params.pop(_PRICE_PARAMETER, None)


def _linked_price() -> float | None:
    with suppress(ValueError):
        price = float(st.query_params.get(_PRICE_PARAMETER, ""))
        return price if 0 < price < 1e12 else None
    return None
