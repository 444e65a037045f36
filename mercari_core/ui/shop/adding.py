"""Take exports and typed sales into the shop, and say what came of each."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO

import streamlit as st

from mercari_core.data.files.archives import SUFFIXES
from mercari_core.data.layouts import SITES
from mercari_core.data.ledger.reading import read_ledger
from mercari_core.data.ledger.tables import IN_PERSON
from mercari_core.data.options import MB, AmbiguityError, Question, ReadOptions
from mercari_core.data.reader import plan_for
from mercari_core.errors import InputError
from mercari_core.money import counted, exact_money
from mercari_core.shop.changes import is_backup
from mercari_core.shop.naming import quoted
from mercari_core.shop.odd_dates import FIRST_DAY, last_day
from mercari_core.shop.outcome import Outcome
from mercari_core.ui.column_choices import CURRENCIES
from mercari_core.ui.memory import admitted, room_to_read
from mercari_core.ui.shop.session import current_shop, shop_store
from mercari_core.ui.state import kept
from mercari_core.ui.uploads import upload_limits
from mercari_core.ui.widgets import plain

# A new number gives a new, empty uploader, which is how Streamlit lets go of its files.
_ROUND, _REPORT = "_shop_round", "_shop_report"


@dataclass(eq=False)
class _Held:
    """A file that could not be read as it was."""

    file: IO[bytes]
    options: ReadOptions
    problem: Question | str


def show_uploader() -> None:
    """Files are added as they arrive, since an import can be undone."""
    limits, round_ = upload_limits(), st.session_state.get(_ROUND, 0)
    files = st.file_uploader(
        "Add exports of sales or stock",
        type=list(SUFFIXES),
        accept_multiple_files=True,
        key=f"shop_files_{round_}",
        max_upload_size=limits.file_bytes // MB,
        help="From Poshmark, eBay, Mercari, Depop, Etsy, Vendoo, Shopify, Amazon or Whatnot, or "
        "a spreadsheet of your own. Nothing about buyers is kept.",
    )
    if files:
        _add([(file, ReadOptions(limits=limits)) for file in files])
        st.session_state[_ROUND] = round_ + 1
        st.rerun()
    report = kept().get(_REPORT, [])
    with st.container():
        if added := [_told(item) for item in report if isinstance(item, Outcome)]:
            st.success("\n\n".join(added), icon=":material/check:")
        for item in report:
            if isinstance(item, _Held):
                _show_held(item, str(id(item)))


def _told(outcome: Outcome) -> str:
    told = f"**{plain(outcome.file)}**: {plain(outcome.headline)}"
    return f"{told}  \n:small[{plain(' '.join(outcome.remarks))}]" if outcome.remarks else told


def forget_report() -> None:
    """Stop showing what the last files did."""
    kept().pop(_REPORT, None)


def _add(files: list[tuple[IO[bytes], ReadOptions]], instead_of: _Held | None = None) -> None:
    report: list[_Held | Outcome] = []
    read, store = [], shop_store()
    if instead_of:
        report = [item for item in kept().get(_REPORT, []) if item is not instead_of]
    for file, options in files:
        try:
            with room_to_read(file):
                if is_backup(file):
                    restore(file)
                else:
                    read.append(admitted(read_ledger(file, options, store.shop.currencies)))
        except InputError as error:
            problem = error.question if isinstance(error, AmbiguityError) else str(error)
            report.append(_Held(file, options, problem))
    own = kept()  # Fetched first, as a rerun can interrupt any call to Streamlit.
    try:
        own[_REPORT] = [*report, *(store.add_ledgers(read) if read else [])]
    except InputError as error:
        st.toast(plain(f"Nothing was added. {error}"), icon=":material/error:", duration="infinite")


def restore(backup: IO[bytes]) -> None:
    """Add what a backup has to the shop, and say how much that was."""
    if restored := shop_store().restore(backup):
        sales = counted(len(current_shop().sales), "sale")
        st.toast(f"Restored {counted(restored, 'change')} from the backup. Your shop has {sales}.")
    else:
        st.toast("Everything in that backup is here already.")


def _retry(held: _Held, options: ReadOptions) -> None:
    _add([(held.file, options)], instead_of=held)
    st.rerun()


def _show_held(held: _Held, key: str) -> None:
    if isinstance(question := held.problem, Question):
        text = question.text.replace(", so they were left out", "")
        st.warning(plain(f"{held.file.name}: {text}"), icon=":material/help:")
        with st.container(horizontal=True):
            for value, wording in question.answers.items():
                answered = replace(held.options, **{question.option: value})  # type: ignore[arg-type]
                if st.button(plain(wording), f"{key}_{value}"):
                    _retry(held, answered)
        return
    reason = question.partition("; name it with --map")[0].removesuffix(".")
    st.error(plain(f"{held.file.name} was not added. {reason}."), icon=":material/error:")
    if "column" not in question:
        return
    with suppress(InputError), st.container(horizontal=True, vertical_alignment="bottom"):
        headers = plan_for(held.file, held.options).choices
        mapping = {
            role: st.selectbox(label, headers, index=None, key=f"{key}_{role}")
            for role, label in {"title": "Titles are in", "price": "Prices are in"}.items()
        }
        if st.button("Try again", f"{key}_again"):
            _retry(held, replace(held.options, mapping={k: v for k, v in mapping.items() if v}))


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
        with st.expander("Fees, postage and currency", type="compact"):
            fees = st.number_input("Fees", 0.0, value=None, placeholder="The site's usual")
            postage = st.number_input("Postage you paid", 0.0, value=None)
            codes = list(dict.fromkeys([*shop.currencies, *CURRENCIES.split()]))
            currency = st.selectbox("Currency", codes)
        if st.form_submit_button("Add the sale", type="primary"):
            amounts = {"cost": cost, "fees": fees, "postage": postage, "currency": currency}
            try:
                shop_store().add_sale(title, price or 0, site=site, date=day, **amounts)
            except InputError as error:
                st.error(plain(error))
            else:
                forget_report()
                st.toast(plain(f"Added {quoted(title)} for {exact_money(price or 0, currency)}."))
                st.rerun()
