"""The list of sales, in which any figure can be corrected."""

from typing import Any, NamedTuple
from uuid import uuid4

import pandas as pd
import polars as pl
import streamlit as st

from mercari_core.data.ledger.tables import SALE
from mercari_core.money import counted
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.history import Shop
from mercari_core.shop.net_amounts import SOLD
from mercari_core.shop.odd_dates import FIRST_DAY, last_day
from mercari_core.ui.shop.session import shop_store
from mercari_core.ui.widgets import (
    showing_errors,
)

MOST_ROWS = 500
NO_COST, UNDONE = "No cost yet", "Refunded or canceled"
_LISTED = "_sales_listed"


class _Listed(NamedTuple):
    asked: tuple
    keys: list[str]
    matches: int
    editor: str


def show_sales(shop: Shop, earnings: Earnings) -> None:
    """The newest sales that match a search. An edit is saved at once, and can be undone."""
    with st.container(horizontal=True, vertical_alignment="center"):
        which = st.pills("Only", [NO_COST, UNDONE], label_visibility="collapsed")
        words = st.text_input("Search", placeholder="Search titles", label_visibility="collapsed")
    every = _sales(shop, earnings, words)
    uncosted = every[(every["status"] == SOLD) & every["cost"].isna()]
    sales = {None: every, NO_COST: uncosted, UNDONE: every[every["status"] != SOLD]}[which]
    # Edits come back by position, so a row keeps its place while the seller works down the list,
    # even once it has a cost or another date.
    period = earnings.currency, earnings.start, earnings.end
    asked = words, which, period, hash(frozenset(every.index))
    listed = st.session_state.get(_LISTED)
    if not listed or listed.asked != asked or listed.editor not in st.session_state:
        listed = _Listed(asked, list(sales.index[:MOST_ROWS]), len(sales), f"sales_{uuid4()}")
        st.session_state[_LISTED] = listed
    key, shown = listed.editor, every.loc[listed.keys].reset_index().assign(removed=False)

    def save() -> None:
        edits = {
            shown["key"][int(place)]: _differing(values, shown.iloc[int(place)])
            for place, values in st.session_state[key]["edited_rows"].items()
        }
        _correct({sale: values for sale, values in edits.items() if values})

    def amount(label: str, **options: Any) -> Any:
        return st.column_config.NumberColumn(label, min_value=0, format="%.2f", **options)

    columns = {
        "title": st.column_config.TextColumn("Title", width="medium", required=True),
        "gross": amount("Sold for", required=True),
        "cost": amount("Cost"),
        "date": st.column_config.DateColumn("Date", min_value=FIRST_DAY, max_value=last_day()),
        "site": st.column_config.TextColumn("Site", required=True),
        "fees": amount("Fees"),
        "fees_estimated": st.column_config.CheckboxColumn("Estimated", disabled=True),
        "postage": amount("Shipping"),
        "refunds": amount("Refunded"),
        "net": amount("Net", disabled=True),
        "cancelled": st.column_config.CheckboxColumn("Canceled"),
        "removed": st.column_config.CheckboxColumn("Remove"),
    }
    if not shown["fees_estimated"].any():
        del columns["fees_estimated"]
    st.data_editor(
        shown[list(columns)],
        column_config=columns,
        hide_index=True,
        key=key,
        on_change=save,
        placeholder="",
        alt="Your sales, newest first",
    )
    if listed.matches > MOST_ROWS:
        st.caption(f"The newest {MOST_ROWS} of {listed.matches:,} are shown.")
    st.caption("Change any cell to correct it.")
    if len(uncosted):
        _offer_one_cost(uncosted)


def _sales(shop: Shop, earnings: Earnings, words: str) -> pd.DataFrame:
    """By key, newest first. Those that were refunded or cancelled have their stated amounts."""
    wanted = [pl.col("entry") == SALE, pl.col("currency") == earnings.currency]
    wanted += [pl.col("date") >= earnings.start] if earnings.start else []
    wanted += [pl.col("date") <= earnings.end] if earnings.end else []
    title = pl.col("title").str.to_lowercase()
    wanted += [title.str.contains(word, literal=True) for word in words.lower().split()]
    sales = shop.books.filter(wanted).reverse()
    sales = sales.with_columns(
        pl.coalesce("cost", "bought_for"), gross="sold_for", refunds="refunded"
    )
    return sales.to_pandas().set_index("key")


def _differing(values: dict[str, Any], sale: pd.Series) -> dict[str, Any]:
    """The editor reports every edit again with each new one."""

    def is_saved(name: str, value: Any) -> bool:
        if value is None or pd.isna(sale[name]):
            return value is None and pd.isna(sale[name])
        return sale[name] == (pd.Timestamp(value) if name == "date" else value)

    return {name: value for name, value in values.items() if not is_saved(name, value)}


def _offer_one_cost(sales: pd.DataFrame) -> None:
    with (
        st.form("one_cost", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        label = f"One cost for each item of the {counted(len(sales), 'sale')} with none"
        st.number_input(label, 0.0, value=None, step=1.0, key="cost_of_each", width=340)

        def fill() -> None:
            if (cost := st.session_state["cost_of_each"]) is not None:
                counts = zip(sales.index, sales["quantity"], strict=True)
                _correct({key: {"cost": cost * count} for key, count in counts})
                st.session_state.pop(_LISTED, None)

        st.form_submit_button("Fill in", on_click=fill)


@showing_errors(as_toast=True)
def _correct(edits: dict[str, dict[str, Any]]) -> None:
    shop_store().edit_sales(edits)
