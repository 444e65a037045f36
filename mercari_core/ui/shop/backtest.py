"""How our prices did on the seller's own past sales, in plain words."""

import pandas as pd
import streamlit as st

from mercari_core.charts.backtest import backtest_figure
from mercari_core.data.options import MB
from mercari_core.markets.in_use import market_model
from mercari_core.money import counted, money
from mercari_core.selling.today.backtest import FEWEST_BEFORE, MOST_CHECKED, Score, backtest, score
from mercari_core.selling.today.looked_up import LookUps
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.history import Shop
from mercari_core.stats.metrics import RANGE_COVERAGE
from mercari_core.ui.memory import heavy_work
from mercari_core.ui.shop.earnings import show_amounts
from mercari_core.ui.state import latest
from mercari_core.ui.widgets import (
    plain,
    show_chart,
    show_metric,
)

_MEMORY = 170 * MB  # One model of the latest sales at a time.
# Under these, a lean is not worth a word and a score is mostly chance.
LEAST_LEAN, FEW_SALES = 0.05, 30


def show_how_prices_did(shop: Shop, earnings: Earnings) -> None:
    """The misses, their direction and the range, beside the seller's own average."""
    currency = earnings.currency
    table = _backtest(shop, earnings) if currency in shop.currencies else None
    if table is None or table.empty:
        st.info(f"This needs sales with a date, and at least {FEWEST_BEFORE} on earlier days.")
        return
    if not (result := score(table)):
        st.info("We would have given none of these sales a price, for lack of similar ones.")
        return
    ours, theirs = (
        money(miss, currency, cents=True) for miss in (result.miss, result.average_miss)
    )
    with st.container(horizontal=True, gap="medium"):
        show_metric("We were typically off by", ours, main=True)
        meaning = "If you had priced each item at the average of all your sales before that day."
        show_metric("Your average was off by", theirs, meaning)
        show_metric("Sold within our range", f"{result.held:.0%}")
    st.markdown(plain(f"{_against_average(result)} {_direction(result)}"))
    show_chart(backtest_figure(table, currency), _range(result, currency), key="backtest")
    st.caption(plain(_method(result, len(table), earnings.totals["sales"])))
    with st.expander("Every sale, furthest off first", type="compact"):
        table = table.assign(date=table["date"].dt.date, off_by=table["our_price"] - table["price"])
        table = table.sort_values("off_by", key=abs, ascending=False)
        shown = ["title", "price", "our_price", "off_by", "low", "high", "average", "date"]
        names = {"price": "sold_for", "average": "your_average"}
        show_amounts(
            table[shown].rename(columns=names), currency, "Past sales priced", "how_prices_did"
        )


def _backtest(shop: Shop, earnings: Earnings) -> pd.DataFrame:
    bar = st.empty()  # In every run, so that what follows keeps its place and its open folds.

    def price_past_sales() -> pd.DataFrame:

        with heavy_work("Pricing your past sales…", _MEMORY):
            table = backtest(shop, market, earnings.currency, dates, bar.progress)
        bar.empty()
        return table

    with st.spinner("Opening the market's model…"):
        market = market_model()
    dates = earnings.start, earnings.end
    inputs = shop.sales_version, hash(LookUps(shop.looked_up)), market.sales.key
    return latest("backtest", (*inputs, earnings.currency, dates), price_past_sales)


def _against_average(result: Score) -> str:
    return (
        f"Half of our prices were within {result.miss_share:.0%} of what you got. We came closer "
        f"than your own average on {result.closer:.0%} of {counted(result.sales, 'sale')}."
    )


def _direction(result: Score) -> str:
    if abs(result.lean) < LEAST_LEAN:
        return "We were high about as often as low."
    way, side = ("high", "over") if result.lean > 0 else ("low", "under")
    return f"We ran {way}, typically {abs(result.lean):.0%} {side} what you got."


def _range(result: Score, currency: str | None) -> str:
    low, high = (money(end, currency) for end in result.typical_range)
    return (
        f"Our range, typically {low} to {high}, should hold {RANGE_COVERAGE:.0%} of sales and held "
        f"{result.held:.0%}: {result.above:.0%} sold above it and {result.below:.0%} below."
    )


def _method(result: Score, checked: int, sales: int) -> str:
    told = ["Each was priced from the market and only your sales and look-ups of earlier days."]
    if checked == MOST_CHECKED:
        told.append(f"These are the latest {checked:,}; choose dates above for older ones.")
    elif sales > checked:
        told.append(f"Left out: {sales - checked:,} with no date or too few sales before them.")
    if result.unpriced:
        told.append(f"We would have given no price for {result.unpriced:,}.")
    if result.sales < FEW_SALES:
        told.append("With so few sales, these figures may be down to chance.")
    return " ".join(told)
