"""Fetch MerRec, Mercari's own data of 2023, and keep one row an item with nothing about people."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pyarrow.parquet as pq

from mercari_core.data.files.tables import open_table
from mercari_core.data.headers import names, squash
from mercari_core.data.layouts import recognise
from mercari_core.data.layouts.public import MERREC
from mercari_core.data.merrec_events import EVENT, ITEM, is_purchase, one_row_an_item
from mercari_core.data.merrec_facts import NAME, REPOSITORY, REVISION, shard_name
from mercari_core.data.options import AS_FOUND, MB, ReadOptions
from mercari_core.data.reader import read_sales
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.runtime.atomic import atomic_output
from mercari_core.runtime.progress import Progress, silent, within

# Beyond this many, unsold items are sampled, so that memory does not grow with the shards.
MAX_UNSOLD_ITEMS = 1_000_000
_KEPT_COLUMNS = {
    name
    for listed in (EVENT, *MERREC.columns.values(), *(e.column for e in MERREC.extras.values()))
    for name in names(listed)
}
_INCOMING = "incoming"
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS)


class Items(NamedTuple):
    """MerRec's items, each in one of the two."""

    asking: Listings
    purchases: Listings


def fetch_items(shards: int, path: Path, progress: Progress = silent) -> None:
    """Write the first shards' items to one file. Each shard's are kept beside it, for next time."""
    folder, items = path.parent, pl.DataFrame()
    for number in range(shards):
        reduced = folder / shard_name(number).replace("/", "-")
        part = _read_kept(reduced)
        if part is None:
            report = within(progress, number / shards, (number + 1) / shards)
            part = _fetch_shard(number, folder, f"{number + 1} of {shards}", report)
            _write(part, reduced)
        items = _capped(one_row_an_item([items, part] if number else [part]))
    _write(items, path)


def discard_unfinished(folder: Path) -> None:
    """Delete any shard as it came, which names users, and whatever was left half written."""
    shutil.rmtree(folder / _INCOMING, ignore_errors=True)
    for scratch in folder.glob(".*.parquet"):
        scratch.unlink()


def read_items(path: Path) -> Items:
    """What `fetch_items` kept, as listings with the fields that a seller is asked for."""
    # A model would take the weekday of a view for a fact about the item.
    listings = read_sales(path, ReadOptions({"date": ""}, extras=())).listings
    events = pl.read_parquet(path, columns=[ITEM, EVENT])
    bought = events.filter(is_purchase(events))[ITEM].cast(pl.String)
    is_bought = listings.frame["id"].isin(bought.to_list()).to_numpy()
    listings = replace(listings, name=NAME, skipped={}).without("date")
    return Items(listings.take(~is_bought), replace(listings.take(is_bought), sold=True))


def _read_kept(reduced: Path) -> pl.DataFrame | None:
    try:
        return pl.read_parquet(reduced, glob=False)
    except (OSError, pl.exceptions.PolarsError):
        return None


def _write(items: pl.DataFrame, path: Path) -> None:
    with atomic_output(path) as scratch:
        pq.write_table(items.to_arrow(compat_level=pl.CompatLevel.oldest()), scratch)


def _capped(items: pl.DataFrame) -> pl.DataFrame:
    """Every purchase and a sample of the rest, drawn by a hash of the id across all shards."""
    bought = is_purchase(items)
    draws = items[ITEM].hash()
    unsold = draws.filter(~bought)
    if len(unsold) <= MAX_UNSOLD_ITEMS:
        return items
    return items.filter(bought | (draws < unsold.sort()[MAX_UNSOLD_ITEMS]))


def _fetch_shard(number: int, folder: Path, label: str, progress: Progress) -> pl.DataFrame:
    scratch = folder / _INCOMING
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        shard = _download(shard_name(number), scratch, f"Downloading shard {label}", progress)
        progress(1, f"Reducing shard {label} to one row an item")
        with open_table(shard, AS_FOUND) as table:
            if recognise(table.names) is not MERREC or "price" not in table.names:
                raise InputError(f"{shard_name(number)} does not have MerRec's columns.")
            kept = [name for name in table.names if squash(name) in _KEPT_COLUMNS]
            return one_row_an_item(block[kept] for block in table.blocks)
    finally:
        discard_unfinished(folder)


def _download(name: str, folder: Path, step: str, progress: Progress) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    shard: dict[str, Any] = {"filename": name, "repo_type": "dataset", "revision": REVISION}
    progress(0, step)
    # Asked first, since the download would spend half a minute retrying without a network.
    with _explained(name, "Hugging Face could not be reached"):
        size = get_hf_file_metadata(hf_hub_url(REPOSITORY, **shard), token=False).size or 0
    # The shard and its items lie side by side for a moment.
    if shutil.disk_usage(folder).free < 2 * size:
        raise OSError(errno.ENOSPC, f"the disk is full; a shard needs {2 * size / MB:,.0f} MB")
    with _explained(name, "The download from Hugging Face broke off"):
        bar = _reporting_bar(size, step, progress)
        return Path(
            hf_hub_download(REPOSITORY, **shard, local_dir=folder, token=False, tqdm_class=bar)
        )


def _reporting_bar(size: int, step: str, progress: Progress) -> Any:
    """A class of progress bar that draws nothing, and reports each tenth of the bytes."""
    from huggingface_hub.utils import tqdm

    reported = 0

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            nonlocal reported
            self.n += n or 0
            if (tenths := min(int(10 * self.n / max(size, 1)), 10)) > reported:
                reported = tenths
                progress(tenths / 10, f"{step}: {self.n / MB:,.0f} of {size / MB:,.0f} MB")

    return Bar


@contextmanager
def _explained(name: str, otherwise: str) -> Iterator[None]:
    """Say in one line why a request failed. Trouble with the disk stays an `OSError`."""
    from huggingface_hub.errors import HfHubHTTPError

    try:
        yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        advice = "ask for fewer shards" if status == 404 else "try again later"
        raise InputError(
            f"Hugging Face answered with error {status} for {name}; {advice}."
        ) from error
    # The library passes on whatever its HTTP client or its native downloader raises.
    except Exception as error:
        for code in _DISK_ERRORS:
            if os.strerror(code) in str(error):
                raise OSError(code, os.strerror(code)) from error
        raise InputError(
            f"{otherwise} ({type(error).__name__}); check your connection and try again. "
            "Finished shards are kept."
        ) from error
