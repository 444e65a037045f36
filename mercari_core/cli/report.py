"""`mercari report`."""

from pathlib import Path

import click

from mercari_core.analysis.view import Filters, View
from mercari_core.charts.chapters import CHAPTERS, Choices
from mercari_core.charts.report import report_html
from mercari_core.cli.options import FILE, load_listings, read_options
from mercari_core.cli.terminal import note, show_progress
from mercari_core.comparison.leaderboard import Leaderboard, recorded_leaderboard
from mercari_core.data.options import ReadOptions
from mercari_core.errors import InputError
from mercari_core.listings import Listings
from mercari_core.runtime.atomic import atomic_output


def _chapter_names(typed: str) -> list[str]:
    names = [name.strip().lower() for name in typed.split(",") if name.strip()]
    if not names or not set(names) <= {*CHAPTERS, "all"}:
        raise InputError(f"--sections takes all, or some of {', '.join(CHAPTERS)}, not {typed!r}.")
    return list(CHAPTERS) if "all" in names else names


def _read_comparison(path: Path, listings: Listings) -> Leaderboard:
    try:
        board = Leaderboard.from_json(path.read_text(encoding="utf-8"))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path.name} was not written by mercari compare --record.") from error
    if not board.is_about(listings):
        note(f"{path.name} was measured on other data: {board.data}, {board.source_rows:,} rows.")
    return board


@click.command("report")
@click.argument("file", required=False, type=FILE)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The page to write.")
@click.option(
    "--sections",
    metavar="NAMES",
    help=f"Some of {', '.join(CHAPTERS)}, joined by commas, or all. "
    "The default is those up to models.",
)
@click.option("--comparison", type=FILE, help="Include what mercari compare --record saved.")
@click.option("--question", default="", help="Your question, which heads the report.")
@click.option("--conclusion", default="", help="Your conclusion, which precedes the findings.")
@click.option("--list-prices", is_flag=True, help="Take buyer-paid shipping out of the prices.")
@click.option("--original-labels", is_flag=True, help="Leave Avito's labels in Russian.")
@read_options
def command(
    file: Path | None,
    out: Path,
    sections: str | None,
    comparison: Path | None,
    question: str,
    conclusion: str,
    list_prices: bool,
    original_labels: bool,
    options: ReadOptions,
) -> None:
    """Write the dashboards' findings on FILE, or on the sample, as one HTML page."""
    names = None if sections is None else _chapter_names(sections)
    with atomic_output(out, [file, comparison]) as scratch:
        filters = Filters(list_prices=list_prices, english=not original_labels)
        view = View.of(listings := load_listings(file, options), filters)
        board = None if file else recorded_leaderboard(listings)
        choices = Choices(
            comparison=_read_comparison(comparison, listings) if comparison else board,
            question=question,
            conclusion=conclusion,
        )
        scratch.write_text(report_html(view, names, choices, show_progress), encoding="utf-8")
    note(f"Wrote {out}")
