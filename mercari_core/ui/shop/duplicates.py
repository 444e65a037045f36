"""Pairs of rows that may be one sale, for the seller to settle."""

from collections.abc import Sequence

import streamlit as st

from mercari_core.money import counted
from mercari_core.shop.changes import Pair
from mercari_core.shop.descriptions import doubt_names
from mercari_core.shop.history import Shop
from mercari_core.shop.identity import asks_if_it_sold
from mercari_core.ui.shop.importing import forget_report
from mercari_core.ui.shop.session import shop_store
from mercari_core.ui.widgets import plain

MOST_SHOWN = 3


def show_doubts(shop: Shop) -> None:
    """They stay until they are answered, and the totals follow what is assumed meanwhile."""
    if not (doubts := shop.doubts):
        return
    with st.container(border=True):
        st.markdown(f":orange[:material/help:] **One sale or two?** {counted(len(doubts), 'pair')}")
        shown = doubts[:MOST_SHOWN]
        for doubt, (one, other) in zip(shown, doubt_names(shop, shown), strict=True):
            st.markdown(f"{plain(one)}  \n{plain(other)}")
            with st.container(horizontal=True, vertical_alignment="center"):
                _buttons([doubt], *_answers(doubt), f"{doubt.key}_{doubt.other}")
                st.caption(f"Counted as {_assumed(doubt).lower()} for now.")
        if rest := doubts[MOST_SHOWN:]:
            with st.expander(f"{counted(len(rest), 'more pair')}", type="compact"):
                names = doubt_names(shop, rest)
                table = {
                    "This row": [one for one, _ in names],
                    "May be": [other for _, other in names],
                    "Counted as": list(map(_assumed, rest)),
                }
                st.dataframe(table, hide_index=True, alt="The other pairs in doubt")
                with st.container(horizontal=True):
                    _buttons(doubts, "Every pair is one sale", "Every pair is two", shop.version)


def _answers(doubt: Pair) -> tuple[str, str]:
    return ("Not sold", "Sold") if asks_if_it_sold(doubt) else ("One sale", "Two sales")


def _assumed(doubt: Pair) -> str:
    return _answers(doubt)[not doubt.same]


def _buttons(doubts: Sequence[Pair], one: str, two: str, key: str) -> None:
    def answer(same: bool) -> None:
        shop_store().answer(doubts, same=same)
        forget_report()

    for label, same in ((one, True), (two, False)):
        st.button(label, f"doubt_{key}_{same}", on_click=answer, args=(same,))
