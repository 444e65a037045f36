"""Take exports and typed sales into the shop, and say what came of each."""

import uuid
from dataclasses import dataclass
from io import BytesIO
from typing import IO

import pandas as pd
import polars as pl
import streamlit as st

from mercari_core.data.layouts import SITES
from mercari_core.data.ledger.reading import Ledger, read_ledger
from mercari_core.data.ledger.tables import IN_PERSON
from mercari_core.data.options import Question, ReadOptions
from mercari_core.errors import InputError
from mercari_core.money import counted, exact_money
from mercari_core.shop.changes import is_backup
from mercari_core.shop.descriptions import quoted
from mercari_core.shop.odd_dates import FIRST_DAY, last_day
from mercari_core.shop.outcome import Outcome
from mercari_core.ui.column_choices import CURRENCIES, PREVIEW_ROWS, SHOP, Draft, show_roles
from mercari_core.ui.memory import room_to_read
from mercari_core.ui.shop.session import confirm, current_shop, shop_store
from mercari_core.ui.state import kept
from mercari_core.ui.uploads import read_draft, show_problem, upload_box, upload_limits
from mercari_core.ui.widgets import (
    plain,
    reset_widgets,
    resettable_key,
    showing_errors,
)

_REPORT = "_shop_report"


_PREVIEW = {
    **{"title": "Title", "entry": "Row is", "date": "Date", "site": "Site", "gross": "Sold for"},
    **{"postage_received": "Shipping received", "fees": "Fees", "postage": "Shipping"},
    **{"refunds": "Refunded", "cost": "Cost", "price": "Asking", "listed": "Listed"},
}


@dataclass(eq=False)
class _Upload:
    """One of the last files, which is held so that it can be read another way."""

    draft: Draft[Ledger]
    outcome: Outcome | None = None  # Once it has been added.
    is_open: bool = False


def show_uploader() -> None:
    """Files are added as they arrive, since an import can be undone."""
    files = upload_box(
        "Add reports of sales or inventory",
        resettable_key("shop_files"),
        accept_multiple_files=True,
        help="From Poshmark, eBay, Mercari, Depop, Etsy, Vendoo, Shopify, Amazon, Whatnot or "
        "Facebook, or your own CSV or Excel file. Nothing about buyers is kept.",
    )
    if files:
        _add([Draft(uuid.uuid4().hex, file, ReadOptions(limits=upload_limits())) for file in files])
        reset_widgets("shop_files")
        st.rerun()
    uploads = kept().get(_REPORT, [])
    with st.container():
        if added := [_told(upload.outcome) for upload in uploads if upload.outcome]:
            st.success("\n\n".join(added), icon=":material/check:")
            _offer_corrections([upload for upload in uploads if upload.outcome])
        for upload in uploads:
            if upload.is_open or not upload.outcome:
                _show_open(upload)


def _told(outcome: Outcome) -> str:
    told = f"**{plain(outcome.file)}**: {plain(outcome.headline)}"
    return f"{told}  \n:small[{plain(' '.join(outcome.remarks))}]" if outcome.remarks else told


def forget_report() -> None:
    """Stop showing what the last files did."""
    kept().pop(_REPORT, None)


def _read(file: BytesIO, options: ReadOptions) -> Ledger:
    return read_ledger(file, options, shop_store().shop.currencies)


def _add(drafts: list[Draft[Ledger]]) -> None:
    uploads = []
    for draft in drafts:
        try:
            with room_to_read(draft.file):
                if is_backup(draft.file):
                    restore(draft.file)
                    continue
        except InputError as error:
            draft.problem, draft.read_with = str(error), draft.options
        read_draft(draft, _read, inventory=False)
        uploads.append(_Upload(draft))
    kept()[_REPORT] = uploads
    _store(uploads)


def _store(uploads: list[_Upload]) -> None:
    """Add the files that have been read, each in place of its earlier reading."""
    read = [(upload, upload.draft.result) for upload in uploads if upload.draft.result]
    read.sort(key=lambda pair: pair[1].entries.is_empty())  # The order that the store adds them in.
    earlier = [upload.outcome.change for upload, _ in read if upload.outcome]
    try:
        outcomes = shop_store().add_ledgers([ledger for _, ledger in read], earlier) if read else []
    except InputError as error:
        for upload, _ in read:
            upload.draft.result, upload.draft.problem = None, f"Nothing was added. {error}"
        return
    for (upload, _), outcome in zip(read, outcomes, strict=True):
        upload.outcome, upload.is_open = outcome, False
        upload.draft.result = upload.draft.read_with = None


def restore(backup: IO[bytes]) -> None:
    """Add what a backup has to the shop, and say how much that was."""
    if restored := shop_store().restore(backup):
        sales = counted(len(current_shop().sales), "sale")
        confirm(f"Restored {counted(restored, 'change')} from the backup. Your shop has {sales}.")
    else:
        confirm("Everything in that backup is here already.")


def _offer_corrections(uploads: list[_Upload]) -> None:
    with st.container(horizontal=True):
        for upload in uploads:
            name = plain(upload.draft.file.name) if uploads[1:] else "this file"
            st.button(
                f"Leave {name} as it is" if upload.is_open else f"Correct the columns of {name}",
                f"{upload.draft.file_id}_open",
                icon=":material/edit:",
                type="tertiary",
                on_click=setattr,
                args=(upload, "is_open", not upload.is_open),
            )


def _show_open(upload: _Upload) -> None:
    draft = upload.draft
    was_asked = isinstance(draft.problem, Question) and not upload.outcome
    read_draft(draft, _read, inventory=False)
    show_problem(
        draft, f"{draft.file.name}: " if upload.outcome else f"{draft.file.name} was not added. "
    )
    label = "Add it again, read this way" if upload.outcome else f"Add {plain(draft.file.name)}"
    if draft.result and (was_asked or st.button(label, f"{draft.file_id}_add", type="primary")):
        _store([upload])
        st.rerun()
    if upload.outcome or not isinstance(draft.problem, Question):
        show_roles(draft, SHOP, _preview(draft.result) if draft.result else None)


def _preview(ledger: Ledger) -> pd.DataFrame:
    stock = ledger.stock.with_columns(entry=pl.lit("inventory"))
    rows = pl.concat([ledger.entries.head(PREVIEW_ROWS), stock.head(PREVIEW_ROWS)], how="diagonal")
    shown = {label: pl.col(name) for name, label in _PREVIEW.items() if rows[name].count()}
    return rows.select(**shown).with_columns(pl.col(pl.Date).cast(pl.String)).to_pandas()


@st.dialog("Type in a sale")
def type_a_sale() -> None:
    """A form for a sale that is in no export."""
    shop = current_shop()
    with st.form("typed_sale", border=False):
        title = st.text_input("What sold", max_chars=200)
        with st.container(horizontal=True):
            price = st.number_input("Sold for", 0.0, value=None, step=1.0)
            cost = st.number_input("It cost you", 0.0, value=None, step=1.0)
        with st.container(horizontal=True):
            site = st.selectbox("Where", [IN_PERSON, *SITES], accept_new_options=True)
            day = st.date_input("When", min_value=FIRST_DAY, max_value=last_day())
        with st.expander("Fees, shipping and currency", type="compact"):
            fees = st.number_input("Fees", 0.0, value=None, placeholder="The site's usual")
            postage = st.number_input("Shipping you paid", 0.0, value=None)
            codes = list(dict.fromkeys([*shop.currencies, *CURRENCIES.split()]))
            currency = st.selectbox("Currency", codes)
        if st.form_submit_button("Add the sale", type="primary"):
            amounts = {"cost": cost, "fees": fees, "postage": postage, "currency": currency}
            with showing_errors():
                shop_store().add_sale(title, price or 0, site=site, date=day, **amounts)
                forget_report()
                confirm(f"Added {quoted(title)} for {exact_money(price or 0, currency)}.")
                st.rerun()
