"""Show which column of an upload plays which role, and take corrections."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from typing import Any, Generic, TypeVar

import pandas as pd
import streamlit as st
from babel.numbers import get_currency_name

from mercari_core.analysis.view import FLAG_WORDS, column_title
from mercari_core.data.columns.column_plan import ColumnPlan
from mercari_core.data.files.encodings import ENCODINGS
from mercari_core.data.options import CHARGES, DETAILS, SUMMED, Question, ReadOptions
from mercari_core.data.rows.marks import Price, price_meaning
from mercari_core.listings import CONDITIONS, SHIPPING, Listings
from mercari_core.ui.internals import Container
from mercari_core.ui.widgets import controlled, plain

Result = TypeVar("Result")

PREVIEW_ROWS = 8
COLUMNS_OPEN = "stock_columns"
CURRENCIES = "USD GBP EUR CAD AUD NZD JPY INR RUB CHF SEK NOK DKK PLN CZK BRL MXN CNY KRW SGD ZAR"

LABELS = {
    **{"title": "Title", "price": "Price", "list_price": "Asking price", "cost": "Cost"},
    **{"description": "Description", "brand": "Brand", "category": "Category"},
    **{"condition": "Condition", "shipping": "Who pays shipping", "date": "Date"},
    **{"site": "Site", "status": "Status", "sold": "Marked as sold", "sold_price": "Sold for"},
    **{"listed": "Date listed", "watchers": "Watchers or likes", "quantity": "Quantity"},
    **{"fees": "Fees", "shipping_cost": "Shipping you paid", "postage": "Shipping buyers paid"},
    **{"payout": "Payout", "order": "Order number", "refund": "Amount refunded"},
    **{"discount": "Discount", "cancelled": "Cancelled or returned", "id": "Listing's id"},
    **{"department": "Department", "subcategory": "Subcategory", "currency": "Each row's currency"},
    **{"photo": "Photo's file name", "deal_probability": "Deal probability", "user": "Posted by"},
    **{"sku": "SKU", "listing_id": "Site's listing number", "variation": "Variation"},
    **{"in_stock": "Quantity left", "sold_so_far": "Sold so far", "days_listed": "Days listed"},
    **{"sale_format": "Auction or fixed price", "listed_on": "Sites it is listed on"},
    **{"listing": "Listing that has variations", "start_price": "A variation's price"},
    **{"bundle": "Sold in a bundle", "offer": "Sold on an offer", "time": "Time of sale"},
    **{"transaction": "Transaction number", "amount": "Amount of a refund or fee row"},
    **{"order_discount": "Order's discount", "order_subtotal": "Order's subtotal"},
    **{"coupon": "Coupon", "fees_returned": "Fees refunded", "tax_received": "Tax you collected"},
    **{"payout_currency": "Payout's currency", "fee_note": "What a fee was for"},
}


@dataclass(frozen=True)
class Page:
    """A page's boxes, most needed first. Every other role that it uses comes after them."""

    first: str
    more: str
    unused: tuple[str, ...]

    @property
    def groups(self) -> tuple[list[str], list[str], list[str]]:
        """The roles that show at once, those in a fold, and the rest."""
        first, more = self.first.split(), self.more.split()
        return first, more, [role for role in LABELS if role not in (*first, *more, *self.unused)]


HISTORY = Page(
    "title price description brand category condition shipping date",
    "site status order id quantity discount refund department subcategory photo deal_probability",
    ("sold_price", *(role for role in DETAILS if role != "listed"), *CHARGES),
)
STOCK = Page(
    "title list_price cost listed watchers status sold site",
    "brand category condition shipping description quantity date sold_price sku listing_id "
    "variation days_listed",
    ("price", "deal_probability", "user", *CHARGES),
)
SHOP = Page(
    "title price date site fees shipping_cost postage payout cost status list_price listed",
    "quantity order refund discount sold watchers brand category condition sku",
    ("sold_price", "photo", "deal_probability", "user"),
)


@dataclass
class Draft(Generic[Result]):
    """One upload, the visitor's corrections, and what came of reading it that way."""

    file_id: str
    file: BytesIO
    options: ReadOptions
    reopened: bool = False  # It is the file in use, and no longer in an uploader.
    released: Sequence[str] = ()  # Withheld columns that the visitor says are not personal.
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


def show_roles(draft: Draft, page: Page, preview: pd.DataFrame | None) -> None:
    """The pickers for roles and conventions, and a preview of the rows if there is a reading."""
    if (plan := draft.plan) is None:
        return
    first, more, rest = page.groups
    # The Inventory page is about its prices, so a reading that worked stays folded there. Its
    # forty boxes and its grid would keep the browser busy, so they are drawn only when it is open.
    title = f"Columns: {plan.layout.label}"
    if preview is None or page is not STOCK:
        fold = st.expander(title, expanded=True)
    elif not (fold := st.expander(title, key=COLUMNS_OPEN, on_change="rerun")).open:
        return
    with fold:
        _choose_columns(draft, plan, first)
        with st.expander("More columns and conventions", type="compact"):
            _choose_columns(draft, plan, more)
            _choose_conventions(draft, plan, page)
        with st.expander("Columns that few files have", type="compact"):
            _choose_columns(draft, plan, rest)
        if preview is not None:
            st.dataframe(preview, hide_index=True, alt="The first rows, as they are read")
        if plan.personal or draft.released:
            _choose_withheld(draft, plan)


def _choose_withheld(draft: Draft, plan: ColumnPlan) -> None:
    if plan.personal and not plan.inventory:
        st.caption(plain(f"Dropped as personal details: {', '.join(plan.personal)}."))
    release = partial(setattr, draft, "released")
    st.multiselect(
        "Not personal after all",
        [header for header in plan.headers if header in {*plan.personal, *draft.released}],
        placeholder="Choose columns to offer in the boxes above",
        **controlled(f"{draft.file_id}_released", list(draft.released), release),
    )


def _choose_columns(draft: Draft, plan: ColumnPlan, roles: list[str]) -> None:
    headers, current = {header: header for header in draft.offered(plan)}, dict(plan.columns)
    if plan.inventory:  # Its `price` is one of these two, or both.
        is_paid = price_meaning(plan, draft.options) is Price.SOLD_FOR
        current |= {
            "list_price": plan.asking or "",
            "sold_price": current["price"] if is_paid else "",
        }

    def assign(role: str, chosen: str | list[str] | None) -> None:
        header = " + ".join(chosen) if isinstance(chosen, list) else chosen or ""
        draft.correct(mapping={**draft.options.mapping, role: header})

    for role, slot in zip(roles, _four_to_a_row(), strict=False):
        value = plan.sums.get(role, []) if role in SUMMED else current.get(role) or None
        state = controlled(f"{draft.file_id}_{role}", value, partial(assign, role))
        _select(slot, LABELS[role], headers, value, placeholder="None", **state)


def _choose_conventions(draft: Draft, plan: ColumnPlan, page: Page) -> None:
    codes = dict.fromkeys([*CURRENCIES.split(), *filter(None, [draft.options.currency])])
    choices = {
        "currency": (
            "Currency",
            {code: f"{code}, {get_currency_name(code, locale='en')}" for code in codes},
        ),
        "unit": ("Prices are in", {"whole": "Whole units", "cents": "Cents"}),
        "decimal": ("Numbers", {"point": "1,234.50", "comma": "1.234,50"}),
        "dates": ("Dates", {"day-first": "Day first", "month-first": "Month first"}),
        "encoding": ("Encoding", {name: name for name in ENCODINGS}),
        "prices": ("Prices were", {"sold": "Paid", "asking": "Only asked"}),
    }
    if page is HISTORY:
        choices["postage"] = (
            "Shipping from buyers",
            {"included": "In the price", "excluded": "On top"},
        )
    if page is HISTORY and (draft.options.target or "deal_probability" in plan.columns):
        choices["target"] = ("Predict", {"deal_probability": "Chance of a deal", "price": "Price"})

    def settle(option: str, value: str | None) -> None:
        draft.correct(**{option: value})

    for (option, (label, wordings)), slot in zip(choices.items(), _four_to_a_row(), strict=False):
        value = getattr(draft.options, option)
        state = controlled(f"{draft.file_id}_as_{option}", value, partial(settle, option))
        _select(slot, label, wordings, value, placeholder="Automatic", **state)
    if page is not SHOP:
        _choose_extras(draft, plan)


def _choose_extras(draft: Draft, plan: ColumnPlan) -> None:
    in_use = list(dict.fromkeys(extra.column for extra in plan.extras.values()))
    chosen = in_use if draft.options.extras is None else list(draft.options.extras)
    spare = [header for header in draft.offered(plan) if header not in {*plan.used} - {*in_use}]
    st.multiselect(
        "Other columns that describe the item",
        list(dict.fromkeys([*spare, *chosen])),
        help="Only what is known when listing, such as size or year. Money is never accepted.",
        **controlled(f"{draft.file_id}_extras", chosen, lambda new: draft.correct(extras=(*new,))),
    )


def _four_to_a_row() -> Iterator[Container]:
    while True:
        yield from st.columns(4)


def _select(
    slot: Container, label: str, wordings: Mapping[str, str], value: Any, **options: Any
) -> None:
    """A box for one of the `wordings`, or for several if the current `value` is a list."""
    if isinstance(value, list):
        slot.multiselect(label, list(dict.fromkeys([*wordings, *value])), **options)
    else:
        choices = list(dict.fromkeys([*wordings, *filter(None, [value])]))
        slot.selectbox(label, choices, None, lambda each: wordings.get(each, each), **options)


def preview_of(listings: Listings) -> pd.DataFrame:
    """The first rows, in words."""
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
