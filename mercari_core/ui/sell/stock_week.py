"""This week's actions as cards, each with Done and Not now."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import pandas as pd
import streamlit as st

from mercari_core.money import counted, price_tag
from mercari_core.selling.stock.actions import REST_DAYS
from mercari_core.selling.stock.sheet import LOOK_FIRST
from mercari_core.selling.stock.week import (
    WEEKLY_ACTIONS,
    actions_in,
    dealt_with,
    to_do,
    when_done,
    when_put_off,
)
from mercari_core.shop.descriptions import quoted
from mercari_core.ui.sell.stock_rows import StockRows
from mercari_core.ui.sell.stock_table import action_badge, open_row
from mercari_core.ui.shop.session import current_shop, shop_store
from mercari_core.ui.widgets import (
    plain,
    showing_errors,
)

_QUOTA = "_stock_quota"


def show_week(rows: StockRows, sheet: pd.DataFrame, today: date) -> None:
    """What is left of the week's list. It does not fill up again until the seller asks."""
    tasks, done = to_do(sheet), dealt_with(current_shop(), today)
    finished = sum(map(actions_in, done))
    room = st.session_state.get(_QUOTA, WEEKLY_ACTIONS) - finished
    shown = tasks.head(min(max(room, 0), WEEKLY_ACTIONS))
    waiting = len(tasks) - len(shown)
    told = [f"**{len(shown)} to do**, most money first." if len(shown) else "**All done.**"]
    told += [f"{finished:,} dealt with this week."] if done else []
    told += [f"{waiting:,} more can wait."] if waiting else []
    told += ["Nothing needs doing until a listing ages or a price moves."] if tasks.empty else []
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(" ".join(told), width="content")
        if done:
            st.button("Undo the last", on_click=_undo, args=(done[-1].id,), type="tertiary")
    if rows.keys[shown.index].isna().any():
        st.caption("Done and Not now keep this list in your shop, so that it remembers.")
    for start in range(0, len(shown), 2):
        pair = shown.iloc[start : start + 2]
        for column, (_, task) in zip(st.columns(2), pair.iterrows(), strict=False):
            with column.container(border=True, height="stretch", gap="xsmall"):
                _card(rows, task, today)
    if waiting and shown.empty:
        more = {_QUOTA: finished + WEEKLY_ACTIONS}
        label = f"Show {min(waiting, WEEKLY_ACTIONS)} more"
        st.button(label, on_click=lambda: st.session_state.update(more))


def _card(rows: StockRows, task: pd.Series, today: date) -> None:
    st.markdown(f"**{plain(task['name'])}**")
    facts = [f"Now {price_tag(task['price'], rows.currency)}"] if pd.notna(task["price"]) else []
    if len(task["rows"]) > 1:
        facts.append(counted(len(task["rows"]), "variation"))
    elif task["quantity"] > 1:
        facts.append(f"{task['quantity']:,.0f} left")
    facts += [site for site in task[["listed_on", "site"]].dropna()[:1] if site != "Other"]
    st.markdown(f"{action_badge(task, rows.currency)} {plain(' · '.join(facts))}")
    reason = f"{task['reason']} {LOOK_FIRST}" if task["is_large"] else task["reason"]
    st.markdown(f":small[{plain(reason)}]")
    name, key = quoted(task["name"]), f"{task['label']}_{task.name}"
    answers = {
        "Done": (when_done(task, today), f"Saved: {name} is done."),
        "Not now": (when_put_off(today), f"{name} is put off for {REST_DAYS} days."),
    }
    with st.container(horizontal=True, height="stretch", vertical_alignment="bottom"):
        for label, (edit, saved) in answers.items():
            given = (rows, dict.fromkeys(task["rows"], edit), saved)
            kind: Any = "primary" if label == "Done" else "secondary"
            st.button(label, f"{label}_{key}", on_click=record, args=given, type=kind)
        st.button("Open", f"open_{key}", on_click=open_row, args=(task.name,), type="tertiary")


def record(rows: StockRows, edits: Mapping[int, Mapping[str, Any]], saved: str) -> None:
    """Save what was done about some rows, and say so."""
    with showing_errors(as_toast=True):
        rows.record(edits)
        st.toast(plain(saved), icon=":material/check:")


def _undo(change_id: str) -> None:
    if any(change.id == change_id for change in current_shop().changes):
        shop_store().undo(change_id)
        st.toast("Undone. It is back on the list.", icon=":material/undo:")
