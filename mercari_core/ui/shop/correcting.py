"""The list of sales, in which any figure can be corrected."""

from typing import Any

import pandas as pd
import streamlit as st

from mercari_core.errors import InputError
from mercari_core.money import counted
from mercari_core.shop.earnings import Earnings
from mercari_core.shop.history import Shop
from mercari_core.ui.shop.session import shop_store
from mercari_core.ui.widgets import plain

MOST_ROWS = 500


def show_sales(shop: Shop, earnings: Earnings) -> None:
    """The newest sales that match a search. An edit is saved at once, and can be undone."""
    sales = earnings.rows[earnings.rows["sales"]].iloc[::-1]
    with st.container(horizontal=True, vertical_alignment="center"):
        words = st.text_input("Search", placeholder="Search titles", label_visibility="collapsed")
        only_uncosted = st.toggle("No cost yet")
    for word in words.split():
        sales = sales[sales["title"].str.contains(word, case=False, regex=False)]
    uncosted = sales[sales["costs_missing"]]
    sales = uncosted if only_uncosted else sales
    shown = sales.head(MOST_ROWS).reset_index(drop=True).assign(removed=False)
    # Edits come back by position, so other rows need another editor.
    key = f"sales_{hash(tuple(shown['key']))}"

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
        "date": st.column_config.DateColumn("Date"),
        "site": st.column_config.TextColumn("Site", required=True),
        "fees": amount("Fees"),
        "fees_estimated": st.column_config.CheckboxColumn("Estimated", disabled=True),
        "postage": amount("Postage"),
        "refunds": amount("Refunded"),
        "net": amount("Net", disabled=True),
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
    more = f"The newest {MOST_ROWS} of {len(sales):,} are shown. " if len(sales) > MOST_ROWS else ""
    st.caption(f"{more}Change any cell to correct it.")
    if len(uncosted):
        _offer_one_cost(uncosted)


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
                counts = zip(sales["key"], sales["quantity"], strict=True)
                _correct({key: {"cost": cost * count} for key, count in counts})

        st.form_submit_button("Fill in", on_click=fill)


def _correct(edits: dict[str, dict[str, Any]]) -> None:
    try:
        shop_store().edit_sales(edits)
    except InputError as error:
        st.toast(plain(error), icon=":material/error:")
