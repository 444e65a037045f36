"""Train the model for the sample, or for a host's file, once, and keep it in the cache folder.

Training runs in a process of its own, which outlives an interrupted page and gives its memory
back. A file lock makes everyone who arrives meanwhile wait for that one run.
"""

import hashlib
import subprocess
import sys
import threading
import time
from functools import cache
from pathlib import Path

from filelock import FileLock

from mercari_core.data.options import ReadOptions
from mercari_core.data.reader import AS_FOUND
from mercari_core.data.sample import sample_path
from mercari_core.errors import InputError
from mercari_core.pricer.model import PriceModel
from mercari_core.pricer.storage import load_model, save_model
from mercari_core.runtime.heap import FRUGAL_VARIABLES
from mercari_core.runtime.lean import import_lightgbm_alone
from mercari_core.runtime.paths import PACKAGE_DIR, cache_dir
from mercari_core.runtime.processes import module_process
from mercari_core.runtime.progress import Progress, silent
from mercari_core.sources import read_source

_POLL_SECONDS = 0.1
_BAD_INPUT = 2
# The packages that only use a model. All else counts as the method, so that no folder is missed.
_USERS_OF_MODELS = {
    "analysis",
    "app",
    "charts",
    "cli",
    "comparison",
    "models",
    "selling",
    "shop",
    "ui",
}
_guard = threading.Lock()
_trainers: dict[Path, subprocess.Popen] = {}
_load_once = cache(load_model)


def cached_model(
    file: Path | None = None, options: ReadOptions = AS_FOUND, progress: Progress = silent
) -> PriceModel:
    """The model for a file, or for the sample. A missing, damaged or outdated one is rebuilt."""
    path = model_path(file, options)
    with _guard:
        if path not in _trainers or _trainers[path].poll() is not None:
            try:
                return _load_once(path)
            except InputError:
                _trainers[path] = _start_trainer(path, file, options)
        trainer = _trainers[path]
    last = None
    while trainer.poll() is None:
        if (status := _status(path)) != last:
            progress(*(last := status))
        time.sleep(_POLL_SECONDS)
    if trainer.returncode == _BAD_INPUT:
        raise InputError(_status(path)[1])
    if trainer.returncode:
        raise InputError("Training was stopped, perhaps for lack of memory or disk. Try again.")
    with _guard:
        return _load_once(path)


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


def _status(path: Path) -> tuple[float, str]:
    try:
        share, step = path.with_suffix(".status").read_text(encoding="utf-8").split(" ", 1)
        return float(share), step
    except (OSError, ValueError):
        return 0.0, "Reading the sales"


def _start_trainer(path: Path, file: Path | None, options: ReadOptions) -> subprocess.Popen:
    process = module_process(
        __name__,
        path,
        file or "",
        options.to_json(),
        MERCARI_CACHE=str(path.parent),
        **FRUGAL_VARIABLES,
    )
    return subprocess.Popen(**process, stdin=subprocess.DEVNULL)


def _train(path: Path, file: str, options: ReadOptions) -> int:
    def report(share: float, step: str) -> None:
        path.with_suffix(".status").write_text(f"{share} {step}", encoding="utf-8")

    name = path.name.partition("-")[0]
    with FileLock(path.with_name(f"{name}.lock")):
        try:
            load_model(path)
            return 0
        except InputError:
            # Outdated models, and whatever a run that was killed left behind.
            for stale in path.parent.glob(f"*{name}-*"):
                stale.unlink(missing_ok=True)
        try:
            listings = read_source(file or None, options).listings
            save_model(PriceModel().fit(listings, report), path)
        except InputError as error:
            report(0, str(error))
            return _BAD_INPUT
    return 0


if __name__ == "__main__":
    import_lightgbm_alone()
    sys.exit(_train(Path(sys.argv[1]), sys.argv[2], ReadOptions.from_json(sys.argv[3])))
