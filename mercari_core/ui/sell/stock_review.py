"""Review the price changes, and take the accepted ones back to their sites."""

from functools import partial

import pandas as pd
import streamlit as st

from mercari_core.data.files.export import csv_bytes
from mercari_core.data.reader import Inventory, by_reason
from mercari_core.errors import InputError
from mercari_core.money import exact_money
from mercari_core.selling.actions import RELIST
from mercari_core.selling.revise import EBAY, SHOPIFY, UNTRIED, revision
from mercari_core.selling.stock_sheet import checklist, total_change
from mercari_core.ui.sell.stock_source import StockRows
from mercari_core.ui.sell.stock_table import amount_column
from mercari_core.ui.widgets import plain

_ROUND = "_stock_review_round"
_WHERE = {EBAY: "Seller Hub, under Reports: Upload", SHOPIFY: "Products: Import, with overwrite on"}
_download = partial(st.download_button, mime="text/csv", on_click="ignore")


def show_review(
    rows: StockRows, inventory: Inventory, sheet: pd.DataFrame, currency: str | None
) -> None:
    """Old and new prices to tick, their total, and the downloads."""
    changes = sheet[sheet["is_change"]]
    if changes.empty:
        st.info("No price needs changing. Open a row to set a price of your own.")
        accepted = changes
    else:
        accepted = changes[_ticks(rows, changes, currency)]
    by_hand = accepted
    for site in (site for site in (EBAY, SHOPIFY) if (accepted["site"] == site).any()):
        is_accepted = pd.Series(sheet.index.isin(accepted.index), sheet.index)
        by_hand = by_hand.drop(index=_offer_files(site, inventory, sheet, is_accepted))
    steps = pd.concat([by_hand, sheet[sheet["action"] == RELIST]])
    if len(steps):
        st.markdown(
            f"**By hand:** {len(by_hand):,} to reprice and {len(steps) - len(by_hand):,} to relist."
        )
        listed = checklist(steps)
        icon = ":material/checklist:"
        _download("Download the checklist", lambda: csv_bytes(listed), "checklist.csv", icon=icon)


def _ticks(rows: StockRows, changes: pd.DataFrame, currency: str | None) -> list[bool]:
    """Which changes are accepted. A tick is for one price, and lapses if that changes."""
    said = rows.notes("ticks")
    offers = list(zip(changes.index, changes["new_price"], strict=True))
    ticks = [said.get(*each) for each in zip(offers, changes["is_backed"], strict=True)]
    key = f"review_{hash((rows.identity, *offers))}_{st.session_state.get(_ROUND, 0)}"

    def note_ticks() -> None:
        edited = st.session_state[key]["edited_rows"]
        said.update({offers[int(place)]: cells["accept"] for place, cells in edited.items()})

    def tick_all(is_accepted: bool) -> None:
        said.update(dict.fromkeys(offers, is_accepted))
        st.session_state[_ROUND] = st.session_state.get(_ROUND, 0) + 1

    total = total_change(changes[ticks])
    told = f"Total change: {'+' if total > 0 else ''}{exact_money(total, currency)}"
    st.markdown(f"**{plain(told)}**, with {sum(ticks):,} of {len(ticks):,} accepted.")
    if not changes["is_backed"].all():
        st.caption(
            "Your own prices and those from recent sales start ticked. Tick others you want."
        )
    with st.container(horizontal=True):
        st.button("Accept all", on_click=tick_all, args=(True,))
        st.button("Accept none", on_click=tick_all, args=(False,))
    shown = changes[["name", "price", "new_price", "quantity", "reason"]].assign(accept=ticks)
    columns = {
        "accept": st.column_config.CheckboxColumn("", width=40),
        "name": st.column_config.TextColumn("Title", width=165),
        "price": amount_column("Old", shown["price"], currency, width=65),
        "new_price": amount_column("New", shown["new_price"], currency, width=65),
        "quantity": st.column_config.NumberColumn("Left", width=50),
        "reason": st.column_config.TextColumn("Why", width=440),
    }
    st.data_editor(
        shown[list(columns)].reset_index(drop=True),
        hide_index=True,
        column_config=columns,
        disabled=list(columns)[1:],
        key=key,
        on_change=note_ticks,
        alt="The price changes, to accept or not",
    )
    return ticks


def _offer_files(
    site: str, inventory: Inventory, sheet: pd.DataFrame, is_accepted: pd.Series
) -> pd.Index:
    """Draw a site's downloads, and return the rows that they change."""
    try:
        files = revision(site, inventory, sheet, is_accepted)
    except InputError as error:
        st.caption(plain(error))
        return sheet.index[:0]
    if left_out := files.left_out["why"].value_counts().to_dict():
        st.caption(plain(f"On the checklist and not in {site}'s file ({by_reason(left_out)})."))
    if len(files.changes):
        with st.container(border=True):
            st.markdown(f"**{site}:** {len(files.changes):,} to upload in {_WHERE[site]}.")
            with st.container(horizontal=True):
                name = f"{site.lower()}-prices"
                _download(f"Download for {site}", files.upload, f"{name}.csv", type="primary")
                _download(f"Old {site} prices, to undo it", files.undo, f"{name}-undo.csv")
            st.caption(UNTRIED)
    return files.changes.index
