"""Show which column of an upload plays which role, and take corrections."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, Generic, TypeVar

import pandas as pd
import streamlit as st
from babel.numbers import get_currency_name

from mercari_core.analysis.view import FLAG_WORDS, column_title
from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.files.encodings import ENCODINGS
from mercari_core.data.options import Question, ReadOptions
from mercari_core.listings import CONDITIONS, SHIPPING, Listings
from mercari_core.ui.widgets import plain

Result = TypeVar("Result")

PREVIEW_ROWS = 8
CURRENCIES = "USD GBP EUR CAD AUD NZD JPY INR RUB CHF SEK NOK DKK PLN CZK BRL MXN CNY KRW SGD ZAR"

_DESCRIBING = {
    "description": "Description",
    "brand": "Brand",
    "category": "Category",
    "condition": "Condition",
    "shipping": "Who pays shipping",
}
_SALES_ROLES = {"title": "Title", "price": "Price", **_DESCRIBING, "date": "Date"}
_INVENTORY_ROLES = {"title": "Title", "price": "Current price", **_DESCRIBING, "cost": "Cost"}
_RARER_ROLES = {
    "id": "Listing's id",
    "quantity": "Quantity",
    "department": "Department",
    "subcategory": "Subcategory",
    "photo": "Photo's file name",
}
_HISTORY_ROLES = {
    "status": "Status",
    "order": "Order number",
    "discount": "Discount",
    "refund": "Amount refunded",
    "deal_probability": "Deal probability",
}


@dataclass
class Draft(Generic[Result]):
    """One upload, the visitor's corrections, and what came of reading it that way."""

    file_id: str
    file: BytesIO
    options: ReadOptions
    reopened: bool = False  # It is the file in use, and no longer in an uploader.
    released: tuple[str, ...] = ()  # Withheld columns that the visitor says are not personal.
    read_with: ReadOptions | None = None
    result: Result | None = None
    plan: ColumnPlan | None = None
    problem: Question | str | None = None

    def correct(self, **changes: Any) -> None:
        """Change these options, so that the file is read again."""
        self.options = replace(self.options, **changes)

    def offered(self, plan: ColumnPlan) -> list[str]:
        """The headers to choose from."""
        offered = {*plan.choices, *self.released}
        return [header for header in plan.headers if header in offered]


def show_roles(draft: Draft, listings: Listings | None, *, inventory: bool) -> None:
    """The pickers for roles and conventions, and a preview of the rows if there is a reading."""
    if (plan := draft.plan) is None:
        return
    # An inventory's page is about its prices, so a reading that worked stays folded there.
    title = f"Columns: {plan.layout.label}"
    with st.expander(title, expanded=listings is None or not inventory):
        _choose_columns(draft, plan, _INVENTORY_ROLES if inventory else _SALES_ROLES)
        with st.expander("More columns and conventions", type="compact"):
            _choose_columns(draft, plan, _RARER_ROLES | ({} if inventory else _HISTORY_ROLES))
            _choose_conventions(draft, plan, listings, inventory=inventory)
        if listings is not None:
            st.dataframe(
                _preview(listings), hide_index=True, alt="The first rows, as they are read"
            )
        if plan.personal or draft.released:
            _choose_withheld(draft, plan, inventory=inventory)


def _choose_withheld(draft: Draft, plan: ColumnPlan, *, inventory: bool) -> None:
    if plan.personal and not inventory:
        st.caption(plain(f"Dropped as personal details: {', '.join(plan.personal)}."))
    key = f"{draft.file_id}_released"
    st.session_state[key] = list(draft.released)

    def release() -> None:
        draft.released = tuple(st.session_state[key])

    st.multiselect(
        "Not personal after all",
        [header for header in plan.headers if header in {*plan.personal, *draft.released}],
        key=key,
        on_change=release,
        placeholder="Choose columns to offer in the boxes above",
    )


def _choose_columns(draft: Draft, plan: ColumnPlan, roles: Mapping[str, str]) -> None:
    headers = {header: header for header in draft.offered(plan)}
    for number, (role, label) in enumerate(roles.items()):
        if number % 4 == 0:
            slots = st.columns(4)

        def assign(header: str | None, role: str = role) -> None:
            draft.correct(mapping={**draft.options.mapping, role: header or ""})

        with slots[number % 4]:
            _select(
                f"{draft.file_id}_{role}", label, headers, plan.columns.get(role), assign, "None"
            )


def _choose_conventions(
    draft: Draft, plan: ColumnPlan, listings: Listings | None, *, inventory: bool
) -> None:
    found = draft.options.currency or (listings.currency if listings else None)
    codes = dict.fromkeys([*CURRENCIES.split(), *filter(None, [found])])
    choices = {
        "currency": (
            "Currency",
            {code: f"{code}, {get_currency_name(code, locale='en')}" for code in codes},
        ),
        "unit": ("Prices are in", {"whole": "Whole units", "cents": "Cents"}),
        "decimal": ("Numbers", {"point": "1,234.50", "comma": "1.234,50"}),
        "dates": ("Dates", {"day-first": "Day first", "month-first": "Month first"}),
        "encoding": ("Encoding", {name: name for name in ENCODINGS}),
    }
    if not inventory:
        choices["prices"] = ("Prices were", {"sold": "Paid", "asking": "Only asked"})
        choices["postage"] = ("Buyers' postage", {"included": "In the price", "excluded": "On top"})
    if not inventory and (draft.options.target or "deal_probability" in plan.columns):
        choices["target"] = ("Predict", {"deal_probability": "Chance of a deal", "price": "Price"})
    for number, (option, (label, wordings)) in enumerate(choices.items()):
        if number % 4 == 0:
            slots = st.columns(4)

        def settle(value: str | None, option: str = option) -> None:
            draft.correct(**{option: value})

        with slots[number % 4]:
            current = getattr(draft.options, option)
            _select(f"{draft.file_id}_as_{option}", label, wordings, current, settle, "Automatic")

    key = f"{draft.file_id}_extras"
    in_use = list(dict.fromkeys(extra.column for extra in plan.extras.values()))
    asked = draft.options.extras
    st.session_state[key] = in_use if asked is None else list(asked)
    spare = [header for header in draft.offered(plan) if header not in plan.columns.values()]
    st.multiselect(
        "Other columns that describe the item",
        list(dict.fromkeys([*spare, *st.session_state[key]])),
        key=key,
        on_change=lambda: draft.correct(extras=tuple(st.session_state[key])),
        help="Only what is known when listing, such as size or year. Money is never accepted.",
    )


def _select(
    key: str,
    label: str,
    wordings: Mapping[str, str],
    current: str | None,
    change: Callable[[str | None], None],
    empty: str,
) -> None:
    """A box that always shows the draft's value, and reports a new one."""
    st.session_state[key] = current
    st.selectbox(
        label,
        list(dict.fromkeys([*wordings, *filter(None, [current])])),
        index=None,
        format_func=lambda value: wordings.get(value, value),
        key=key,
        placeholder=empty,
        on_change=lambda: change(st.session_state[key]),
    )


def _preview(listings: Listings) -> pd.DataFrame:
    rows = listings.frame.head(PREVIEW_ROWS).drop(columns=["id", "user"], errors="ignore")
    for role, wordings in {"condition": CONDITIONS, "shipping": SHIPPING}.items():
        if role in rows:
            rows[role] = rows[role].map(wordings)
    if "date" in rows:
        rows["date"] = rows["date"].dt.date
    for name in listings.extras_of("flag"):
        rows[name] = rows[name].map(FLAG_WORDS)
    first = [role for role in ("title", "price", "deal_probability") if role in rows]
    rows = rows[first + [name for name in rows if name not in first]]
    return rows.rename(columns=column_title)
