"""Write a file whole or not at all."""

import os
import platform
import re
import shutil
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from mercari_core.errors import InputError

# Scratch names say which process on which machine is writing, so that a later run can tell
# what was left by one that was killed.
_MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"
_SCRATCH = re.compile(r"\.mercari-(?P<machine>[0-9a-f]{8})-(?P<pid>\d{1,9})-[0-9a-f]{8}(?:\.\w*)?")
_ABANDONED_SECONDS = 24 * 3600


def check_output(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work is done, a path that is one of the inputs or cannot be a file."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file; name a file to write.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist; create it first.")
    if path.exists() and any(given and given.exists() and path.samefile(given) for given in inputs):
        raise InputError(f"{path} is also an input; write to another file.")


@contextmanager
def atomic_output(path: Path, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes.

    A file that is replaced keeps its permissions, and a link goes on pointing to it.
    """
    check_output(path, inputs)
    target = path.resolve()
    with scratch_beside(target) as scratch:
        if target.exists():
            scratch.touch(0o600)  # The file may be private, and so must its new content be.
        yield scratch
        if target.exists():
            _copy_permissions(target, scratch)
        scratch.replace(target)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield a free name for a file or a folder, which is removed now or, if killed, next time."""
    discard_abandoned(path.parent)
    suffix = re.sub(r"[^\w.]", "", path.suffix)[:20]
    scratch = path.with_name(f".mercari-{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex[:8]}{suffix}")
    try:
        yield scratch
    finally:
        _remove(scratch)


def discard_abandoned(folder: Path) -> None:
    """Delete the scratch files and folders that killed writers left here."""
    with suppress(OSError):
        for left in filter(_is_abandoned, folder.glob(".mercari-*")):
            _remove(left)


def _is_abandoned(path: Path) -> bool:
    if not (writer := _SCRATCH.fullmatch(path.name)):
        return False
    if writer["machine"] == _MACHINE and not psutil.pid_exists(int(writer["pid"])):
        return True
    return time.time() - path.stat().st_mtime > _ABANDONED_SECONDS


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _copy_permissions(old: Path, new: Path) -> None:
    state = old.stat()
    # Only an administrator may give a file away, Windows has no owners, and some disks no modes.
    for owner in (-1, state.st_uid):
        with suppress(OSError, AttributeError):
            os.chown(new, owner, state.st_gid)
    with suppress(OSError):
        shutil.copymode(old, new)
