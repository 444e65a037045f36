"""`mercari index`."""

from pathlib import Path

import click
import numpy as np

from mercari_core.analysis.frames import price_index
from mercari_core.analysis.price_index import PriceIndex, fit_index
from mercari_core.analysis.trends import PERIODS, spike_words
from mercari_core.analysis.view import FEWEST_TO_NAME, View
from mercari_core.charts.price_index import index_finding, movement
from mercari_core.cli.options import FILE, load_listings, read_options
from mercari_core.cli.terminal import as_records, note, print_json
from mercari_core.data.options import ReadOptions


@click.command("index")
@click.argument("file", type=FILE)
@click.option("--period", type=click.Choice(list(PERIODS)), help="The default suits the dates.")
@click.option("--by-category", is_flag=True, help="Index each of the largest categories.")
@click.option(
    "--compare",
    nargs=2,
    metavar="BEFORE AFTER",
    help="Split the change between two periods, such as 2024-01 2024-06, into price and mix.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@read_options
def command(
    file: Path,
    period: str | None,
    by_category: bool,
    compare: tuple[str, str] | None,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Show how the prices in FILE have moved, like for like."""
    if compare and by_category:
        raise click.UsageError("--compare is for the overall index; leave out --by-category.")
    listings = load_listings(file, options)
    index = fit_index(View.of(listings), period)
    if index.left_out:
        note(
            f"Left out for having no date, or a {index.period} with too few listings to index "
            f"(the least is {FEWEST_TO_NAME}): {index.left_out:,}."
        )
    if not index.spikes.empty:
        note(spike_words(index.spikes))
    if compare:
        _print_split(index, *compare, as_json)
        return
    if not by_category:
        note(index_finding(index).removesuffix(spike_words(index.spikes)))
    table = price_index(listings, period=period, by_category=by_category)
    if as_json:
        print_json(as_records(table))
    else:
        formats = {"median": "{:,.2f}".format}
        click.echo(table.to_string(index=False, float_format="{:.1f}".format, formatters=formats))


def _print_split(index: PriceIndex, before: str, after: str, as_json: bool) -> None:
    change = index.change(index.position(before), index.position(after))
    note(movement(change, f"from {before} to {after}"))
    logs = [change.total, change.slope, change.low, change.high, change.mix]
    total, price, low, high, mix = (100 * np.expm1(logs)).tolist()
    if as_json:
        parts = {"total": total, "price": price, "low": low, "high": high, "mix": mix}
        print_json({"before": before, "after": after, **parts})
        return
    click.echo(
        f"Typical price, {before} to {after}: {total:+z.1f}%\n"
        f"  Price, like for like: {price:+z.1f}% ({low:+z.1f}% to {high:+z.1f}%)\n"
        f"  Mix of goods: {mix:+z.1f}%"
    )
