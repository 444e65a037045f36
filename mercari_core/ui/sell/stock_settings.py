"""The inventory page's settings: the rules, fees and defaults."""

from typing import Any

import streamlit as st

from mercari_core.listings import CONDITIONS, SHIPPING, Target
from mercari_core.pricer.model import PriceModel
from mercari_core.selling.stock.actions import DEFAULT_PATIENCE, STALE, Rules
from mercari_core.selling.stock.from_shop import rules_for
from mercari_core.selling.stock.inventory import Batch
from mercari_core.shop.history import Shop
from mercari_core.ui.sell.selling_terms import terms_inputs
from mercari_core.ui.shop.session import shop_store
from mercari_core.ui.widgets import (
    controlled,
)


def batch_inputs(model: PriceModel, shop: Shop) -> Batch:
    """Draw the settings, folded."""
    with st.expander("Rules, fees and offers", icon=":material/tune:"):
        rules = _rules(shop) if model.sales.target is Target.PRICE else None
        st.caption("The site, condition and shipping below are for rows that don't say.")
        terms = terms_inputs(model, shop)
        with st.container(horizontal=True):
            condition = _where_missing("Condition", CONDITIONS, "Average")
            shipping = _where_missing("Shipping", SHIPPING, SHIPPING[0])
    return Batch(terms, condition, shipping, rules)


def _where_missing(label: str, wordings: dict[int, str], usual: str) -> int | None:
    options: dict[str, Any] = {"placeholder": usual, "persist_state": "session"}
    return st.selectbox(label, wordings, None, wordings.__getitem__, f"stock_{label}", **options)


def _rules(shop: Shop) -> Rules:
    """The shop keeps these, so that the command and Python follow them too."""
    rules = rules_for(shop)
    is_own_pace = "patience" not in shop.settings and rules.patience != DEFAULT_PATIENCE
    pace = "Half of your things sell within this time. " if is_own_pace else ""
    slow = f"{pace}After {STALE} times as long, it is stale."
    with st.container(horizontal=True):
        _rule("patience", "Slow after, in days", rules.patience, 1, 3650, slow)
        cut = "What comes off a slow listing."
        _rule("markdown", "Drop by, in %", round(rules.markdown * 100), 1, 50, cut, per=100)
        wanted = "With this many watchers or likes, a listing is wanted, and is never relisted."
        _rule("interest", "Wanted from, in watchers", rules.interest, 1, 10_000, wanted)
        least = "What a sale at the floor leaves you, after cost, fees and shipping."
        _rule("least_profit", "Least profit", float(rules.least_profit), 0.0, 1e6, least)
    return rules


def _rule(
    name: str, label: str, value: float, least: float, most: float, meaning: str, per: int = 1
) -> None:
    def keep(chosen: float | None) -> None:
        shop_store().change_settings(**{name: chosen / per if chosen and per > 1 else chosen})

    # With no default of its own, the box can be emptied.
    meaning += " Empty the box to go back to the usual."
    state = controlled(f"{name}_{value}", value, keep)
    st.number_input(label, least, most, None, type(value)(1), help=meaning, **state)
