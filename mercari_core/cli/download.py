"""`mercari download`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click
from click.core import ParameterSource

from mercari_core.cli.terminal import note, show_progress
from mercari_core.data import merrec_facts as facts
from mercari_core.data.kaggle import COMPETITIONS, download


@click.command("download")
@click.argument("source", type=click.Choice([*COMPETITIONS, "merrec"]), default="mercari")
@click.option(
    "--file",
    "part",
    type=click.Choice(list(COMPETITIONS["mercari"][1])),
    default="train",
    show_default=True,
    help="Which of a Kaggle competition's files to fetch.",
)
@click.option(
    "--shards",
    type=click.IntRange(1, facts.MAX_SHARDS),
    default=facts.DEFAULT_SHARDS,
    show_default=True,
    metavar="N",
    help=f"How many of MerRec's shards to fetch, at about {facts.SHARD_MB} MB each.",
)
@click.option("--undo", is_flag=True, help="Go back from MerRec to the sample's prices.")
def command(source: str, part: str, shards: int, undo: bool) -> None:
    """Fetch a data set, and print its path.

    Kaggle's need your own login. merrec, Mercari's data of 2023, needs none, and becomes the
    market if it prices purchases better than the sample does.
    """
    if source != "merrec":
        _refuse("--shards and --undo go with `mercari download merrec`.", "shards", "undo")
        # kagglehub logs to stdout, where scripts expect only the path.
        with redirect_stdout(sys.stderr):
            path = download(source, part)
    elif undo:
        _refuse("--undo fetches nothing, so it takes no other option.", "shards", "part")
        _go_back()
        return
    else:
        _refuse("MerRec comes in shards; use --shards in place of --file.", "part")
        path = _fetch_merrec(shards)
    note("Give this path to any command, or to `mercari app --data`.")
    click.echo(path)


def _refuse(message: str, *options: str) -> None:
    given_by = click.get_current_context().get_parameter_source
    if any(given_by(option) is not ParameterSource.DEFAULT for option in options):
        raise click.UsageError(message)


def _fetch_merrec(shards: int) -> Path:
    from mercari_core.markets.from_merrec import adopt_merrec, items_path
    from mercari_core.markets.in_use import fixed_market

    fixed_market()  # A mistyped setting is refused before the wait, not after it.
    note(f"{facts.CREDIT}\nIt is for non-commercial use only: {facts.LICENCE}, {facts.PAGE}")
    verdict = adopt_merrec(shards, show_progress)
    note(f"\n{verdict.table.to_string(index=False)}\n\n{verdict.finding} {verdict.method}")
    _say_what_prices("To go back, run `mercari download merrec --undo`." if verdict.wins else "")
    return items_path()


def _go_back() -> None:
    from mercari_core.markets.in_use import choose_market

    choose_market(None)
    _say_what_prices("")


def _say_what_prices(advice: str) -> None:
    from mercari_core.markets.in_use import MARKET_VARIABLE, chosen_market, fixed_market

    if fixed := fixed_market():
        advice = f"{MARKET_VARIABLE}={fixed} overrides any other choice."
    note(f"Prices come from {facts.NAME if chosen_market() else 'the sample'}. {advice}".strip())
