"""`mercari predict --for`: review the price changes, and write them for a site."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import click
import pandas as pd

from mercari_core.cli.terminal import note
from mercari_core.data.files.export import table_writer
from mercari_core.errors import InputError
from mercari_core.money import exact_money
from mercari_core.runtime.atomic import atomic_output, check_output
from mercari_core.selling.stock.actions import CHECK
from mercari_core.selling.stock.inventory import PricedRows
from mercari_core.selling.stock.revise import EBAY, SHOPIFY, UNTRIED, revision
from mercari_core.selling.stock.sheet import (
    BY_HAND,
    LARGE_CHANGE,
    LOOK_FIRST,
    checklist,
    joined,
    stock_sheet,
    total_change,
)

_SITES = {site.lower(): site for site in (EBAY, SHOPIFY)}


@contextmanager
def changes_writer(
    destination: str, out: Path, inputs: Sequence[Path | None]
) -> Iterator[Callable[[PricedRows], None]]:
    """Yield a function that takes a file's priced chunks. The files are written after the last."""
    site = _SITES.get(destination)
    if site and out.suffix.lower() != ".csv":
        raise InputError(f"{out.name} must end in .csv, which is what {site} takes.")
    check_output(out, inputs)
    parts: list[PricedRows] = []
    yield parts.append
    priced = joined(parts)
    if "action" not in priced.answers:
        raise InputError("This model gives no prices to list at, so --for has nothing to change.")
    sheet, currency = stock_sheet(priced), priced.inventory.listings.currency
    if site is None:
        steps = sheet[sheet["is_change"] | sheet["action"].isin(BY_HAND)]
        steps.loc[steps["is_large"], "action"] = CHECK
        steps.loc[steps["is_large"], "reason"] += f" {LOOK_FIRST}"
        with table_writer(out, inputs) as write:
            write(checklist(steps))
        _review(sheet[sheet["is_change"] & ~sheet["is_large"]], currency)
        return
    files = revision(site, priced.inventory, sheet, sheet["is_backed"])
    undo = _undo_path(out, files.undo)
    # Write the undo file first, so that the upload never exists without it.
    for path, content in [(undo, files.undo), (out, files.upload)][files.changes.empty :]:
        with atomic_output(path, inputs) as scratch:
            scratch.write_bytes(content)
    _review(files.changes, currency)
    for why, rows in files.left_out.groupby("why"):
        note(f"Left out, as {why}: {len(rows):,}. `--for checklist` lists them.")
    if large := sheet["is_large"].sum():
        why = f"the change is over {LARGE_CHANGE:.0%}"
        note(f"Left out, as {why}: {large:,}. The Inventory page can accept them.")
    if unbacked := (sheet["is_change"] & ~sheet["is_backed"] & ~sheet["is_large"]).sum():
        note(
            f"Left out for want of recent sales: {unbacked:,}. The Inventory page can accept them."
        )
    if len(files.changes):
        note(f"{undo} puts the old prices back. {UNTRIED}")


def _undo_path(out: Path, content: bytes) -> Path:
    """A name beside `out`. An earlier undo file may be the only record of the old prices."""
    endings = (f"-undo{f'-{number}' if number > 1 else ''}" for number in count(1))
    paths = (out.with_stem(out.stem + ending) for ending in endings)
    return next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == content))


def _review(changes: pd.DataFrame, currency: str | None) -> None:
    for name, old, new in changes[["name", "price", "new_price"]].itertuples(index=False):
        shown = "".join(filter(str.isprintable, name))
        click.echo(f"{exact_money(old, currency):>12} -> {exact_money(new, currency):>12}  {shown}")
    total = exact_money(total_change(changes), currency)
    click.echo(f"Prices changed: {len(changes):,}. Total change: {total}.")
