"""Take an upload, show how it is read, and let the visitor correct that."""

import uuid
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, TypeVar

import streamlit as st

from mercari_core.data.inventory import Inventory
from mercari_core.data.options import (
    HOSTED,
    LOCAL,
    MB,
    AmbiguityError,
    Limits,
    Question,
    ReadOptions,
)
from mercari_core.data.reader import Reading, plan_for, read_inventory, read_sales
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.money import counted
from mercari_core.shop.changes import is_backup
from mercari_core.ui.column_choices import HISTORY, STOCK, Draft, preview_of, show_roles
from mercari_core.ui.memory import admitted, room_to_read
from mercari_core.ui.state import is_hosted, kept
from mercari_core.ui.widgets import (
    plain,
    reset_widgets,
    resettable_key,
    show_error,
)

Result = TypeVar("Result")

_SALES_DRAFT, _INVENTORY_DRAFT, _IN_USE = "_sales_draft", "_inventory_draft", "_file_in_use"


@dataclass(frozen=True)
class _FileInUse:
    """The file behind the active data, packed, so that it can be read another way."""

    listings_key: str
    name: str
    packed: bytes
    options: ReadOptions


def upload_limits() -> Limits:
    """How much a visitor may upload to this server."""
    limits = HOSTED if is_hosted() else LOCAL
    served = st.get_option("server.maxUploadSize") * MB
    return replace(limits, file_bytes=min(limits.file_bytes, served))


def upload_box(label: str, key: str, **options: Any) -> Any:
    """A file uploader with this visitor's limit on size."""
    most = upload_limits().file_bytes // MB
    return st.file_uploader(label, key=key, max_upload_size=most, **options)


def sales_upload(key: str, offer: Callable[[Listings], None]) -> Reading | None:
    """Ask for a history of sales. Returns its reading once there is one.

    `offer` draws the way to accept it, above the columns and preview, which fill a screen.
    """
    draft = _take_upload("Sales history", key, read_sales, inventory=False)
    if draft is None:
        return None
    if reading := draft.result:
        found = f"Found {counted(len(reading.listings))} in {reading.listings.name}."
        st.markdown(plain(f"{found} Check their columns below."))
        _show_remarks(draft, reading.notes, reading.questions)
    above = st.container()
    show_roles(draft, HISTORY, preview_of(reading.listings) if reading else None)
    if reading:
        with above:
            offer(reading.listings)
    return reading


def inventory_upload(label: str) -> Draft[list[Inventory]] | None:
    """Ask for a file to price. It stays, on any page, until another takes its place."""

    def read(file: BytesIO, options: ReadOptions) -> list[Inventory]:
        return list(read_inventory(file, options))

    draft = _take_upload(label, resettable_key("inventory"), read, inventory=True)
    if draft is None:
        return None
    if not draft.reopened:
        # An uploader lets go of its file on a page change, so the draft takes it over.
        draft.file, draft.reopened = _named(draft.file.getvalue(), draft.file.name), True
        reset_widgets("inventory")
        st.rerun()
    if chunks := draft.result:
        _show_remarks(draft, chunks[-1].notes, chunks[-1].questions)
    show_roles(draft, STOCK, preview_of(chunks[0].listings) if chunks else None)
    return draft


def forget_inventory() -> None:
    """Let go of the file to price."""
    kept().pop(_INVENTORY_DRAFT, None)


def _named(content: bytes, name: str) -> BytesIO:
    file = BytesIO(content)
    file.name = name
    return file


def ask_after_pricing(chunk: Inventory) -> None:
    """Put the questions that came up only when the uploaded inventory was priced."""
    draft = kept().get(_INVENTORY_DRAFT)
    if draft and draft.result:
        for question in chunk.questions[len(draft.result[-1].questions) :]:
            _ask(draft, question)


def keep_file_of(listings: Listings | None) -> None:
    """End the draft. If these listings were made from it, its file stays for later corrections."""
    draft = kept().pop(_SALES_DRAFT, None)
    kept().pop(_IN_USE, None)
    if draft and listings is not None:
        packed = zlib.compress(draft.file.getvalue(), level=1)
        kept()[_IN_USE] = _FileInUse(listings.key, listings.name, packed, draft.options)


def offer_correction(listings: Listings) -> None:
    """A button that opens the columns of the data in use again, if it came from an upload."""
    in_use = kept().get(_IN_USE)
    if in_use is None or in_use.listings_key != listings.key:
        kept().pop(_IN_USE, None)
    elif (draft := kept().get(_SALES_DRAFT)) and draft.reopened:
        st.button("Leave its columns as they are", on_click=lambda: kept().pop(_SALES_DRAFT, None))
    else:
        st.button("Correct its columns", icon=":material/edit:", on_click=_reopen)


def _reopen() -> None:
    if in_use := kept().get(_IN_USE):
        file = _named(zlib.decompress(in_use.packed), in_use.name)
        st.toast("Its columns are open below.", icon=":material/arrow_downward:")
        kept()[_SALES_DRAFT] = Draft(uuid.uuid4().hex, file, in_use.options, reopened=True)


def _take_upload(
    label: str, key: str, read: Callable[[BytesIO, ReadOptions], Result], *, inventory: bool
) -> Draft[Result] | None:
    limits, slot = upload_limits(), _INVENTORY_DRAFT if inventory else _SALES_DRAFT
    # No `type`: the box would list every suffix, and the reader goes by a file's bytes anyway.
    accepted = (
        f"CSV, Excel or another table, zipped or not. Up to {limits.rows:,} rows, and "
        f"{limits.unpacked_bytes // MB:,} MB once unpacked."
    )
    upload = upload_box(label, key, help=accepted)
    draft = kept().get(slot)
    if upload is not None and (draft is None or draft.file_id != upload.file_id):
        draft = kept()[slot] = Draft(upload.file_id, upload, ReadOptions(limits=limits))
    if draft is None or (upload is None and not draft.reopened):
        kept().pop(slot, None)
        return None
    draft.file = draft.file if upload is None else upload
    read_draft(draft, read, inventory=inventory)
    show_problem(draft)
    return draft


def read_draft(
    draft: Draft[Result], read: Callable[[BytesIO, ReadOptions], Result], *, inventory: bool
) -> None:
    """Read the file again if its options have changed, to a result or to a problem."""
    if draft.read_with == draft.options:
        return
    with room_to_read(draft.file):
        draft.result = draft.problem = None
        try:
            if is_backup(draft.file):
                raise InputError("This is a backup of your shop. To restore it, add it on My shop.")
            draft.plan = plan_for(draft.file, draft.options, inventory=inventory)
            if "title" in draft.plan.columns:
                draft.result = admitted(read(draft.file, draft.options))
            else:
                draft.problem = "Choose the column that holds the items' titles."
        except AmbiguityError as error:
            draft.problem = error.question
        except InputError as error:
            draft.problem = str(error)
        draft.read_with = draft.options


def show_problem(draft: Draft, before: str = "") -> None:
    """Say why the file could not be read, or ask what it leaves open."""
    if isinstance(draft.problem, Question):
        _ask(draft, draft.problem, before)
    elif draft.problem:
        show_error(before + draft.problem)


def _ask(draft: Draft, question: Question, before: str = "") -> None:
    st.warning(plain(before + question.in_full), icon=":material/help:")
    # Another sheet has other columns, and another encoding other headers.
    starts_over = question.option in ("part", "encoding")
    fresh: dict[str, Any] = {"mapping": {}, "extras": None} if starts_over else {}
    with st.container(horizontal=True):
        for value, wording in question.answers.items():
            st.button(
                plain(wording),
                key=f"{draft.file_id}_{question.option}_{value}",
                on_click=draft.correct,
                kwargs={question.option: value} | fresh,
            )


def _show_remarks(draft: Draft, notes: Sequence[str], questions: Sequence[Question]) -> None:
    for question in questions:
        _ask(draft, question)
    if notes:
        st.caption(plain(" ".join(notes)))
