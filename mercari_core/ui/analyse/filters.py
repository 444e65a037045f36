"""The sidebar filters that the dashboards share."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mercari_core.analysis.glossary import in_english
from mercari_core.analysis.view import LEVELS, Filters, View, column_title
from mercari_core.listings import Listings
from mercari_core.postage import DEFAULT_POSTAGE, postage_in_price
from mercari_core.ui.analyse.choices import remembered
from mercari_core.ui.analyse.report_dialog import offer_report
from mercari_core.ui.state import active_listings, cached, uploaded_listings
from mercari_core.ui.widgets import plain

_ROLE_TITLES = {
    "category": "Category",
    "brand": "Brand",
    "condition": "Condition",
    "shipping": "Shipping",
}
_PREFIX, _EXTRAS = "filter-", "other-columns"


def _kept(name: str) -> dict[str, Any]:
    """Arguments for a filter's widget.

    On the server's data its value is in the address, so it survives a reload and can be shared.
    A visitor's own labels stay out of the browser's history, and go when their data does.
    """
    if uploaded_listings() is None:
        return {"key": _PREFIX + name, "bind": "query-params", "persist_state": "session"}
    return remembered(_PREFIX + name)


def _blanks(listings: Listings) -> dict[str, Any]:
    """The key of every widget that can narrow the rows, and its value when it does not."""
    ranges = ["price", "date", *listings.extras_of("number")]
    blanks: dict[str, Any] = {
        **{name: [] for name in [*_ROLE_TITLES, *listings.extras_of("category", "flag")]},
        **{f"{name}-{end}": None for name in ranges for end in ("from", "to")},
        **dict.fromkeys(["title", *listings.extras_of("text")], ""),
    }
    return {_kept(name)["key"]: blank for name, blank in blanks.items()}


def is_filtered() -> bool:
    """Whether this visitor has any filter set, for pages that do not draw the filters."""
    blanks = _blanks(active_listings())
    return any(st.session_state.get(key, blank) != blank for key, blank in blanks.items())


def address_has_filters() -> bool:
    """Whether the page's address names a filter."""
    return any(name.startswith(_PREFIX) for name in st.query_params)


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
    offer_report(view)
    # The line always has its place, or the first filter would move and rebuild every chart.
    scope = st.empty()
    if len(view) < len(listings):
        scope.caption(f"Filtered to {len(view):,} of {len(listings):,} listings.")
    return view


def category_choices(view: View) -> list[str]:
    """Every category path at every depth: shallow ones first, then by size."""
    return list(dict.fromkeys(path for name in LEVELS for path in view.groups(name).commonest()))


def _labels(listings: Listings, name: str) -> list[str]:
    def compute() -> list[str]:
        view = View.of(listings)
        if name == "category":
            return category_choices(view)
        groups = view.groups(name)
        return (
            groups.labels[1:].tolist() if name in ("condition", "shipping") else groups.commonest()
        )

    return cached(("filter labels", name), compute)


def _facts(listings: Listings) -> dict[str, Any]:
    names = _labels(listings, "category") + _labels(listings, "region")
    dates = listings.column("date").dropna()
    return {
        "has_price": listings.has("price"),
        "has_postage": bool(postage_in_price(listings).any()),
        "has_english": any(in_english(name) != name for name in names),
        "days": (dates.min().date(), dates.max().date()) if len(dates) else None,
        "extras": list(
            filter(listings.has, listings.extras_of("category", "flag", "number", "text"))
        ),
    }


def _read_filters(listings: Listings) -> Filters:
    facts = cached("filter facts", lambda: _facts(listings))
    chosen: dict[str, Any] = {}
    if facts["has_postage"]:
        chosen["list_prices"] = st.toggle(
            "Take postage out of prices",
            help=plain(
                "Off: the buyer's total, as recorded. On: the list price, with "
                f"{View.of(listings).money(DEFAULT_POSTAGE)} taken out where the buyer paid it."
            ),
            **_kept("list-prices"),
        )
    if facts["has_english"]:
        chosen["english"] = st.toggle(
            "English labels", True, on_change=_relabel, args=(listings,), **_kept("in-english")
        )
    shown = in_english if chosen.get("english") else str
    chosen["search"] = _words("Title contains", "title")
    fields = ("categories", "brands", "conditions", "shipping")
    for field, (name, title) in zip(fields, _ROLE_TITLES.items(), strict=True):
        if len(_labels(listings, name)) > 1:
            chosen[field] = _some_labels(listings, name, title, shown)
    if facts["has_price"]:
        chosen["min_price"], chosen["max_price"] = _number_range("price", lowest=0.0)
    if facts["days"]:
        first, last = facts["days"]
        chosen["first_day"], chosen["last_day"] = (
            st.date_input(f"Date {end}", None, first, last, **_kept(f"date-{end}"))
            for end in ("from", "to")
        )
    if facts["extras"]:
        chosen |= _extra_filters(listings, facts["extras"], shown)
    # Always drawn, or it would push the report's button from under a click that commits a filter.
    st.button(
        "Clear filters",
        icon=":material/filter_alt_off:",
        type="tertiary",
        disabled=not is_filtered(),
        on_click=st.session_state.update,
        args=(_blanks(listings) | {_kept(_EXTRAS)["key"]: []},),
    )
    return Filters(**chosen)


def _extra_filters(
    listings: Listings, extras: list[str], shown: Callable[[str], str]
) -> dict[str, tuple]:
    names = st.multiselect(
        "Filter by other columns",
        extras,
        format_func=column_title,
        placeholder="None",
        on_change=_forget_closed_columns,
        args=(listings,),
        **_kept(_EXTRAS),
    )
    labels, ranges, texts = [], [], []
    for name in names:
        title = plain(column_title(name))
        if listings.extras[name] == "number":
            ranges.append((name, *_number_range(name)))
        elif listings.extras[name] == "text":
            texts.append((name, _words(f"{title} contains", name)))
        else:
            labels.append((name, _some_labels(listings, name, title, shown)))
    return {"labels": tuple(labels), "ranges": tuple(ranges), "texts": tuple(texts)}


def _words(title: str, name: str) -> str:
    return st.text_input(title, max_chars=200, icon=":material/search:", **_kept(name)).strip()


def _some_labels(
    listings: Listings, name: str, title: str, shown: Callable[[str], str]
) -> tuple[str, ...]:
    # The widget holds the recorded names, so that switching language keeps the choice.
    options = _labels(listings, name)
    picked = st.multiselect(title, options, format_func=shown, placeholder="All", **_kept(name))
    return tuple(map(shown, picked))


def _number_range(name: str, lowest: float | None = None) -> list[float | None]:
    return [
        column.number_input(
            plain(f"{column_title(name)} {end}"),
            lowest,
            value=None,
            step=1.0,
            format="%g",
            placeholder="Any",
            **_kept(f"{name}-{end}"),
        )
        for column, end in zip(st.columns(2), ("from", "to"), strict=True)
    ]


def _relabel(listings: Listings) -> None:
    """Send the choices again. The browser holds them as shown, and would return the old words."""
    state = st.session_state
    state.update({key: state[key] for key in _blanks(listings) if state.get(key)})


def _forget_closed_columns(listings: Listings) -> None:
    blanks, state = _blanks(listings), st.session_state
    for name in set(listings.extras) - set(state[_kept(_EXTRAS)["key"]]):
        keys = (_kept(name + end)["key"] for end in ("", "-from", "-to"))
        state.update({key: blanks[key] for key in keys if key in blanks and key in state})
