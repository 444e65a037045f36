"""Keep a hosted app within its memory: admit uploads, queue heavy work and tell visitors why."""

import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import IO, TypeVar

import streamlit as st
from streamlit.typing import UploadedFile

from mercari_core.data.files.archives import may_expand
from mercari_core.data.options import HOSTED
from mercari_core.listings import Listings
from mercari_core.memory.budget import DATA_IDLE_MINUTES, MB, SERVER, WAITING, ServerFullError
from mercari_core.memory.heap import tune_allocators
from mercari_core.memory.holdings import HeldFile, Holdings
from mercari_core.memory.weight import weigh
from mercari_core.ui.internals import upload_remover
from mercari_core.ui.state import holdings, is_hosted

Value = TypeVar("Value")

# With the libraries, the sample and its model, this comes to under 2 GB.
HOSTED_TOTAL, HOSTED_KEPT = 1050 * MB, 400 * MB
_MOST_READING = 550 * MB
# Learning takes about 20 times the text in memory, so a hosted app cuts descriptions to this.
_MOST_TEXT = 12 * MB
# A file becomes a table, a model that holds the table again, and the model's weights.
_GROWTH = 3
_RELEASED = (
    f"You were away for over {DATA_IDLE_MINUTES} minutes and this shared server needed the room, "
    "so your uploaded data and what was learnt from it were removed. Upload it again to go on. "
    "My shop is kept by your browser, and is still there."
)


class BusyError(Exception):
    """Work that may not wait has no room beside other visitors' work."""


@contextmanager
def heavy_work(doing: str, memory: int, *, may_wait: bool = True) -> Iterator[None]:
    """Run the block under a spinner that says `doing`, once there is this much memory for it."""
    # A spinner takes no place on the page. A slot that only some runs have would move all that
    # follows it, which closes open folds and lists, so one is made only for a wait.
    slot = None

    def waiting() -> None:
        nonlocal slot
        if not may_wait:
            raise BusyError
        slot = slot or st.empty()
        slot.info(f"{WAITING}…", icon=":material/hourglass_top:")

    with SERVER.claim(memory, waiting):
        if slot:
            slot.empty()
        with st.spinner(doing):
            yield


def room_to_read(file: IO[bytes]) -> AbstractContextManager[None]:
    """`heavy_work` for reading an upload."""
    size = _MOST_READING if may_expand(file) else 20 * MB + 7 * weigh(file)
    return heavy_work("Reading the file…", min(size, _MOST_READING))


def room_to_price(tables: Sequence[Listings]) -> AbstractContextManager[None]:
    """`heavy_work` for pricing these listings."""
    return heavy_work("Pricing…", 50 * MB + 3000 * sum(map(len, tables)) + 5 * weigh(tables))


@contextmanager
def room_to_learn(
    doing: str, sales: Listings, *, over_market: bool = False, may_wait: bool = True
) -> Iterator[Listings]:
    """`heavy_work` for fitting one model at a time to the sales, as they are yielded.

    It is refused if the server has no room to keep the model.
    """
    if is_hosted() and len(sales) > HOSTED.rows:  # A shop, whose oldest sales come first.
        sales = sales.take(range(len(sales) - HOSTED.rows, len(sales)))
    if length := description_limit(sales):
        sales = sales.assign(description=sales.column("description").str[:length])
    own, size = holdings(), weigh(sales)
    own.reweigh()
    # As measured. A layer over the market keeps an index of titles, and no networks.
    model = 500 * len(sales) + size if over_market else 5 * MB + 2000 * len(sales) + 4 * size
    SERVER.make_room(own, 0, later=model)
    with heavy_work(doing, 150 * MB + 5000 * len(sales) + 15 * size, may_wait=may_wait):
        yield sales


def description_limit(sales: Listings) -> int | None:
    """How many characters of each description this server can learn from, if not all."""
    if is_hosted() and sales.column("description").str.len().sum() > _MOST_TEXT:
        return _MOST_TEXT // len(sales)
    return None


def admitted(value: Value) -> Value:
    """The value, if there is room for this visitor to keep it. Otherwise an `InputError`."""
    own = holdings()
    SERVER.make_room(own, weigh(value, list(own.data.values())))
    return value


def within_budget(draw: Callable[[], None]) -> None:
    """Draw the page, unless the visitor must first be told that their data is not here."""
    tune_allocators()
    if is_hosted():
        SERVER.total, SERVER.kept = HOSTED_TOTAL, HOSTED_KEPT
    own, started = holdings(), time.monotonic()
    own.runs.add(threading.get_ident())
    try:
        refusal = _admit_uploads(own)
        notice, place = _RELEASED if own.was_released else refusal, st.empty()
        own.was_released = False
        if notice:
            place.warning(notice, icon=":material/hourglass_disabled:")
        if notice and _uploads():
            # The page is left out, which empties its uploaders.
            st.button("Continue", type="primary")
        else:
            draw()
    finally:
        own.reweigh()
        if own.data_weight < MB:
            own.reserved = 0
        SERVER.settle(own, started)
        own.seen = time.monotonic()
        own.runs.discard(threading.get_ident())


def _admit_uploads(own: Holdings) -> str | None:
    """Count the files in this visitor's uploaders, and say so if new ones had to be refused.

    Streamlit takes a file before any page sees it, and keeps it after its uploader has gone.
    """
    uploads = {file.file_id: file for file in _uploads()}
    for file_id in own.files.keys() - uploads.keys():
        own.files.pop(file_id).discard()
    new = [file for file_id, file in uploads.items() if file_id not in own.files]
    if size := sum(file.size for file in new):
        own.reweigh()
        try:
            SERVER.make_room(own, size, _GROWTH * size)
        except ServerFullError as error:
            for file in new:
                _held(file).erase()
            return str(error)
    own.files = {file_id: _held(file, own.files.get(file_id)) for file_id, file in uploads.items()}
    own.reweigh()
    return None


def _uploads() -> list[UploadedFile]:
    values = st.session_state.to_dict().values()
    singly = (each for value in values for each in (value if type(value) is list else [value]))
    return [each for each in singly if isinstance(each, UploadedFile)]


def _held(file: UploadedFile, earlier: HeldFile | None = None) -> HeldFile:
    remove = upload_remover(file.file_id)
    # Streamlit's state holds this run's copy of the file and the last run's.
    copies = [weakref.ref(each) for each in (file, earlier.content if earlier else file)]

    def erase() -> None:
        remove()
        for copy in copies:
            if (alive := copy()) is not None:
                alive.truncate(0)

    return HeldFile(file, remove, erase)
