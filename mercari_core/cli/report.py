"""`mercari report`."""

from pathlib import Path

import click

from mercari_core.analysis.view import Filters, View
from mercari_core.charts.report import report_html
from mercari_core.cli.options import FILE, load_listings, read_options
from mercari_core.cli.terminal import note, show_progress
from mercari_core.data.options import ReadOptions
from mercari_core.runtime.atomic import atomic_output


@click.command("report")
@click.argument("file", required=False, type=FILE)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The page to write.")
@click.option("--list-prices", is_flag=True, help="Take buyer-paid postage out of the prices.")
@click.option("--original-labels", is_flag=True, help="Leave Avito's labels in Russian.")
@read_options
def command(
    file: Path | None, out: Path, list_prices: bool, original_labels: bool, options: ReadOptions
) -> None:
    """Write the dashboards' findings on FILE, or on the sample, as one HTML page."""
    with atomic_output(out, [file]) as scratch:
        filters = Filters(list_prices=list_prices, english=not original_labels)
        view = View.of(load_listings(file, options), filters)
        scratch.write_text(report_html(view, show_progress), encoding="utf-8")
    note(f"Wrote {out}")
