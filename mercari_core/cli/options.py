"""The options that every command takes for reading its FILE."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mercari_core.cli.terminal import note, show_progress
from mercari_core.data.options import CHOICES, MAPPABLE, ReadOptions
from mercari_core.errors import InputError

if TYPE_CHECKING:
    from mercari_core.data.reader import Reading
    from mercari_core.listings import Listings

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_HELP = {
    "postage": "Whether prices include the shipping that buyers paid, as Kaggle's do.",
    "prices": "Whether prices were paid or only asked.",
    "target": "What to learn, where the file has both.",
    "unit": "Whether a price of 1800 is in whole units, or in cents and so 18.00.",
    "decimal": "The decimal mark, which settles numbers like 1.234.",
    "dates": "The order of dates like 01/02/2024.",
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "--map": {
        "multiple": True,
        "metavar": "ROLE=COLUMN",
        "help": f"Say which column plays a role, or none with ROLE=. Roles: {', '.join(MAPPABLE)}.",
    },
    "--extra": {
        "multiple": True,
        "metavar": "COLUMN",
        "help": "Keep these columns as extras, in place of the guessed ones.",
    },
    "--currency": {"metavar": "CODE", "help": "The prices' currency, such as USD."},
    **{f"--{name}": {"type": click.Choice(CHOICES[name]), "help": _HELP[name]} for name in CHOICES},
    "--encoding": {"metavar": "NAME", "help": "The text's encoding, if letters come out wrong."},
    "--part": {"metavar": "NAME", "help": "A workbook's sheet (or all), or an archive's file."},
    "--photos": {
        "type": click.Path(exists=True, path_type=Path),
        "help": "A folder or zip of the photos that the file names.",
    },
}


postage_option = click.option("--postage", **_OPTIONS["--postage"])


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reading options to a command, which gets them as one argument, `options`."""

    @functools.wraps(command)
    def with_options(*arguments: Any, **given: Any) -> Any:
        values = {flag[2:]: given.pop(flag[2:]) for flag in _OPTIONS}
        mapping = dict(map(_role_and_column, values.pop("map")))
        options = ReadOptions(mapping, values.pop("extra") or None, **values)
        return command(*arguments, options=options, **given)

    for flag, settings in reversed(_OPTIONS.items()):
        with_options = click.option(flag, **settings)(with_options)
    return with_options


def _role_and_column(pair: str) -> tuple[str, str]:
    role, equals, column = pair.partition("=")
    if not equals:
        raise InputError(f"--map takes ROLE=COLUMN, as in --map price='Sold for', not '{pair}'.")
    return role.strip().lower(), column.strip()


def load_listings(file: Path | None, options: ReadOptions) -> "Listings":
    """The listings in FILE or the sample. What was skipped or assumed is said on stderr."""
    from mercari_core.sources import read_source

    reading = read_source(file, options, show_progress)
    if file is not None:
        note_reading(reading)
    return reading.listings


def note_reading(reading: "Reading") -> None:
    """Say what was read, skipped and assumed."""
    note(f"{reading.listings.name}: {reading.summary}")
    for remark in (*reading.notes, *reading.questions):
        note(str(remark))
