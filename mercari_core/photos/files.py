"""Find the photos that listings name, in a folder or a zip, and read nothing else."""

import io
import os
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from mercari_core.errors import InputError
from mercari_core.photos.measures import MAX_PHOTO_BYTES, SUFFIXES

MAX_UNPACKED_UPLOAD_BYTES = 2_000_000_000

PhotoSource = Path | str | bytes
"""A folder, the path of a zip, or an uploaded zip's bytes."""
ReadPhoto = Callable[[], bytes]


@contextmanager
def photo_readers(source: PhotoSource, names: Sequence[str]) -> Iterator[list[ReadPhoto | None]]:
    """For each name, a function that reads its photo, or None where there is none.

    Names are matched against a listing of the source and never opened as paths, so that none can
    reach outside it.
    """
    if not isinstance(source, bytes) and Path(source).is_dir():
        folder = Path(source)
        yield [
            partial(_read, partial(io.FileIO, folder / file)) if file else None
            for file in _match(names, _files_in(folder))
        ]
        return
    with _open_zip(source) as archive:
        yield [
            partial(_read, partial(archive.open, file)) if file else None
            for file in _match(names, archive.namelist())
        ]


def _read(open_file: Callable[[], IO[bytes]]) -> bytes:
    try:
        with open_file() as file:
            return file.read(MAX_PHOTO_BYTES + 1)
    except Exception as error:  # Each kind of damage to a zip has its own error.
        raise InputError("The photo's file cannot be read.") from error


def _files_in(folder: Path) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                yield entry.name
            elif entry.is_dir(follow_symlinks=False) and os.access(entry, os.R_OK):
                yield from (f"{entry.name}/{file}" for file in _files_in(Path(entry)))


@contextmanager
def _open_zip(source: PhotoSource) -> Iterator[zipfile.ZipFile]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        name = "The photo upload" if isinstance(source, bytes) else source
        raise InputError(f"{name} is not a folder or a readable zip; give one of photos.") from None
    with archive:
        members = archive.infolist()
        # Python unpacks the other methods without regard to the size that was asked for.
        ordinary = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if any(member.compress_type not in ordinary or member.flag_bits & 1 for member in members):
            raise InputError(
                "The zip of photos has a password or unusual compression; make an ordinary zip."
            )
        unpacked = sum(member.file_size for member in members)
        if isinstance(source, bytes) and unpacked > MAX_UNPACKED_UPLOAD_BYTES:
            raise InputError(
                f"The zip unpacks to over {MAX_UNPACKED_UPLOAD_BYTES // 10**9} GB; "
                "upload fewer or smaller photos."
            )
        yield archive


def _split(path: str) -> tuple[list[str], str]:
    """A path's parts without its image suffix, and that suffix, whatever the letter case."""
    tidy = path.strip().replace("\\", "/").casefold()
    stem, dot, suffix = tidy.rpartition(".")
    if not (dot and suffix in SUFFIXES):
        stem, suffix = tidy, ""
    return [part for part in stem.split("/") if part != "."] or [""], suffix


def _match(names: Sequence[str], files: Iterable[str]) -> list[str | None]:
    """The file for each name, which may lack its suffix or its leading folders."""
    by_stem = defaultdict(list)
    for file in files:
        parts, suffix = _split(file)
        if suffix or "." not in parts[-1]:
            by_stem[parts[-1]].append((parts, suffix, file))

    def find(name: str) -> str | None:
        wanted, wanted_suffix = _split(name)
        ranked = sorted(
            (abs(len(parts) - len(wanted)), suffix != wanted_suffix, parts, file)
            for parts, suffix, file in by_stem.get(wanted[-1], ())
            if parts[-len(wanted) :] == wanted[-len(parts) :]
        )
        # With the same name in two folders, no photo is better than another item's.
        rivals = {tuple(entry[2]) for entry in ranked if entry[:2] == ranked[0][:2]}
        return ranked[0][3] if len(rivals) == 1 else None

    return [find(name) for name in names]
