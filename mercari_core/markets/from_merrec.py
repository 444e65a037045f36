"""The 2023 market from start to end: fetch, learn, try against the sample, and keep a winner."""

from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from mercari_core.data.merrec import discard_unfinished, fetch_items, read_items
from mercari_core.data.merrec_facts import DEFAULT_SHARDS, check_shards
from mercari_core.errors import InputError
from mercari_core.markets.in_use import (
    MERREC,
    choose_market,
    market_path,
    markets_dir,
    saving_in,
    thorough_path,
)
from mercari_core.markets.validation import Verdict, judge, split_items
from mercari_core.memory.heap import release_free_memory
from mercari_core.pricer.cache import cached_model
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.storage import load_model, save_model
from mercari_core.runtime.atomic import atomic_output, discard_abandoned
from mercari_core.runtime.progress import Progress, silent, within


def adopt_merrec(shards: int = DEFAULT_SHARDS, progress: Progress = silent) -> Verdict:
    """Make the 2023 market, and price with it if it wins. Otherwise the market in use stays."""
    verdict = build_merrec(shards, progress)
    if verdict.wins:
        choose_market(MERREC)
    return verdict


def build_merrec(shards: int = DEFAULT_SHARDS, progress: Progress = silent) -> Verdict:
    """Make the 2023 market and keep it if it wins, unless these shards' winner is kept already."""
    check_shards(shards)
    with saving_in(merrec_dir(), "MerRec"):
        if not tidy_up():
            progress(0, "Waiting for another download of MerRec to end")
        with _lock():
            return _build(shards, progress)


def tidy_up() -> bool:
    """Delete what a run that was killed left behind. False if a run is under way."""
    try:
        with _lock().acquire(blocking=False):
            discard_unfinished(merrec_dir())
            for folder in (markets_dir(), merrec_dir()):
                discard_abandoned(folder)
    except Timeout:
        return False
    return True


def merrec_dir() -> Path:
    """Where MerRec's items and the verdict on them are kept."""
    return markets_dir() / MERREC


def items_path() -> Path:
    """The items that were last fetched: a file for `read_items`, and for any page or command."""
    return merrec_dir() / "merrec.parquet"


def kept_verdict() -> Verdict | None:
    """The verdict on the kept model or, where none has won, on the last that was tried."""
    try:
        verdict = Verdict.from_json(_verdict_path().read_text(encoding="utf-8"))
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return None if verdict.wins and not market_path(MERREC).is_file() else verdict


def _build(shards: int, progress: Progress) -> Verdict:
    winner = _kept_winner()
    fetch_items(shards, items_path(), within(progress, 0, 0.4))
    if winner and winner.shards == shards:
        return winner
    progress(0.4, "Reading the items")
    rows = split_items(read_items(items_path()))
    release_free_memory()
    model = PriceModel().fit(rows.asking, within(progress, 0.45, 0.85))
    progress(0.85, "Setting the level and the range on purchases")
    model = model.at_level_of(rows.calibration)
    sample = cached_model(progress=lambda _, step: progress(0.9, f"The sample's model: {step}"))
    progress(0.95, "Scoring both models on purchases kept aside")
    verdict = judge(model, sample, rows, shards)
    if verdict.wins:
        save_model(model, market_path(MERREC))
        thorough_path(MERREC).unlink(missing_ok=True)  # It learnt from the earlier shards.
    if verdict.wins or not winner:
        with atomic_output(_verdict_path()) as scratch:
            scratch.write_text(verdict.to_json(), encoding="utf-8")
    return verdict


def _kept_winner() -> Verdict | None:
    if (verdict := kept_verdict()) and verdict.wins:
        with suppress(InputError):
            load_model(market_path(MERREC))
            return verdict
    return None


def _lock() -> BaseFileLock:
    return FileLock(merrec_dir() / "making.lock")


def _verdict_path() -> Path:
    return merrec_dir() / "verdict.json"
