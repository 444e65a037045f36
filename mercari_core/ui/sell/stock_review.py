"""Review the price changes, and take the accepted ones back to their sites."""

from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from mercari_core.data.files.export import excel_bytes, excel_obstacle
from mercari_core.data.inventory import Inventory
from mercari_core.data.reader import by_reason
from mercari_core.errors import InputError
from mercari_core.memory.budget import SERVER
from mercari_core.memory.weight import weigh
from mercari_core.money import counted, exact_money
from mercari_core.selling.stock.revise import EBAY, SHOPIFY, UNTRIED, revision
from mercari_core.selling.stock.sheet import (
    BY_HAND,
    LARGE_CHANGE,
    checklist,
    sites_of,
    total_change,
)
from mercari_core.selling.stock.week import when_done
from mercari_core.ui.sell.stock_rows import PricedStock, StockRows
from mercari_core.ui.sell.stock_table import amount_column
from mercari_core.ui.sell.stock_week import record
from mercari_core.ui.state import kept
from mercari_core.ui.widgets import (
    csv_download,
    download_button,
    plain,
    reset_widgets,
    resettable_key,
)

_TICKS = "_stock_ticks"
_WHERE = {EBAY: "Seller Hub, under Reports: Upload", SHOPIFY: "Products: Import, with overwrite on"}
# While a workbook is built, each cell is an object and then a piece of markup.
_MEMORY_PER_CELL = 300


def show_review(rows: StockRows, priced: PricedStock, today: date) -> None:
    """Old and new prices to tick, their total, and the downloads."""
    sheet = priced.sheet
    changes = sheet[sheet["is_change"]]
    if changes.empty:
        st.info("No price needs changing. Open an item to set a price of your own.")
        accepted = changes
    else:
        accepted = changes[_ticks(changes, rows.currency)]
    by_hand = accepted
    for (part, site), some in accepted.groupby(["part", "site"], sort=False):
        if site in (EBAY, SHOPIFY):
            inventory, own = priced.parts[str(part)].inventory, sheet[sheet["part"] == part]
            in_file = some.loc[_offer_files(str(site), inventory, own, some.index)]
            # A cross-listed item still has to be repriced on its other sites.
            by_hand = by_hand.drop(index=in_file.index[sites_of(in_file) == site])
    steps = pd.concat([by_hand, sheet[sheet["action"].isin(BY_HAND)]])
    if len(steps):
        listed = checklist(steps)
        others = len(listed) - len(by_hand)
        st.markdown(f"**By hand:** {len(by_hand):,} to reprice and {others:,} other steps.")
        csv_download("Download the checklist", lambda: listed, "checklist")
    if len(accepted):
        prices = counted(len(accepted), "price")

        def save() -> None:
            steps = accepted[["action", "new_price"]].to_dict("index")
            edits = {int(str(row)): when_done(step, today) for row, step in steps.items()}
            record(rows, edits, f"Saved {prices} as changed.")

        st.caption("Tap Done once the site has these prices, and they leave your to-do list.")
        st.button(f"Done: I changed {prices}", icon=":material/check:", on_click=save)


def _ticks(changes: pd.DataFrame, currency: str | None) -> list[bool]:
    """Which changes are accepted. A tick is dropped if the old or the new price changes."""
    said = kept().setdefault(_TICKS, {})
    offers = list(changes[["label", "price", "new_price"]].itertuples(index=False, name=None))
    ticks = [said.get(*each) for each in zip(offers, changes["is_backed"], strict=True)]
    key = f"{resettable_key('review')}_{hash(tuple(offers))}"

    def note_ticks() -> None:
        edited = st.session_state[key]["edited_rows"]
        said.update({offers[int(place)]: cells["accept"] for place, cells in edited.items()})

    def tick_all(is_accepted: bool) -> None:
        for offer, is_large in zip(offers, changes["is_large"], strict=True):
            if not (is_large and is_accepted):
                said[offer] = is_accepted
        reset_widgets("review")

    total = total_change(changes[ticks])
    told = f"Total change: {'+' if total > 0 else ''}{exact_money(total, currency)}"
    st.markdown(f"**{plain(told)}**, with {sum(ticks):,} of {len(ticks):,} accepted.")
    if not changes["is_backed"].all():
        st.caption(
            "Your own prices and those from recent sales start ticked. Tick others you want."
        )
    if large := changes["is_large"].sum():
        st.caption(f"Changes of over {LARGE_CHANGE:.0%} need a tick each ({large:,} here).")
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
    site: str, inventory: Inventory, sheet: pd.DataFrame, accepted: pd.Index
) -> pd.Index:
    """Draw a site's downloads for one part of the table, and return the rows that they change."""
    is_accepted, part = pd.Series(sheet.index.isin(accepted)), sheet["part"].iloc[0]
    try:
        files = revision(site, inventory, sheet.reset_index(drop=True), is_accepted)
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
                new, old = f"Download for {site}", f"Old {site} prices, to undo it"
                download = partial(download_button, mime="text/csv")
                download(new, files.upload, f"{name}.csv", key=f"{new} {part}", type="primary")
                download(old, files.undo, f"{name}-undo.csv", key=f"{old} {part}")
            st.caption(UNTRIED)
    return sheet.index[files.changes.index]


def show_downloads(priced: PricedStock) -> None:
    """Download buttons for each part of the table."""
    st.caption("Every row and column as it came, with the advice on the right.")
    for name, part in priced.parts.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(priced.parts) > 1:
                st.markdown(f"**{name}**", width=80)
            table = part.table
            csv_download("Download CSV", table.copy, "priced", key=name, type="primary")
            excel_download(table, "priced.xlsx", key=f"{name} for Excel")


def excel_download(table: pd.DataFrame, file_name: str, key: str | None = None) -> None:
    """A button for the table as a workbook or, if Excel cannot hold it, the reason.

    That must be known beforehand: a download that fails can tell the page nothing.
    """

    def build() -> bytes:
        with SERVER.claim(_MEMORY_PER_CELL * table.size + 4 * weigh(table)):
            return excel_bytes(table)

    obstacle = excel_obstacle(table)
    download_button("Download Excel", build, file_name, key=key, disabled=obstacle is not None)
    if obstacle:
        st.warning(plain(obstacle), icon=":material/warning:")
