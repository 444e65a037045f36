"""Bytes to text, and text to whichever reader it needs."""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from mercari_core.data.files.archives import peek
from mercari_core.data.files.delimited import read_delimited
from mercari_core.data.files.grid import Table
from mercari_core.data.files.json_files import read_json
from mercari_core.data.options import MB, ReadOptions, check_size
from mercari_core.errors import InputError

# What spreadsheets and marketplaces write. Rarer encodings would only steal short files from them.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "euc-jp", "gb18030", "cp949"),
)
DETECTED_BYTES = 64 * MB
PIECE_CHARACTERS = 8 * MB
# JSON is parsed whole, into objects many times its size.
JSON_GROWTH = 4


def read_text(file: IO[bytes], options: ReadOptions) -> Table:
    """A text file's table."""
    size = file.seek(0, io.SEEK_END)
    pieces = _pieces(file, options.encoding)
    first = next(pieces, "")
    opening = first[:10_000].lstrip()
    if opening.startswith("```"):
        raise InputError("The file starts with a ``` code fence; delete that line and the last.")
    if re.match(r"(?i)<(!doctype|html|\?xml|table)", opening):
        raise InputError("This is a web page or XML; open it in a spreadsheet and save it as CSV.")
    if re.match(r'(//.*\s*)?(\[\s*[\[{\]]|\{\s*["}])', opening):
        check_size(size, options.limits.unpacked_bytes // JSON_GROWTH, "The JSON file")
        return read_json("".join(chain([first], pieces)), options)
    return read_delimited(first, pieces, options)


def _pieces(file: IO[bytes], encoding: str | None) -> Iterator[str]:
    """The text, in long pieces that end where lines do."""
    import chardet

    if encoding is None:
        encoding = chardet.detect(
            peek(file, DETECTED_BYTES), max_bytes=DETECTED_BYTES, include_encodings=ENCODINGS
        )["encoding"]
    if encoding is None:
        raise InputError("This is not a table; give a CSV, TSV, Excel, JSON or parquet file.")
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except LookupError as error:
        raise InputError(f"'{encoding}' is not an encoding; use one such as utf-8.") from error
    try:
        while piece := text.read(PIECE_CHARACTERS):
            yield piece + text.readline()
    except UnicodeError as error:
        raise InputError(
            f"Part of the file is not {encoding} text; save it as CSV UTF-8, or give --encoding."
        ) from error
    finally:
        if not file.closed:
            text.detach()  # The file belongs to the caller.
