"""Filters in the page's address, so that they survive a reload and can be shared.

The session holds them, and every page's address follows it. So Back changes the page alone.
"""

import math
from contextlib import suppress
from datetime import date
from typing import Any

import streamlit as st

from mercari_core.charts.section import word_filter
from mercari_core.listings import Listings
from mercari_core.shop.history import SHOP_LAYOUT
from mercari_core.ui.analyse.choices import date_limits
from mercari_core.ui.analyse.filter_state import (
    OTHER_COLUMNS,
    PREFIX,
    SETTINGS,
    changed_filters,
    filter_defaults,
    filterable_extras,
    labels,
    set_filters,
    word_columns,
)
from mercari_core.ui.state import uploaded_listings

_OPENED_WITH = "_opened_with_filters"
_LONGEST_TEXT, _MOST_WORDS = 200, 10


def keep_filters_in_address(listings: Listings) -> None:
    """Take a new session's filters from the address, and from then on write them to it."""
    defaults, is_shop = filter_defaults(listings) | SETTINGS, listings.layout == SHOP_LAYOUT
    present = {
        name.removeprefix(PREFIX): st.query_params.get_all(name)
        for name in st.query_params
        if name.startswith(PREFIX)
    }
    # A reload drops an upload, so its labels stay out of the browser's history. A shop comes back,
    # though on a hosted app only after the first run.
    survives_reload = is_shop or uploaded_listings() is None
    opened_with = st.session_state.setdefault(_OPENED_WITH, {"shop" in st.query_params: present})
    if survives_reload and (linked := opened_with.pop(is_shop, None)):
        set_filters(_read(listings, linked, defaults))
    held = changed_filters(defaults) if survives_reload else {}
    wanted = {name: _written(value) for name, value in held.items()}
    for name in present.keys() - wanted.keys():
        del st.query_params[PREFIX + name]
    if changed := {PREFIX + name: v for name, v in wanted.items() if present.get(name) != v}:
        st.query_params.update(changed)


def _written(value: Any) -> list[str]:
    if isinstance(value, list):
        return value
    return [value if isinstance(value, str) else str(value).lower().removesuffix(".0")]


def _read(
    listings: Listings, linked: dict[str, list[str]], known: dict[str, Any]
) -> dict[str, Any]:
    """The values that make sense for this data. A link may be old, or edited by hand."""
    values = {}
    for name in linked.keys() & known.keys():
        with suppress(ValueError):
            values[name] = _value(listings, name, linked[name], known[name])
    # An extra column filters only while its box is open.
    values[OTHER_COLUMNS] = [
        name
        for name in filterable_extras(listings)
        if name in linked.get(OTHER_COLUMNS, [])
        or values.keys() & {name, f"{name}-from", f"{name}-to"}
    ]
    return values


def _value(listings: Listings, name: str, texts: list[str], default: Any) -> Any:
    last = texts[-1][:_LONGEST_TEXT]
    if name in [OTHER_COLUMNS, *map(word_filter, word_columns(listings))]:
        return [text[:_LONGEST_TEXT] for text in dict.fromkeys(texts) if text][:_MOST_WORDS]
    if isinstance(default, list):
        offered = set(labels(name))
        return [text for text in dict.fromkeys(texts) if text in offered]
    if isinstance(default, bool):
        return last.lower() == "true"
    if isinstance(default, str):
        return last
    if name in ("date-from", "date-to"):
        if not listings.has("date"):
            raise ValueError(name)
        earliest, latest = date_limits(listings)
        return min(max(date.fromisoformat(last), earliest), latest)
    if not math.isfinite(number := float(last)):
        raise ValueError(last)
    return max(number, 0.0) if name in ("price-from", "price-to") else number
