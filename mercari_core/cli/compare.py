"""`mercari compare`."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mercari_core.cli.options import FILE, load_listings, read_options
from mercari_core.cli.scoring import predictions_option, predictions_writer, print_scores
from mercari_core.cli.terminal import note, print_json, show_progress
from mercari_core.comparison.comparison_plan import SPLITS, ComparisonPlan, model_names
from mercari_core.comparison.leaderboard import Leaderboard
from mercari_core.data.options import ReadOptions
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.models.catalog import ENTRIES
from mercari_core.runtime.atomic import atomic_output, check_output
from mercari_core.runtime.cluster import parallel_backend


@click.command("compare")
@click.argument("file", type=FILE, required=False)
@click.option(
    "--models", default="all", help="Names joined by commas, or all that apply (the default)."
)
@click.option("--list", "only_list", is_flag=True, help="List the models and stop.")
@click.option("--rows", type=click.IntRange(1), help="Use this many rows, drawn at random.")
@click.option("--split", type=click.Choice(SPLITS), help="Default: by date if dated, or holdout.")
@click.option("--folds", type=click.IntRange(2), help="Cross-validate in this many folds.")
@click.option("--tune", type=click.IntRange(0), default=0, help="Try this many random settings.")
@click.option("--grid", is_flag=True, help="Try every combination of settings.")
@click.option("--learning-curve", is_flag=True, help="Train on fewer rows too.")
@click.option("--photo-gain", is_flag=True, help="Score each model without the photos too.")
@click.option("--vectors", type=FILE, help="GloVe or fastText text file for the nets.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--record", type=click.Path(path_type=Path), help="Save every summary as JSON.")
@predictions_option
@click.option("--json", "as_json", is_flag=True, help="Print the table as a list of rows.")
@read_options
def command(
    file: Path | None,
    only_list: bool,
    scheduler: str | None,
    record: Path | None,
    predictions: Path | None,
    as_json: bool,
    options: ReadOptions,
    **choices: Any,
) -> None:
    """Compare models on FILE, or on the sample."""
    if only_list:
        return _list_models()
    inputs = [file, choices["vectors"]]
    if record:
        check_output(record, inputs)
    listings = load_listings(file, options)
    plan = _plan(listings, **choices)

    from mercari_core.comparison.run import Watcher
    from mercari_core.comparison.scores import compare

    with predictions_writer(predictions, [*inputs, record]) as write, parallel_backend(scheduler):
        board = compare(listings, plan, Watcher(show_progress))
        write(board)
    board = replace(board, command=shlex.join(["mercari", *sys.argv[1:]]))
    if scheduler:
        board = replace(board, hardware="a Dask cluster")
    if record:  # Before printing, which a closed pipe would cut short.
        with atomic_output(record, inputs) as scratch:
            scratch.write_text(board.to_json() + "\n", encoding="utf-8")
    print_scores(board, table=not as_json)
    if as_json:
        print_json(board.rows_for_programs())
    else:
        _print_tables(board)
        _print_reasons(board)
        _print_advice(board, file, options)
    return None


def _plan(
    listings: Listings, models: str, split: str | None, folds: int | None, **choices: Any
) -> ComparisonPlan:
    if folds and split not in (None, "k-fold"):
        raise InputError(f"--folds does not go with --split {split}; give one of them.")
    if choices["grid"] and choices["tune"]:
        raise InputError("--tune is a random search and --grid a full one; give one of them.")
    split = split or ("k-fold" if folds else None)
    return ComparisonPlan(
        model_names(models, listings), split=split, folds=folds or ComparisonPlan.folds, **choices
    )


def _list_models() -> None:
    for entry in ENTRIES:
        obstacle = entry.obstacle()
        click.echo(f"{entry.name:16} {entry.summary}" + (f" ({obstacle})" if obstacle else ""))


def _print_reasons(board: Leaderboard) -> None:
    from mercari_core.charts.model_reasons import dependence, fields_to_vary, importance

    model = board.pick or board.scores["model"][0]
    click.echo(f"\nWhat moves {model}\n{importance(board, model).finding}")
    for field in fields_to_vary(board, model):
        click.echo(dependence(board, model, field).finding)


def _print_advice(board: Leaderboard, file: Path | None, options: ReadOptions) -> None:
    if board.pick:
        members = board.members_of(board.pick)
        words = ["train", *([str(file)] if file else []), "--method", ",".join(members)]
        how = " without the search's settings" * any(members.values())
        how += ", add your reading options to" * (options != ReadOptions())
        note(f"To save the advised model{how}: mercari {shlex.join(words)} --out best.mercari")
    click.echo(f"\n{board.advice}")


def _print_tables(board: Leaderboard) -> None:
    searches, curve = board.of("searches"), board.of("curve")
    if len(curve):
        curve = curve.pivot(index="model", columns="rows", values="error").reset_index()
    for title, table in {
        "Chosen by the search": searches[searches["chosen"]].drop(columns="chosen"),
        f"{board.metric} by training rows": curve,
        "Text only against text plus photos": board.of("photos"),
    }.items():
        if len(table):
            click.echo(f"\n{title}\n{table.round(4).to_string(index=False)}")
