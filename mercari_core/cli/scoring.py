"""What `compare` and `evaluate` share: the table of scores, and the file of predictions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mercari_core.cli.terminal import note

if TYPE_CHECKING:
    from mercari_core.comparison.leaderboard import Leaderboard

predictions_option = click.option(
    "--predictions",
    type=click.Path(path_type=Path),
    help="Save every test row's estimates as a .csv or .xlsx file.",
)


@contextmanager
def predictions_writer(
    path: Path | None, inputs: list[Path | None]
) -> Iterator[Callable[[Leaderboard], None]]:
    """Yield a function that saves a board's predictions. A bad path is refused before the work."""
    if path is None:
        yield lambda board: None
        return
    from mercari_core.data.files.export import table_writer

    with table_writer(path, inputs) as write:
        yield lambda board: write(board.estimated.row_by_row())
    note(f"Saved {path}.")


def print_scores(board: Leaderboard, *, table: bool = True) -> None:
    """Say what the scores rest on and, unless JSON is to follow, print them."""
    from mercari_core.comparison.score_table import measured_on, score_table

    for line in [measured_on(board), *board.notes, *(f"Warning: {w}" for w in board.warnings)]:
        note(line)
    if table:
        click.echo(score_table(board).to_string(index=False, na_rep="-"))
        for name, reason in board.failures.items():
            click.echo(f"{name}: {reason}")
