"""The box that takes a copied page or typed prices, and what was read from it."""

import pandas as pd
import polars as pl
import streamlit as st

from mercari_core.charts.suggestion import looked_up_figure
from mercari_core.errors import InputError
from mercari_core.money import price_tag
from mercari_core.pasted.listing import ACTIVE
from mercari_core.selling.listing import look_up_sentences
from mercari_core.selling.listing.suggestion import Suggestion
from mercari_core.selling.today.looked_up import active_link, read_look_up, sold_links
from mercari_core.selling.today.model_numbers import search_words
from mercari_core.ui.shop.session import current_shop, shop_store
from mercari_core.ui.widgets import (
    plain,
    reset_widgets,
    resettable_key,
    show_chart,
    show_error,
)

_SAID, _BOX = "_look_up_said", "_look_up_box"
ROWS_IN_VIEW, ROW_PIXELS = 6, 35


def show_look_up(title: str, answer: Suggestion | None, currency: str | None, key: str) -> None:
    """Links to sold listings, the box for them, and every listing looked up for this title."""
    words = search_words(title)
    # A new box for each text. Emptying the old one would race with the browser sending it again.
    box = f"{key}_{resettable_key('box')}_{hash(title)}"
    st.session_state[_BOX] = box, title, currency
    with st.container(border=True, gap="xsmall"):
        sites = " · ".join(f"[{site}]({url})" for site, url in sold_links(words).items())
        st.markdown(f"**Get today's price.** Open sold listings on {sites}, then copy the page.")
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            st.text_area(
                "What they sold for",
                key=box,
                height=68,
                placeholder="Select all, copy, and paste here. Or type 45, 50, 48",
            )
            # Leaving the box sends it, and a phone has no other way to leave it.
            st.button("Update", key=f"{key}_update")
        _show_what_was_said(box, title)
        if answer is not None and len(answer.looked_up):
            _show_listings(answer, words, key)


def take_looked_up() -> None:
    """Move the box's text into the shop. Text that cannot be read stays, to be corrected.

    A callback would be lost if the next item's title overtook it.
    """
    key, title, currency = st.session_state.get(_BOX, (None, "", None))
    if key is None or not st.session_state.get(key, "").strip():
        return
    try:
        rows, skipped = read_look_up(title, st.session_state[key], currency)
        new = shop_store().keep_looked_up(rows)
    except InputError as error:
        st.session_state[_SAID] = title, str(error), None
        return
    notes = [look_up_sentences.kept(new, len(rows)), *(f"Left out: {note}" for note in skipped)]
    st.session_state[_SAID] = title, None, " ".join(notes)
    reset_widgets("box")
    del st.session_state[_BOX]


def _show_what_was_said(key: str, title: str) -> None:
    about, error, note = st.session_state.get(_SAID, (None, None, None))
    if about == title and error and st.session_state[key]:
        show_error(error)
    elif about == title and note:
        st.caption(plain(note))


def _show_listings(answer: Suggestion, words: str, key: str) -> None:
    st.markdown("\n".join(f"- {plain(each)}" for each in look_up_sentences.findings(answer)))
    if answer.demand.on_sale is None and answer.demand.sold:
        st.caption(f"For the competition, paste [what is on sale]({active_link(words)}) too.")
    if chart := looked_up_figure(answer):
        show_chart(*chart, key=f"{key}_chart")
    rows = answer.looked_up
    if len(ended := rows[rows["state"] != ACTIVE]):
        _show_ticks(ended, key)
    if len(own := rows.index[rows["search"].isna()]):
        st.button(
            "Delete this look-up",
            key=f"{key}_delete",
            icon=":material/delete:",
            type="tertiary",
            on_click=_edit,
            args=({each: {"removed": True} for each in own},),
        )


def _show_ticks(rows: pd.DataFrame, key: str) -> None:
    # An edit is a position, so it must not outlive the rows that it was made on.
    key = f"{key}_ticks_{hash((*rows.index, *rows['counted']))}_{current_shop().version}"

    def tick() -> None:
        edits = st.session_state[key]["edited_rows"].items()
        _edit({rows.index[int(row)]: {"ticked": edit["Use"]} for row, edit in edits})

    table, notes = listings_table(rows), rows["note"].astype("str")
    # A column of its own would lie off the screen.
    table["Title"] = (notes + " · " + table["Title"]).fillna(notes).fillna(table["Title"])
    table = table.dropna(axis=1, how="all")
    table.insert(0, "Use", rows["counted"])
    st.data_editor(
        table.fillna({name: "" for name in table if name != "Use"}),
        key=key,
        on_change=tick,
        hide_index=True,
        disabled=list(table.columns[1:]),
        height=ROW_PIXELS * (min(len(table), ROWS_IN_VIEW) + 1) + 3,
        column_config={
            "Use": st.column_config.CheckboxColumn(width=64),
            "Title": st.column_config.TextColumn(width="large"),
        },
        alt="The looked-up listings, closest first",
    )


def listings_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Looked-up listings as text, with their most useful columns first."""

    def amounts(name: str) -> list[str | None]:
        codes = rows["currency"].astype(object).where(rows["currency"].notna(), None)
        pairs = zip(rows[name], codes, strict=True)
        return [None if pd.isna(a) else price_tag(a, code) if a else "Free" for a, code in pairs]

    columns = {"Price": amounts("price"), "Title": rows["title"].astype("str")}
    columns |= {"Date": rows["date"].dt.strftime("%d %b %Y"), "Condition": rows["condition"]}
    return pd.DataFrame(columns | {"Shipping": amounts("postage")}, index=rows.index)


def _edit(edits: dict[str, dict[str, bool]]) -> None:
    held = current_shop().looked_up.filter(pl.col("key").is_in(list(edits)))["key"]
    shop_store().edit_looked_up({key: edits[key] for key in held})
    st.session_state.pop(_SAID, None)
