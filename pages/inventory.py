"""Upload an inventory and download it priced."""

import pandas as pd
import streamlit as st

from mercari_core.data.files.export import csv_bytes
from mercari_core.data.reader import by_reason
from mercari_core.listings import CONDITIONS, SHIPPING
from mercari_core.money import currency_sign, money
from mercari_core.selling.inventory import (
    Batch,
    PricedRows,
    other_currency,
    price_file,
)
from mercari_core.selling.sentences import learnt_from, range_caveat
from mercari_core.ui.downloads import excel_download
from mercari_core.ui.memory import room_to_price
from mercari_core.ui.sell.active_model import active_model
from mercari_core.ui.sell.selling_terms import terms_inputs
from mercari_core.ui.state import latest
from mercari_core.ui.uploads import ask_after_pricing, inventory_upload
from mercari_core.ui.widgets import page_header, plain

ROWS_ON_SCREEN = 2000
TEMPLATE = "title,brand,condition,shipping,description,price,cost,quantity\n" + (
    "Nike Air Max 90 size 10,Nike,good,buyer,Light wear on the soles,120,20,1\n"
    "Pyrex mixing bowl set,,like new,buyer,,9,4,2\n"
)
HEADERS = {
    "title": "Title",
    "current": "Current price",
    "list_at": "List at",
    "list_low": "Range from",
    "list_high": "Range to",
    "evidence": "Evidence",
    "flag": "Flag",
    "at_stake": "At stake",
    "net": "You keep",
    "profit": "Profit",
    "problem": "Problem",
}
DEAL_HEADERS = {
    "title": "Title",
    "estimate": "Chance of a deal",
    "evidence": "Evidence",
    "problem": "Problem",
}

page_header("Price a file", "Upload an inventory and get it back with a price on every row.")
model = active_model()
chunks = inventory_upload("inventory") or []
if not chunks:
    st.caption(
        "Only a column of titles is needed. Brand, category, condition, shipping and description "
        "sharpen the prices; current price, cost and quantity show what is at stake."
    )
    st.download_button(
        "Download an example",
        TEMPLATE,
        "inventory.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )
    st.stop()

currency = model.sales.currency
with st.expander("Condition, shipping, fees and offers", icon=":material/tune:"):
    left, middle = st.columns(2)
    where_missing = "For the rows that don't say."
    condition = left.selectbox(
        "Condition",
        CONDITIONS,
        None,
        CONDITIONS.__getitem__,
        placeholder="Average",
        help=where_missing,
    )
    shipping = middle.selectbox(
        "Shipping",
        SHIPPING,
        None,
        SHIPPING.__getitem__,
        placeholder=SHIPPING[0],
        help=where_missing,
    )
    batch = Batch(terms_inputs(model), condition, shipping)


def price_all() -> list[PricedRows]:
    with room_to_price([chunk.listings for chunk in chunks]):
        return list(price_file(model, chunks, batch))


priced = latest("inventory", (chunks[0].listings.key, model.sales.key, batch), price_all)
advice = pd.concat([part.advice for part in priced], ignore_index=True)
items = pd.concat(
    [part.inventory.listings.frame.filter(["title", "price", "quantity"]) for part in priced],
    ignore_index=True,
)

ask_after_pricing(priced[-1].inventory)
if warning := other_currency(model.sales, chunks[0].listings):
    st.warning(plain(warning), icon=":material/currency_exchange:")
    items = items.drop(columns="price", errors="ignore")
with st.container(horizontal=True):
    st.metric("Rows priced", f"{advice['problem'].isna().sum():,} of {len(advice):,}", border=True)
    if "list_at" in advice:
        total = (
            advice["list_at"] * items.get("quantity", pd.Series(1, items.index)).fillna(1)
        ).sum()
        st.metric("Total at list prices", plain(money(total, currency)), border=True)
    if "flag" in advice:
        for flag in ("over-priced", "under-priced"):
            st.metric(flag.capitalize(), f"{(advice['flag'] == flag).sum():,}", border=True)
# These rows sort last, where a long file hides them.
if unpriced := advice["problem"].value_counts().to_dict():
    reasons = f"Left without a price ({by_reason(unpriced)}). The download marks each such row."
    st.warning(plain(reasons), icon=":material/warning:")


def priced_file() -> pd.DataFrame:
    return pd.concat([part.table for part in priced], ignore_index=True)


with st.container(horizontal=True):
    st.download_button(
        "Download CSV",
        lambda: csv_bytes(priced_file()),
        "priced.csv",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
    excel_download([part.table for part in priced], "priced.xlsx")

headers = HEADERS if "list_at" in advice else DEAL_HEADERS
shown = advice.assign(title=items["title"], current=items.get("price"))
order = [name for name in ("at_stake", "estimate") if name in shown]
shown = shown.sort_values(order, ascending=False, kind="stable")
shown = shown.head(ROWS_ON_SCREEN).filter(list(headers)).dropna(axis=1, how="all")
sign = currency_sign(currency)
formats = {"estimate": "%.0f%%", **dict.fromkeys(("net", "profit"), f"{sign}%,.2f")}
if "estimate" in shown:
    shown["estimate"] *= 100
if "current" in shown and (shown["current"] % 1).any():
    formats["current"] = formats["net"]
columns = {
    name: st.column_config.NumberColumn(headers[name], format=formats.get(name, f"{sign}%,.0f"))
    if pd.api.types.is_numeric_dtype(shown[name])
    else headers[name]
    for name in shown
}
columns["title"] = st.column_config.TextColumn("Title", width=260, pinned=True)
st.dataframe(
    shown, hide_index=True, column_config=columns, placeholder="", alt="The priced inventory"
)
remarks = [
    "Most money at stake first. A price is flagged only outside its range and on recent sales."
    * ("flag" in advice),
    f"Showing {len(shown):,} rows; the download has all, in their own order."
    * (len(shown) < len(advice)),
    learnt_from(model),
    range_caveat(model),
]
st.caption(plain(" ".join(filter(None, remarks))))
