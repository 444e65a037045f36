"""The seller's totals and their breakdown."""

from datetime import date, timedelta
from typing import Any

import pandas as pd
import streamlit as st

from mercari_core.charts.earnings import earnings_chart
from mercari_core.data.options import MB
from mercari_core.markets.in_use import market_model
from mercari_core.money import counted, currency_sign, exact_money
from mercari_core.shop.earnings import MONEY, Earnings, currencies_of
from mercari_core.shop.history import Shop
from mercari_core.ui.memory import heavy_work
from mercari_core.ui.state import latest
from mercari_core.ui.widgets import (
    csv_download,
    plain,
    show_chart,
    show_metric,
    show_table,
    switch,
)

_GROUPS = {"month": "Month", "site": "Site", "brand": "Brand", "kind": "Kind of item"}
_HEADERS = {
    **_GROUPS,
    "postage_received": "Shipping from buyers",
    "postage": "Shipping you paid",
    "fees_estimated": "Sales with estimated fees",
    "costs_missing": "Sales with no cost",
    "profit_each": "Profit a sale",
}
_READING_TITLES = 100 * MB  # They are read a chunk at a time.
ALL_DATES, LAST_30, CHOSEN = "All dates", "Last 30 days", "Choose dates"


def choose_earnings(shop: Shop) -> Earnings:
    """Draw the choice of dates and currency, and return what was earned there."""
    with st.container(horizontal=True, vertical_alignment="center"):
        slot, codes = st.container(width=170), currencies_of(shop)
        currency = codes[0] if codes else None
        if len(codes) > 1:
            currency = switch("Currency", codes)
        whole = latest("earnings", (shop.version, currency), lambda: Earnings.of(shop, currency))
        days = whole.books["date"].dropna()
        years = [str(year) for year in sorted(days.dt.year.unique(), reverse=True)]
        periods = [ALL_DATES, LAST_30, *years, CHOSEN]
        period = slot.selectbox("Dates", periods, label_visibility="collapsed")
        if period == CHOSEN:
            first, last = (days.min(), days.max()) if len(days) else (date.today(),) * 2
            limits: dict[str, Any] = {"min_value": date(1970, 1, 1), "max_value": date(2100, 1, 1)}
            start = st.date_input("From", first, width=150, **limits)
            return whole.between(start, st.date_input("To", last, width=150, **limits))
    if period == LAST_30:
        return whole.between(date.today() - timedelta(29), date.today())
    if period in years:
        return whole.between(date(int(period), 1, 1), date(int(period), 12, 31))
    return whole


def show_totals(earnings: Earnings) -> None:
    """The key numbers, and the way from gross to net in one line."""
    totals = earnings.totals

    def amount(name: str) -> str:
        return exact_money(totals[name], earnings.currency)

    with st.container(border=True):
        with st.container(horizontal=True, gap="medium"):
            meaning = "What was left after refunds, fees and shipping."
            show_metric("Net", amount("net"), meaning, main=True)
            if totals["profit"] is not None:
                label = "Profit, at most" if totals["costs_missing"] else "Profit"
                show_metric(label, amount("profit"), "Net, less what the items cost you.")
            show_metric("Sales", f"{totals['sales']:,}")
            if speed := earnings.days_to_sell:
                meaning = (
                    "Half of your items sell within this. It counts unsold items and all dates."
                )
                show_metric("Days to sell", str(speed), meaning)
            if len(earnings.stock):
                show_metric("In inventory", f"{len(earnings.stock):,}")
        parts = {
            "gross": "Gross {}",
            "postage_received": "plus {} for shipping from buyers",
            "refunds": "less {} in refunds",
            "fees": "less {} in fees",
            "postage": "less {} in shipping",
        }
        told = [text.format(amount(n)) for n, text in parts.items() if totals[n] or n == "gross"]
        cost = "" if totals["cost"] is None else f" The items cost {amount('cost')}."
        st.markdown(plain(f"{', '.join(told)}.{cost}"))
        if earnings.caveats:
            st.caption(plain(" ".join(earnings.caveats)))


def show_breakdown(shop: Shop, earnings: Earnings) -> None:
    """A chart and a table by month, site, brand or kind."""
    group = choose_group("By", list(_GROUPS))
    if group in ("brand", "kind"):
        earnings = labelled(shop, earnings)
    table = earnings.by(group)
    show_chart(*earnings_chart(table, group, earnings.currency), key="earned")
    shown = [group, "net", "profit", "sales", "gross", *MONEY, "fees_estimated", "costs_missing"]
    filled = [name for name in dict.fromkeys(shown) if name == group or table[name].any()]
    show_amounts(table[filled], earnings.currency, f"Earnings by {group}", f"earnings_by_{group}")
    name = f"sales_{earnings.period}_{earnings.currency}"
    csv_download("Download every sale, for an accountant", earnings.for_accountant, name)


def choose_group(label: str, groups: list[str]) -> str:
    """A switch between these ways to group the sales."""
    return switch(label, groups, format_func=_GROUPS.__getitem__)


def labelled(shop: Shop, earnings: Earnings) -> Earnings:
    """The earnings with a brand and a kind for each item, and a note on those inferred."""

    def read_titles() -> Earnings:
        with heavy_work("Reading brands and kinds from the titles…", _READING_TITLES):
            return earnings.labelled(market)

    with st.spinner("Opening the market's model…"):
        market = market_model()
    inputs = shop.version, earnings.currency, market.sales.key
    found = latest("labelled earnings", inputs, read_titles).between(earnings.start, earnings.end)
    if inferred := int(found.rows["inferred"].eq(True).sum()):
        st.caption(f"For {counted(inferred, 'sale')}, the brand or kind is read from the title.")
    return found


def show_amounts(table: pd.DataFrame, currency: str | None, name: str, key: str) -> None:
    """A table with headers in words and amounts to the cent."""
    table = table.rename(columns=lambda c: _HEADERS.get(c, c.replace("_", " ").capitalize()))
    cents = st.column_config.NumberColumn(format=f"{currency_sign(currency)}%,.2f")
    amounts = dict.fromkeys(table.select_dtypes("float").columns, cents)
    show_table(table, name, key=key, column_config=amounts, placeholder="")
