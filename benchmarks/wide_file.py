"""The time to read a small file with as many columns as are allowed."""

import io
import random

from benchmarks.inputs import Inputs
from benchmarks.measure import report, seconds
from mercari_core.data.options import LOCAL
from mercari_core.data.reader import read_inventory, read_sales

ROWS = 50


def reading(inputs: Inputs) -> None:
    """Columns of numbers and of words, as a history and as an inventory."""
    read_sales(io.BytesIO(b"Title,Price\nHat,5\n"))  # The libraries load on first use.
    others, pick = range(LOCAL.columns - 2), random.Random(0).choice
    for kind, cells in {"numbers": ["104", "27", "3.50"], "words": ["oak", "tin", "red"]}.items():
        lines = [["Title", "Price", *(f"c{number}" for number in others)]]
        lines += [[f"Hat {row}", "5", *(pick(cells) for _ in others)] for row in range(ROWS)]
        content = "\n".join(map(",".join, lines)).encode()
        history = seconds(read_sales, io.BytesIO(content))
        stock = seconds(list, read_inventory(io.BytesIO(content)))
        what = f"Reading {LOCAL.columns:,} columns of {kind}, {len(content) / 1000:.0f} KB"
        report(what, f"{history:.1f} s as sales, {stock:.1f} s as an inventory")
