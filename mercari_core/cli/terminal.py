"""What commands print: progress and notes to stderr, results to stdout."""

import json
from typing import Any

import click


def note(message: str) -> None:
    """Tell the person something that is not part of the result."""
    click.echo(message, err=True)


def show_progress(share: float, step: str) -> None:
    """Report progress, one line a step."""
    note(f"{share:4.0%} {step}")


def as_records(table: Any) -> list[dict[str, Any]]:
    """A table's rows for `print_json`, with None in place of NaN, which is not JSON."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def print_json(result: object) -> None:
    """Print a result for programs."""
    click.echo(json.dumps(result, ensure_ascii=False, indent=2, allow_nan=False))
