"""The inventory as a table, most urgent first, with a tap to open a row."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mercari_core.data.reader import by_reason
from mercari_core.money import currency_sign, money, price_tag
from mercari_core.selling.stock.actions import CHECK, DROP, HOLD, LET_GO, RAISE, RELIST, SEND_OFFER
from mercari_core.ui.sell.stock_source import PASTED, SHOWN_PART, pasted_titles
from mercari_core.ui.widgets import plain

ROWS_ON_SCREEN = 2000
# A table this short needs no search.
FEW_ROWS = 25
# The table's name for a `check` that has a price to start at.
_LIST = "list"
ACTION_COLOURS = {
    _LIST: "primary",
    **{DROP: "red", RAISE: "green", SEND_OFFER: "blue", RELIST: "violet"},
    **{LET_GO: "yellow", CHECK: "orange", HOLD: "gray"},
}
_ORDER = {action: place for place, action in enumerate(ACTION_COLOURS)}
_SHORT = {DROP: "drop", SEND_OFFER: "offer", LET_GO: "let go"}
_WITH_PRICE = {
    DROP: "Drop to",
    RAISE: "Raise to",
    SEND_OFFER: "Send an offer of",
    _LIST: "List at",
}
_TAPPED = "stock_tapped"
OPEN_ROW, _LAST_DRAWN = "_stock_open_row", "_stock_last_drawn"


def _is_to_list(items: pd.DataFrame | pd.Series) -> pd.Series | bool:
    """Whether a row, or each of many, is to be checked only because it has yet to be listed."""
    return (items["action"] == CHECK) & pd.notna(items["new_price"])


def action_badge(item: pd.Series, currency: str | None) -> str:
    """A row's action and any new price, as Markdown."""
    action, has_price = _LIST if _is_to_list(item) else item["action"], pd.notna(item["new_price"])
    text = action.capitalize()
    if action in _WITH_PRICE and has_price:
        text = f"{_WITH_PRICE[action]} {price_tag(item['new_price'], currency)}"
    return f":{ACTION_COLOURS[action]}-badge[{plain(text)}]"


def amount_column(label: str, amounts: pd.Series, currency: str | None, **options: Any) -> Any:
    """A column of money, with cents if any of it has some."""
    places = 2 if (amounts.round(2) % 1).any() else 0
    shape = f"{currency_sign(currency)}%,.{places}f"
    return st.column_config.NumberColumn(label, format=shape, **options)


def show_stock(sheet: pd.DataFrame, currency: str | None) -> None:
    """The unsold items, and counts of the other rows."""
    stock = sheet[sheet["not_stock"].isna()]
    stock = stock.assign(action=stock["action"].mask(_is_to_list(stock), _LIST))
    asking = (stock["price"].fillna(stock["new_price"]) * stock["quantity"]).sum()
    told = f"{len(stock):,} in inventory, priced at {money(asking, currency)} in all."
    st.markdown(f"**{plain(told)}** Tap a title to open it.")
    found = _most_urgent_first(_chosen(stock))
    _show_rows(found.head(ROWS_ON_SCREEN), currency)
    if len(found) > ROWS_ON_SCREEN:
        st.caption(f"These are the first {ROWS_ON_SCREEN:,}. Search for the rest, or download all.")
    if unpriced := found["problem"].value_counts().to_dict():
        st.caption(plain(f"Past sales give no price for some ({by_reason(unpriced)})."))
    if others := sheet["not_stock"].value_counts().to_dict():
        st.caption(plain(f"Not in inventory, so only in the download ({by_reason(others)})."))


def _chosen(stock: pd.DataFrame) -> pd.DataFrame:
    stock = _of_chosen_part(stock)
    counts = stock["action"].value_counts()
    if len(stock) <= FEW_ROWS:
        return stock
    action = st.pills(
        "Action",
        [action for action in _ORDER if action in counts],
        format_func=lambda action: f"{_short(action).capitalize()} {counts.get(action, 0):,}",
        key="stock_action",
        label_visibility="collapsed",
    )
    words = st.text_input(
        "Find",
        key="stock_words",
        placeholder="Find a title or SKU",
        label_visibility="collapsed",
        icon=":material/search:",
    )
    if action:
        stock = stock[stock["action"] == action]
    for word in words.split():
        texts = stock["name"] + " " + stock["sku"].fillna("")
        stock = stock[texts.str.contains(word, case=False, regex=False)]
    return stock


def _of_chosen_part(stock: pd.DataFrame) -> pd.DataFrame:
    parts = {name: stock["part"] == name for name in stock["part"].unique()}
    if pasted := [title.lower() for title in pasted_titles()]:
        parts[PASTED] = stock["title"].str.lower().isin(pasted) | (stock["part"] == PASTED)
    if len(parts) < 2:
        return stock
    if st.session_state.get(SHOWN_PART) not in parts:
        st.session_state.pop(SHOWN_PART, None)
    name = st.pills(
        "From", list(parts), key=SHOWN_PART, label_visibility="collapsed", persist_state="page"
    )
    return stock[parts[name]] if name else stock


def _short(action: str) -> str:
    return _SHORT.get(action, action)


def _most_urgent_first(stock: pd.DataFrame) -> pd.DataFrame:
    """Sort by action, then by stake. Unreadable rows go before the other checks."""
    place = stock["action"].map(_ORDER).mask(stock["is_unread"], _ORDER[CHECK] - 0.5)
    return stock.iloc[np.lexsort((-stock["stake"], place))]


def _show_rows(rows: pd.DataFrame, currency: str | None) -> None:
    # A button's click is sent once. A selection stays in the browser, and comes back later.
    def open_tapped() -> None:
        open_row(int(rows.index[st.session_state[_TAPPED]["row"]]))

    # Where the advice is to leave the price alone, that price is the suggestion.
    to_check = rows["list_at"].where(rows["list_at"] >= rows["floor"])
    is_comparable = "estimate_currency" not in rows
    standing = rows["price"].mask(rows["action"] == CHECK, to_check if is_comparable else np.nan)
    shown = pd.DataFrame(
        {
            "name": rows["name"],
            "action": [[_short(action)] for action in rows["action"]],
            "suggested": rows["new_price"].fillna(standing),
            **{name: rows[name] for name in ("price", "reason", "floor", "evidence")},
        }
    )
    columns = {
        "name": st.column_config.ButtonColumn(
            "Title", width=182, alignment="left", type="tertiary", on_click=open_tapped, key=_TAPPED
        ),
        "action": st.column_config.MultiselectColumn(
            "Action", width=82, options=map(_short, ACTION_COLOURS), color=ACTION_COLOURS.values()
        ),
        "suggested": amount_column("Suggested", shown["suggested"], currency, width=88),
        "price": amount_column("Now", shown["price"], currency, width=70),
        "reason": st.column_config.TextColumn("Why", width=440),
        "floor": amount_column("Floor", shown["floor"], currency, help="The lowest offer to take."),
        "evidence": "Evidence",
    }
    if is_comparable:
        shown.insert(len(columns) - 1, "list_at", rows["list_at"])
        columns["list_at"] = amount_column("By past sales", rows["list_at"], currency)
    st.dataframe(
        shown,
        height="content" if len(shown) < 14 else 500,
        hide_index=True,
        column_config=columns,
        placeholder="",
        alt="The inventory, with a suggested price and an action for each item",
    )


def show_chances(sheet: pd.DataFrame) -> None:
    """For a model that predicts deals, which gives no prices to act on."""
    percent = st.column_config.NumberColumn("Chance of a deal", format="percent")
    shown = sheet.sort_values("estimate", ascending=False, kind="stable").head(ROWS_ON_SCREEN)
    st.dataframe(
        shown[["name", "estimate", "evidence", "problem"]].rename(columns=str.capitalize),
        hide_index=True,
        column_config={"Name": "Title", "Estimate": percent},
        placeholder="",
        alt="Each ad's chance of a deal",
    )


def open_row(row: int | None) -> None:
    """Open this row of the sheet as it was last drawn, or with None close it."""
    st.session_state[OPEN_ROW] = row


def opened_row(labels: pd.Series) -> int | None:
    """The open item's row in the sheet about to be drawn. Another device may have moved it."""
    row, before = st.session_state.get(OPEN_ROW), st.session_state.get(_LAST_DRAWN, labels)
    st.session_state[_LAST_DRAWN] = labels
    if row is not None:
        row = next(iter(labels.index[labels == before.get(row)].tolist()), None)
        open_row(row)
    return row
