"""The answer to the price form."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from mercari_core.pricer.model import PriceModel
from mercari_core.selling.listing import buying, sentences
from mercari_core.selling.listing.suggestion import Suggestion
from mercari_core.selling.today.terms import Terms
from mercari_core.ui.sell.next_item import show_next_steps
from mercari_core.ui.widgets import (
    plain,
    show_metric,
)

_BADGES = {"strong": "green", "some": "blue", "weak": "orange", "none": "gray"}
_VERDICTS = {
    buying.BUY: ("green", "thumb_up"),
    buying.PASS: ("red", "thumb_down"),
    buying.CHECK: ("orange", "search"),
    buying.CLOSE: ("orange", "balance"),
}


def show_card(model: PriceModel, item: Mapping[str, Any], answer: Suggestion, terms: Terms) -> None:
    """The price and what it rests on; with no price, why not."""
    with st.container(border=True, gap="xsmall"):
        if (advice := sentences.buying_advice(answer)) and answer.verdict:
            colour, icon = _VERDICTS[answer.verdict]
            st.markdown(f":{colour}[:material/{icon}: **{plain(advice)}**]")
        badge = f":{_BADGES[answer.evidence]}-badge[Evidence: {answer.evidence}]"
        if answer.evidence == "none":
            st.markdown(f"{badge} {plain(sentences.no_price(model, answer))}")
            show_next_steps(item, answer)
            return
        _show_amounts(model, answer, terms)
        show_next_steps(item, answer)
        basis = f"{sentences.rests_on(model, answer)} {sentences.evidence_note(answer)}"
        st.markdown(f"{badge} {plain(basis)}")
        assumed = ["Assumed:", *answer.assumed] if answer.assumed else []
        if remarks := [*sentences.price_makeup(answer), *assumed]:
            st.caption(plain(" ".join(remarks)))
        if answer.net is not None and answer.net < 0 and answer.evidence != "weak":
            st.warning("Fees and shipping come to more than this price: you would make a loss.")


def _show_amounts(model: PriceModel, answer: Suggestion, terms: Terms) -> None:

    is_guess = sentences.is_guess(answer)
    with st.container(horizontal=True, gap="medium"):
        price = sentences.amount(answer.list_at or answer.estimate, answer)
        span = sentences.likely_range(answer)
        holds = sentences.range_caveat(model) or "8 in 10 like this one end up in this range."
        # With room for offers, the list price may lie above the range.
        label = "Likely to sell for" if answer.offer_room else "Likely range"
        if is_guess:
            show_metric(label, span, holds, main=True)
            caution = "A rough guess. Look up what it sold for before you list it."
            show_metric("List at", price, caution)
        else:
            subject = "Chance of a deal" if answer.list_at is None else "List at"
            show_metric(subject, price, main=True)
            show_metric(label, span, holds)
        if answer.net is None or answer.pay_up_to is None:
            return
        wanted = sentences.amount(terms.wanted_profit, answer, cents=True)
        show_metric(
            "Pay up to",
            sentences.amount(int(answer.pay_up_to), answer),
            f"The most to pay so that the expected sale leaves {wanted} after fees and shipping, "
            "and one at the low end of the range loses nothing.",
        )
        if is_guess:
            return
        sales = terms.fees[str(answer.marketplace)].own_sales
        show_metric(
            f"You keep on {answer.marketplace}",
            sentences.amount(answer.net, answer),
            f"At the fee rate of your last {sales:,} sales there." if sales else None,
        )
