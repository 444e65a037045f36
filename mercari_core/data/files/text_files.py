"""Bytes to text, and text to whichever reader it needs."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import IO

from mercari_core.data.files.archives import peek
from mercari_core.data.files.delimited import read_delimited
from mercari_core.data.files.encodings import Encoding, detect_encoding
from mercari_core.data.files.grid import Table
from mercari_core.data.files.json_files import read_json
from mercari_core.data.options import MB, ReadOptions, check_size
from mercari_core.errors import InputError

DETECTED_BYTES = 64 * MB
PIECE_CHARACTERS = 2 * MB
# JSON is parsed whole, into objects many times its size.
JSON_GROWTH = 4


def read_text(file: IO[bytes], options: ReadOptions) -> Table:
    """A text file's table."""
    size = file.seek(0, io.SEEK_END)
    given = options.encoding
    encoding = Encoding(given) if given else detect_encoding(peek(file, DETECTED_BYTES))
    pieces = _pieces(file, encoding)
    first = next(pieces, "").removeprefix("\ufeff")
    opening = first[:10_000].lstrip()
    if opening.startswith("```"):
        raise InputError("The file starts with a ``` code fence; delete that line and the last.")
    if re.match(r"(?i)<(!doctype|html|\?xml|table)", opening):
        raise InputError("This is a web page or XML; open it in a spreadsheet and save it as CSV.")
    if re.match(r'(//.*\s*)?(\[\s*[\[{\]]|\{\s*["}])', opening):
        check_size(size, options.limits.unpacked_bytes // JSON_GROWTH, "The JSON file")
        table = read_json("".join(chain([first], pieces)), options)
    else:
        table = read_delimited(first, pieces, options)
    return replace(table, encoding=encoding)


def _pieces(file: IO[bytes], encoding: Encoding) -> Iterator[str]:
    """The text, in long pieces that end where lines do."""
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding.name, encoding.errors, newline="")
    except LookupError as error:
        raise InputError(f"'{encoding.name}' is not an encoding; use one such as utf-8.") from error
    try:
        while piece := text.read(PIECE_CHARACTERS):
            yield piece + text.readline()
    except UnicodeError as error:
        raise InputError(
            f"Part of the file is not {encoding.name} text; save it as CSV UTF-8, "
            "or name its encoding.",
            "--encoding NAME, such as cp1252",
        ) from error
    finally:
        if not file.closed:
            text.detach()  # The file belongs to the caller.
