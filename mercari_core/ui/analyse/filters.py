"""The sidebar filters that the dashboards share."""

from typing import Any

import streamlit as st

from mercari_core.analysis.glossary import in_english
from mercari_core.analysis.view import LEVELS, Filters, View
from mercari_core.listings import Listings
from mercari_core.postage import DEFAULT_POSTAGE, postage_in_price
from mercari_core.ui.state import active_listings, cached
from mercari_core.ui.widgets import plain

_CLEARED: dict[str, Any] = {
    "categories": [],
    "brands": [],
    "conditions": [],
    "shipping": [],
    "min_price": None,
    "max_price": None,
    "search": "",
}


def remembered(name: str) -> dict[str, Any]:
    """Arguments for a widget whose value survives a page change but not a change of data set."""
    return {"key": f"{name}_{active_listings().key}", "persist_state": "session"}


def filtered_view() -> View:
    """Draw the filters and return what they leave, or end the page if that is under two rows."""
    listings = active_listings()
    with st.sidebar:
        filters = _read_filters(listings)
    view = cached(("view", filters), lambda: View.of(listings, filters))
    if shortfall := view.shortfall():
        st.info(shortfall, icon=":material/filter_alt_off:")
        if len(view):
            price = f", {view.money(view.price[0])}" if view.has("price") else ""
            st.markdown(plain(f"{view.column('title').fillna('Untitled')[0]}{price}"))
        st.stop()
    st.sidebar.download_button(
        "Download report",
        lambda: _report(view),
        file_name="report.html",
        mime="text/html",
        help="Every dashboard's findings for these filters, as one page that needs no network.",
        on_click="ignore",
        icon=":material/download:",
        width="stretch",
    )
    # The line always has its place, or the first filter would move and rebuild every chart.
    scope = st.empty()
    if len(view) < len(listings):
        scope.caption(f"Filtered to {len(view):,} of {len(listings):,} listings.")
    return view


def _report(view: View) -> str:
    from mercari_core.charts.report import report_html

    return report_html(view)


def category_choices(view: View) -> list[str]:
    """Every category path at every depth: shallow ones first, then by size."""
    return list(dict.fromkeys(path for name in LEVELS for path in view.groups(name).commonest()))


def _choices(listings: Listings) -> dict[str, Any]:
    view = View.of(listings)
    categories = category_choices(view)
    names = categories + view.groups("region").commonest()
    return {
        "categories": categories,
        "brands": view.groups("brand").commonest(),
        "conditions": view.groups("condition").labels[1:].tolist(),
        "shipping": view.groups("shipping").labels[1:].tolist(),
        "has_price": view.has("price"),
        "has_postage": bool(postage_in_price(listings).any()),
        "has_english": any(in_english(name) != name for name in names),
    }


def _read_filters(listings: Listings) -> Filters:
    choices = cached("filter choices", lambda: _choices(listings))
    chosen: dict[str, Any] = {}
    if choices["has_postage"]:
        chosen["list_prices"] = st.toggle(
            "Take postage out of prices",
            help=plain(
                "Off: the buyer's total, as recorded. On: the list price, with "
                f"{View.of(listings).money(DEFAULT_POSTAGE)} taken out where the buyer paid it."
            ),
            **remembered("list_prices"),
        )
    if choices["has_english"]:
        chosen["english"] = st.toggle("English labels", True, **remembered("english"))
    chosen["search"] = st.text_input(
        "Title contains", max_chars=200, icon=":material/search:", **remembered("search")
    ).strip()
    for name, title in [
        ("categories", "Category"),
        ("brands", "Brand"),
        ("conditions", "Condition"),
        ("shipping", "Shipping"),
    ]:
        if len(choices[name]) > 1:
            # The widget holds the recorded names, so that switching language keeps the choice.
            shown = in_english if chosen.get("english") else str
            picked = st.multiselect(
                title, choices[name], format_func=shown, placeholder="All", **remembered(name)
            )
            chosen[name] = tuple(map(shown, picked))
    if choices["has_price"]:
        ends = {"min_price": "Price from", "max_price": "Price to"}
        for column, (name, title) in zip(st.columns(2), ends.items(), strict=True):
            chosen[name] = column.number_input(
                title, 0.0, value=None, step=1.0, format="%g", placeholder="Any", **remembered(name)
            )
    if any(chosen.get(name) not in (None, (), "") for name in _CLEARED):
        st.button("Clear filters", icon=":material/filter_alt_off:", on_click=_clear_filters)
    return Filters(**chosen)


def _clear_filters() -> None:
    st.session_state.update({remembered(name)["key"]: value for name, value in _CLEARED.items()})
