"""What commands print: progress and notes to stderr, results to stdout."""

import json

import click


def note(message: str) -> None:
    """Tell the person something that is not part of the result."""
    click.echo(message, err=True)


def show_progress(share: float, step: str) -> None:
    """Report progress, one line a step."""
    note(f"{share:4.0%} {step}")


def print_json(result: object) -> None:
    """Print a result for programs. NaN is not JSON, so callers pass None in its place."""
    click.echo(json.dumps(result, ensure_ascii=False, indent=2, allow_nan=False))
