"""The market in use: the sample's model, unless another was chosen and kept in the data folder."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from mercari_core.data.options import AS_FOUND, ReadOptions
from mercari_core.errors import InputError
from mercari_core.memory.weight import shared
from mercari_core.pricer.cache import cached_model
from mercari_core.pricer.thorough.recipe import can_be_thorough
from mercari_core.runtime.atomic import atomic_output
from mercari_core.runtime.paths import data_dir
from mercari_core.runtime.progress import Progress, silent

if TYPE_CHECKING:
    from mercari_core.pricer.model import PriceModel

MARKET_VARIABLE = "MERCARI_MARKET"
SAMPLE, MERREC = "sample", "merrec"

_loading = threading.Lock()


def market_model(progress: Progress = silent, sample_options: ReadOptions = AS_FOUND) -> PriceModel:
    """The model that prices whatever has no model of its own. A new choice counts at once."""
    name = chosen_market()
    if uses_thorough():
        path = thorough_path(name)
        way_back, flag = "quick model", "`mercari train --thorough --undo` to go back"
    elif name is None:
        return cached_model(None, sample_options, progress)
    else:
        path = market_path(name)
        way_back, flag = "sample", "`mercari download merrec --undo` to go back"
    try:
        with _loading:
            return _load_latest(path, path.stat().st_mtime_ns)
    except (InputError, OSError) as error:
        raise InputError(
            f"The market's model at {path} cannot be read; make it again, or go back to the "
            f"{way_back} on the Data page.",
            flag,
        ) from error


def chosen_market() -> str | None:
    """The name of the kept market that is in use, or None for the sample's."""
    if name := fixed_market():
        return name if market_path(name).is_file() else None
    try:
        return _choice_path().read_text(encoding="utf-8").strip() or None
    except (FileNotFoundError, NotADirectoryError):
        return None


def fixed_market() -> str | None:
    """The market that a host's setting asks for. It overrides the choice, and never changes it."""
    name = os.environ.get(MARKET_VARIABLE, "").strip().lower()
    if name not in ("", SAMPLE, MERREC):
        raise InputError(f"{MARKET_VARIABLE} cannot be '{name}'; use {SAMPLE} or {MERREC}.")
    return name or None


def choose_market(name: str | None) -> None:
    """From now on, price with the model at `market_path(name)`, or with None the sample's."""
    if name is None:
        _choice_path().unlink(missing_ok=True)
        return
    if not market_path(name).is_file():
        raise InputError(f"No market named {name} is kept in {markets_dir()}.")
    with atomic_output(_choice_path()) as scratch:
        scratch.write_text(name, encoding="utf-8")


def markets_dir() -> Path:
    """Where markets are kept. They take minutes to make, so not in the cache."""
    return data_dir() / "markets"


@contextmanager
def saving_in(folder: Path, what: str) -> Iterator[None]:
    """Make one of the markets' folders, and explain any failure to write `what` there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(
            f"{what} could not be saved in {markets_dir()} ({error.strerror or error}). Make room "
            "there, or name another folder in MERCARI_HOME, and try again."
        ) from error


def market_path(name: str) -> Path:
    """Where a market's model is kept."""
    return markets_dir() / f"{name}.mercari"


def thorough_path(name: str | None) -> Path:
    """Where a market's thorough model is kept, or with None the sample's."""
    return market_path(f"{name or SAMPLE}-thorough")


def quick_only_path() -> Path:
    """A file whose presence turns thorough models off."""
    return markets_dir() / "quick-only"


def uses_thorough() -> bool:
    """Whether the market in use answers with its thorough model."""
    is_kept = thorough_path(chosen_market()).is_file()
    return is_kept and not quick_only_path().exists() and can_be_thorough()


def _choice_path() -> Path:
    return markets_dir() / "in-use.txt"


@lru_cache(maxsize=1)
def _load_latest(path: Path, modified: int) -> PriceModel:
    from mercari_core.pricer.storage import load_model

    return shared(load_model(path))
