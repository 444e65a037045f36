"""`mercari evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mercari_core.cli.options import FILE, note_reading, read_options
from mercari_core.cli.scoring import predictions_option, predictions_writer, print_scores
from mercari_core.cli.terminal import print_json, show_progress
from mercari_core.data.options import ReadOptions

if TYPE_CHECKING:
    from mercari_core.comparison.leaderboard import Leaderboard

USUAL_WAYS = ("category", "month")


@click.command("evaluate")
@click.argument("file", type=FILE)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="MODEL",
    help="A model from `mercari train`, or market. With no --model or --column: market.",
)
@click.option(
    "--column", "columns", multiple=True, metavar="NAME", help="A column of FILE's predictions."
)
@click.option("--against", metavar="NAME", help="Measure gaps to this one. Default: the leader.")
@click.option(
    "--by",
    "ways",
    multiple=True,
    metavar="WAY",
    help="Break the error down by category, brand, condition, 'price band', month, "
    "'missing fields' or an extra label. Default: category and month, or in JSON every way.",
)
@predictions_option
@click.option("--json", "as_json", is_flag=True, help="Print the table as a list of rows.")
@read_options
def command(
    file: Path,
    models: tuple[str, ...],
    columns: tuple[str, ...],
    against: str | None,
    ways: tuple[str, ...],
    predictions: Path | None,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Score saved models and columns of predictions against FILE, and say when to retrain."""
    from mercari_core.comparison.evaluation import MARKET, evaluate, named_models
    from mercari_core.comparison.given_columns import read_with_columns

    with predictions_writer(predictions, [file, *map(Path, models)]) as write:
        opened = named_models(models if models or columns else [MARKET], show_progress)
        reading, given = read_with_columns(file, columns, options, opened)
        note_reading(reading)
        board = evaluate(reading.listings, opened, given, options.photos, show_progress)
        if against in models and against not in opened:
            against = Path(str(against)).name
        ways = ways or tuple(w for w in board.estimated.segments if as_json or w in USUAL_WAYS)
        detailed = board.with_pairs_and_segments(ways, against)
        write(board)
    print_scores(board, table=not as_json)
    if as_json:
        print_json(detailed.rows_for_programs())
    else:
        _print_gaps(board, ways, against)
        _print_staleness(board)


def _print_staleness(board: Leaderboard) -> None:
    from mercari_core.comparison.score_table import novelty, staleness_table

    for model in board.scores["model"]:
        table = staleness_table(board, model).to_string(index=False, na_rep="-")
        click.echo(f"\nHas {model} gone stale? A bias above 0 is too high.\n{table}")
        if sentence := novelty(board, model):
            click.echo(sentence)
        click.echo(board.of("staleness", model)["verdict"][0])


def _print_gaps(board: Leaderboard, ways: tuple[str, ...], against: str | None) -> None:
    from mercari_core.comparison.score_table import pair_table, segment_table

    tables = {f"{board.metric} by {way}": segment_table(board, way, against) for way in ways}
    for title, table in ({"Every pair": pair_table(board)} | tables).items():
        if len(table):
            click.echo(f"\n{title}\n{table.to_string(index=False)}")
