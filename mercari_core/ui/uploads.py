"""Take an upload, show how it is read, and let the visitor correct that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import pandas as pd
import streamlit as st
from babel.numbers import get_currency_name
from streamlit.runtime.uploaded_file_manager import UploadedFile

from mercari_core.analysis.view import FLAG_WORDS, column_title
from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.files.archives import SUFFIXES
from mercari_core.data.files.encodings import ENCODINGS
from mercari_core.data.options import (
    HOSTED,
    LOCAL,
    MB,
    AmbiguityError,
    Limits,
    Question,
    ReadOptions,
)
from mercari_core.data.reader import Inventory, Reading, plan_for, read_inventory, read_sales
from mercari_core.errors import InputError
from mercari_core.listings import CONDITIONS, SHIPPING, Listings
from mercari_core.ui.memory import admitted, room_to_read
from mercari_core.ui.state import is_hosted, kept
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
    "quantity": "Quantity",
    "department": "Department",
    "subcategory": "Subcategory",
    "photo": "Photo's file name",
}
_HISTORY_ROLES = {
    "status": "Status",
    "order": "Order number",
    "refund": "Amount refunded",
    "deal_probability": "Deal probability",
}


@dataclass
class _Draft(Generic[Result]):
    """One upload, the visitor's corrections, and what came of reading it that way."""

    file_id: str
    options: ReadOptions
    read_with: ReadOptions | None = None
    result: Result | None = None
    plan: ColumnPlan | None = None
    problem: Question | str | None = None

    def correct(self, **changes: Any) -> None:
        self.options = replace(self.options, **changes)


def upload_limits() -> Limits:
    """How much a visitor may upload to this server."""
    limits = HOSTED if is_hosted() else LOCAL
    served = st.get_option("server.maxUploadSize") * MB
    return replace(limits, file_bytes=min(limits.file_bytes, served))


def sales_upload(key: str, offer: Callable[[Listings], None]) -> Reading | None:
    """Ask for a history of sales. Returns its reading once there is one.

    `offer` draws the way to accept it, above the columns and preview, which fill a screen.
    """
    draft = _take_upload("Sales history", key, read_sales, inventory=False)
    if draft is None:
        return None
    if reading := draft.result:
        found = f"Found {len(reading.listings):,} listings. Check their columns below."
        st.markdown(plain(found))
        _show_remarks(draft, reading.notes, reading.questions)
    above = st.container()
    _show_roles(draft, reading.listings if reading else None, inventory=False)
    if reading:
        with above:
            offer(reading.listings)
    return reading


def inventory_upload(key: str) -> list[Inventory] | None:
    """Ask for a file to price. Returns its chunks, the same objects until something changes."""

    def read(file: UploadedFile, options: ReadOptions) -> list[Inventory]:
        return list(read_inventory(file, options))

    draft = _take_upload("Inventory", key, read, inventory=True)
    if draft is None:
        return None
    if chunks := draft.result:
        _show_remarks(draft, chunks[-1].notes, chunks[-1].questions)
    _show_roles(draft, chunks[0].listings if chunks else None, inventory=True)
    return chunks


def _take_upload(
    label: str, key: str, read: Callable[[UploadedFile, ReadOptions], Result], *, inventory: bool
) -> _Draft[Result] | None:
    limits, slot = upload_limits(), "_inventory_draft" if inventory else "_sales_draft"
    file = st.file_uploader(
        label,
        type=list(SUFFIXES),
        key=key,
        max_upload_size=limits.file_bytes // MB,
        help=f"CSV, TSV, Excel, JSON, JSON Lines or parquet, plain or in gz, zip or 7z. Up to "
        f"{limits.rows:,} rows, and {limits.unpacked_bytes // MB:,} MB once unpacked.",
    )
    if file is None:
        kept().pop(slot, None)
        return None
    draft = kept().get(slot)
    if draft is None or draft.file_id != file.file_id:
        draft = kept()[slot] = _Draft(file.file_id, ReadOptions(limits=limits))
    if draft.read_with != draft.options:
        with room_to_read(file):
            draft.result = draft.problem = None
            try:
                draft.plan = plan_for(file, draft.options, inventory=inventory)
                if "title" in draft.plan.columns:
                    draft.result = admitted(read(file, draft.options))
                else:
                    draft.problem = "Choose the column that holds the items' titles."
            except AmbiguityError as error:
                draft.problem = error.question
            except InputError as error:
                draft.problem = str(error)
            draft.read_with = draft.options
    if isinstance(draft.problem, Question):
        _ask(draft, draft.problem)
    elif draft.problem:
        st.error(plain(draft.problem), icon=":material/error:")
    return draft


def _ask(draft: _Draft, question: Question) -> None:
    st.warning(plain(question.text), icon=":material/help:")
    # Another sheet has other columns.
    fresh: dict[str, Any] = {"mapping": {}, "extras": None} if question.option == "part" else {}
    with st.container(horizontal=True):
        for value, wording in question.answers.items():
            st.button(
                plain(wording),
                key=f"{draft.file_id}_{question.option}_{value}",
                on_click=draft.correct,
                kwargs={question.option: value} | fresh,
            )


def _show_remarks(draft: _Draft, notes: Sequence[str], questions: Sequence[Question]) -> None:
    for question in questions:
        _ask(draft, question)
    if notes:
        st.caption(plain(" ".join(notes)))


def _show_roles(draft: _Draft, listings: Listings | None, *, inventory: bool) -> None:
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
        if plan.personal and not inventory:
            st.caption(plain(f"Dropped as personal details: {', '.join(plan.personal)}."))


def _choose_columns(draft: _Draft, plan: ColumnPlan, roles: Mapping[str, str]) -> None:
    headers = {header: header for header in plan.choices}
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
    draft: _Draft, plan: ColumnPlan, listings: Listings | None, *, inventory: bool
) -> None:
    found = draft.options.currency or (listings.currency if listings else None)
    codes = dict.fromkeys([*CURRENCIES.split(), *filter(None, [found])])
    choices = {
        "currency": (
            "Currency",
            {code: f"{code}, {get_currency_name(code, locale='en')}" for code in codes},
        ),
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
    spare = [header for header in plan.choices if header not in plan.columns.values()]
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
