"""Open a file or an upload, and unpack it within the limits."""

import errno
import gzip
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO

from mercari_core.data.options import MB, AmbiguityError, Question, ReadOptions, check_size
from mercari_core.errors import InputError

TABLE_SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods", "json", "jsonl", "ndjson")
SUFFIXES = (*TABLE_SUFFIXES, "parquet", "gz", "zip", "7z")
# Kaggle's download is a zip of 7z files.
DEEPEST_NESTING = 2


@contextmanager
def refusing_damage(message: str) -> Iterator[None]:
    """Turn whatever a library raises on damaged bytes, which can be anything, into `message`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or getattr(error, "errno", None) == errno.ENOSPC:
            raise
        raise InputError(message) from error


def open_unpacked(source: Path | IO[bytes], options: ReadOptions, stack: ExitStack) -> IO[bytes]:
    """The table's own bytes. Unpacked copies have no name on disk and vanish with `stack`."""
    if isinstance(source, Path) and not source.exists():
        raise InputError(f"There is no file at {source}.")
    file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
    if not file.seekable():
        raise InputError("A pipe cannot be read; save it as a file first.")
    check_size(file.seek(0, os.SEEK_END), options.limits.file_bytes, "The file")
    for _ in range(DEEPEST_NESTING + 1):
        start = peek(file, 6)
        with refusing_damage("The archive is damaged or has a password; unpack it yourself."):
            if start.startswith(b"\x1f\x8b"):
                unpack = _unpack_gzip
            elif start == b"7z\xbc\xaf\x27\x1c":
                unpack = _unpack_7z
            elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")) and not _is_workbook(file):
                unpack = _unpack_zip
            else:
                file.seek(0)
                return file
            file.seek(0)
            unpack(file, unpacked := stack.enter_context(TemporaryFile()), options)  # noqa: SIM115
        file = unpacked
    raise InputError("The file is packed too many times over; unpack it first.")


def peek(file: IO[bytes], size: int) -> bytes:
    """A file's first bytes, leaving it at its start."""
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start


def may_expand(file: IO[bytes]) -> bool:
    """Whether a file is compressed, as archives, workbooks and parquet are."""
    return peek(file, 4).startswith((b"\x1f\x8b", b"7z", b"PK", b"PAR1", b"\xd0\xcf"))


def _is_workbook(file: IO[bytes]) -> bool:
    with zipfile.ZipFile(file) as archive:
        return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


def _unpack_gzip(file: IO[bytes], out: IO[bytes], options: ReadOptions) -> None:
    with gzip.open(file) as packed:
        _copy(packed, out, options)


def _unpack_zip(file: IO[bytes], out: IO[bytes], options: ReadOptions) -> None:
    with zipfile.ZipFile(file) as archive:
        sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
        with archive.open(_choose_member(sizes, options)) as packed:
            _copy(packed, out, options)


def _unpack_7z(file: IO[bytes], out: IO[bytes], options: ReadOptions) -> None:
    import py7zr

    class Sink(py7zr.io.NullIO, py7zr.io.WriterFactory):
        def create(self, filename: str) -> py7zr.io.Py7zIO:
            return self

        def write(self, data: bytes | bytearray) -> int:
            return out.write(data)

    # py7zr takes only true file objects, and a temporary file may be a wrapper around one.
    raw = getattr(file, "file", file)
    with py7zr.SevenZipFile(raw, max_extract_size=options.limits.unpacked_bytes) as archive:
        sizes = {entry.filename: entry.uncompressed for entry in archive.list()}
        archive.extract(targets=[_choose_member(sizes, options)], factory=Sink())


def _choose_member(sizes: Mapping[str, int], options: ReadOptions) -> str:
    paths = {name: PurePosixPath(name.lower()) for name in sizes}
    tables = [
        name
        for name, path in paths.items()
        if path.suffix[1:] in SUFFIXES and not path.name.startswith((".", "~$", "readme", "licen"))
    ]
    named = [name for name in tables if options.part in (name, PurePosixPath(name).name)]
    tables = named or [name for name in tables if paths[name].suffix != ".txt"] or tables
    if not tables:
        raise InputError("The archive holds no table, such as a CSV or Excel file.")
    if len(tables) > 1:
        answers = {name: name for name in tables[:20]}
        raise AmbiguityError(Question("part", "The archive holds several tables.", answers))
    check_size(sizes[tables[0]], options.limits.unpacked_bytes, "The unpacked file")
    return tables[0]


def _copy(packed: IO[bytes] | gzip.GzipFile, out: IO[bytes], options: ReadOptions) -> None:
    while block := packed.read(MB):
        out.write(block)
        check_size(out.tell(), options.limits.unpacked_bytes, "The unpacked file")
