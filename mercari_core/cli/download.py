"""`mercari download`."""

import sys
from contextlib import redirect_stdout

import click

from mercari_core.cli.terminal import note
from mercari_core.data.kaggle import COMPETITIONS, download


@click.command("download")
@click.argument("competition", type=click.Choice(list(COMPETITIONS)), default="mercari")
@click.option(
    "--file",
    "part",
    type=click.Choice(list(COMPETITIONS["mercari"][1])),
    default="train",
    show_default=True,
    help="Which of the competition's files to fetch.",
)
def command(competition: str, part: str) -> None:
    """Fetch a full Kaggle file with your own login, and print its path."""
    # kagglehub logs to stdout, where scripts expect only the path.
    with redirect_stdout(sys.stderr):
        path = download(competition, part)
    note("Give this path to any command, or to `mercari app --data`.")
    click.echo(path)
