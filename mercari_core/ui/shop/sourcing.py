"""What to source more of, beside what to stop buying."""

import pandas as pd
import streamlit as st

from mercari_core.money import and_more, counted, exact_money, is_dollars, price_tag
from mercari_core.selling.today.terms import DEFAULT_PROFIT
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.history import Shop
from mercari_core.shop.sourcing import DOES_NOT_SELL, MIN_SALES, STUCK_DAYS, Sourcing, sourcing
from mercari_core.ui.sell.selling_terms import wanted_profit_input
from mercari_core.ui.shop.earnings import choose_group, labelled, show_amounts
from mercari_core.ui.widgets import (
    plain,
)

MOST_NAMED = 8


def show_sourcing(shop: Shop, earnings: Earnings) -> None:
    """Brands or kinds, judged against the profit that the seller wants of a sale."""
    currency, wanted = earnings.currency, float(shop.settings.get("wanted_profit", DEFAULT_PROFIT))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        group = choose_group("Rank", ["kind", "brand"])
        if is_dollars(currency):
            with st.container(width=150):
                wanted = wanted_profit_input(wanted)
    found = sourcing(labelled(shop, earnings), group, wanted)
    best, worst = _best(found, group, currency), _worst(found, group, currency)
    more, stop = st.columns(2, border=True)
    with more:
        st.markdown(":green[:material/trending_up: **Source more of**]")
        _show(found.more, currency, best, "What to source more of", "source_more")
    with stop:
        st.markdown(":red[:material/block: **Stop buying**]")
        _show(found.stop, currency, worst, "What to stop buying", "stop_buying")
    if len(found.between):
        with st.expander(f"In between: {len(found.between):,}", type="compact"):
            said = "These leave less than you want, but not clearly under half of it."
            _show(found.between, currency, plain(said), "In between", "in_between")
    notes = [f"Profit is judged on {MIN_SALES} sales or more whose cost is known."]
    if not is_dollars(currency):
        notes.append(f"The bar is your own average of {exact_money(found.bar, currency)} a sale.")
    if found.more["profit_a_month"].count() > 1:
        notes.append("The best earn the most for each month that an item spends in inventory.")
    if names := found.uncosted:
        rest = and_more(len(names), MOST_NAMED)
        notes.append(f"Add costs under Sales to judge {', '.join(names[:MOST_NAMED])}{rest}.")
    st.caption(plain(" ".join(notes)))


def _best(found: Sourcing, group: str, currency: str | None) -> str:
    if found.more.empty:
        bar = price_tag(found.bar, currency)
        return plain(f"No {group} is known to leave you {bar} a sale after its cost.")
    best = found.more.iloc[0]
    speed = f", and took {best['days_to_sell']} days to sell" if best["days_to_sell"] else ""
    each = exact_money(best["profit_each"], currency)
    return f"**{plain(best[group])}** " + plain(f"left {each} a sale in profit{speed}.")


def _worst(found: Sourcing, group: str, currency: str | None) -> str:
    if found.stop.empty:
        return f"No {group} is known to fall far short."
    worst = found.stop.iloc[0]
    if worst["why"] == DOES_NOT_SELL:
        told = f"has {counted(int(worst['stuck']), 'item')} unsold after {STUCK_DAYS} days."
    else:
        each, bar = exact_money(abs(worst["profit_each"]), currency), price_tag(found.bar, currency)
        told = f"{'lost' if worst['profit_each'] < 0 else 'left'} {each} a sale; the bar is {bar}."
    return f"**{plain(worst[group])}** {plain(told)}"


def _show(table: pd.DataFrame, currency: str | None, finding: str, name: str, key: str) -> None:
    st.markdown(finding)
    if len(table):
        filled = table.loc[:, (table.notna() & table.ne("")).any()]
        filled = filled.astype(dict.fromkeys(filled.filter(["stuck"]), "Int64"))
        show_amounts(filled.rename(columns={"stuck": "long_unsold"}), currency, name, key)
