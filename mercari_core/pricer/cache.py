"""Train the model for the sample, or for a host's file, once, and keep it in the cache folder.

Training runs in a process of its own, which outlives an interrupted page and gives its memory
back. A file lock makes everyone who arrives meanwhile wait for that one run.

Starting it imports no table library, so that a server which only waits for it stays small.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from mercari_core.data.options import AS_FOUND, ReadOptions
from mercari_core.errors import InputError
from mercari_core.memory.budget import MB
from mercari_core.memory.weight import shared
from mercari_core.runtime.optional import without_scikit_learn
from mercari_core.runtime.paths import (
    PACKAGE_DIR,
    cache_dir,
    named_cache_dir,
    sample_path,
    shop_cache_dir,
)
from mercari_core.runtime.progress import Progress, silent
from mercari_core.runtime.worker import Worker

if TYPE_CHECKING:
    from mercari_core.listings import Listings
    from mercari_core.pricer.model import PriceModel

# The packages that only use a model. All else counts as the method, so that no folder is missed.
_USERS_OF_MODELS = {
    "analysis",
    "app",
    "charts",
    "cli",
    "comparison",
    "models",
    "markets",
    "selling",
    "shop",
    "ui",
}
_guard = threading.Lock()
_trainers: dict[Path, Worker[None]] = {}
_TRAINING_MEMORY = 900 * MB
_SALES_WORTH_CACHING = 1000


@cache
def _load_once(path: Path) -> PriceModel:
    from mercari_core.pricer.storage import load_model

    return shared(load_model(path))


def start_training(options: ReadOptions) -> Worker[None] | None:
    """Start on the sample's model, unless it is cached. `cached_model` waits for this run."""
    path = model_path(None, options)
    if any(map(os.path.exists, (path, named_cache_dir() / path.name))):
        return None
    with _guard:
        _trainers[path] = _start_trainer(path, None, options)
        return _trainers[path]


def cached_model(
    file: Path | None = None, options: ReadOptions = AS_FOUND, progress: Progress = silent
) -> PriceModel:
    """The model for a file, or for the sample. A missing, damaged or outdated one is rebuilt."""
    from mercari_core.pricer.storage import UnreadableModelError

    path = model_path(file, options)
    with _guard:
        if path not in _trainers or _trainers[path].finished.is_set():
            # A cache that cannot be written may hold the model all the same.
            for kept in dict.fromkeys([path, named_cache_dir() / path.name]):
                with suppress(UnreadableModelError, PermissionError):
                    return _load_once(kept)
            _trainers[path] = _start_trainer(path, file, options)
        trainer = _trainers[path]
    trainer.wait(progress)
    with _guard:
        return _load_once(path)


def cached_layer(sales: Listings, market: PriceModel) -> PriceModel:
    """The shop's sales over a market. If they are many, the latest fit is kept for the next run."""
    import pandas as pd

    from mercari_core.pricer.model import PriceModel
    from mercari_core.pricer.storage import UnreadableModelError, load_layer, save_layer

    if len(sales) < _SALES_WORTH_CACHING:
        return PriceModel(market=market).fit(sales)
    rows = pd.util.hash_pandas_object(sales.frame, index=False).to_numpy()
    # A market is known by its answers, wherever it was loaded from.
    answers = market.predict(sales.take(range(20)))
    meaning = sales.currency, market.sales.currency, market.sales.includes_postage
    name = _digest(_method(), rows.tobytes(), answers.tobytes(), meaning)
    path = shop_cache_dir() / f"{name}.mercari"
    with suppress(UnreadableModelError, PermissionError):
        return load_layer(path, market)
    model = PriceModel(market=market).fit(sales)
    with suppress(OSError, InputError):  # Another run may be replacing the folder.
        shutil.rmtree(path.parent, ignore_errors=True)
        path.parent.mkdir(mode=0o700)
        save_layer(model, path)
    return model


def model_path(file: Path | None = None, options: ReadOptions = AS_FOUND) -> Path:
    """Where the model is kept. The name changes with the file, its options and the method."""
    source = (file or sample_path()).resolve()
    state = source.stat()
    name = _digest(str(source), options.to_json()) if file or options != AS_FOUND else "sample"
    version = _digest(_method(), state.st_size, state.st_mtime_ns if file else None)
    return cache_dir() / f"{name}-{version}.mercari"


def method_files() -> list[Path]:
    """The code and word lists between a file and a fitted model."""
    parts = (part for part in PACKAGE_DIR.iterdir() if part.name not in _USERS_OF_MODELS)
    files = (file for part in parts for file in (part, *part.rglob("*")))
    return sorted(file for file in files if file.suffix in (".py", ".txt"))


@cache
def _method() -> str:
    return _digest(*(path.read_bytes() for path in method_files()))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def _start_trainer(path: Path, file: Path | None, options: ReadOptions) -> Worker[None]:
    variables = {"MERCARI_CACHE": str(path.parent)}
    return Worker(
        _train,
        (path, file, options.to_json()),
        name="Training",
        variables=variables,
        memory=_TRAINING_MEMORY,
        urgent=True,
    )


@without_scikit_learn()
def _train(path: Path, file: Path | None, options: str, progress: Progress) -> None:
    from mercari_core.pricer.model import PriceModel
    from mercari_core.pricer.storage import UnreadableModelError, load_model, save_model
    from mercari_core.sources import read_source

    progress(0, "Reading the sales")
    name = path.name.partition("-")[0]
    with FileLock(path.with_name(f"{name}.lock")):
        try:
            load_model(path)
            return
        except (UnreadableModelError, PermissionError):
            # Outdated and damaged models.
            for stale in path.parent.glob(f"*{name}-*"):
                stale.unlink(missing_ok=True)
        listings = read_source(file, ReadOptions.from_json(options)).listings
        save_model(PriceModel().fit(listings, progress), path)
